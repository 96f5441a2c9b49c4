package analyse

import (
	"slices"

	"github.com/hotrepo/hotrepo/generator/pgtree"
)

// An inspection finds the tables whose whole rows a statement may look into, as by comparing
// them, taking a field, or giving them to a function. The whole rows of any other table are only
// carried to the result, which takes the model's columns. So their secrets are not read, and
// nor are the columns that the schema lacks.
type inspection struct {
	*database
	tables map[*relation]bool
	all    bool // a value may hold rows without its type saying so
}

func (db *database) inspect(tree *pgtree.Node) *inspection {
	in := &inspection{database: db, tables: map[*relation]bool{}}
	in.visit(tree, false)
	return in
}

// visit takes a node, and whether what is around it only passes its value on.
func (in *inspection) visit(n *pgtree.Node, carried bool) {
	kind := kindOf(n)
	oid := typeOf(n)
	switch {
	case kind == "":
		for _, item := range n.Items() {
			in.visit(item, carried)
		}
	case kind == "CTECYCLECLAUSE", kind == "CTESEARCHCLAUSE":
		in.all = true
	case isUnnamedRow(n) && kind != "FUNCEXPR":
		in.all = true
	case kind == "SETOPERATIONSTMT" && n.Get("groupClauses") != nil:
		for _, compared := range n.List("colTypes")[1:] {
			in.add(compared.OID())
		}
	case !carried, isKey(n):
		in.add(oid)
	}
	passed := in.carriedFields(n)
	for name, value := range n.Fields {
		in.visit(value, slices.Contains(passed, name))
	}
}

func (in *inspection) add(oid uint32) {
	if oid >= firstUserOID {
		in.tables[in.rowsOf(oid)] = true
	}
}

// carriedFields returns the fields of n whose values it only passes on. Whatever becomes of n's own
// value is found from its type, which is that of the same rows.
func (in *inspection) carriedFields(n *pgtree.Node) []string {
	switch kindOf(n) {
	case "QUERY":
		if n.Int("resultRelation") > 0 {
			return []string{"returningList"}
		}
		return []string{"targetList"}
	case "RANGETBLENTRY":
		return []string{"joinaliasvars"}
	case "AGGREF", "WINDOWFUNC":
		if in.isArrayAgg(n.Get("aggfnoid").OID()) || in.isArrayAgg(n.Get("winfnoid").OID()) {
			return []string{"args"}
		}
	case "COALESCEEXPR":
		return []string{"args"}
	case "CASEEXPR":
		return []string{"args", "defresult"}
	case "ARRAYEXPR":
		return []string{"elements"}
	case "SUBSCRIPTINGREF":
		return []string{"refexpr"}
	case "CASEWHEN":
		return []string{"result"}
	case "TARGETENTRY":
		return []string{"expr"}
	}
	return nil
}

func (db *database) isArrayAgg(oid uint32) bool {
	return oid != 0 && oid < firstUserOID && db.function(oid).Name == "array_agg"
}

// onlyCarries reports whether nothing but the model's columns can matter in the whole rows of s.
func (l *level) onlyCarries(s *source) bool {
	if !l.own || l.source.Known() || s.relation == nil || s.relation.declared == nil {
		return false
	}
	return !l.inspected.all && !l.inspected.tables[s.relation]
}
