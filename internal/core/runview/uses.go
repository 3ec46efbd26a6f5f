package runview

import (
	"cmp"
	"slices"

	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/source"
	"github.com/charter/charter/internal/text/words"
)

// A NewHead is a declaration that is gone, or has another signature.
type NewHead struct {
	Old source.Declaration
	// Head is empty if it is gone.
	Head string
}

// maxHeadSize bounds a signature in a notice.
const maxHeadSize = 300

// Both gives the two heads, each on a line.
func (h NewHead) Both() string {
	return "was: " + words.Line(h.Old.Head, maxHeadSize) + "\nnow: " + words.Line(cmp.Or(h.Head, "(gone)"), maxHeadSize) + "\n"
}

// NewHeads returns the declarations among some spans whose users a change may break.
func NewHeads(before, now *markdown.Doc, keys []markdown.Key) (heads []NewHead) {
	for _, key := range keys {
		old, was := before.Declaration(key)
		updated, _ := now.Declaration(markdown.Key(old.Path))
		if was && updated.Head != old.Head && !slices.ContainsFunc(heads, func(h NewHead) bool { return h.Old.Path == old.Path }) {
			heads = append(heads, NewHead{old, updated.Head})
		}
	}
	return heads
}

// Mentions reports whether some identifiers name a declaration.
func Mentions(identifiers []string, d source.Declaration) bool {
	return slices.Contains(identifiers, d.Name) || slices.ContainsFunc(d.Others, func(name string) bool { return slices.Contains(identifiers, name) })
}

// Users returns, in order, the files in which the run's edits have used a declaration of the file id.
func (v *View) Users(id string, d source.Declaration) (paths []string) {
	for k := range v.Knowledge.All() {
		if source.LanguageOf(k.DocumentID) == source.LanguageOf(id) && Mentions(k.File.Uses, d) {
			paths = append(paths, k.DocumentID)
		}
	}
	slices.Sort(paths)
	return paths
}
