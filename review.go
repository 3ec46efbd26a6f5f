package charter

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/merge"
)

// A Review is one run as a person would read it. Unlike an [Explanation] it has
// the changes that the run has caught up with too, and leaves its verdicts to
// [Run.History].
type Review struct {
	Standing
	// ReliesOn are its assumptions, as scopes.
	ReliesOn []string
	// Holdings have first those that have moved on, then those that it relies on.
	Holdings []Holding
	// Developments are one page of them. Unseen and Seen count all.
	Developments []Development
	Unseen, Seen int
}

// A Holding is a document whose text a run has had.
type Holding struct {
	DocumentID string
	// Version is the latest that the run has had, and Current the document's.
	Version, Current int
	// Spans are those that it has had; with none it is the whole document.
	Spans []string
	// Relied says that some of the document is among the run's assumptions.
	Relied bool
}

// A Development is a net change since a run started: one that it has yet to see,
// or one that it has seen or made.
type Development struct {
	Change
	Seen bool
}

// Review answers for an observer. It gives up to limit developments after the
// first skip, each with its diff: the unseen, by priority, and then the seen.
// A limit of 0 is no limit.
func (r *Run) Review(ctx context.Context, skip, limit int) (review Review, err error) {
	err = r.view(ctx, func(l *ledger, run RunState) error {
		l.loadOwnClaims([]RunState{run})
		v := l.viewpoint(run)
		review = Review{Standing: v.standing(), ReliesOn: v.assumptions(), Holdings: v.holdings()}

		unseen := lo.Filter(v.survey().changes, func(c change, _ int) bool { return c.bearsOnVerdict() && c.Type != "" })
		seen := v.caughtUp()
		review.Unseen, review.Seen = len(unseen), len(seen)
		limit = cmp.Or(limit, len(unseen)+len(seen))
		page := lo.Slice(unseen, skip, skip+limit)
		l.addEvents(page, maxChangeEvents)
		for _, c := range page {
			if c.drift.edited() {
				c.Diff = clipDiff(l.diff(c.drift.shown(), l.current(c.doc)))
			}
			review.Developments = append(review.Developments, Development{Change: c.Change})
		}
		for _, doc := range lo.Slice(seen, skip-len(unseen), skip+limit-len(unseen)) {
			review.Developments = append(review.Developments, Development{v.seenChange(doc), true})
		}
		return nil
	})
	return review, err
}

// knownDocuments are those that the run has had or been told of, by id.
func (v *viewpoint) knownDocuments() []Document {
	ids := lo.Map(slices.Collect(v.knowledge.all()), func(k Knowledge, _ int) string { return k.DocumentID })
	return v.documentsByID(sortedUnion(ids))
}

// newest is the last version of which the picture has anything.
func (p picture) newest() int { return max(p.version, lo.LastOrEmpty(p.parts).Version) }

func (v *viewpoint) holdings() []Holding {
	all := lo.FilterMap(v.knownDocuments(), func(doc Document, _ int) (Holding, bool) {
		p := v.sighted(doc.ID, v.had)
		h := Holding{DocumentID: doc.ID, Version: p.newest(), Current: doc.Version, Relied: !v.reliedOn(doc).empty()}
		if !p.whole {
			h.Spans = lo.Uniq(keyStrings(p.given().keys))
		}
		return h, h.Version > 0
	})
	v.loadVersions(lo.Map(all, func(h Holding, _ int) VersionKey { return VersionKey{h.DocumentID, h.Version} }))
	all = slices.DeleteFunc(all, func(h Holding) bool { return v.version(h.DocumentID, h.Version).Deleted })
	weight := func(h Holding) int { return lo.Ternary(h.Version < h.Current, 2, 0) + lo.Ternary(h.Relied, 1, 0) }
	slices.SortStableFunc(all, func(a, b Holding) int { return weight(b) - weight(a) })
	return all
}

// caughtUp returns the documents of which the run has seen something later than
// its start, the last to change first.
func (v *viewpoint) caughtUp() []Document {
	docs := v.knownDocuments()
	atStart := v.versionsAt(docs, v.run.StartSeq)
	docs = lo.Filter(docs, func(doc Document, i int) bool {
		return v.sighted(doc.ID, v.seen).newest() > atStart[i] || len(v.supersessionsSeen(doc)) > 0
	})
	slices.SortStableFunc(docs, func(a, b Document) int { return cmp.Compare(b.Seq, a.Seq) })
	return docs
}

func (v *viewpoint) supersessionsSeen(doc Document) []int64 {
	upTo := v.sighted(doc.ID, v.seen).seq
	return lo.FilterMap(doc.Supersessions, func(s Supersession, _ int) (int64, bool) { return s.Seq, v.run.StartSeq < s.Seq && s.Seq <= upTo })
}

// seenChange goes from a document at the run's start to the run's picture of it.
func (v *viewpoint) seenChange(doc Document) Change {
	p, from := v.picture(doc, v.seen), v.versionAtStart(doc)
	before, after := v.bodyAt(doc.ID, from).spans, v.assemble(doc.ID, p)
	c := Change{
		DocumentID: doc.ID, Type: versionEventType(doc.Kind, before != nil, after != nil), OldVersion: from, NewVersion: p.newest(),
		Spans: spanNames(markdown.Changed(before, after)), Diff: clipDiff(merge.Diff(before, after)),
	}
	supersessions := v.supersessionsSeen(doc)
	if len(supersessions) > 0 {
		c.SupersededBy = doc.supersededBy(func(s Supersession) bool { return s.Seq <= p.seq })
	}
	if c.NewVersion == from {
		c.Type = supersessionEventType(doc.Kind, len(c.SupersededBy) == 0)
	}
	doc.Version = c.NewVersion
	c.Events = v.eventsAt(slices.Sorted(slices.Values(append(v.versionSeqs(recentVersions(doc, from, maxChangeEvents)), supersessions...))))
	return c
}
