package repo

import (
	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/runtime/internal/fleet"
	"github.com/hotrepo/hotrepo/runtime/statement"
)

// While the setting hotrepo.tenant is not empty, triggers fail any statement that changes
// another tenant's row or refers to one.
const confineSQL = `SELECT set_config('hotrepo.tenant', $1, true)`

// queueSettings queues the settings that the triggers read: where to report changes, and which
// tenant the next statements of s are for.
func queueSettings(b *pgx.Batch, s Session) {
	if s.Tx == nil {
		fleet.QueueOpenNews(b)
	} else if s.Tx.Changeset.Joined {
		fleet.QueueJoinNews(b)
	}
	if s.Tenant != nil && (s.Tx == nil || !s.Tx.BegunByTenant) {
		b.Queue(confineSQL, tenantSetting(s))
	}
}

// queueResetSettings queues what must follow those statements, as the rest of a transaction that no
// tenant began is not the tenant's.
func queueResetSettings(b *pgx.Batch, s Session) {
	if tenantInSharedTx(s) {
		b.Queue(confineSQL, "")
	}
}

// tenantInSharedTx reports whether s is a tenant's, in a transaction that is not.
func tenantInSharedTx(s Session) bool { return s.Tenant != nil && s.Tx != nil && !s.Tx.BegunByTenant }

// tenantSetting returns the value of hotrepo.tenant: "=" and then the tenant of s, or "!" if
// that is a value which no row can have.
func tenantSetting(s Session) string {
	field := s.TenantField().Data
	if field == statement.Nobody {
		return "!"
	}
	text, _ := s.DB.Tenant.Format.Text(field) // the field is one that the format wrote
	return "=" + text
}

// checkTenantTriggers fails if s is a tenant's and the triggers that would confine it are not in place.
func checkTenantTriggers(s Session) error {
	if s.Tenant == nil {
		return nil
	}
	return s.DB.Catalog.Unguarded()
}
