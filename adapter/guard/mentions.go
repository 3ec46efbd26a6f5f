package guard

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/lazy"
)

var (
	// mention is @path, @"a path" or @a\ path, at the start of a word.
	mention = lazy.Regexp(`(?:^|[\s(])@(?:"([^"\n]+)"|((?:\\ |\S)+))`)
	// mentionedLines is what may follow the path.
	mentionedLines = lazy.Regexp(`#L(\d+)(?:-L?(\d+))?`)
	// code imports nothing.
	code = lazy.Regexp("(?s)```.*?```|`[^`\n]*`")
)

// Mentions returns the files that a text names as @path or @path#L3-9, from a folder.
func Mentions(dir, text string) []Read {
	return lo.FilterMap(mention().FindAllStringSubmatch(text, MaxFiles), func(m []string, _ int) (Read, bool) {
		word := m[1] + strings.ReplaceAll(m[2], `\ `, " ")
		bare := strings.TrimRight(word, `.,;:!?)]}'"`)
		name, _, _ := strings.Cut(bare, "#")
		path, found := lo.Find([]string{absolute(dir, word), absolute(dir, bare), absolute(dir, name)}, isFile)
		r := Read{Path: path}
		if lines := mentionedLines().FindStringSubmatch(bare); lines != nil {
			r.First, _ = strconv.Atoi(lines[1]) // A number past all bounds is no line.
			r.Last, _ = strconv.Atoi(cmp.Or(lines[2], lines[1]))
		}
		return r, found
	})
}

// maxImportDepth is as far as any program follows imports.
const maxImportDepth = 5

// withImports adds the files that these import, and that those import.
func withImports(dir string, reads []Read) (all []Read) {
	met := map[string]bool{}
	for depth := 0; depth <= maxImportDepth && len(all) < MaxFiles; depth++ {
		var imported []Read
		for _, r := range reads {
			path := absolute(dir, r.Path)
			if r.Imports && met[path] {
				continue
			}
			if all, met[path] = append(all, r), true; r.Imports {
				text, _ := textOf(path)
				for _, next := range Mentions(filepath.Dir(path), code().ReplaceAllString(text, "")) {
					imported = append(imported, Read{Path: next.Path, Imports: true, Again: r.Again, Instructions: r.Instructions})
				}
			}
		}
		reads = imported
	}
	return all
}
