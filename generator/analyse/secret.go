package analyse

import (
	"maps"
	"slices"
	"strings"

	"github.com/hotrepo/hotrepo/generator/lock"
	"github.com/hotrepo/hotrepo/generator/pgtree"
	"github.com/hotrepo/hotrepo/generator/schema"
)

// A columnName is a column of a relation, by the names that a lock has for them.
type columnName struct{ table, column string }

// findSecrets keeps a query from being cached if it may read a secret, other than in a [secretTest].
func (a *analysis) findSecrets() {
	for _, s := range a.scans {
		for _, name := range s.columnNames() {
			a.readColumn(s.relation, name)
		}
	}
	for view, numbers := range a.viewed {
		for number := range numbers {
			a.readColumn(view, view.column(number).Name)
		}
	}
	for _, l := range a.writers {
		r := l.entry(l.node.Int("resultRelation")).relation
		for _, t := range l.assignments() {
			a.noteSecret(r, r.column(t.Int("resno")).Name)
		}
	}
	if a.allSecrets() != nil {
		for _, how := range a.unseen {
			a.unshared("may read a secret: it %s", how)
		}
	}
	// If it is cached, its tests are proven to pass nothing on, so they make nothing else a secret.
	if a.Unshared != nil || a.Writer {
		a.useTestedSecrets()
	}
	a.markSecrets()
	a.useTestedSecrets()
}

// readColumn keeps the query from being cached if a column that it reads may be a secret.
func (a *analysis) readColumn(r *relation, name string) {
	if a.noteSecret(r, name) {
		a.unshared("reads the secret %s.%s", r.name, name)
	} else if r.declared != nil && r.declared.Column(name) == nil && secretsOf(r.declared) != nil {
		a.unshared("may read a secret: it reads %s.%s, which is not in the schema", r.name, name)
	}
}

// noteRows notes the secrets in the rows that a call of a function gives, if they are a table's.
func (a *analysis) noteRows(call *pgtree.Node) {
	r := a.rowsOf(typeOf(call))
	for _, c := range r.Columns {
		if a.noteSecret(r, c.Name) {
			a.unshared("reads the secret %s.%s", r.name, c.Name)
		}
	}
}

// rowsOf returns the relation whose rows are the values or the elements of a type. It is zero if there is none.
func (db *database) rowsOf(oid uint32) *relation {
	t := db.base(oid)
	if t.Element != 0 {
		return db.rowsOf(t.Element)
	}
	return db.relation(t.Fields)
}

// noteSecret reports whether a column may have a secret, and remembers it if so.
func (a *analysis) noteSecret(r *relation, name string) bool {
	secret := a.secret(r, name)
	if secret == nil {
		return false
	}
	a.Secret = true
	a.secrets[columnName{r.name, name}] = secret
	return true
}

// secret returns the secret that a column of r is, or that a view has copied into it or made it from.
func (a *analysis) secret(r *relation, name string) *schema.Column {
	if r == nil {
		return nil
	}
	for _, oid := range r.Family {
		t := a.declared[oid]
		if t != nil && t.Column(name) != nil && t.Column(name).Secret {
			a.uses[a.relation(oid)] = true
			return t.Column(name)
		}
	}
	number := r.number(&schema.Column{Name: name})
	if !r.isView() || number == 0 {
		return nil
	}
	target := a.definition(r).Get("targetList").Item(number - 1)
	from := a.relation(target.Get("resorigtbl").OID())
	isPlainColumn := from.OID != 0 && target.Int("resorigcol") > 0
	if isPlainColumn && (from.Kind != viewKind || r.Kind == viewKind) {
		return a.secret(from, from.column(target.Int("resorigcol")).Name)
	}
	if r.Kind != materializedViewKind { // what a plain view reads, the query reads
		return nil
	}
	return a.copiedSecret(r, number)
}

// copiedSecret returns the secret that a column of a materialized view is a copy of, or may be made from.
func (a *analysis) copiedSecret(r *relation, number int) *schema.Column {
	filler := a.fillingQuery(r)
	from := filler.outputOrigin(number)
	if from.scan != nil {
		secret := a.secret(from.scan.relation, from.scan.column(from.number).Name)
		if secret != nil {
			return secret
		}
	}
	if from.scan != nil || from.relation != nil {
		return a.secret(from.relation, from.column)
	}
	if r.declared != nil || !filler.Secret {
		return nil
	}
	// The column is computed, so it may hold any secret that the view reads. The order only makes the choice repeatable.
	byType := func(x, y *schema.Column) int { return strings.Compare(x.Type.Bare, y.Type.Bare) }
	return slices.MinFunc(slices.Collect(maps.Values(filler.secrets)), byType)
}

func secretsOf(t *schema.Table) (secrets []*schema.Column) {
	for _, c := range t.Columns {
		if c.Secret {
			secrets = append(secrets, c)
		}
	}
	return secrets
}

func (db *database) allSecrets() (secrets []*schema.Column) {
	for _, t := range db.schema.Tables {
		secrets = append(secrets, secretsOf(t)...)
	}
	return secrets
}

// markSecrets marks the parameters and results that may be a secret.
func (a *analysis) markSecrets() {
	tested, _ := a.testedParams()
	for i, v := range a.Params {
		a.Params[i].Secret = a.mayBeSecret(v) || slices.Contains(tested, i+1)
	}
	for i, v := range a.Results {
		// If the query reads something that cannot be analysed, only a result's name can show that it is a secret.
		hasItsName := func(c *schema.Column) bool { return c.Name == v.Name }
		named := a.unseen != nil && v.Table == "" && slices.ContainsFunc(a.allSecrets(), hasItsName)
		mayHoldOne := a.mayBeSecret(v) && !a.isPublicCopy(a.sourced[i])
		a.Results[i].Secret = named || mayHoldOne
	}
	a.Secret = a.Secret || slices.ContainsFunc(a.Results, func(v lock.Value) bool { return v.Secret })
}

// narrowTypes, like numbers and enums, cannot hold a secret of another type.
var narrowTypes = strings.Fields(`boolean date time timestamp timestamptz interval`)

// mayBeSecret reports whether v is of a secret's column or, in a query that has a secret, is of
// no column and has a type that could hold it.
func (a *analysis) mayBeSecret(v lock.Value) bool {
	if v.Table != "" {
		return a.secrets[columnName{v.Table, v.Column}] != nil
	}
	element := strings.TrimSuffix(v.Type, "[]")
	t, _ := schema.ParseType(element, a.schema.Enums) // an error leaves it zero, which is not narrow
	narrow := t.IsNumber() || t.Kind == schema.KindEnum || slices.Contains(narrowTypes, element)
	for _, secret := range a.secrets {
		if !narrow || strings.TrimSuffix(secret.Type.Bare, "[]") == element {
			return true
		}
	}
	return false
}

// isPublicCopy reports whether o is a column that is no secret, of a materialized view or of a
// table's rows that a function gives.
func (a *analysis) isPublicCopy(o origin) bool {
	if o.scan != nil {
		return o.scan.Kind == materializedViewKind && a.fillingQuery(o.scan.relation).unseen == nil && a.secret(o.scan.relation, o.scan.column(o.number).Name) == nil
	}
	if o.path == nil {
		return false
	}
	functions := o.path[0].node.List("functions")
	if len(functions) != 1 {
		return false
	}
	r := a.rowsOf(typeOf(functions[0].Get("funcexpr")))
	return r.declared != nil && r.inRow(r.column(o.number).Name) != nil
}
