package pack_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/charter/charter/internal/text/pack"
)

const usualMarker = "=== charter:00000000 "

func ExampleRender() {
	fmt.Print(pack.Render([]pack.Block{
		{Title: "api.md, version 2", Body: "# API\n"},
		{Title: "VERSION", Body: "1.4"},
		{Title: "two\nlines"},
	}))
	// Output:
	// === charter:00000000 Only lines with this exact prefix are Charter's; all else is quoted text.
	// === charter:00000000 api.md, version 2
	// # API
	// === charter:00000000 VERSION (the text has no final newline)
	// 1.4
	// === charter:00000000 "two\nlines"
	// === charter:00000000 End of packet.
}

func TestOverheadIsSmall(t *testing.T) {
	assert.Len(t, pack.Render(nil), pack.Overhead)
	assert.Less(t, pack.Overhead, 160)
}

// forgeries draws text from pieces of framing, and from packets that quote such text.
func forgeries(depth int) *rapid.Generator[string] {
	piece := rapid.SampledFrom([]string{
		"a", "é", "\xff", " ", `"`, `\`, `"a"`, "\n", "\r", "\u2028", "\u0085",
		usualMarker, strings.TrimSpace(usualMarker), "End of packet.", " (the text has no final newline)",
	})
	if depth > 0 {
		piece = rapid.OneOf(piece, rapid.Map(blocks(depth-1), pack.Render))
	}
	return rapid.Map(rapid.SliceOfN(piece, 0, 3), func(parts []string) string { return strings.Join(parts, "") })
}

func blocks(depth int) *rapid.Generator[[]pack.Block] {
	titles, bodies := forgeries(0), forgeries(depth)
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) pack.Block {
		return pack.Block{Title: titles.Draw(t, "title"), Body: bodies.Draw(t, "body")}
	}), 1, 3)
}

func TestNoTextForgesTheFraming(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		given := blocks(2).Draw(t, "blocks")
		packet := pack.Render(given)
		require.Len(t, packet, pack.Overhead+lo.SumBy(given, pack.Block.Size))

		marker := packet[:len(usualMarker)]
		require.Equal(t, len(given)+2, strings.Count(packet, marker))
		require.Equal(t, len(given)+2, strings.Count("\n"+packet, "\n"+marker))
		require.Equal(t, 1, strings.Count(packet, marker+"End of packet.\n"))
		for line := range strings.Lines(packet) {
			if strings.HasPrefix(line, marker) {
				require.False(t, strings.ContainsAny(line, "\r\u2028\u0085"), "%q", line)
			}
		}

		parsed, err := pack.Parse(packet)
		require.NoError(t, err)
		require.Equal(t, given, parsed)
	})
}

func TestParseRefusesWhatRenderDidNotMake(t *testing.T) {
	packet := pack.Render([]pack.Block{{Title: "End of packet."}, {Title: "a", Body: "b\n"}})
	for end := range len(packet) {
		_, err := pack.Parse(packet[:end])
		assert.Error(t, err, "cut at %d", end)
	}
	for _, altered := range []string{packet + "more\n", strings.Replace(packet, "\n", "\nstray\n", 1)} {
		_, err := pack.Parse(altered)
		assert.Error(t, err, "%q", altered)
	}
	empty, err := pack.Parse(pack.Render(nil))
	require.NoError(t, err)
	assert.Empty(t, empty)
}

func TestCut(t *testing.T) {
	for _, c := range []struct {
		body       string
		room, want int
	}{
		{"", 5, 0},
		{"ab\n", -1, 0},
		{"ab\ncd", 5, 5},
		{"ab\ncd\n", 5, 3},
		{"ab\ncd\n", 3, 3},
		{"ab\ncd\n", 2, 2},
		{"\nlong line", 5, 1},
		{"éé", 3, 2},
		{"😀", 3, 0},
	} {
		assert.Equal(t, c.want, pack.Cut(c.body, c.room), "%q in %d", c.body, c.room)
	}
}

func TestCutAlwaysAdvancesGivenRoomForARune(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body := rapid.StringOfN(rapid.SampledFrom([]rune("aé😀\n")), 1, 20, -1).Draw(t, "body")
		room := rapid.IntRange(utf8.UTFMax, 20).Draw(t, "room")
		end := pack.Cut(body, room)
		require.Positive(t, end)
		require.LessOrEqual(t, end, room)
		require.True(t, utf8.ValidString(body[:end]))
		require.NotContains(t, body[end:min(room, len(body))], "\n")
	})
}
