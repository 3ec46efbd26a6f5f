package link

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// A Doc is what links need to know of a document.
type Doc struct {
	ID, Name string
	Statements
}

// An Index finds documents by their [Names]. It need hold only those that the
// links put to it have among their [Keys].
type Index map[string][]Doc

// NewIndex indexes documents, each of which must be given once.
func NewIndex(docs []Doc) Index {
	x := Index{}
	for _, d := range docs {
		for _, key := range NamesOf(d.ID, d.Name).List() {
			x[key] = append(x[key], d)
		}
	}
	return x
}

// A way is one reading of a link: the documents under key that it accepts.
type way struct {
	key     string
	accepts func(Doc) bool
}

// ways returns the readings of a link, the one that wins first.
// Of several documents that one reading fits, one in the folder of from wins.
func ways(from, link string) []way {
	name, isWikilink := strings.CutPrefix(link, "[[")
	if isWikilink {
		name = strings.TrimSuffix(name, "]]")
	}
	name = strings.ReplaceAll(name, `\`, "/")
	asID, beside := path.Clean(strings.TrimPrefix(name, "/")), path.Join(path.Dir(from), name)
	spelled := func(id string) way { return way{pathKey(id), func(d Doc) bool { return fold(d.ID) == fold(id) }} }
	shortened := func(id string) way {
		return way{pathKey(id), func(d Doc) bool { return fold(bare(d.ID)) == fold(id) }}
	}
	switch {
	case strings.HasPrefix(name, "/"):
		return []way{spelled(asID), shortened(asID)}
	case strings.HasPrefix(name, "../"):
		return []way{spelled(beside), shortened(beside)}
	case strings.HasPrefix(name, "./"):
		return []way{spelled(beside), shortened(beside), spelled(asID)}
	}
	all := []way{spelled(asID), {shortKey(name), func(Doc) bool { return true }}, shortened(asID), spelled(beside), shortened(beside)}
	if isWikilink {
		all = append(all, way{fileKey(name), func(d Doc) bool { return strings.HasSuffix("/"+fold(bare(d.ID)), "/"+fold(bare(name))) }})
	}
	if s, ok := parseSerial(wholeSerial, name); ok {
		all = append(all, way{s.key(from), s.fits})
	}
	return all
}

// Dependency returns what a depends_on link of a document may name. It has effect
// only if that is exactly one.
func (x Index) Dependency(from, link string) []Doc { return x.resolve(from, link, "") }

// Other is [Index.Dependency] for a link about a supersession, which never names its own document.
func (x Index) Other(from, link string) []Doc { return x.resolve(from, link, from) }

func (x Index) resolve(from, link, except string) []Doc {
	for _, w := range ways(from, link) {
		found := lo.Filter(x[w.key], func(d Doc, _ int) bool { return d.ID != except && w.accepts(d) })
		if near := lo.Filter(found, func(d Doc, _ int) bool { return path.Dir(d.ID) == path.Dir(from) }); len(near) > 0 {
			found = near
		}
		if len(found) > 0 {
			slices.SortFunc(found, func(a, b Doc) int { return cmp.Compare(a.ID, b.ID) })
			return found
		}
	}
	return nil
}

// Successors are the documents that supersede one, and those that propose to. Both are in order.
type Successors struct{ Binding, Proposed []string }

// Successors returns, by the id of each document that has any, the successors that
// the links of docs give it.
func (x Index) Successors(docs []Doc) map[string]Successors {
	all := map[string]Successors{}
	add := func(old, successor Doc) {
		s := all[old.ID]
		switch ForceOf(successor.Status) {
		case Binding:
			s.Binding = inserted(s.Binding, successor.ID)
		case Proposed:
			s.Proposed = inserted(s.Proposed, successor.ID)
		case Void:
			return
		}
		all[old.ID] = s
	}
	for _, d := range docs {
		for _, link := range d.Supersedes {
			if found := x.Other(d.ID, link); len(found) == 1 {
				add(found[0], d)
			}
		}
		for _, link := range d.SupersededBy {
			if found := x.Other(d.ID, link); len(found) == 1 {
				add(d, found[0])
			}
		}
	}
	return all
}

func inserted(sorted []string, id string) []string {
	if i, has := slices.BinarySearch(sorted, id); !has {
		return slices.Insert(sorted, i, id)
	}
	return sorted
}
