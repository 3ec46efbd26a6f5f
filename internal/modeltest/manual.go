package modeltest

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// AssertSnippets checks that each Go snippet of a page stands in a source file,
// one level in, so that what compiles and runs is what the page shows.
func AssertSnippets(t testing.TB, page, source string) {
	t.Helper()
	read := func(path string) string {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		return strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	code := strings.ReplaceAll(read(source), "\n\t", "\n")
	snippets := regexp.MustCompile("(?s)```go(\n.*?)```").FindAllStringSubmatch(read(page), -1)
	require.NotEmpty(t, snippets)
	for _, snippet := range snippets {
		assert.Contains(t, code, snippet[1])
	}
}
