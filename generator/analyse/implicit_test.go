package analyse_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hotrepo/hotrepo/generator/lock"
	"github.com/hotrepo/hotrepo/runtime/model"
)

// The check of the domain nosy reads every tenant's members.
func TestTheChecksOfDomainsAreFollowed(t *testing.T) {
	leaks := reach("member")
	expect(t, unconfined, `
		SELECT @n::positive, '{1}'::positive[] =>
		SELECT alias, coalesce(alias, alias), ARRAY[alias] FROM guarded WHERE alias = @n ORDER BY alias =>
		SELECT coalesce(array_agg(alias), '{}'), NULL::form::text FROM guarded WHERE alias IN (SELECT alias FROM guarded) =>
		SELECT cardinality(array_remove(ARRAY[alias], alias) || ARRAY[alias]) FROM guarded =>
		SELECT count(*) FROM aliases() =>
		/* exec */ UPDATE guarded SET alias = @n =>

		SELECT (@n::text)::nosy::text => `+leaks+`
		SELECT @n::nosy::text => `+leaks+`
		SELECT @n::nosier::text => `+leaks+`
		SELECT @n::roundabout::text => `+leaks+`
		SELECT cardinality(@n::nosy[]) => `+leaks+`
		SELECT cardinality((@n::text[])::nosy[]) => `+leaks+`
		SELECT cardinality('{ann}'::nosy[]) => `+leaks+`
		SELECT ((@n::text)::form).n => `+leaks+`
		SELECT isempty(@n::span) => `+leaks+`
		SELECT isempty(@n::span_multirange) => `+leaks+`
		SELECT as_nosy(@n) IS NULL => `+leaks+`
		SELECT n FROM as_pair(@n) => `+leaks+`
		SELECT seeded(name) FROM usr => `+leaks+`
		SELECT n FROM json_populate_record(NULL::form, @doc) => `+leaks+`
		SELECT n FROM jsonb_to_record(@doc) AS r (n integer, name nosy) => `+leaks+`
		SELECT 1 FROM xmltable('/a' PASSING (@doc::xml) COLUMNS name nosy) => `+leaks+`
		SELECT json_populate_record(ROW(alias), @doc)::text FROM guarded => gives json_populate_record a row of no named type
		/* exec */ DELETE FROM guarded WHERE name = @n::nosy => `+leaks+`
		/* exec */ UPDATE guarded SET name = @n::nosy => `+leaks+`
		SELECT (as_form(@n)).n => `+leaks+`
		SELECT @n::opaque => calls liar, whose body cannot be followed, in a CHECK of opaque
	`)
}

// The operator class of the type grade reads every tenant's members, and so does the negator of ~~=.
func TestWhatStandsInForAnOperatorIsFollowed(t *testing.T) {
	leaks := reach("member")
	expect(t, unconfined, `
		SELECT id FROM guarded ORDER BY name =>

		SELECT id FROM guarded ORDER BY grade => `+leaks+`
		SELECT count(DISTINCT grade) FROM guarded => `+leaks+`
		SELECT greatest(@a::grade, @b::grade)::text => `+leaks+`
		SELECT ARRAY[grade] < ARRAY[grade] FROM guarded => `+leaks+`
		SELECT count(*) FROM (SELECT grade FROM guarded UNION SELECT grade FROM guarded) s => `+leaks+`
		SELECT s < s FROM (SELECT grade FROM guarded) s => `+leaks+`
		SELECT id FROM guarded WHERE NOT (name ~~= @n) => `+leaks+`
	`)
}

// The casts of the types shade and tint read every tenant's members.
func TestCastsThatNoNodeNamesAreFollowed(t *testing.T) {
	leaks := reach("member")
	expect(t, unconfined, `
		SELECT to_json(@s::shade) => `+leaks+`
		SELECT jsonb_build_object('a', ARRAY[@s::shade]) => `+leaks+`
		SELECT json_agg(s) FROM (SELECT @s::shade) s => `+leaks+`
		SELECT (tinted()).n => `+leaks+`
		SELECT (g).n FROM tinted_rows() => `+leaks+`
		SELECT b FROM tints() AS (a integer, b integer) => `+leaks+`
	`)
}

func TestAResultDependsOnWhatACheckReads(t *testing.T) {
	expect(t, func(q *lock.Query) (all []string) {
		for _, a := range q.Assumes {
			if !slices.Contains(testedApart, a.Kind) {
				all = append(all, fmt.Sprint(model.Assumption(a)))
			}
		}
		for _, read := range q.Reads {
			all = append(all, "reads "+read.Table)
		}
		return append(all, q.Unfollowed...)
	}, `
		SELECT 'red'::colour =>
		SELECT @n::positive => checks of positive
		SELECT @n::nosier => checks of nosier; checks of nosy; function taken; table member; reads member
		SELECT @at::past => checks of past; depends on the time, other than by comparing a column with now()
	`)
}
