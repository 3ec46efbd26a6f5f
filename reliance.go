package charter

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/scope"
)

// Reliance is what a run relies on among the tracked files, with what it last
// saw there. Package adapter/receipt makes trailers of it.
type Reliance struct {
	// Origin is the run's id or, if it continues others, that of the first, and
	// Since is when that began.
	Origin string
	Since  time.Time
	// Extents are its assumptions, in order, with "kind:" expanded to documents.
	// Work scopes, and documents that live in the store, are left out.
	Extents []Extent
	// Beliefs are the tracked documents that Extents cover, in order.
	Beliefs []Belief
	// Drafts are, by id, its beliefs with the drafts put in that it has read in
	// full or written, if there are any. The home need not have the document.
	Drafts map[string]*Edition
}

// A Belief is what a run takes a tracked document to be.
type Belief struct {
	DocumentID string
	Home       Tracked
	// Reading is the document as the run last saw it or, where it was never
	// given, as it was at the run's start.
	Reading
	// Unedited are its earlier texts, newest first, for as long as the step
	// back only undoes a write of the run's own.
	Unedited []*Edition
	// Deleted tells a deletion that the run knows of from a document that it
	// has never heard of.
	Deleted bool
}

// Reliance works for a run in any phase, and changes nothing.
func (r *Run) Reliance(ctx context.Context) (reliance Reliance, err error) {
	err = r.c.view(ctx, func(l *ledger) error {
		run, err := l.run(r.id)
		if err == nil {
			reliance, err = l.viewpoint(run).reliance()
		}
		return err
	})
	return reliance, err
}

func (v *viewpoint) reliance() (Reliance, error) {
	lineage, since := v.lineage(v.run)
	r := Reliance{Origin: lineage[len(lineage)-1], Since: since}
	docs := map[string]Document{}
	for _, s := range v.storedScopes(v.assumptions()) {
		x := Extent{s}
		matched := lo.Filter(v.assumedIn(s), func(doc Document, _ int) bool { return v.isTracked(doc.ID) })
		path, spelled := s.Path()
		covers := slices.ContainsFunc(matched, func(doc Document) bool { return x.Covers(doc.ID) })
		if s.Kind() == "" && (covers || spelled && v.isTracked(path) || x.mayCoverTracked(v.project.Tracked)) {
			r.Extents = append(r.Extents, x)
		}
		for _, doc := range matched {
			if docs[doc.ID] = doc; s.Kind() == "" && x.Covers(doc.ID) {
				continue
			}
			single, err := ExtentOf(doc.ID, "")
			if err != nil {
				return r, err
			}
			r.Extents = append(r.Extents, single)
		}
	}
	r.Extents = outermostExtents(r.Extents)

	sorted := slices.SortedFunc(maps.Values(docs), compareIDs)
	v.versionsAt(sorted, v.run.StartSeq)
	keys := lo.Map(sorted, func(doc Document, _ int) VersionKey { return VersionKey{doc.ID, v.picture(doc, v.seen).version} })
	v.loadVersions(keys)
	v.loadTexts(lo.Map(keys, func(k VersionKey, _ int) string { return v.version(k.DocumentID, k.Number).SHA256 }))
	r.Beliefs = lo.Map(sorted, func(doc Document, _ int) Belief { return v.belief(doc, lineage) })
	r.Drafts = v.drafts(r.Beliefs)
	return r, nil
}

func (v *viewpoint) drafts(beliefs []Belief) map[string]*Edition {
	believed := lo.KeyBy(beliefs, func(b Belief) string { return b.DocumentID })
	drafts := map[string]*Edition{}
	for k := range v.knowledge.all() {
		id := k.DocumentID
		if keys := v.standingDrafts(id); len(keys) > 0 {
			drafts[id] = editionOf(id, markdown.Overlay(believed[id].Edition.spans(), v.body(id, k.File.BaseSHA256).spans, keys))
		}
	}
	return drafts
}

// standingDrafts leaves out the spans that the run has since seen the home change.
func (v *viewpoint) standingDrafts(id string) []markdown.Key {
	k := v.known(id)
	if k.File.BaseSHA256 == "" {
		return nil
	}
	return lo.Reject(spanKeys(k.File.BaseDrafts), func(key markdown.Key, _ int) bool {
		return slices.ContainsFunc(k.Sightings, func(s Sighting) bool {
			return s.Version > k.File.BaseVersion && s.arrived() && v.seen(s) && s.covers(key) &&
				!markdown.Same(v.bodyAt(id, k.File.BaseVersion).spans, v.bodyAt(id, s.Version).spans, key)
		})
	})
}

func (l *ledger) isTracked(id string) bool {
	_, ok := l.holder(id)
	return ok
}

// lineage lists a run and those that it continues, newest first.
func (l *ledger) lineage(run RunState) (ids []string, since time.Time) {
	ids, since = []string{run.ID}, run.CreatedAt
	for run.Continues != "" && !slices.Contains(ids, run.Continues) {
		ids = append(ids, run.Continues)
		run, _ = l.run(run.Continues) // One that was pruned ends the line.
		since = cmp.Or(run.CreatedAt, since)
	}
	return ids, since
}

// assumptions returns all that the run relies on, as scopes.
func (v *viewpoint) assumptions() []string {
	stored := slices.Concat(v.run.Read, requiredSelectors(v.subscriptionsOf(v.run.ConsumerID)))
	for _, id := range lo.Compact(slices.Concat(v.consumer.Prompts, v.project.Mandatory, []string{v.run.WorkItemID})) {
		stored = append(stored, scope.Literal(id).String())
	}
	for k := range v.knowledge.all() {
		r, name := v.acquired(k.DocumentID), scope.Literal(k.DocumentID).String()
		if r.whole {
			stored = append(stored, name)
		} else {
			stored = append(stored, lo.Map(r.spans, func(s spanRef, _ int) string { return name + "#" + s.ref })...)
		}
	}
	return lo.Compact(sortedUnion(stored))
}

// assumedIn returns the documents that s matches. One that has left a kind during
// the run stays, or no later receipt could replace an earlier one for it.
func (v *viewpoint) assumedIn(s scope.Scope) []Document {
	docs := v.within(s)
	if s.Kind() != "" {
		changed := v.changedSince(v.run.StartSeq, func(Document) bool { return true })
		atStart := v.versionsAt(changed, v.run.StartSeq)
		docs = slices.Concat(docs, lo.Filter(changed, func(doc Document, i int) bool {
			numbers := append(lo.Map(v.known(doc.ID).Sightings, func(s Sighting, _ int) int { return s.Version }), atStart[i])
			return slices.Contains(v.kindsOf(doc), s.Kind()) || slices.ContainsFunc(numbers, func(n int) bool { return v.version(doc.ID, n).Kind == s.Kind() })
		}))
	}
	return lo.Filter(docs, func(doc Document, _ int) bool { return doc.Version > 0 })
}

// outermostExtents drops those that others contain, and sorts the rest.
func outermostExtents(all []Extent) []Extent {
	byScope := lo.KeyBy(all, Extent.String)
	patterns := lo.Reject(lo.Values(byScope), func(x Extent, _ int) bool {
		path, spelled := x.Path()
		return spelled && IsMarkdown(path)
	})
	return lo.FilterMap(slices.Sorted(maps.Keys(byScope)), func(name string, _ int) (Extent, bool) {
		x := byScope[name]
		path, _ := x.Path()
		whole := byScope[scope.Literal(path).String()]
		return x, !slices.ContainsFunc(append(slices.Clip(patterns), whole), func(outer Extent) bool {
			return outer.String() != name && outer.Contains(x)
		})
	})
}

func (v *viewpoint) belief(doc Document, lineage []string) Belief {
	// A rebase clears no declared assumption.
	counts := lo.Ternary[lens](v.declared(doc.ID, v.kindsOf(doc)...).empty(), v.seen, v.considered)
	p := v.picture(doc, counts)
	b := Belief{DocumentID: doc.ID}
	b.Home, _ = v.holder(doc.ID)
	b.Edition = editionOf(doc.ID, v.assemble(doc.ID, p))
	b.Deleted = b.Edition == nil && p.version > 0
	b.SupersededBy = doc.supersededBy(func(s Supersession) bool { return s.Seq <= p.seq || slices.Contains(lineage, s.RunID) })
	for {
		newest := lo.Max(append(lo.Map(p.parts, func(s Sighting, _ int) int { return s.Version }), p.version))
		if !slices.Contains(lineage, v.version(doc.ID, newest).RunID) {
			return b
		}
		p = v.picture(doc, func(s Sighting) bool { return counts(s) && s.Version < newest })
		b.Unedited = append(b.Unedited, editionOf(doc.ID, v.assemble(doc.ID, p)))
		if p.version >= newest {
			return b
		}
	}
}
