package markdown_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/charter/charter/internal/text/markdown"
)

func TestChanged(t *testing.T) {
	for _, tc := range []struct {
		name, a, b string
		want       keys
	}{
		{"blank lines", "## A\n## B\n", "\n## A\n\n \n## B\n\n", nil},
		{"final newline", "## A\n## B\n", "## A\n## B", keys{"B"}},
		{"final newline after a fence", "---\na: 1\n---\n", "---\na: 1\n---", keys{"@a"}},
		{"trailing space", "## A\nx\n", "## A\nx \n", keys{"A"}},
		{"new title", "# T\n## A\n", "# U\n## A\n", keys{markdown.Title}},
		{"first field", "Text\n", "---\na: 1\n---\n\nText\n", keys{"@a"}},
		{"added and removed", "## A\n## B\n## C\n", "## A\nx\n## C\n## D\n", keys{"A", "B", "D"}},
		{"moved", "## A\n## B\n", "## B\n## A\nx\n", keys{"A", markdown.Order}},
	} {
		assert.Equal(t, tc.want, markdown.Changed(parse(t, tc.a), parse(t, tc.b)), tc.name)
	}
}

func TestOverlay(t *testing.T) {
	for _, tc := range []struct {
		name, onto, from string
		keys             keys
		want             string
	}{
		{"replace one", "## A\n## B\n", "## A\nx\n## B\nx\n", keys{"B"}, "## A\n## B\nx\n"},
		{"remove", "## A\n## B\n", "## B\n", keys{"A"}, "## B\n"},
		{"insert", "## A\n## C\n", "## A\n## X\n## B\n## C\n", keys{"B"}, "## A\n## B\n## C\n"},
		{"past subsections", "## A\n### a\n", "## A\n## B\n", keys{"B"}, "## A\n### a\n## B\n"},
		{"after an unended line", "## A", "## A\n## B\n", keys{"B"}, "## A\n## B\n"},
		{"field", "# T\n", "---\na: 1\n---\n", keys{"@a"}, "---\na: 1\n---\n# T\n"},
		{"order", "## A\n### a\n## B\n", "## B\nx\n## A\n", keys{markdown.Order}, "## B\n## A\n### a\n"},
	} {
		assert.Equal(t, tc.want, markdown.Overlay(parse(t, tc.onto), parse(t, tc.from), tc.keys).Text(), tc.name)
	}
}

func TestOverlayCarriesMeta(t *testing.T) {
	from := parse(t, strings.NewReplacer("draft", "final", "spec", "work").Replace(api))
	assert.Equal(t, markdown.Meta{Kind: "spec", Status: "final"}, markdown.Overlay(parse(t, api), from, keys{"@status"}).Meta)
}

func TestOverlayOfADeletionIsAbsent(t *testing.T) {
	d := parse(t, api)
	assert.Nil(t, markdown.Overlay(d, nil, d.Keys()))
}

func TestOnlyKeepsNamesAndLines(t *testing.T) {
	d := parse(t, api).Only(keys{"Auth/Scopes", "Gone"})
	assert.Equal(t, "### Scopes\n\nOne each.\n\n", d.Text())
	assert.Equal(t, 14, d.Spans[0].Line)
	assert.Equal(t, keys{"Auth/Scopes"}, d.Covered("API/Auth"))
}
