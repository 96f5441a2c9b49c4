package repo

import (
	"slices"

	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// A Tenant is the value of the tenant column that a session is confined to.
type Tenant struct {
	Field []byte
	Room  [40]byte // for Field, which then needs no allocation of its own
}

// Owns reports whether the session may see a row of t. All may see that there is none.
func (s Session) Owns(t *model.Table, row string) bool {
	if t.Tenant == nil || row == "" {
		return true
	}
	return s.Tenant != nil && model.FieldOf(row, t.Tenant).Data == string(s.Tenant.Field)
}

// TenantField returns the session's tenant, or [statement.Nobody].
func (s Session) TenantField() codec.Field {
	if s.Tenant == nil {
		return codec.Field{Data: statement.Nobody}
	}
	return codec.Field{Data: string(s.Tenant.Field)}
}

// TenantFor returns the tenant for a statement on t, or nil if that needs none.
func (s Session) TenantFor(t *model.Table) *model.Value {
	if t.Tenant == nil {
		return nil
	}
	return &model.Value{Column: t.Tenant, Field: s.TenantField()}
}

// RestrictToTenant adds to f the condition that a row of t is the session's. Without a tenant, it
// is a session of AllTenants.
func (s Session) RestrictToTenant(t *model.Table, f *model.Filter) {
	if t.Tenant != nil && s.Tenant != nil {
		owned := model.Condition{Column: t.Tenant, Op: model.Eq, Operand: string(s.Tenant.Field)}
		f.Conditions = slices.Insert(slices.Clip(f.Conditions), 0, owned)
	}
}
