package scope_test

import (
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/internal/text/scope"
)

func parse(t require.TestingT, typed string) scope.Scope {
	s, err := scope.Parse(typed)
	require.NoError(t, err)
	return s
}

type parts struct{ text, path, span, kind string }

var goodScopes = map[string]parts{
	"api.md":                {text: "api.md", path: "api.md"},
	`.\specs\\api.md`:       {text: "specs/api.md", path: "specs/api.md"},
	"cafe\u0301,[id]":       {text: "café,[id]", path: "café,[id]"},
	"specs/.":               {text: "specs/"},
	".":                     {text: "./"},
	"{a}":                   {text: "{a}"},
	"c#/main.c#L1":          {text: "c#/main.c#L1", path: "c#/main.c#L1"},
	`./a.md#x//../{*?\ #`:   {text: `a.md#x//../{*?\ #`, path: "a.md", span: `x//../{*?\ #`},
	"specs/*.md#@status":    {text: "specs/*.md#@status", span: "@status"},
	"{a,b}.md#{x}#y":        {text: "{a,b}.md#{x}#y", span: "{x}#y"},
	"{a.md,b.mdx}#c.md#d":   {text: "{a.md,b.mdx}#c.md#d", span: "c.md#d"},
	"{c,f}#/*":              {text: "{c,f}#/*"},
	"kind: decision":        {text: "kind:decision", kind: "decision"},
	"./kind:decision":       {text: "./kind:decision", path: "kind:decision"},
	"{{}name{}}/{*}{?}.txt": {text: "{{}name{}}/{*}{?}.txt", path: "{name}/*?.txt"},
}

var badScopes = map[string]string{
	"":                "empty",
	"src/{a,b":        "never closed",
	"src/a}":          "closes nothing",
	"a{}":             "list alternatives",
	`..\a`:            "project's root",
	"{a,.}./b":        "project's root",
	"{a,/b}":          "project's root",
	"C:/src/**":       "drive letter",
	"{a,}":            "empty",
	"api.md#":         "name a heading",
	"{a.md#X,b.md#Y}": "after the braces",
	"{a.md,b.c}#X":    "Markdown or source in every alternative",
	"kind:":           "kind:decision",
	"kind:{a,b}":      "one plain name",
	"kind:work#Goal":  "one plain name",

	strings.Repeat("{a,b}", 9):                          "256 patterns",
	strings.Repeat("{a,b}", 8) + strings.Repeat("c", 9): "4096 bytes",
	strings.Repeat("?", 1025):                           "1024 bytes",
}

func TestParse(t *testing.T) {
	for typed, want := range goodScopes {
		s := parse(t, typed)
		path, isPath := s.Path()
		assert.Equal(t, want, parts{s.String(), path, s.Span(), s.Kind()})
		assert.Equal(t, want.path != "", isPath, typed)
	}
	for typed, want := range badScopes {
		_, err := scope.Parse(typed)
		assert.ErrorContains(t, err, `"`+typed+`"`)
		assert.ErrorContains(t, err, want)
	}
	for typed, want := range map[string]string{
		"a\x01": "control", "a.md#b\nc": "control", "\xff": "UTF-8", strings.Repeat("{", 1<<20): "4096 bytes",
	} {
		_, err := scope.Parse(typed)
		assert.ErrorContains(t, err, want)
	}
}

func TestMatch(t *testing.T) {
	for typed, c := range map[string]struct{ yes, no string }{
		".":              {yes: "a .b a/b/c"},
		"**":             {yes: "a .b a/b/c"},
		"specs":          {"specs specs/a specs/a/b.md", "specs2 Specs a/specs"},
		"specs/":         {"specs/a specs/a/b.md", "specs"},
		"specs/**":       {"specs/a specs/a/b.md", "specs"},
		"specs/**/*.md":  {"specs/a.md specs/a/b/.md", "a.md specs/a.mdx specs/a.md/b"},
		"src/a*":         {"src/a src/ab", "src/ab/c.go"},
		"src/a*/":        {"src/ab/c.go src/a/b/c", "src/ab"},
		"*/auth":         {"a/auth", "auth a/auth/b"},
		"a**b":           {"ab axb", "a/b"},
		"***":            {"a", "a/b"},
		"?.md":           {"a.md é.md", ".md ab.md"},
		"{a,b/{c,d*}}":   {"a a/x b/c/x b/dx", "b b/dx/y"},
		"a/{,b}/c":       {"a/c a/b/c", "a/b"},
		"[ab]/*":         {"[ab]/c", "a/c"},
		"*{*}{{}":        {"a*{", "ab{"},
		"docs/v1.2":      {"docs/v1.2/a.md", "docs/v1.23"},
		"conf.d":         {"conf.d/a.yml", "conf"},
		"api.md#Missing": {"api.md", "API.md"},
	} {
		for id := range strings.FieldsSeq(c.yes) {
			assert.True(t, parse(t, typed).Match(id, "work"), "%s on %s", typed, id)
		}
		for id := range strings.FieldsSeq(c.no) {
			assert.False(t, parse(t, typed).Match(id, "work"), "%s on %s", typed, id)
		}
	}
	assert.True(t, parse(t, "kind:work").Match("a.md", "work"))
	assert.False(t, parse(t, "kind:work").Match("kind:work", ""))
	assert.False(t, scope.Literal("a*").Match("ab", ""))
	assert.False(t, scope.Scope{}.Match("a", ""))
}

func TestPrefixes(t *testing.T) {
	for typed, want := range map[string][]string{
		".":             {""},
		"kind:work":     {""},
		"{a,*}.md":      {""},
		"specs":         {"specs"},
		"specs/":        {"specs/"},
		"src/a*/b":      {"src/a"},
		"{b,a,a/c}/**":  {"a/", "b/"},
		"{a,b}.md#Auth": {"a.md", "b.md"},
	} {
		assert.Equal(t, want, parse(t, typed).Prefixes(), typed)
	}
}

// requireConsistent checks that Match, Overlap and Prefixes agree about one path.
func requireConsistent(t require.TestingT, s scope.Scope, id string) {
	matches := s.Match(id, "")
	require.Equal(t, matches, scope.Overlap(s, scope.Literal(id)), "%s on %s", s, id)
	require.Equal(t, matches, scope.Overlap(scope.Literal(id), s), "%s on %s", s, id)
	if matches {
		require.Equal(t, 1, lo.CountBy(s.Prefixes(), func(p string) bool { return strings.HasPrefix(id, p) }), "%s on %s", s, id)
	}
}

func FuzzScope(f *testing.F) {
	for _, typed := range append(lo.Keys(goodScopes), lo.Keys(badScopes)...) {
		f.Add(typed, "specs/api.md")
	}
	f.Add("**/a*?/**/*b", "c/aa/ab/b")
	f.Fuzz(func(t *testing.T, typed, other string) {
		s, err := scope.Parse(typed)
		if err != nil {
			return
		}
		require.Equal(t, s, parse(t, s.String()))
		if s.Kind() != "" {
			return
		}
		require.True(t, scope.Overlap(s, s))
		if o, err := scope.Parse(other); err == nil {
			require.Equal(t, scope.Overlap(s, o), scope.Overlap(o, s))
		}
		likelyMatch := strings.NewReplacer("*", other, "?", "é").Replace(typed)
		for _, path := range []string{other, likelyMatch} {
			if id, err := scope.CleanID(path); err == nil {
				requireConsistent(t, s, id)
			}
		}
	})
}
