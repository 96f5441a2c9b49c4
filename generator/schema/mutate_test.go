package schema_test

import (
	"math/rand/v2"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/hotrepo/hotrepo/test/testenv"
)

// Changing bytes mostly breaks the YAML, and so does not get far. This puts
// keys and values where they do not belong, in YAML that stays valid.
func TestMisplacedValues(t *testing.T) {
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(testenv.ReadFile(t, examplePath)), &root); err != nil {
		t.Fatal(err)
	}
	var slots [2][]**yaml.Node // of keys, and of values
	var walk func(n *yaml.Node)
	walk = func(n *yaml.Node) {
		for i, child := range n.Content {
			kind := 1
			if n.Kind == yaml.MappingNode {
				kind = i % 2
			}
			slots[kind] = append(slots[kind], &n.Content[i])
			walk(child)
		}
	}
	walk(root.Content[0])
	var donor yaml.Node
	if err := yaml.Unmarshal([]byte(`[null, "", [], {}, [[]], [null], {a: b}, true, -1, 1e999, "(", "-", '"', a.b, "lower()"]`), &donor); err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		saved := map[**yaml.Node]*yaml.Node{}
		for range 1 + random.IntN(12) {
			group, odd := slots[random.IntN(2)], donor.Content[0].Content
			to, from := group[random.IntN(len(group))], *group[random.IntN(len(group))]
			if from.Kind != yaml.ScalarNode || random.IntN(4) == 0 {
				from = odd[random.IntN(len(odd))]
			}
			if saved[to] == nil {
				saved[to], *to = *to, from
			}
		}
		data, err := yaml.Marshal(&root)
		if err != nil {
			t.Fatal(err)
		}
		checkParse(t, data)
		for slot, n := range saved {
			*slot = n
		}
	}
}
