package compat

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotrepo/hotrepo/test/testenv"
)

// A value that the release cached may be a miss, but never a wrong answer.
func TestCachedValues(t *testing.T) {
	eachBuild(t, func(w *world, b *build) {
		stored := parseCells(w.T, b.recorded(w.T, "cells.txt", func() string { return recordCells(w.T) }))

		// A process clears a Redis that is new to it, so the values arrive afterwards.
		w.deploy(b).warm()
		p := w.open(b) // with nothing in its local tier

		// The release must hit them all, which shows that they are where builds look.
		testenv.Eventually(w, "the values have been read", func() bool {
			w.replaceCells(stored.moved(rootMark, w.root()))
			_, missed := p.survey()
			return b != release || missed == nil
		})
	})
}

func (w *world) replaceCells(with cells) {
	for key, cell := range readCells(w.T, w.redis) {
		if cell != "" {
			check(w.T, w.redis.Del(w.Context(), key).Err())
		}
	}
	for key, cell := range with {
		check(w.T, w.redis.Set(w.Context(), key, cell, time.Hour).Err())
	}
}

// recordCells returns all that the release caches for the reads.
func recordCells(t *testing.T) (text string) {
	w := newWorld(t)
	w.open(release).warm()
	all := readCells(t, w.redis).moved(w.root(), rootMark)
	for _, key := range all.keys() {
		if all[key] != "" {
			text += fmt.Sprintf("%s %x\n", key, all[key])
		}
	}
	return text
}

func parseCells(t *testing.T, text string) cells {
	all := cells{}
	for line := range strings.Lines(text) {
		var key, cell string
		_, err := fmt.Sscanf(line, "%s %x", &key, &cell)
		check(t, err)
		all[key] = cell
	}
	return all
}
