package model

import "slices"

// An Assumption is something that PostgreSQL's catalog said when a query was analysed. The
// query's results are cached only while it still says so.
type Assumption struct {
	Kind   string
	Schema string // empty if search_path finds it
	Name   string
	// Only narrows it to some columns of a table or to one signature of a function. A foreign
	// key has the name of its table, and its columns here.
	// For overloads, it has the user-defined types that their arguments may have. For
	// [AssumedColumns], it has each column's name, a space and its type.
	Only []string
	// For overloads, Forms has each of those types with its pg_type.typtype and what it is made of, as in "price: d numeric".
	Forms []string
	// For AssumedColumns of a row that is used whole, Mentions has the names of its columns and of
	// whole rows that the SQL has with no table before them. It has [AllColumns] if a natural join could mean any.
	Mentions []string
	// For AssumedColumns, Calls has the names of the functions and operators that the query calls, and
	// Types those of the user-defined types of its values. Harmless has the signatures of the user's
	// functions that it could come to call, and that either read no table or are among those that it calls.
	// It also has the domains whose checks read no table.
	Calls, Types, Harmless []string

	Digest string // of the definition
	// Premise is true if the proof that the query keeps to a tenant rests on it. The query
	// is refused while the catalog says otherwise.
	Premise bool
	// IfRetyped marks a premise that keeps those functions harmless. It counts only while a column
	// has a new type, since nothing else leads the query to them.
	IfRetyped bool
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
	AssumedOrder      = "order of"       // a table's columns: as many as Only has, or all if it is nil
	// AssumedColumns says that a table or a composite type is still one, and has the columns that the query uses. It also
	// says that none has a new type by which the query could run code that reads a table, such as a check or an overload.
	AssumedColumns = "columns of"
	// AssumedOverloads is about the user's functions, operators, casts and operator classes that could take over a call.
	// It is also about the forms of the query's types, which decides among those.
	// Its Name has the names that the query calls, with spaces between them.
	AssumedOverloads = "overloads of"
)

// AllColumns stands in [Assumption.Only] for each column that a table has or gains.
const AllColumns = "*"

// HasSameSubject reports whether one reading of the catalog serves both a and b.
func (a Assumption) HasSameSubject(b Assumption) bool {
	return a.String() == b.String() && slices.Equal(a.Only, b.Only) && slices.Equal(a.Forms, b.Forms) &&
		slices.Equal(a.Mentions, b.Mentions) &&
		slices.Equal(a.Calls, b.Calls) && slices.Equal(a.Types, b.Types) && slices.Equal(a.Harmless, b.Harmless)
}

// String names what a is about, as in "view shown".
func (a Assumption) String() string {
	if a.Schema == "" {
		return a.Kind + " " + a.Name
	}
	return a.Kind + " " + a.Schema + "." + a.Name
}

// SuccessorPrefix begins the name of a foreign key that a migration has put in the place of a valid
// one, in a single statement. Every row obeys it, so a premise accepts it before it is validated.
const SuccessorPrefix = "hotrepo_successor_"
