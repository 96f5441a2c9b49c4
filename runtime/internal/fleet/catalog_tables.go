package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hotrepo/hotrepo/runtime/model"
	"github.com/hotrepo/hotrepo/runtime/reach"
)

// tableFindings are the conclusions from one reading of the tables. Once published, they never change.
type tableFindings struct {
	catalog   Catalog
	tables    []finding
	unguarded error                  // why no tenant may write
	mingled   error                  // why no tenant may read or write
	exposed   map[*reach.Table]error // why each of some views may not be read
	failure   error                  // set if a later reading has failed
}

// A finding is about one table.
type finding struct {
	whyUncached string
	advice      string // how it could be cached better
	filtered    bool   // row-level security applies
}

// WhyUncached returns why the table at index must be read as if it had no cache, or "".
func (w *CatalogWatcher) WhyUncached(index int) string {
	return w.findings.Load().tables[index].whyUncached
}

// Unguarded returns why a tenant must not write, or nil. Any write can reach any table.
func (w *CatalogWatcher) Unguarded() error { return w.findings.Load().unguarded }

// Mingled returns an error if PostgreSQL may take one tenant's id for another's.
func (w *CatalogWatcher) Mingled() error { return w.findings.Load().mingled }

// Exposure returns an error if t is a view that would show one tenant's rows to the others.
func (w *CatalogWatcher) Exposure(t *reach.Table) error { return w.findings.Load().exposed[t] }

// Enforced returns the rules by which a key can be known to have no row.
func (w *CatalogWatcher) Enforced() model.Enforced { return w.findings.Load().catalog.Enforced }

// Filtered reports whether row-level security can give callers different rows of the table at index.
func (w *CatalogWatcher) Filtered(index int) bool { return w.findings.Load().tables[index].filtered }

// Traits returns what decides whether increments of the table at index can be combined.
func (w *CatalogWatcher) Traits(index int) TableTraits {
	return w.findings.Load().catalog.Tables[index].TableTraits
}

// failure returns why the last check of the tables failed, or nil. The heartbeat earns no trust meanwhile.
func (w *CatalogWatcher) failure() error { return w.findings.Load().failure }

// checkTables reads the tables again. A table is flushed before it is cached again, or if its
// signature has changed. Every table is if the database has been made again.
func (w *CatalogWatcher) checkTables(ctx context.Context) error {
	w.tablesMu.Lock()
	defer w.tablesMu.Unlock()
	before := w.findings.Load()
	reading, cancel := context.WithTimeout(ctx, catalogTimeout)
	defer cancel()
	catalog, err := ReadCatalog(reading, w.conn.own, w.tables)
	if err != nil {
		failed := *before
		failed.failure = err
		failed.catalog.Enforced = nil
		w.findings.Store(&failed)
		return err
	}
	found := w.diagnose(catalog)
	for i, t := range w.tables {
		signature := catalog.Tables[i].Signature
		unchanged := before.tables[i].whyUncached == "" &&
			signature == before.catalog.Tables[i].Signature &&
			catalog.Identity == before.catalog.Identity
		if t.Cache == nil || found.tables[i].whyUncached != "" || unchanged {
			continue
		}
		err := w.backend.flushTable(ctx, i, signature)
		if err != nil {
			found.tables[i].whyUncached = "it must be flushed first, and a Redis server is out of use"
		}
	}
	w.findings.Store(found)
	w.logAdvice(before.tables)
	return nil
}

// logAdvice logs the advice about each table, unless it was the same before.
func (w *CatalogWatcher) logAdvice(before []finding) {
	for i, f := range w.findings.Load().tables {
		if f.advice != "" && f.advice != before[i].advice {
			w.backend.Logger.Warn("hotrepo: a table's triggers could do better", "table", w.tables[i].Name, "reason", f.advice)
		}
	}
}

func (w *CatalogWatcher) diagnose(catalog Catalog) *tableFindings {
	all := &tableFindings{catalog: catalog, tables: make([]finding, len(w.tables)), exposed: map[*reach.Table]error{}}
	for i, t := range w.tables {
		found := catalog.Tables[i]
		all.mingled = cmp.Or(all.mingled, judgeTenantColumn(t, found))
		all.unguarded = cmp.Or(all.unguarded, judgeGuard(t, found))
		if catalog.Exposures[i] != nil {
			all.exposed[t] = catalog.Exposures[i]
		}
		f := &all.tables[i]
		f.filtered = found.RowSecurity && !slices.Contains(w.secured, t.Name)
		switch {
		case t.Cache == nil:
		case f.filtered:
			f.whyUncached = "it is under row-level security, which a cache hit would bypass; give it cache: false, or name it in runtime.WithoutRowSecurity"
		case t.Secrets != nil && catalog.Key != w.Opened.Key:
			f.whyUncached = "its secrets are hashed under another key than at Open; open the database again"
		case found.Schema != w.Opened.Tables[i].Schema:
			f.whyUncached = "search_path finds it in another schema than at Open; open the database again"
		default:
			f.whyUncached, f.advice = judgeTriggers(t, found)
		}
	}
	all.unguarded = cmp.Or(all.mingled, all.unguarded) // no trigger can confine a tenant that it cannot tell from another
	return all
}

// exactTypes are those of [CatalogTable.Types] whose values are equal only if they are the same.
var exactTypes = []string{"int", "text", "uuid", "enum"}

// judgeTenantColumn returns an error if t's tenant column no longer compares exactly, as when it ignores case.
func judgeTenantColumn(t *reach.Table, found CatalogTable) error {
	if t.Tenant == nil {
		return nil
	}
	compared, exists := found.Types[t.Tenant.Name]
	if !exists || slices.Contains(exactTypes, compared) {
		return nil
	}
	return fmt.Errorf("a tenant cannot read or write, as the type or collation of %s.%s is now %s, and may take two tenants for one; "+
		"change it back to what the schema says", t.Name, t.Tenant.Name, compared)
}
