package doctest

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheListsThatProgramsRelyOnAreComplete(t *testing.T) {
	for _, list := range []struct{ source, prefix, page string }{
		{"event.go", "Event", "concepts.md"},
		{"finding.go", "Found", "verdicts.md"},
		{"errors.go", "Code", "verdicts.md"},
	} {
		source, err := os.ReadFile(filepath.Join(root, "store", "record", list.source))
		require.NoError(t, err)
		constants := regexp.MustCompile(`(?m)^\t`+list.prefix+`\w+ +(?:\w+ +)?= "(.+?)"`).FindAllSubmatch(source, -1)
		require.NotEmpty(t, constants, list.source)
		p := readPage(t, filepath.Join(root, "docs", list.page))
		for _, constant := range constants {
			assert.True(t, slices.Contains(p.spans, string(constant[1])), "%s lacks %s", p.name, constant[1])
		}
	}
}
