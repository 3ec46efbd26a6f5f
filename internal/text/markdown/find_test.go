package markdown_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/internal/text/markdown"
)

const manual = "---\nstatus: x\n---\n# Guide\n## Auth\n### Scopes\n## Billing\n### Scopes\n" +
	"## Example\n## Example\n### Child\n## The `Get` call!\n## Client/Server\n### /users\n## @param\n## Caf\u00e9\n# Annex\n"

func TestFind(t *testing.T) {
	d := parse(t, manual)
	for ref, want := range map[string]keys{
		"@status":              {"@status"},
		"aUTH":                 {"Auth", "Auth/Scopes"},
		"auth/scopes":          {"Auth/Scopes"},
		"Guide/Auth/Scopes":    {"Auth/Scopes"},
		"/Guide/Auth/Scopes":   {"Auth/Scopes"},
		"/Billing/Scopes":      {"Billing/Scopes"},
		"scopes-1":             {"Billing/Scopes"},
		"Example[1]":           {"Example"},
		"example-1":            {"Example[2]", "Example[2]/Child"},
		"Example/Child":        {"Example[2]/Child"},
		"the get call!":        {"The Get call!"},
		"The `Get` call!":      {"The Get call!"},
		"the-get-call":         {"The Get call!"},
		"Client/Server":        {`Client\/Server`, `Client\/Server/\/users`},
		"/users":               {`Client\/Server/\/users`},
		"Client/Server//users": {`Client\/Server/\/users`},
		`\@param`:              {`\@param`},
		"/@param":              {`\@param`},
		"CAFE\u0301":           {"Caf\u00e9"},
		"Guide":                d.Keys()[1 : len(d.Spans)-1],
	} {
		got, err := d.Find(ref)
		require.NoError(t, err, ref)
		assert.Equal(t, want, got, ref)
		assert.Equal(t, want, d.Covered(ref), ref)
	}
}

func TestFindUnknown(t *testing.T) {
	d := parse(t, manual)
	for _, ref := range []string{"Autth", "/Scopes", "Auth/Child", "Example[3]", "@kind", "", "/", "(order)"} {
		_, err := d.Find(ref)
		require.ErrorIs(t, err, markdown.ErrUnknown, ref)
		assert.ErrorContains(t, err, "Billing/Scopes")
		assert.Nil(t, d.Covered(ref))
	}
	_, err := parse(t, strings.Repeat("### Deep\n", 100)+"## Last\n").Find("x")
	assert.ErrorContains(t, err, "has: Last, Deep")
	assert.ErrorContains(t, err, "and 41 more")
}

func TestFindAmbiguous(t *testing.T) {
	d := parse(t, manual)
	for ref, choices := range map[string]string{
		"Scopes":  "/Auth/Scopes, /Billing/Scopes",
		"Example": "/Example[1], /Example[2]",
	} {
		_, err := d.Find(ref)
		require.ErrorIs(t, err, markdown.ErrAmbiguous)
		assert.ErrorContains(t, err, choices)
	}
	assert.Equal(t, keys{"Example", "Example[2]", "Example[2]/Child"}, d.Covered("Example"))
}

func TestRefOutlivesLikeHeadings(t *testing.T) {
	ref := parse(t, "# T\n## Auth\n").Ref("Auth")
	got, err := parse(t, "# Auth\n## Other\n### Auth\n## Auth\n").Find(ref)
	require.NoError(t, err)
	assert.Equal(t, keys{"Auth"}, got)
}

func TestRefNeverFallsToTheTitle(t *testing.T) {
	ref := parse(t, "# Auth\n## Auth\n## B\n").Ref("Auth")
	assert.Nil(t, parse(t, "# Auth\n## B\n").Covered(ref))
}

func TestFlowFieldIsCoveredByItsFrontMatter(t *testing.T) {
	d := parse(t, "---\n{status: x}\n---\n")
	assert.Equal(t, keys{markdown.FrontMatter}, d.Covered("@status"))
	assert.Nil(t, d.Covered("@kind"))
}

func TestReplace(t *testing.T) {
	for _, tc := range []struct{ name, doc, ref, text, want string }{
		{"with subsections", "## A\n### B\n\n## C\n", "A", "## N\n", "## N\n\n## C\n"},
		{"no final newline", "## A\n## C\n", "A", "## A\nx", "## A\nx\n## C\n"},
		{"own blank lines", "## A\n\n## C\n", "A", "## A\n\n\n", "## A\n\n\n## C\n"},
		{"last", "## A\n\n## C\n", "C", "## C\nx", "## A\n\n## C\nx"},
		{"removal", "## A\n\n## B\n\n## C\n", "B", "", "## A\n\n## C\n"},
		{"before setext", "## A\nC\n-\n", "A", "## A\nx", "## A\nx\n\nC\n-\n"},
		{"HTML at the end", "## A\n## C\n", "A", "## A\n</div>\n", "## A\n</div>\n\n## C\n"},
		{"field", "---\na:\n- 1\nb: 2\n---\n", "@a", "a: 3", "---\na: 3\nb: 2\n---\n"},
		{"new field", "---\na: 1\n---\nx", "@b", "b: 2", "---\na: 1\nb: 2\n---\nx"},
		{"first field", "# T\n", "@a", "a: 1\n", "---\na: 1\n---\n# T\n"},
		{"into empty fences", "---\n---\n", "@a", "a: 1", "---\na: 1\n---\n"},
		{"only field removed", "---\na: 1\n---\n\n# T\n", "@a", "", "# T\n"},
		{"absent field removed", "# T\n", "@a", "", "# T\n"},
		{"comment stays", "---\n# c\na: 1\n---\n", "@a", "a: 2", "---\n# c\na: 2\n---\n"},
	} {
		got, err := parse(t, tc.doc).Replace(tc.ref, tc.text)
		require.NoError(t, err, tc.name)
		assert.Equal(t, tc.want, got, tc.name)
	}
}

func TestReplaceRefuses(t *testing.T) {
	for _, tc := range []struct{ doc, ref, text, want string }{
		{api, "Nope", "## Nope\n", "Billing"},
		{api, "@status", "done", `"status: value"`},
		{api, "@status", "kind: other", `"status: value"`},
		{api, "@owner", "owner: [", `"owner: value"`},
		{"---\n{a: 1, b: 2}\n---\n", "@a", "a: 2", "whole document"},
		{"---\na: &x 1\nb: *x\n---\n", "@a", "", "whole document"},
	} {
		_, err := parse(t, tc.doc).Replace(tc.ref, tc.text)
		assert.ErrorContains(t, err, tc.want, tc.text)
	}
}
