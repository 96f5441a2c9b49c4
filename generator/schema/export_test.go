package schema

import "fmt"

// Words holds the keys of each kind of map, and the options of each choice, by
// the name of its definition in the JSON Schema.
var Words = map[string][]string{
	"": topKeys, "topCache": topCacheKeys, "tableCache": tableCacheKeys, "local": localKeys, "expireAt": expireAtKeys,
	"enum": enumKeys, "enumValue": enumValueKeys,
	"table": tableKeys, "column": columnKeys, "index": indexKeys, "foreignKey": foreignKeyKeys,
	"auto": texts(autos), "filter": texts(filters), "action": actions,
}

func texts[T any](values []T) (list []string) {
	for _, v := range values {
		list = append(list, fmt.Sprint(v))
	}
	return list
}
