package text_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/charter/charter/internal/text"
)

func TestDecode(t *testing.T) {
	for raw, want := range map[string]string{
		"":                               "",
		"a\nb":                           "a\nb",
		"a\r\nb\nc\r\n":                  "a\nb\nc\n",
		"a\rb\r\r\n":                     "a\rb\r\n",
		"e\u0301 \t\n\n":                 "e\u0301 \t\n\n",
		"\ufffd":                         "\ufffd",
		"\ufeff":                         "",
		"\ufeffa\ufffd\r\n":              "a\ufffd\n",
		"\ufeff\ufeffa":                  "\ufeffa",
		"\xff\xfe":                       "",
		"\xff\xfea\x00\r\x00\n\x00":      "a\n",
		"\xff\xfe\xfd\xff":               "\ufffd",
		"\xfe\xff\xd8\x3d\xde\x00\x00\n": "😀\n",
	} {
		got, err := text.Decode(raw)
		require.NoError(t, err, "%q", raw)
		assert.Equal(t, want, got, "%q", raw)
	}
}

func TestDecodeNamesTheCause(t *testing.T) {
	for raw, want := range map[string]string{
		"caf\xe9\n":                       "line 1 is not valid UTF-8",
		"\ufffd\r\n\ncaf\xe9":             "line 3 is not valid UTF-8",
		"\ufeffa\n\xef\xbf":               "line 2 is not valid UTF-8",
		"\xed\xa0\x80":                    "line 1 is not valid UTF-8",
		"\xff\xfe\n\x00a":                 "line 2 is not valid UTF-16",
		"\xff\xfe\xfd\xff\n\x00\x3d\xd8":  "line 2 is not valid UTF-16",
		"\xfe\xff\xde\x00\xde\x00":        "line 1 is not valid UTF-16",
		"\xfe\xff\xd8\x3d\xff\xfd":        "line 1 is not valid UTF-16",
		"a\nb\x00":                        "line 2 holds a NUL",
		"a\x00b\x00":                      "line 1 holds a NUL", // UTF-16 without a mark
		"\xff\xfe\x00\x00a\x00\x00\x00\n": "line 1",             // UTF-32
	} {
		_, err := text.Decode(raw)
		assert.ErrorContains(t, err, want, "%q", raw)
		assert.ErrorContains(t, err, "as UTF-8", "%q", raw)
	}
}

func TestTheLimitIsOnDecodedText(t *testing.T) {
	full := strings.Repeat("a", text.MaxSize-1) + "\r\n"
	got, err := text.Decode("\ufeff" + full)
	require.NoError(t, err)
	assert.Len(t, got, text.MaxSize)

	for _, raw := range []string{full + "a", strings.Repeat("\xe9", 2*text.MaxSize+1), "\xff\xfe" + strings.Repeat("a", text.MaxRawSize-1)} {
		_, err = text.Decode(raw)
		assert.ErrorContains(t, err, "16 MiB")
	}
}

func TestEncodeLike(t *testing.T) {
	for name, c := range map[string]struct{ text, original, want string }{
		"new file":             {"a\n", "", "a\n"},
		"CRLF":                 {"a\nb\nc", "a\r\n", "a\r\nb\r\nc"},
		"mark":                 {"b\n", "\ufeffa\n", "\ufeffb\n"},
		"UTF-16":               {"b\n", "\xfe\xff\x00\r\x00\n", "\xfe\xff\x00b\x00\r\x00\n"},
		"mostly CRLF":          {"a\nx\nb\nc\n", "a\r\nb\nc\r\n", "a\r\nx\r\nb\nc\r\n"},
		"mostly LF":            {"a\nx\nb\nc\n", "a\nb\r\nc\n", "a\nx\nb\r\nc\n"},
		"repeated lines":       {"x\nb\n\nc\ny\n", "a\n\nb\n\r\nc\nd\n", "x\nb\n\r\nc\ny\n"},
		"final newline gained": {"a\nb\nc\nd\n", "a\r\nb\r\nc\nd", "a\r\nb\r\nc\nd\r\n"},
		"text holds a CR":      {"a\r\nb\n", "a\n", "a\r\r\nb\n"},
	} {
		assert.Equal(t, c.want, string(text.EncodeLike(c.text, []byte(c.original))), name)
	}
}

func TestEncodeLikeKeepsLineEndsThroughALongEdit(t *testing.T) {
	var original, edited, want strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&original, "kept %d\r\nold %[1]d\n\n", i)
		fmt.Fprintf(&edited, "kept %d\nnew %[1]d\n\n", i)
		fmt.Fprintf(&want, "kept %d\r\nnew %[1]d\n\n", i)
	}
	assert.Equal(t, want.String(), string(text.EncodeLike(edited.String(), []byte(original.String()))))
}

func TestEncodingRoundTrips(t *testing.T) {
	content := rapid.Map(
		rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "é", "😀", "\n", "\r\n", "\r", "\ufffd", "\ufeff"}), 0, 30),
		func(parts []string) string { return strings.Join(parts, "") })
	encodings := rapid.SampledFrom([]encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	})
	rapid.Check(t, func(t *rapid.T) {
		file, err := encodings.Draw(t, "encoding").NewEncoder().String(content.Draw(t, "content"))
		require.NoError(t, err)
		decoded, err := text.Decode(file)
		require.NoError(t, err)
		require.Equal(t, file, string(text.EncodeLike(decoded, []byte(file))))

		edited := content.Draw(t, "edited")
		decoded, err = text.Decode(string(text.EncodeLike(edited, []byte(file))))
		require.NoError(t, err)
		require.Equal(t, edited, decoded)
	})
}

func TestHash(t *testing.T) {
	assert.Equal(t, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", text.Hash("abc"))
}

func BenchmarkDecodeCleanText(b *testing.B) {
	raw := strings.Repeat("A line of ordinary text, café included.\n", 1<<12)
	b.SetBytes(int64(len(raw)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := text.Decode(raw); err != nil {
			b.Fatal(err)
		}
	}
}
