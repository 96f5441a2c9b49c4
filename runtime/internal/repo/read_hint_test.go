package repo

import (
	"fmt"
	goruntime "runtime"
	"testing"
)

func TestAHintWeighsWhatItsSeedsTake(t *testing.T) {
	heap := func() int {
		var stats goruntime.MemStats
		goruntime.GC()
		goruntime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	hints, weight := make([]parsedValue, 200), 0
	before := heap()
	for i := range hints {
		place := &hints[i].place
		for seed := range 270 {
			place.Seeds = append(place.Seeds, fmt.Sprintf("group:project:database:{00}:table:column:name:id=%d", seed))
		}
		weight += hints[i].bytes()
	}
	if taken := heap() - before; weight < taken || weight > 2*taken {
		t.Errorf("hints that take %d bytes weigh %d", taken, weight)
	}
	goruntime.KeepAlive(hints)
}
