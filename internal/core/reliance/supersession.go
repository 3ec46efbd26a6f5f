package reliance

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/link"
	"github.com/charter/charter/internal/text/scope"
)

// hints say what is plain of a text without parsing it, which spares most files that.
type hints struct {
	// described says that it may have a short name or a status, and linked that
	// it may also speak of a supersession.
	described, linked bool
}

func hintsOf(text string) hints {
	text = strings.ToLower(text)
	described := strings.HasPrefix(text, "---") || strings.HasPrefix(text, "+++") || strings.Contains(text, "status")
	return hints{described, described && (strings.Contains(text, "super") || strings.Contains(text, "replace"))}
}

// readLinks is what [ParsedText.links] remembers.
func (t *ParsedText) readLinks() link.Doc {
	if !t.described || t.unreadable() {
		return link.Doc{ID: t.id}
	}
	name, _ := scope.CleanID(t.spans().Meta.Name)
	return link.Doc{ID: t.id, Name: name, Statements: link.Read(t.spans().Meta)}
}

// retired is the word by which the text's own status retires it, or "".
func (t *ParsedText) retired() string {
	if t == nil {
		return ""
	}
	return link.Retired(t.links().Status)
}

// Superseders returns, by the id of each of all that has any, the ids of those
// among them that supersede it, in order.
func Superseders(all ...*ParsedText) map[string][]string {
	all = lo.Compact(all)
	var linkers []link.Doc
	for _, t := range all {
		if t.linked && len(t.links().Supersedes)+len(t.links().SupersededBy) > 0 {
			linkers = append(linkers, t.links())
		}
	}
	if len(linkers) == 0 {
		return nil
	}
	index := link.NewIndex(lo.Map(all, func(t *ParsedText, _ int) link.Doc { return t.links() }))
	return lo.MapValues(index.Successors(linkers), func(s link.Successors, _ string) []string { return s.Binding })
}

// Supersedes reports whether two texts say by themselves that the one supersedes the other.
func (t *ParsedText) Supersedes(old *ParsedText) bool {
	return t != nil && old != nil && slices.Contains(Superseders(t, old)[old.id], t.id)
}

// NamesSuccessor reports whether the text says what supersedes it.
func (t *ParsedText) NamesSuccessor() bool { return t != nil && len(t.links().SupersededBy) > 0 }
