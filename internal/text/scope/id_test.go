package scope_test

import (
	"io/fs"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"

	"github.com/charter/charter/internal/text/scope"
)

var cleanIDs = map[string]string{
	"api.md":           "api.md",
	`.\specs\api.md`:   "specs/api.md",
	"././a//b/./c":     "a/b/c",
	"cafe\u0301.md":    "café.md",
	"c#/notes#1.md":    "c#/notes#1.md",
	"a..b/.../ c /d":   "a..b/.../ c /d",
	"{{name}}/[id]*?":  "{{name}}/[id]*?",
	"kind:decision.md": "kind:decision.md",
}

var badIDs = map[string]string{
	"":              "empty",
	"../outside.md": `"../outside.md"`,
	`a\..\b`:        `"a\..\b"`,
	"/etc/hosts":    "project's root",
	`\\host\share`:  "project's root",
	`C:\notes.md`:   "drive letter",
	"./c:notes.md":  "drive letter",
	".":             "folder",
	"specs/":        "folder",
	"specs/.":       "folder",
	"a\nb":          `"a\nb": it holds a control character`,
	"a\u009b":       "control character",
	"caf\xe9":       "UTF-8",
	"api.MD#Auth":   "span",
	"api.md#":       "span",
}

func TestCleanID(t *testing.T) {
	for typed, want := range cleanIDs {
		got, err := scope.CleanID(typed)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for typed, want := range badIDs {
		_, err := scope.CleanID(typed)
		assert.ErrorContains(t, err, want, "%q", typed)
	}
}

func TestIDLimit(t *testing.T) {
	longest := strings.Repeat("a", scope.MaxIDLength)
	_, err := scope.CleanID("./" + longest)
	require.NoError(t, err)
	_, err = scope.CleanID(longest + "a")
	assert.ErrorContains(t, err, "1024 bytes")
	_, err = scope.CleanID(strings.Repeat(longest, 1000))
	require.Error(t, err)
	assert.Less(t, len(err.Error()), 200)
}

func TestFold(t *testing.T) {
	assert.Equal(t, "specs/api.md", scope.Fold("Specs/API.md"))
	assert.Equal(t, scope.Fold("straße"), scope.Fold("STRASSE"))
	assert.NotEqual(t, scope.Fold("café"), scope.Fold("cafe"))
	for r := range rune(unicode.MaxRune) {
		if other := unicode.SimpleFold(r); other != r {
			assert.Equal(t, scope.Fold(string(r)), scope.Fold(string(other)), "%U", r)
		}
	}
}

func TestSplitRef(t *testing.T) {
	for ref, want := range map[string][2]string{
		"api.md":               {"api.md", ""},
		`.\api.md#Auth/Tokens`: {"api.md", "Auth/Tokens"},
		`a.MDX#C# ..\b.md#c//`: {"a.MDX", `C# ..\b.md#c//`},
		"c#/*.markdown#@id":    {"c#/*.markdown", "@id"},
		"main.c#L1":            {"main.c#L1", ""},
	} {
		id, span, err := scope.SplitRef(ref)
		require.NoError(t, err)
		assert.Equal(t, want, [2]string{id, span})
	}
	for _, ref := range []string{"api.md#", "api.md# ", "../api.md#Auth"} {
		_, _, err := scope.SplitRef(ref)
		assert.ErrorContains(t, err, `"`+ref+`"`)
	}
}

func FuzzID(f *testing.F) {
	for _, table := range []map[string]string{cleanIDs, badIDs} {
		for typed := range table {
			f.Add(typed)
		}
	}
	f.Fuzz(func(t *testing.T, typed string) {
		id, _, err := scope.SplitRef(typed)
		if clean, cleanErr := scope.CleanID(typed); cleanErr == nil {
			require.NoError(t, err)
			require.Equal(t, clean, id)
		}
		if err != nil {
			return
		}
		require.True(t, fs.ValidPath(id) && norm.NFC.IsNormalString(id), "%q", id)
		again, err := scope.CleanID(id)
		require.NoError(t, err)
		require.Equal(t, id, again)

		literal := scope.Literal(id)
		require.True(t, literal.Match(id, ""))
		require.False(t, literal.Match(id+"/a", ""))
		parsed := parse(t, literal.String())
		path, _ := parsed.Path()
		require.Equal(t, id, path)
		require.True(t, parsed.Match(id, "") && parsed.Match(id+"/a", "") && scope.Overlap(parsed, literal))
	})
}
