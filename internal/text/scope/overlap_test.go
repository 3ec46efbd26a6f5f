package scope_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/charter/charter/internal/text/scope"
)

func TestOverlap(t *testing.T) {
	for want, pairs := range map[bool][][2]string{
		true: {
			{"src/a*", "src/*b"}, {".", "api.md"}, {"specs", "specs/a.md"}, {"specs", "**/*.go"},
			{"a.md#X", "a.md#Y"}, {"{a,b}.md", "{b,c}.md"}, {"a/**/z", "**/m/**"}, {"src/*/", "src/a/b.go"},
			{"api.md/", "**/*.go"}, {"docs/v1.2", "docs/v1.2/a.md"}, {"docs/v1.2", "**/*.md"},
			{".github", ".github/*.yml"}, {".github", "**/*.yml"},
			{"conf.d", "conf.d/a.yml"}, {"conf.d", "conf.d/"}, {"etc/conf.d", "**/conf.d/*.yml"}, {"a.b", "a.b/c.d/e"},
		},
		false: {
			{"src/a*", "src/b*"}, {"src/a*", "src/ab/c.go"}, {"specs", "specs2"}, {"a.md", "A.md"},
			{"api.md", "**/*.go"}, {"api.md", "*/b"}, {".golangci.yml", "**/*.go"}, {"**/*.md", "**/*.go"},
			{"*.md", "docs/"}, {"*", "docs/**"}, {"?", "??*"}, {"[ab]", "a"}, {"etc/conf.d", "usr/conf.d/*"},
		},
	} {
		for _, pair := range pairs {
			a, b := parse(t, pair[0]), parse(t, pair[1])
			assert.Equal(t, want, scope.Overlap(a, b), "%s and %s", a, b)
			assert.Equal(t, want, scope.Overlap(b, a), "%s and %s", b, a)
		}
	}
}

// joined draws from one to most parts, with sep between them.
func joined(part *rapid.Generator[string], most int, sep string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(part, 1, most), func(parts []string) string { return strings.Join(parts, sep) })
}

func oneOf(choices string) *rapid.Generator[string] {
	return rapid.SampledFrom(strings.Fields(choices))
}

// sequences returns every sequence of one to most parts, with sep between them.
func sequences(parts []string, most int, sep string) []string {
	if most == 1 {
		return parts
	}
	longer := lo.CrossJoinBy2(parts, sequences(parts, most-1, sep), func(a, b string) string { return a + sep + b })
	return slices.Concat(parts, longer)
}

// Each family's paths are long enough to hold a match of any two of its
// patterns that have one, so the search is complete.
func TestOverlapAgreesWithBruteForce(t *testing.T) {
	letters := []string{"a", "b"}
	for name, family := range map[string]struct {
		patterns *rapid.Generator[string]
		paths    []string
	}{
		"one name":  {joined(oneOf("a b * ? {a,b} {a,*}"), 5, ""), sequences(letters, 8, "")},
		"folders":   {joined(oneOf("a b * ** {a,b} {a,**}"), 5, "/"), sequences(letters, 9, "/")},
		"both ways": {joined(oneOf("a b ab * ? a* *b ?? ** {a,b/} {.,b*}"), 2, "/"), sequences(sequences(letters, 2, ""), 4, "/")},
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			a, b := parse(t, family.patterns.Draw(t, "a")), parse(t, family.patterns.Draw(t, "b"))
			witness, found := lo.Find(family.paths, func(p string) bool { return a.Match(p, "") && b.Match(p, "") })
			require.Equal(t, found, scope.Overlap(a, b), "witness %q", witness)
			require.Equal(t, found, scope.Overlap(b, a), "witness %q", witness)
		}))
	}
}

func TestALiteralOverlapsJustTheScopesThatMatchIt(t *testing.T) {
	patterns := joined(rapid.OneOf(oneOf("**"), joined(oneOf("a .b é [ * * ? {*} {a,.b}"), 3, "")), 4, "/")
	paths := rapid.SliceOfN(joined(joined(oneOf("a .b é [ *"), 2, ""), 4, "/"), 20, 20)
	rapid.Check(t, func(t *rapid.T) {
		s := parse(t, patterns.Draw(t, "scope"))
		for _, id := range paths.Draw(t, "paths") {
			requireConsistent(t, s, id)
		}
	})
}

// BenchmarkHostile times the slowest shapes known, each at the limits.
func BenchmarkHostile(b *testing.B) {
	r := strings.Repeat
	const four = "{a,a,a,a}"
	for _, c := range []struct{ name, pattern, other, id string }{
		{"braces and stars", r("{*a,*b}", 6) + "{*c,*d}{*e,*f}", r("{a,b}", 8) + r("a", 8), r("a", 1024)},
		{"many stars", r("*a", 510) + "*b*", r("a", 1024), r("a", 1024)},
		{"long search in a name", "*" + four + r("a", 500) + "b*", four + r("a", 1023), r("a", 1024)},
		{"long search in a path", "**/" + four + r("/a", 250) + "/b/**", "?/" + four + r("/a", 510), r("a/", 511) + "a"},
		{"many short searches", "*" + r("{a,a}", 8) + r("a", 5) + "b*", four + r("a", 1023), r("a", 1024)},
		{"many **", r("**/a/", 200) + "b", r("a/", 511) + "?a", r("a/", 511) + "a"},
		{"deep braces", r("{", 2000) + "a,b" + r("}", 2000), "c", "c"},
		{"refused braces", r("{*a,*b}", 500), "", ""},
		{"refused length", r("{*a,*b}", 1<<20), "", ""},
	} {
		b.Run(c.name+"/Parse", func(b *testing.B) {
			for b.Loop() {
				_, err := scope.Parse(c.pattern)
				require.Equal(b, c.id == "", err != nil)
			}
		})
		if c.id == "" {
			continue
		}
		s, other := parse(b, c.pattern), parse(b, c.other)
		b.Run(c.name+"/Match", func(b *testing.B) {
			for b.Loop() {
				require.False(b, s.Match(c.id, ""))
			}
		})
		b.Run(c.name+"/Overlap", func(b *testing.B) {
			for b.Loop() {
				require.False(b, scope.Overlap(s, other))
			}
		})
	}
}

func TestTheEndsOfScopesThatOverlapMeet(t *testing.T) {
	meet := func(a, b scope.Scope) bool {
		return lo.SomeBy(a.Ends(), func(e scope.Ends) bool { return lo.SomeBy(b.Ends(), e.Meet) })
	}
	patterns := sequences(strings.Fields("a ab a.b b.a * ** a* *b *.b ? {a,a.b}"), 2, "/")
	patterns = append(patterns, lo.CrossJoinBy2(patterns, []string{"/", "/a.b", "/*.a"}, func(a, b string) string { return a + b })...)
	scopes := lo.Map(patterns, func(p string, _ int) scope.Scope { return parse(t, p) })
	for _, a := range scopes {
		for _, b := range scopes {
			if scope.Overlap(a, b) && !meet(a, b) {
				t.Fatalf("%s overlaps %s", a, b)
			}
		}
		for _, id := range sequences(strings.Fields("a b ab a.b b.a"), 3, "/") {
			if a.Match(id, "") && !meet(a, scope.Literal(id)) {
				t.Fatalf("%s matches %s", a, id)
			}
		}
	}
	for _, pair := range [][2]string{{"a.md", "**/*.go"}, {"src/1", "src/10"}, {"{a,b}/1/", "{a,b}/2/"}, {"*/a/x.go", "*/b/x.go"}} {
		assert.False(t, meet(parse(t, pair[0]), parse(t, pair[1])), "%s and %s", pair[0], pair[1])
	}
	assert.Equal(t, scope.Ends{Head: "a/", Tail: ".md"}, scope.Common([]scope.Ends{{Head: "a/é", Tail: "é.md"}, {Head: "a/è", Tail: "ĩ.md"}}))
}
