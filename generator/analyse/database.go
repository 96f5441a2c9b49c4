package analyse

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/hotrepo/hotrepo/generator/catalog"
	"github.com/hotrepo/hotrepo/generator/lock"
	"github.com/hotrepo/hotrepo/generator/schema"
)

// firstUserOID is the first that is not of an object of PostgreSQL's own.
const firstUserOID = 16384

// A database is the catalog, read object by object as trees name them.
type database struct {
	ctx    context.Context
	conn   *pgx.Conn
	schema *schema.Schema
	// err is the first failure. After it, every object is zero.
	err error

	declared   map[uint32]*schema.Table
	relations  map[uint32]*relation
	functions  map[uint32]*function
	operators  map[uint32]*operator
	types      map[uint32]*typ
	collations map[uint32]*collation
	labels     map[uint32]*label

	// These are nil until they are known.
	usualConstants *bool
	classes        []classMember
}

func newDatabase(ctx context.Context, conn *pgx.Conn, s *schema.Schema) *database {
	db := &database{ctx: ctx, conn: conn, schema: s, declared: map[uint32]*schema.Table{}}
	var names []string
	for _, t := range s.Tables {
		names = append(names, t.Name.SQL())
	}
	oids, err := catalog.Ask[[]uint32](ctx, conn, `SELECT ARRAY(SELECT coalesce(to_regclass(name)::oid, 0) FROM unnest($1::text[]) AS name)`, names)
	db.err = err
	for i, oid := range oids {
		if oid != 0 {
			db.declared[oid] = s.Tables[i]
		}
	}
	return db
}

// load returns the object whose fields are the columns that sql selects for an OID. It asks
// PostgreSQL only if known lacks it.
func load[T any](db *database, known *map[uint32]*T, oid uint32, sql string) *T {
	if *known == nil {
		*known = map[uint32]*T{0: new(T)}
	}
	object := (*known)[oid]
	if object != nil {
		return object
	}
	object = new(T)
	(*known)[oid] = object
	if db.err != nil {
		return object
	}
	var err error
	*object, err = catalog.Ask[T](db.ctx, db.conn, "SELECT to_jsonb(found) FROM ("+sql+") AS found", oid)
	if err != nil {
		db.err = fmt.Errorf("reading object %d of the catalog: %w", oid, err)
	}
	return object
}

// The letters by which the catalog tells kinds of relations, of types and of functions apart.
const (
	viewKind             = "v"
	materializedViewKind = "m"
	sequenceKind         = "S"
	foreignTableKind     = "f"

	enumKind       = "e"
	rangeKind      = "r"
	multirangeKind = "m"
	pseudoKind     = "p"

	immutable = "i"
	stable    = "s"
	volatile  = "v"
)

// A relation is a table, a view, a sequence or a composite type.
type relation struct {
	OID          uint32
	Schema, Name string
	Visible      bool
	Kind         string
	Definition   string // a view's tree
	Columns      []column
	Keys         []foreignKey
	Family       []uint32 // the tables that share rows with it, by partitioning or inheritance

	RowSecurity, Shared, Unlogged bool // Shared is true if it has heirs, or is one or a partition
	Ruled                         bool // a rule rewrites what writes to it

	name     string // in a lock
	declared *schema.Table
}

type column struct {
	Name    string // empty if it has been dropped
	Type    uint32
	NotNull bool
}

// A foreignKey is one that holds for every row.
type foreignKey struct {
	Parent              uint32
	Columns, References []int
}

const relationSQL = `SELECT c.oid::int8, nspname AS schema, relname AS name, pg_table_is_visible(c.oid) AS visible, relkind AS kind,
	(SELECT ev_action::text FROM pg_rewrite WHERE ev_class = c.oid AND ev_type = '1') AS definition,
	ARRAY(SELECT jsonb_build_object('name', CASE WHEN NOT attisdropped THEN attname END, 'type', atttypid::int8,
			'notnull', attnotnull AND relkind <> 'f' AND NOT EXISTS (
				SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'n' AND conkey = ARRAY[attnum] AND NOT convalidated))
		FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum) AS columns,
	ARRAY(SELECT jsonb_build_object('parent', confrelid::int8, 'columns', conkey, 'references', confkey)
		FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f' AND convalidated ORDER BY conname) AS keys,
	ARRAY(WITH RECURSIVE up (oid) AS (SELECT c.oid UNION SELECT inhparent FROM pg_inherits JOIN up ON inhrelid = up.oid),
			down (oid) AS (SELECT c.oid UNION SELECT inhrelid FROM pg_inherits JOIN down ON inhparent = down.oid)
		SELECT oid::int8 FROM up UNION SELECT oid::int8 FROM down) AS family,
	EXISTS (SELECT FROM pg_rewrite WHERE ev_class = c.oid AND ev_type <> '1') AS ruled,
	relrowsecurity AS rowsecurity, relpersistence <> 'p' AS unlogged,
	EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid OR inhparent = c.oid AND relkind <> 'p') AS shared
FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE c.oid = $1`

func (db *database) relation(oid uint32) *relation {
	r := load(db, &db.relations, oid, relationSQL)
	if r.name == "" {
		name := schema.Name{Schema: r.Schema, Name: r.Name}
		r.declared = db.declared[oid]
		if r.declared != nil {
			name = r.declared.Name
		} else if r.Visible {
			name.Schema = ""
		}
		r.name = lock.Name(name)
	}
	return r
}

// isView reports whether r is a view, materialized or not.
func (r *relation) isView() bool { return r.Definition != "" }

// declaredColumn returns the schema's column called name, or nil if the schema lacks it or all of r.
func (r *relation) declaredColumn(name string) *schema.Column {
	if r.declared == nil {
		return nil
	}
	return r.declared.Column(name)
}

// inRow returns the declared column called name if the table's model has it, or else nil.
func (r *relation) inRow(name string) *schema.Column {
	c := r.declared.Column(name)
	if c != nil && !c.Secret {
		return c
	}
	return nil
}

// column returns the column with a number from 1. For a system column, it returns the zero column.
func (r *relation) column(number int) column {
	if number < 1 || number > len(r.Columns) {
		return column{}
	}
	return r.Columns[number-1]
}

type function struct {
	OID                  uint32
	Name                 string
	Volatility, Language string
	Arguments, Source    string
	Tree, Defaults       string
	Configured           bool     // it has settings of its own
	Count                int      // of its arguments
	Parts                []uint32 // the functions of an aggregate
	State                uint32   // the type that an aggregate keeps between rows
	Schema               string   // empty if search_path finds it
	Extension            string   // the one that it is a part of, if any
	Signature            string   // the types of its arguments
	Identity             string   // its name and those types, with its schema if search_path does not find it
	Returns              uint32
	Inputs, Outputs      []uint32 // the types of its IN and OUT arguments
	Parameters           []string // the names of its IN arguments
	Operators            []uint32 // those that call it

	followsZone bool
}

func (db *database) function(oid uint32) *function {
	return load(db, &db.functions, oid, `SELECT p.oid::int8, proname AS name, provolatile AS volatility, lanname AS language,
	pg_get_function_identity_arguments(p.oid) AS arguments, prosrc AS source, prosqlbody::text AS tree, proargdefaults::text AS defaults,
	proconfig IS NOT NULL AS configured, pronargs AS count, oidvectortypes(proargtypes) AS signature, prorettype::int8 AS returns,
	p.oid::regprocedure::text AS identity, proargtypes::oid[]::int8[] AS inputs,
	ARRAY(SELECT name FROM unnest(proargnames, proargmodes) AS a (name, mode) WHERE name <> '' AND coalesce(mode, 'i') IN ('i', 'b', 'v')) AS parameters,
	ARRAY(SELECT oid::int8 FROM pg_operator WHERE oid >= 16384 AND oprcode = p.oid ORDER BY oid) AS operators,
	(SELECT nspname FROM pg_namespace WHERE oid = pronamespace AND NOT pg_function_is_visible(p.oid)) AS schema,
	(SELECT extname FROM pg_depend JOIN pg_extension AS e ON e.oid = refobjid WHERE classid = p.tableoid AND objid = p.oid AND deptype = 'e') AS extension,
	ARRAY(SELECT type::int8 FROM unnest(proallargtypes, proargmodes) AS a (type, mode) WHERE mode IN ('o', 'b', 't')) AS outputs,
	(SELECT array_remove(ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggmtransfn, aggminvtransfn, aggmfinalfn]::oid[]::int8[], 0)
		FROM pg_aggregate WHERE aggfnoid = p.oid) AS parts,
	(SELECT aggtranstype::int8 FROM pg_aggregate WHERE aggfnoid = p.oid) AS state
FROM pg_proc AS p JOIN pg_language AS l ON l.oid = prolang WHERE p.oid = $1`)
}

type operator struct {
	Name     string
	Function uint32
	Builtin  bool

	Negator, Commutator uint32
}

func (db *database) operator(oid uint32) *operator {
	return load(db, &db.operators, oid, `SELECT oprname AS name, oprcode::oid::int8 AS function, oid < 16384 AS builtin,
	oprnegate::int8 AS negator, oprcom::int8 AS commutator
FROM pg_operator WHERE oid = $1`)
}

type collation struct{ Nondeterministic bool }

func (db *database) collation(oid uint32) *collation {
	return load(db, &db.collations, oid, `SELECT NOT collisdeterministic AS nondeterministic FROM pg_collation WHERE oid = $1`)
}

type typ struct {
	OID                   uint32
	SQL, Schema, Name     string
	Visible               bool
	Kind                  string
	Base, Element, Fields uint32   // a domain's type, an array's, and a composite's relation
	Bounds                uint32   // the type of the bounds of a range or a multirange
	Checks                []string // the trees of a domain's own checks

	Casts map[uint32]uint32 // by the type that it gives, the function of each cast, or 0
}

func (db *database) typ(oid uint32) *typ {
	return load(db, &db.types, oid, `SELECT t.oid::int8, format_type(t.oid, -1) AS sql, nspname AS schema, typname AS name,
	pg_type_is_visible(t.oid) AS visible, typtype AS kind, typbasetype::int8 AS base, typrelid::int8 AS fields,
	(SELECT rngsubtype::int8 FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)) AS bounds,
	ARRAY(SELECT conbin::text FROM pg_constraint WHERE contypid = t.oid AND contype = 'c' ORDER BY conname) AS checks,
	(SELECT jsonb_object_agg(casttarget, castfunc::int8) FROM pg_cast WHERE castsource = t.oid) AS casts,
	(SELECT oid::int8 FROM pg_type AS e WHERE e.oid = t.typelem AND e.typarray = t.oid) AS element
FROM pg_type AS t JOIN pg_namespace AS n ON n.oid = typnamespace WHERE t.oid = $1`)
}

// base is typ for the type under any domains.
func (db *database) base(oid uint32) *typ {
	t := db.typ(oid)
	for t.Base != 0 {
		t = db.typ(t.Base)
	}
	return t
}
