package letta

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

// asCompiled does to a file's text what Letta does. TestConformance has Letta itself.
func asCompiled(text string) string {
	patterns := map[string]string{"$$": "$", "$&": "{CORE_MEMORY}", "$`": "all before", "$'": "\r"}
	text = strings.ReplaceAll(text, "\r", "\n")
	return regexp.MustCompile("\\$[$&`']").ReplaceAllStringFunc(text, func(p string) string { return patterns[p] })
}

func TestAnyTextWithinTheLimitArrivesWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	odd := []string{"$", "$", "&", "`", "'", "\r", "\n", "世", "🧭", " ", "\n=== charter:"}
	for range 100 {
		var b strings.Builder
		kinds := 1 + random.IntN(len(odd))
		for size := MemoryBytes - 200 - random.IntN(2)*random.IntN(MemoryBytes-300); b.Len() < size; {
			b.WriteString(strings.Repeat("x", random.IntN(2)*random.IntN(150)) + odd[random.IntN(kinds)])
		}
		pieces, err := split(b.String())
		require.NoError(t, err)
		require.LessOrEqual(t, len(pieces), memoryFiles)
		var arrived strings.Builder
		for _, piece := range pieces {
			require.True(t, utf8.ValidString(piece))
			require.LessOrEqual(t, escapedSize(piece), pieceBytes)
			arrived.WriteString(asCompiled(escaper.Replace(piece)))
		}
		require.Equal(t, b.String(), arrived.String())
	}
}

func TestPiecesEndBetweenDocuments(t *testing.T) {
	document := "=== charter:00000000 a document\n" + strings.Repeat("A line.\n", 1200)
	pieces, err := split(document + document)
	require.NoError(t, err)
	assert.Equal(t, []string{document, document}, pieces)
}

func TestTooMuchToEscapeIsRefused(t *testing.T) {
	_, err := split(strings.Repeat("$", MemoryBytes))
	assert.ErrorIs(t, err, charter.ErrBudget)
}
