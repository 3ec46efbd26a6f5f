package markdown_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/internal/text/markdown"
)

type keys = []markdown.Key

const api = `---
kind: spec
status: draft
---

Read this first.

# API

## Auth

Tokens last an hour.

### Scopes

One each.

## Billing

Monthly.
`

func parse(t require.TestingT, text string) *markdown.Doc {
	d, err := markdown.Parse("doc.md", text)
	require.NoError(t, err)
	return d
}

func TestIs(t *testing.T) {
	for id, want := range map[string]bool{
		"a.md": true, "a/b.MDX": true, "a.Markdown": true, "md": false, "a.md/b": false, "a.txt": false,
	} {
		assert.Equal(t, want, markdown.Is(id), id)
	}
}

func TestParseKeys(t *testing.T) {
	for _, tc := range []struct {
		name, text string
		want       keys
	}{
		{"typical", api, keys{"@kind", "@status", "(intro)", "(title)", "Auth", "Auth/Scopes", "Billing"}},
		{"empty", "", nil},
		{"blank intro", "\n  \n## A", keys{"A"}},
		{"no title", "## A\n# B\n### C\n", keys{"A", "B", "B/C"}},
		{"second level one", "# T\n## A\n# B\n## A\n", keys{"(title)", "A", "B", "B/A"}},
		{"setext", "T\n=\n\nTwo\nlines\n---\n", keys{"(title)", "Two lines"}},
		{"not headings", "```\n# a\n```\n> # b\n\n- # c\n\n<!--\n# d\n-->\n\n    # e\n#f\n", keys{"(intro)"}},
		{"unclosed fence", "## A\n```\n## B\n", keys{"A"}},
		{"link definition above a rule", "[a]: b\n---\n", keys{"(intro)"}},
		{"repeats", "## E\n## E\n### C\n## e\n", keys{"E", "E[2]", "E[2]/C", "e[3]"}},
		{"markup", "## The `a_b` *of* [it](x) &amp; \\* <br> ##\n", keys{"The a_b of it & *"}},
		{
			"look-alikes", "## a/b\n## @x\n## (order)\n## E[2]\n##\n## (empty)\n## a\\\n",
			keys{`a\/b`, `\@x`, `\(order)`, `E\[2]`, "(empty)", `\(empty)`, `a\\`},
		},
		{"control character", "## a\x1bb\n", keys{"a<U+001B>b"}},
		{"comment first", "---\n# note\na: 1\n---\n", keys{"(front matter)", "@a"}},
		{"flow style", "---\n{a: 1,\n b: 2}\n---\n", keys{"(front matter)"}},
		{"empty front matter", "---\n---\n## A\n", keys{"A"}},
		{"closed by dots", "---\na: 1\n...\n", keys{"@a"}},
		{"invalid YAML", "---\na: [\n\n---\n", keys{"(intro)"}},
		{"field twice", "---\na: 1\na: 2\n\n---\n", keys{"(intro)"}},
		{"not a mapping", "---\n- a\n---\n", keys{"(intro)"}},
		{"never closed", "---\na: 1\n", keys{"(intro)"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			d := parse(t, tc.text)
			assert.Equal(t, tc.want, d.Keys())
			checkSpans(t, "doc.md", tc.text)
		})
	}
}

func TestOtherDocumentsAreOneExactSpan(t *testing.T) {
	a, err := markdown.Parse("a.go", "# x\n")
	require.NoError(t, err)
	b, err := markdown.Parse("a.go", "# x\n\n")
	require.NoError(t, err)
	assert.Equal(t, keys{markdown.Body}, markdown.Changed(a, b))
	assert.Empty(t, a.Outline())
	_, err = a.Replace("@status", "status: x")
	assert.ErrorIs(t, err, markdown.ErrUnknown)
}

func TestMeta(t *testing.T) {
	want := markdown.Meta{Kind: "decision", Name: "001", DependsOn: []string{"a.md", "1.10"}, Supersedes: []string{"a.md"}}
	for _, source := range []string{
		"kind: decision\nid: 001\nstatus: null\ndepends_on:\n- &a a.md\n- 1.10\n- []\nsupersedes: *a\n",
		"{kind: 'decision', id: 001, depends_on: [a.md, 1.10], supersedes: a.md}\n",
	} {
		assert.Equal(t, want, parse(t, "---\n"+source+"---\n").Meta)
	}
}

func TestOutline(t *testing.T) {
	assert.Equal(t, "@kind\n@status\n# API\n## Auth\n### Scopes\n## Billing\n", parse(t, api).Outline())
	assert.Empty(t, parse(t, "Only text.\n").Outline())
}

func TestAbsentDocument(t *testing.T) {
	var d *markdown.Doc
	assert.Empty(t, d.Text()+d.Outline()+d.Ref("A")+d.Extract(keys{"A"}))
	assert.Empty(t, d.Keys())
	assert.Nil(t, d.Covered("A"))
	assert.Nil(t, d.Only(keys{"A"}))
	assert.Empty(t, markdown.Changed(d, d))
	_, err := d.Find("A")
	assert.ErrorIs(t, err, markdown.ErrUnknown)
	text, err := d.Replace("@a", "a: 1")
	require.NoError(t, err)
	assert.Equal(t, "---\na: 1\n---\n", text)
}

func TestLimits(t *testing.T) {
	for name, text := range map[string]string{
		"front matter": "---\n" + strings.Repeat("a: b\n", markdown.MaxFrontMatter/4) + "---\n",
		"headings":     strings.Repeat("#\n", markdown.MaxHeadings+1),
		"heading text": strings.Repeat("# "+strings.Repeat("a", 500)+"\n", markdown.MaxHeadingText/499),
		"nesting":      strings.Repeat(">", 1<<20) + "\n# A\n",
		"definitions":  strings.Repeat("[a]: b\n", 20_000) + "===\n",
	} {
		_, err := markdown.Parse("a.md", text)
		assert.ErrorIs(t, err, markdown.ErrLimit, name)
	}
}

func TestKeysStaySmall(t *testing.T) {
	long := strings.Repeat("é", 200)
	d := parse(t, "## "+long+"a\n### Child\n## "+long+"b\n## "+strings.Repeat("x", 1<<20)+"\n### Child\n")
	for _, key := range d.Keys() {
		assert.Less(t, len(key), 120)
		assert.NotContains(t, key, "[2]")
	}
	found, err := d.Find(long + "a/Child")
	require.NoError(t, err)
	assert.Equal(t, d.Keys()[1:2], found)
}

func TestAliasesAreNotExpanded(t *testing.T) {
	var bomb strings.Builder
	for i := range 100 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	d := parse(t, "---\na0: &a0 x\n"+bomb.String()+"depends_on: [*a100, *a0, *a0]\n---\n")
	assert.Equal(t, []string{"{...}", "x"}, d.Meta.DependsOn)
}
