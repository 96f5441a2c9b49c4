package model

// An Assumption is something that PostgreSQL's catalog said when a query was analysed. The
// query's results are cached only while it still says so.
type Assumption struct {
	Kind   string
	Schema string // empty if search_path finds it
	Name   string
	// Only narrows it to some columns of a table or to one signature of a function. A foreign
	// key has the name of its table, and its columns here.
	// For overloads, it has the user-defined types that their arguments may have. For column
	// types, it has each column's name, a space and its type.
	Only []string
	// Calls has, for column types, the names of the functions and operators that the query calls.
	Calls  []string
	Digest string // of the definition
	// Premise is true if the proof that the query keeps to a tenant rests on it. The query
	// is refused while the catalog says otherwise.
	Premise bool
}

// The kinds of [Assumption].
const (
	AssumedTable      = "table"    // one of the schema's
	AssumedRelation   = "relation" // any other that is not a view
	AssumedView       = "view"
	AssumedFunction   = "function"
	AssumedForeignKey = "foreign key of"
	AssumedAbsent     = "new columns of" // the table has none of those in Only
	AssumedChecks     = "checks of"      // a type, and the domains within it
	// AssumedColumnTypes says that no column has a new type by which the query could run code
	// that reads a table: a domain's check, or an overload. Any other change of type leaves it true.
	AssumedColumnTypes = "column types of"
	// AssumedOverloads is about the user's functions, operators, casts and operator classes that could take over a call.
	// Its Name has the names that the query calls, with spaces between them.
	AssumedOverloads = "overloads of"
)

// AllColumns stands in [Assumption.Only] for each column that a table has or gains.
const AllColumns = "*"

// String names what a is about, as in "view shown".
func (a Assumption) String() string {
	if a.Schema == "" {
		return a.Kind + " " + a.Name
	}
	return a.Kind + " " + a.Schema + "." + a.Name
}
