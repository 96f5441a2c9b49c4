package engine

import (
	"bytes"

	"github.com/hotrepo/hotrepo/runtime/codec"
	"github.com/hotrepo/hotrepo/runtime/internal/repo"
	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// A TenantSession is a Session that is confined to one tenant. Generated code keeps it
// beside the tenant's repositories, so that one allocation makes them all.
type TenantSession struct {
	Session
	tenant repo.Tenant
}

// RestrictToTenant makes s the session within for the tenant id, which is a value of c. An id that
// no row can have gives a session that sees none, and can add none.
func (c *Column[T]) RestrictToTenant(s *TenantSession, within *Session, id T) {
	var err error
	s.tenant.Field, err = c.typ.Encode(s.tenant.Room[:0], id)
	// A varchar drops the spaces that it has no room for, which would leave another's id.
	endsInSpace := c.typ.Name == codec.Text.Name && bytes.HasSuffix(s.tenant.Field, []byte(" "))
	if err != nil || endsInSpace {
		s.tenant.Field = []byte(statement.Nobody)
	}
	if within != nil {
		s.Session = *within
	}
	s.inner.Tenant = &s.tenant
}

// Or returns the session of s. If s has no DB, as among test doubles, it returns other.
func (s *TenantSession) Or(other *Session) *Session {
	if s.db == nil {
		return other
	}
	return &s.Session
}

// ForTenant returns the session of a transaction that a tenant has begun.
func (tx *Tx) ForTenant() (s TenantSession) {
	if tx != nil {
		s.Session = tx.Session
	}
	return s
}

// SetTenant gives a query's parameter the session's tenant.
func (c *Column[T]) SetTenant(v *Values, s *Session) {
	v.Set = append(v.Set, model.Value{Column: c.column, Field: s.inner.TenantField()})
}
