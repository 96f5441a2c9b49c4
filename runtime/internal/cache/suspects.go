package cache

import (
	"math"
	"sync"
	"time"
)

const (
	// suspectAge is how old a fence must be before we ask about its writer.
	suspectAge = 2 * time.Second
	// maxSuspects bounds the keys that readers add. They will meet the rest again.
	maxSuspects = 1000
)

// Suspects are the fences that no writer may release: old ones that readers have
// met, and our own that could not be released at once.
type Suspects struct {
	mu     sync.Mutex
	fences map[suspect]bool
}

type suspect struct {
	writer Writer
	key    string
}

// addIfOld adds those writers of the fence at key that should have released it by now.
func (s *Suspects) addIfOld(key, fence string) {
	for _, w := range Writers(fence) {
		if w.Age() >= suspectAge {
			s.add(w, []string{key}, maxSuspects)
		}
	}
}

// Add adds w's fences on keys.
func (s *Suspects) Add(w Writer, keys []string) { s.add(w, keys, math.MaxInt) }

func (s *Suspects) add(w Writer, keys []string, limit int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fences == nil {
		s.fences = map[suspect]bool{}
	}
	for _, key := range keys {
		if len(s.fences) < limit {
			s.fences[suspect{w, key}] = true
		}
	}
}

// Remove takes out the fences that are in stripes, and returns their keys by writer.
func (s *Suspects) Remove(stripes StripeSet) map[Writer][]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	byWriter := map[Writer][]string{}
	for f := range s.fences {
		if stripes.Has(StripeOf(f.key)) {
			byWriter[f.writer] = append(byWriter[f.writer], f.key)
			delete(s.fences, f)
		}
	}
	return byWriter
}
