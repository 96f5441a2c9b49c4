package reach

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/hotrepo/hotrepo/runtime/model"
)

// A Trace has the values through which one run of a query went from table to table, in the
// arrays that [model.Match] numbers.
type Trace []traceArray

// A traceArray has the key texts that confine some dependencies.
type traceArray struct {
	texts   []string
	unknown bool // there were too many
}

var errTrace = errors.New("the query's trace cannot be read")

// ParseTrace returns the trace whose JSON PostgreSQL gave. A value that only hidden columns are
// compared with is kept as its hash.
func (q *Query) ParseTrace(found string) (Trace, error) {
	var arrays [][]*string
	err := json.Unmarshal([]byte(found), &arrays)
	if err != nil {
		return nil, errTrace // the cause may quote a hidden value
	}
	trace := make(Trace, len(arrays))
	for i, texts := range arrays {
		trace[i] = newTraceArray(texts, q.shown[i+1])
	}
	return trace, nil
}

// newTraceArray takes one array of a trace, which is nil if PostgreSQL found too many values.
func newTraceArray(found []*string, shown bool) traceArray {
	texts := make([]string, 0, len(found))
	for _, text := range found {
		if text != nil { // NULL matches no row
			texts = append(texts, *text)
		}
	}
	slices.Sort(texts)
	texts = slices.Compact(texts)
	if found == nil || len(texts) > MaxValues {
		return traceArray{unknown: true}
	}
	if !shown {
		texts = each(texts, model.Hash)
	}
	return traceArray{texts: texts}
}
