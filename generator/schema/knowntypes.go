package schema

import "strings"

// A knownType is a type of PostgreSQL or of a well-known extension.
type knownType struct {
	kind         Kind
	extension    string
	incomparable bool // it has no btree operator class
	least, most  int  // the range of its length or precision; both 0 if it takes none
}

const (
	maxTextLength    = 10 << 20
	maxTimePrecision = 6
	maxDigits        = 1000
)

var knownTypes = func() map[string]knownType {
	types := map[string]knownType{
		"smallint":         {kind: KindInt16},
		"integer":          {kind: KindInt32},
		"bigint":           {kind: KindInt64},
		"real":             {kind: KindFloat32},
		"double precision": {kind: KindFloat64},
		"numeric":          {kind: KindNumeric, least: 1, most: maxDigits},
		"boolean":          {kind: KindBool},
		"text":             {kind: KindText},
		"varchar":          {kind: KindText, least: 1, most: maxTextLength},
		"char":             {kind: KindChar, least: 1, most: maxTextLength},
		"citext":           {kind: KindCitext, extension: "citext"},
		"timestamptz":      {kind: KindTimestamptz, most: maxTimePrecision},
		"timestamp":        {kind: KindTimestamp, most: maxTimePrecision},
		"date":             {kind: KindDate},
		"time":             {kind: KindTime, most: maxTimePrecision},
		"timetz":           {most: maxTimePrecision},
		"interval":         {kind: KindInterval, most: maxTimePrecision},
		"uuid":             {kind: KindUUID},
		"bytea":            {kind: KindBytes},
		"json":             {kind: KindJSON, incomparable: true},
		"jsonb":            {kind: KindJSON},
		"inet":             {kind: KindInet},
		"cidr":             {kind: KindInet},
		"bit":              {least: 1, most: 8 * maxTextLength},
		"varbit":           {least: 1, most: 8 * maxTextLength},
	}
	add := func(t knownType, names string) {
		for name := range strings.FieldsSeq(names) {
			types[name] = t
		}
	}
	add(knownType{}, `money macaddr macaddr8 tsvector tsquery name oid oidvector int2vector tid xid8 pg_lsn
		int4range int8range numrange tsrange tstzrange daterange
		int4multirange int8multirange nummultirange tsmultirange tstzmultirange datemultirange
		regclass regcollation regconfig regdictionary regnamespace regoper regoperator regproc regprocedure regrole regtype`)
	add(knownType{incomparable: true}, `xml jsonpath point line lseg box path polygon circle
		xid cid aclitem refcursor pg_snapshot txid_snapshot`)
	add(knownType{extension: "hstore"}, "hstore")
	add(knownType{extension: "ltree"}, "ltree")
	add(knownType{extension: "ltree", incomparable: true}, "lquery ltxtquery")
	add(knownType{extension: "cube"}, "cube")
	add(knownType{extension: "seg"}, "seg")
	add(knownType{extension: "isn"}, "ean13 isbn isbn13 ismn ismn13 issn issn13 upc")
	add(knownType{extension: "vector", least: 1, most: 1e9}, "vector halfvec sparsevec")
	add(knownType{extension: "postgis"}, "geometry geography")
	add(knownType{extension: "postgis", incomparable: true}, "box2d box3d")
	return types
}()

// spellings maps PostgreSQL's other names for a type to the one in knownTypes.
var spellings = map[string]string{
	"int2": "smallint", "smallserial": "smallint", "serial2": "smallint",
	"int": "integer", "int4": "integer", "serial": "integer", "serial4": "integer",
	"int8": "bigint", "bigserial": "bigint", "serial8": "bigint",
	"float4": "real", "float8": "double precision", "float": "double precision",
	"decimal": "numeric", "dec": "numeric", "bool": "boolean", "bit varying": "varbit",

	"character": "char", "bpchar": "char", "nchar": "char", "national char": "char", "national character": "char",
	"character varying": "varchar", "char varying": "varchar", "nchar varying": "varchar",
	"national char varying": "varchar", "national character varying": "varchar",

	"timestamp with time zone": "timestamptz", "timestamp without time zone": "timestamp",
	"time with time zone": "timetz", "time without time zone": "time",
}

// foreignTypes maps what Go and other databases call a type to PostgreSQL's name.
var foreignTypes = map[string]string{
	"string": "text", "str": "text", "tinytext": "text", "mediumtext": "text", "longtext": "text", "clob": "text",
	"nvarchar": "varchar", "varchar2": "varchar", "datetime": "timestamptz", "number": "numeric",
	"tinyint": "smallint", "int16": "smallint", "mediumint": "integer", "int32": "integer", "int64": "bigint", "long": "bigint",
	"float32": "real", "float64": "double precision", "double": "double precision",
	"blob": "bytea", "bytes": "bytea", "binary": "bytea", "varbinary": "bytea",
}

// lookUpType returns the entry of knownTypes that a lower-case name stands for.
func lookUpType(name string) (base string, known knownType, ok bool) {
	if base, ok = spellings[name]; !ok {
		base = name
	}
	known, ok = knownTypes[base]
	return base, known, ok
}
