package resident

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/charter/charter"
)

const emptyBlock = "<!-- charter:begin -->\n<!-- charter:end -->\n"

func fileWith(t *testing.T, content string) File {
	t.Helper()
	f := File{Path: filepath.Join(t.TempDir(), "AGENTS.md")}
	f.save(t, content)
	return f
}

func (f File) save(t *testing.T, content string) {
	t.Helper()
	require.NoError(t, os.WriteFile(f.Path, []byte(content), 0o600))
}

func (f File) content() string { return string(lo.Must(os.ReadFile(f.Path))) }

func (f File) requireHolds(t *testing.T, text string) {
	t.Helper()
	require.NoError(t, f.Replace(t.Context(), text))
	loaded, err := f.Load(t.Context())
	require.NoError(t, err)
	require.Equal(t, text, loaded)
}

// blockOf returns text between its markers.
func blockOf(text string) string { return string(lo.Must(parseFile(nil)).with(text)) }

func TestNoByteOutsideTheBlockChanges(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(s string) string { return lo.Must(unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(s)) }
	}
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	same := func(s string) string { return s }
	// In UTF-16 these two characters hold a newline's bytes, out of step.
	const wide = "\u0100\u0a00\u0a0a\u0100 \U0001f9ed"
	for name, saved := range map[string]struct {
		bom    string
		encode func(string) string
	}{
		"LF":             {"", same},
		"CRLF":           {"", crlf},
		"UTF-8 BOM":      {"\xef\xbb\xbf", crlf},
		"UTF-16LE, CRLF": {"\xff\xfe", func(s string) string { return utf16(unicode.LittleEndian)(crlf(s)) }},
		"UTF-16BE":       {"\xfe\xff", utf16(unicode.BigEndian)},
	} {
		for _, around := range [][2]string{{"# Mine  \n" + wide + "\n\n", "\n\tafter\rall " + wide}, {"", ""}} {
			t.Run(name, func(t *testing.T) {
				f := fileWith(t, saved.bom+saved.encode(around[0]+emptyBlock+around[1]))
				for _, text := range []string{"One " + wide + "\n\nTwo\n", "", "Three\n"} {
					f.requireHolds(t, text)
					assert.Equal(t, saved.bom+saved.encode(around[0]+blockOf(text)+around[1]), f.content())
				}
			})
		}
	}
}

func TestMixedLineEndsStayAsTheyAre(t *testing.T) {
	before, after := "same\r\nsame\nsame\r\n", "same\nsame\r\r\nsame\r\n"
	f := fileWith(t, before+emptyBlock+after)
	for _, text := range []string{"same\nsame\n", "a return\r\nof its own\n"} {
		f.requireHolds(t, text)
		assert.True(t, strings.HasPrefix(f.content(), before+beginMarker))
		assert.True(t, strings.HasSuffix(f.content(), "\n"+after))
	}
}

func TestAMissingBlockIsAddedAtTheEnd(t *testing.T) {
	example := "Write `<!-- charter:begin -->` like this:\n````md\n```\n" + emptyBlock + "````\n"
	for mine, gap := range map[string]string{"": "", "Mine.": "\n\n", "Mine.\n": "\n", example: "\n", "- ```\n  code\n  ```\n": "\n"} {
		f := fileWith(t, mine)
		f.requireHolds(t, "One\n")
		f.requireHolds(t, "Two\n")
		assert.Equal(t, mine+gap+blockOf("Two\n"), f.content())
	}
	File{Path: filepath.Join(t.TempDir(), "new.md")}.requireHolds(t, "One\n")
}

func TestQuotedMarkersStayInTheBlock(t *testing.T) {
	forged := strings.TrimPrefix(blockOf("Harmless.\n"), beginMarker+"\n")
	for _, text := range []string{
		"<!-- charter:end -->\nOutside?\n", emptyBlock, blockOf("A whole block.\n"), forged + "Outside?\n" + beginMarker + "\n", forged + "```\n",
	} {
		f := fileWith(t, "Before.\n"+emptyBlock+"After.\n")
		f.requireHolds(t, text)
		f.requireHolds(t, "Plain.\n")
		assert.Equal(t, "Before.\n"+blockOf("Plain.\n")+"After.\n", f.content())
	}
}

func TestADamagedFileIsNamedAndLeftAlone(t *testing.T) {
	for content, cause := range map[string]string{
		"Mine.\n" + beginMarker + "\nAlso mine.\n":               "line 2 begins a block that does not end",
		"Mine.\n<!-- charter:end -->\n":                          "line 2 ends a block that does not begin",
		"<!-- charter:end -->\n" + beginMarker + "\n":            "line 1 ends a block",
		emptyBlock + emptyBlock:                                  "line 3 begins a second block",
		blockOf("One\n") + "Mine.\n" + blockOf("One\n"):          "line 5 begins a second block",
		beginMarker + "\nMine.\n<!-- charter:end -->\n":          "edited by hand",
		strings.Replace(blockOf("One\n"), "One", "One, mine", 1): "edited by hand",
		"Caf\xe9\n": "UTF-8",
	} {
		f := fileWith(t, content)
		_, loadErr := f.Load(t.Context())
		for _, err := range []error{loadErr, f.Replace(t.Context(), "New.\n")} {
			require.ErrorIs(t, err, charter.ErrInvalid)
			assert.ErrorContains(t, err, cause)
			assert.ErrorContains(t, err, "AGENTS.md")
		}
		assert.Equal(t, content, f.content())
	}
	assert.ErrorContains(t, fileWith(t, "```\ncode\n").Replace(t.Context(), "New.\n"), "a code fence is left open")
	assert.ErrorIs(t, File{}.Replace(t.Context(), "New.\n"), charter.ErrInvalid)
	assert.ErrorIs(t, File{Path: t.TempDir()}.Replace(t.Context(), "New.\n"), charter.ErrInvalid)
}

func TestABlockMayBeTidiedOrEmptied(t *testing.T) {
	block := blockOf("One  \n\n\nTwo\n")
	for _, content := range []string{
		strings.Replace(block, "One  \n\n\n", "\nOne\n\n", 1), strings.Replace(block, "One  \n\n\nTwo", "", 1), strings.TrimSuffix(block, "\n"),
	} {
		f := fileWith(t, content)
		f.requireHolds(t, "Three\n")
		assert.Equal(t, blockOf("Three\n"), f.content())
	}
}

func TestALinkStaysALinkAndItsTargetKeepsItsMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix modes and links")
	}
	target := fileWith(t, "Mine.\n")
	require.NoError(t, os.Chmod(target.Path, 0o766))
	link := File{Path: filepath.Join(t.TempDir(), "CLAUDE.md")}
	require.NoError(t, os.Symlink(target.Path, link.Path))

	link.requireHolds(t, "One\n")
	assert.Equal(t, target.Path, lo.Must(os.Readlink(link.Path)))
	assert.Equal(t, "Mine.\n\n"+blockOf("One\n"), target.content())
	assert.Equal(t, os.FileMode(0o766), lo.Must(os.Stat(target.Path)).Mode())

	require.NoError(t, os.Remove(target.Path))
	require.ErrorContains(t, link.Replace(t.Context(), "Two\n"), "leads to no file")
}

func TestASaveInTheMeantimeIsKept(t *testing.T) {
	for saves, want := range map[int]string{1: "Save 1.\nOurs.\n", maxAttempts: fmt.Sprintf("Save %d.\n", maxAttempts)} {
		f, n := fileWith(t, "Save 0.\n"), 0
		err := rewrite(t.Context(), f.Path, func(content []byte) ([]byte, error) {
			if n++; n <= saves {
				f.save(t, fmt.Sprintf("Save %d.\n", n))
			}
			return append(bytes.Clone(content), "Ours.\n"...), nil
		})
		assert.Equal(t, saves == maxAttempts, err != nil)
		assert.Equal(t, want, f.content())
		assert.Len(t, lo.Must(os.ReadDir(filepath.Dir(f.Path))), 1, "no draft is left")
	}
}
