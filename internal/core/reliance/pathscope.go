package reliance

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/merge"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// A PathScope is a scope as it is read where there is no store to say which files
// are documents: it covers the file that it spells, and the Markdown that it
// matches. Its methods are pure functions, so a receipt that is made in one
// clone can be checked in another.
type PathScope struct{ scope scope.Scope }

// ParsePathScope reads any scope but a "kind:" selector.
func ParsePathScope(raw string) (PathScope, error) {
	s, err := check.ParsePathScope(raw)
	return PathScope{s}, err
}

// PathScopeOf returns the scope of the document with this clean id, whatever
// characters it holds, or of one span of it.
func PathScopeOf(id, span string) (PathScope, error) {
	return ParsePathScope(scope.Literal(id).String() + lo.Ternary(span == "", "", "#"+span))
}

// String returns the scope.
func (ps PathScope) String() string { return ps.scope.String() }

// Path returns the one path that the scope spells, if it is no pattern.
func (ps PathScope) Path() (string, bool) { return ps.scope.Path() }

// Span returns what follows the scope's "#", or "".
func (ps PathScope) Span() string { return ps.scope.Span() }

// Covers reports whether all or part of the file with this id lies in the scope.
func (ps PathScope) Covers(id string) bool {
	path, _ := ps.Path()
	return id == path || check.IsMarkdown(id) && ps.scope.Match(id, "")
}

// Contains reports whether other is plainly a part of ps, or all of it.
func (ps PathScope) Contains(other PathScope) bool {
	path, spelled := other.Path()
	return ps.String() == other.String() || spelled && ps.Span() == "" && ps.Covers(path)
}

// A Reading is a document's text, and the documents that supersede it, in order.
type Reading struct {
	Text         *ParsedText
	SupersededBy []string
}

// retired is the word by which its status retires it, unless there is a successor to name.
func (r Reading) retired() string {
	if len(r.SupersededBy) > 0 {
		return ""
	}
	return r.Text.retired()
}

// Digest returns a SHA-256, in hexadecimal, of what the scope covers among
// docs. Two digests differ when a run that saw one set of documents would be
// stopped by the other: after an edit there, a deletion, a supersession, a status
// that retires it, or a new match. A scope whose heading is missing covers its whole document.
// Those of whole source also differ by blank lines, which [PathScope.Compare] ignores.
func (ps PathScope) Digest(docs []Reading) string { return ps.digest(docs, false) }

func (ps PathScope) digest(docs []Reading, first bool) string {
	hash := sha256.New()
	add := func(values ...string) {
		fmt.Fprintf(hash, "%d\n", len(values))
		for _, value := range values {
			fmt.Fprintf(hash, "%d\n%s", len(value), value)
		}
	}
	add(lo.Ternary(first, []string{ps.String()}, []string{ps.String(), "2"})...)
	covered := ps.among(docs)
	for _, id := range slices.Sorted(maps.Keys(covered)) {
		doc := covered[id]
		spans, unreadable := doc.Text.content()
		r := ps.region(id).Widened(spans)
		keys, retired := r.Among(spans.Keys(), spans), lo.Ternary(first, "", doc.retired())
		if _, spelled := ps.Path(); !r.Whole && !spelled && len(keys)+len(unreadable)+len(doc.SupersededBy)+len(retired) == 0 {
			continue
		}
		if !r.Whole {
			slices.Sort(keys) // Only a whole document has an order.
		}
		add("document", id, unreadable)
		add(append([]string{"superseded"}, doc.SupersededBy...)...)
		if retired != "" {
			add("retired", retired)
		}
		if r.Whole && spans != nil && (!markdown.Is(id) || first && !wasMarkdown(id)) {
			// By its bytes, so that the digest does not depend on the outliner.
			add("span", string(markdown.Body), spans.Text())
			continue
		}
		for _, key := range keys {
			span, _ := spans.Span(key)
			content, _ := span.Split()
			add("span", string(key), content)
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func (ps PathScope) region(id string) region.Region { return region.Scopes{ps.scope}.In(id) }

func (ps PathScope) among(docs []Reading) map[string]Reading {
	covered := map[string]Reading{}
	for _, doc := range docs {
		if doc.Text != nil && ps.Covers(doc.Text.id) {
			covered[doc.Text.id] = doc
		}
	}
	return covered
}

// A Difference is how one document has changed within a [PathScope].
type Difference struct {
	DocumentID string `json:"documentId"`
	Created    bool   `json:"created,omitempty"`
	Deleted    bool   `json:"deleted,omitempty"`
	// Unreadable says that its file can no longer be a document.
	Unreadable bool `json:"unreadable,omitempty"`
	// SupersededBy are the documents that have come to supersede it, and
	// ReinstatedBy those that have ceased to.
	SupersededBy []string `json:"supersededBy,omitempty"`
	ReinstatedBy []string `json:"reinstatedBy,omitempty"`
	// Retired is set if its own status has come to retire it, as "deprecated" does.
	Retired string   `json:"retired,omitempty"`
	Spans   []string `json:"spans,omitempty"`
	// Line is where the first of Spans starts now, or 0.
	Line int    `json:"line,omitempty"`
	Diff string `json:"diff,omitempty"`
}

// Compare says, document by document, why two digests differ.
func (ps PathScope) Compare(before, after []Reading) []Difference {
	olds, nows := ps.among(before), ps.among(after)
	return lo.FilterMap(set.Sorted(lo.Keys(olds), lo.Keys(nows)), func(id string, _ int) (Difference, bool) {
		old, now := olds[id], nows[id]
		alike := old.Text.Same(now.Text) && slices.Equal(old.SupersededBy, now.SupersededBy)
		if alike || ps.Digest([]Reading{old}) == ps.Digest([]Reading{now}) {
			return Difference{}, false
		}
		d := Difference{DocumentID: id, Created: old.Text == nil, Deleted: now.Text == nil, Unreadable: now.Text.unreadable()}
		if d.Unreadable {
			return d, true
		}
		if !d.Deleted {
			d.ReinstatedBy, d.SupersededBy = lo.Difference(old.SupersededBy, now.SupersededBy)
			d.Retired = lo.Ternary(old.retired() == now.retired(), "", now.retired())
		}
		from, to := old.Text.spans(), now.Text.spans()
		keys := markdown.Changed(from, to)
		if r := ps.region(id).Widened(from).Widened(to); r.Whole {
			d.Diff = merge.Diff(from, to)
		} else {
			keys = r.Among(keys, from, to)
			d.Diff = merge.Diff(from.Only(keys), to.Only(keys))
		}
		d.Spans = words.SpanNames(keys)
		if key, ok := lo.Find(keys, to.Has); ok {
			span, _ := to.Span(key)
			d.Line = span.Line
		}
		return d, true
	})
}

// mayCoverTracked reports whether Markdown at a tracked path could come to match.
func (ps PathScope) mayCoverTracked(tracked []record.Tracked) bool {
	overlaps := func(pattern string) bool {
		s, err := scope.Parse("./" + pattern)
		return err == nil && scope.Overlap(ps.scope, s)
	}
	path, spelled := ps.Path()
	if spelled && strings.Contains(path[strings.LastIndexByte(path, '/')+1:], ".") {
		return false
	}
	return overlaps(scope.AnyMarkdown) && slices.ContainsFunc(tracked, func(t record.Tracked) bool {
		return overlaps(lo.Ternary(t.Folder, scope.Literal(t.Path).String(), t.Path))
	})
}
