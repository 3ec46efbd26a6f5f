package reliance

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Reliance is what a run relies on among a checkout's files, with what it
// saw there. Package adapter/receipt makes trailers of it.
type Reliance struct {
	// Origin is the run's id or, if it continues others, that of the first, and
	// Since is when that began.
	Origin string
	Since  time.Time
	// Scopes are its assumptions, in order, with "kind:" expanded to documents.
	// Work scopes, and documents that live in the store, are left out.
	Scopes []PathScope
	// Seen are the documents and the working Markdown that Scopes cover, in order.
	Seen []SeenText
	// Drafts are, by id, those texts with the drafts put in that it has read in
	// full or written, if there are any. The home need not have the document.
	Drafts map[string]*ParsedText
	// Code is the source that it has read, in order, and Used what its edits have named.
	Code []ShownCode
	Used Names
}

// A SeenText is what a run takes a document to be. A working file's Home is its worktree.
type SeenText struct {
	DocumentID string
	Home       record.Tracked
	// Reading is the document as the run last saw it or, where it was never
	// given, as it was at the run's start.
	Reading
	// Unedited are its earlier texts, newest first, for as long as the step
	// back only undoes a write of the run's own.
	Unedited []*ParsedText
	// Deleted tells a deletion that the run knows of from a document that it
	// has never heard of.
	Deleted bool
	// Working says that no home binds the file, so the run was told of no links to it.
	Working bool
	// Main is the main branch's text, if the run was told of that.
	Main *ParsedText
}

// Of returns what a run in any phase relied on at its last edit of a file, since being
// told of a change mends nothing. With now, or with no such edit, it is what it relies on now.
func Of(ctx context.Context, r *ledger.Handle, now bool) (reliance Reliance, err error) {
	err = r.ReadCurrent(ctx, func(l *ledger.Ledger, run record.RunState) (err error) {
		v := runview.Of(l, run)
		reliance, err = relianceOf(lo.Ternary(now, v, v.AsOfLastEdit()))
		return err
	})
	return reliance, err
}

func relianceOf(v *runview.View) (Reliance, error) {
	lineage, since := lineage(v.Ledger, v.Run)
	r := Reliance{Origin: lineage[len(lineage)-1], Since: since}
	docs := map[string]record.Document{}
	working := map[string]bool{}
	r.Code, r.Used = shownCode(v)
	for _, s := range v.StoredScopes(v.Assumptions()) {
		x := PathScope{s}
		path, spelled := s.Path()
		if spelled && !earnsReceipt(v, path) {
			continue
		}
		if spelled && isWorkingProse(v, path) {
			r.Scopes, working[path] = append(r.Scopes, x), true
			continue
		}
		matched := lo.Filter(assumedIn(v, s), func(doc record.Document, _ int) bool { return v.IsTracked(doc.ID) })
		covers := slices.ContainsFunc(matched, func(doc record.Document) bool { return x.Covers(doc.ID) })
		if s.Kind() == "" && (covers || spelled && v.IsTracked(path) || x.mayCoverTracked(v.Project.Tracked)) {
			r.Scopes = append(r.Scopes, x)
		}
		for _, doc := range matched {
			if docs[doc.ID] = doc; s.Kind() == "" && x.Covers(doc.ID) {
				continue
			}
			single, err := PathScopeOf(doc.ID, "")
			if err != nil {
				return r, err
			}
			r.Scopes = append(r.Scopes, single)
		}
	}
	r.Scopes = outermostScopes(r.Scopes)

	sorted := slices.SortedFunc(maps.Values(docs), ledger.CompareIDs)
	v.VersionsAt(sorted, v.Run.StartSeq)
	keys := lo.Map(sorted, func(doc record.Document, _ int) store.VersionKey {
		return store.VersionKey{DocumentID: doc.ID, Number: v.KnownVersion(doc, v.Seen).Version}
	})
	v.LoadVersions(keys)
	v.LoadTexts(lo.Map(keys, func(k store.VersionKey, _ int) string { return v.Version(k.DocumentID, k.Number).SHA256 }))
	r.Seen = lo.Map(sorted, func(doc record.Document, _ int) SeenText { return seenText(v, doc, lineage) })
	r.Drafts = drafts(v, r.Seen)
	for _, id := range slices.Sorted(maps.Keys(working)) {
		r.Seen = append(r.Seen, seenWorking(v, id))
	}
	return r, nil
}

// earnsReceipt is false for what a run has merely read of source, whose declarations have
// receipts of their own, or of its instructions; and for what it came upon after its work.
func earnsReceipt(v *runview.View, id string) bool {
	k := v.Known(id)
	switch {
	case !v.Declared(id, v.KindsOf(v.Document(id))...).Empty():
		return true
	case len(k.Pulled) > 0 || k.InFirstPacket && len(v.Read) == 0:
		return slices.ContainsFunc(k.Sightings, v.Told)
	}
	return !k.File.Instructions && !IsSource(id)
}

// isWorkingProse reports whether a run has read Markdown that no home binds.
func isWorkingProse(v *runview.View, id string) bool {
	binds, _ := v.PlaceOf(record.File{Worktree: v.Known(id).File.Worktree, Path: id})
	return !binds && check.IsMarkdown(id) && seenFile(v, id, false) != nil
}

func seenWorking(v *runview.View, id string) SeenText {
	f := v.Known(id).File
	b := SeenText{DocumentID: id, Working: true, Home: record.Tracked{Location: f.Worktree}, Reading: Reading{Text: seenFile(v, id, false)}, Main: seenFile(v, id, true)}
	if f.LeftSHA256 != "" && !f.Delegated && b.Text.Same(parsedFrom(id, v.Body(id, f.LeftSHA256).Spans)) {
		b.Unedited = []*ParsedText{parsedFrom(id, v.Body(id, f.BeforeSHA256).Spans)}
	}
	return b
}

func drafts(v *runview.View, seen []SeenText) map[string]*ParsedText {
	byID := lo.KeyBy(seen, func(b SeenText) string { return b.DocumentID })
	drafts := map[string]*ParsedText{}
	for k := range v.Knowledge.All() {
		id := k.DocumentID
		if keys := v.StandingDrafts(id); len(keys) > 0 {
			draft := v.Body(id, k.File.BaseSHA256).Spans
			drafts[id] = overlaid(id, markdown.Overlay(byID[id].Text.spans(), draft, keys), draft)
		}
	}
	return drafts
}

// lineage lists a run and those that it continues, newest first.
func lineage(l *ledger.Ledger, run record.RunState) (ids []string, since time.Time) {
	ids, since = []string{run.ID}, run.CreatedAt
	for run.Continues != "" && !slices.Contains(ids, run.Continues) {
		ids = append(ids, run.Continues)
		run, _ = l.Run(run.Continues) // One that was pruned ends the line.
		since = cmp.Or(run.CreatedAt, since)
	}
	return ids, since
}

// assumedIn returns the documents that s matches. One that has left a kind during
// the run stays, or no later receipt could replace an earlier one for it.
func assumedIn(v *runview.View, s scope.Scope) []record.Document {
	docs := v.Within(s)
	if s.Kind() != "" {
		changed := v.ChangedSince(v.Run.StartSeq, func(string) bool { return true })
		atStart := v.VersionsAt(changed, v.Run.StartSeq)
		docs = slices.Concat(docs, lo.Filter(changed, func(doc record.Document, i int) bool {
			numbers := append(lo.Map(v.Known(doc.ID).Sightings, func(s record.Sighting, _ int) int { return s.Version }), atStart[i])
			return slices.Contains(v.KindsOf(doc), s.Kind()) || slices.ContainsFunc(numbers, func(n int) bool { return v.Version(doc.ID, n).Kind == s.Kind() })
		}))
	}
	return lo.Filter(docs, func(doc record.Document, _ int) bool { return doc.Version > 0 })
}

// outermostScopes drops those that others contain, and sorts the rest.
func outermostScopes(all []PathScope) []PathScope {
	byScope := lo.KeyBy(all, PathScope.String)
	patterns := lo.Reject(lo.Values(byScope), func(x PathScope, _ int) bool {
		path, spelled := x.Path()
		return spelled && check.IsMarkdown(path)
	})
	return lo.FilterMap(slices.Sorted(maps.Keys(byScope)), func(name string, _ int) (PathScope, bool) {
		x := byScope[name]
		path, _ := x.Path()
		whole := byScope[scope.Literal(path).String()]
		return x, !slices.ContainsFunc(append(slices.Clip(patterns), whole), func(outer PathScope) bool {
			return outer.String() != name && outer.Contains(x)
		})
	})
}

func seenText(v *runview.View, doc record.Document, lineage []string) SeenText {
	// A rebase clears no declared assumption.
	counts := v.SeenApartFromRebase
	if v.Declared(doc.ID, v.KindsOf(doc)...).Empty() {
		counts = v.Seen
	}
	p := v.KnownVersion(doc, counts)
	b := SeenText{DocumentID: doc.ID, Main: seenFile(v, doc.ID, true)}
	b.Home, _ = v.Holder(doc.ID)
	b.Text = overlaid(doc.ID, runview.Assemble(v.Ledger, doc.ID, p), v.BodyAt(doc.ID, p.Newest()).Spans)
	b.Deleted = b.Text == nil && p.Version > 0
	b.SupersededBy = doc.SupersededByAmong(func(s record.Supersession) bool { return s.Seq <= p.Seq || slices.Contains(lineage, s.RunID) })
	for {
		newest := p.Newest()
		if !slices.Contains(lineage, v.Version(doc.ID, newest).RunID) {
			return b
		}
		p = v.KnownVersion(doc, func(s record.Sighting) bool { return counts(s) && s.Version < newest })
		b.Unedited = append(b.Unedited, overlaid(doc.ID, runview.Assemble(v.Ledger, doc.ID, p), v.BodyAt(doc.ID, p.Newest()).Spans))
		if p.Version >= newest {
			return b
		}
	}
}
