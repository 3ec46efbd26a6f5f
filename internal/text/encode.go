package text

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	lf   = "\n"
	crlf = "\r\n"
)

// EncodeLike returns text saved the way original was: with its byte-order
// mark, its encoding and its line ends. Where original mixes line ends,
// unchanged lines keep theirs and new lines take the commonest.
// Decode turns the result back into text.
func EncodeLike(text string, original []byte) []byte {
	raw := string(original)
	charset := charsetOf(raw)
	if charset.bom == "" && strings.HasPrefix(text, bomUTF8) {
		charset.bom = bomUTF8 // or the text's first character would be read as the mark
	}
	return charset.encode(endLinesLike(text, toUTF8(raw)))
}

func endLinesLike(text, original string) string {
	crlfs := strings.Count(original, crlf)
	lfs := strings.Count(original, lf) - crlfs
	switch {
	case crlfs == 0 && !strings.Contains(text, crlf):
		return text
	case crlfs > 0 && lfs == 0:
		return strings.ReplaceAll(text, lf, crlf)
	}

	saved := slices.Collect(strings.Lines(original))
	before := slices.Collect(strings.Lines(strings.ReplaceAll(original, crlf, lf)))
	after := slices.Collect(strings.Lines(text))
	var out strings.Builder
	for i, source := range sources(before, after) {
		switch line := after[i]; {
		case source >= 0:
			out.WriteString(saved[source])
		case crlfs > lfs, strings.HasSuffix(line, crlf): // a CR of the text survives only before CRLF
			out.WriteString(strings.Replace(line, lf, crlf, 1))
		default:
			out.WriteString(line)
		}
	}
	return out.String()
}

// sources returns, for each line of after, its index in before, or -1 if it is new.
func sources(before, after []string) []int {
	found := make([]int, 0, len(after))
	next := 0
	keepUntil := func(end int) {
		for ; len(found) < end; next++ {
			found = append(found, next)
		}
	}
	for _, hunk := range lcs.DiffLines(before, after) {
		keepUntil(hunk.ReplStart)
		// The diff gives up on long edits, so a hunk may hold unchanged lines.
		replaced := map[string][]int{}
		for i := hunk.Start; i < hunk.End; i++ {
			replaced[before[i]] = append(replaced[before[i]], i)
		}
		for _, line := range after[hunk.ReplStart:hunk.ReplEnd] {
			source := -1
			if same := replaced[line]; len(same) > 0 {
				source, replaced[line] = same[0], same[1:]
			}
			found = append(found, source)
		}
		next = hunk.End
	}
	keepUntil(len(after))
	return found
}
