package schema

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxGuesses is how many mistakes get a "did you mean". Each costs a pass over
// the candidates, so with no limit a file of mistakes would take quadratic time.
const maxGuesses = 200

// nearest returns the candidate that word is likely a slip for, or "".
func (r *reader) nearest(word string, candidates iter.Seq[string]) string {
	if len(r.errs) > maxGuesses {
		return ""
	}
	return nearest(word, candidates)
}

func nearest(word string, candidates iter.Seq[string]) string {
	if len(word) > 3*MaxNameLength {
		return ""
	}
	word = strings.ToLower(word)
	best, least := "", min(1+len(word)/5, 3)+1
	for candidate := range candidates {
		distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate))
		if distance == 2 && sameLetters(word, strings.ToLower(candidate)) {
			distance = 1 // two letters changed places
		}
		if distance < least || distance == least && candidate < best {
			best, least = candidate, distance
		}
	}
	return best
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b))))
}

// suggest words the fix for a word that is not among candidates.
func (r *reader) suggest(word string, candidates iter.Seq[string], otherwise string) string {
	if strings.Contains(word, ",") {
		return fmt.Sprintf("for a list, write [%s]", word)
	}
	if guess := r.nearest(word, candidates); guess != "" {
		return fmt.Sprintf("did you mean %q?", guess)
	}
	return otherwise
}

// habits holds keys that other tools have: for each, a key of the map in which
// people try it, and what to write.
var habits = map[string]struct{ beside, fix string }{
	"not_null":       {"nullable", "a column is NOT NULL unless it has `nullable: true`"},
	"null":           {"nullable", `did you mean "nullable"?`},
	"optional":       {"nullable", `did you mean "nullable"?`},
	"primary_key":    {"nullable", "name the column in its table's `primary_key`"},
	"primary":        {"nullable", "name the column in its table's `primary_key`"},
	"pk":             {"nullable", "name the column in its table's `primary_key`"},
	"index":          {"nullable", "name the column in its table's `indexes`"},
	"auto_increment": {"identity", `did you mean "identity"?`},
	"foreign_key":    {"references", `did you mean "references"?`},
	"enum":           {"one_of", `did you mean "one_of"?`},
	"fields":         {"columns", `did you mean "columns"?`},
	"order_by":       {"order", `did you mean "order"?`},
	"ttl":            {"row_ttl", `did you mean "row_ttl" or "list_ttl"?`},
	"prefix":         {"row_ttl", "the prefix is set once, in the top-level `cache`"},
}

// keyFix returns the key that e's unknown one may stand for, and the fix.
func (r *reader) keyFix(e entry, keys []string) (guess, fix string) {
	key := e.key.Value
	if habit, ok := habits[key]; ok && slices.Contains(keys, habit.beside) {
		return habit.beside, habit.fix
	}
	if before, after, ok := strings.Cut(key, ":"); ok && slices.Contains(keys, before) {
		return before, fmt.Sprintf("put a space after the colon: `%s: %s`", before, after)
	}
	if isNull(e.value) && e.inBraces {
		return "", "a comma inside {...} ends a value, so put [...] around a list and quotes around text, and no commas in a number"
	}
	if guess := r.nearest(key, slices.Values(keys)); guess != "" {
		return guess, fmt.Sprintf("did you mean %q?", guess)
	}
	return "", "the keys are " + strings.Join(keys, ", ")
}
