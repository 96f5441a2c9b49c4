package repo

import (
	"encoding/binary"
	"encoding/json"
	"strconv"
	"time"
)

// A query that compares columns with the time has an answer that stands until some moment, which
// PostgreSQL gives in the trace. The value begins with that moment, and whoever is about to serve
// it first looks at PostgreSQL's clock. A lifetime would not do: it would start again with a fill
// that arrives late, and with each copy.

// expiring is the first byte of a value that has such a moment. The moment follows, as Unix
// milliseconds in eight bytes, and then the rest of the value.
const (
	expiring   = '@'
	expirySize = 1 + 8
)

// withExpiry returns value, with the moment that ends its trace if there is one.
func withExpiry(value, trace string) (string, error) {
	var arrays [][]*string
	err := json.Unmarshal([]byte(trace), &arrays)
	if err != nil || len(arrays) == 0 || len(arrays[len(arrays)-1]) != 1 {
		return "", errUntraceable
	}
	moment := arrays[len(arrays)-1][0]
	if moment == nil {
		return value, nil
	}
	unixMilli, err := strconv.ParseUint(*moment, 10, 63)
	if err != nil {
		return "", errUntraceable
	}
	return string(binary.BigEndian.AppendUint64([]byte{expiring}, unixMilli)) + value, nil
}

func hasExpiry(value string) bool { return len(value) >= expirySize && value[0] == expiring }

// withoutExpiry undoes withExpiry.
func withoutExpiry(value string) string {
	if hasExpiry(value) {
		return value[expirySize:]
	}
	return value
}

// hasExpired reports whether the moment of a value may have come when this process's clock says now.
func (q *Query) hasExpired(value string, now time.Duration) bool {
	return hasExpiry(value) && q.home.db.Catalog.Clock.Latest(now) >= int64(uint64At(value[1:]))
}
