package inspect

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/merge"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A Review is one run as a person would read it. Unlike a [record.Explanation] it has
// the changes that the run has caught up with too, and leaves its verdicts to
// [VerdictPage].
type Review struct {
	RunStatus
	// ReliesOn are its assumptions, as scopes.
	ReliesOn []string
	// Documents have first those that have moved on, then those that it relies on.
	Documents []SeenDocument
	// Changes are one page of them. Unseen and Seen count all.
	Changes      []ChangeSinceStart
	Unseen, Seen int
}

// A SeenDocument is a document whose text a run has had.
type SeenDocument struct {
	DocumentID string
	// Version is the latest that the run has had, and Current the document's.
	Version, Current int
	// Spans are those that it has had; with none it is the whole document.
	Spans []string
	// Relied says that some of the document is among the run's assumptions.
	Relied bool
}

// A ChangeSinceStart is a net change since a run started: one that it has yet to see,
// or one that it has seen or made.
type ChangeSinceStart struct {
	record.Change
	Seen bool
}

// ReviewOf answers for an observer. It gives up to limit changes after the
// first skip, each with its diff: the unseen, by priority, and then the seen.
// A limit of 0 is no limit.
func ReviewOf(ctx context.Context, r *ledger.Handle, skip, limit int) (review Review, err error) {
	err = r.ReadCurrent(ctx, func(l *ledger.Ledger, run record.RunState) error {
		v := runview.Of(l, run)
		review = Review{RunStatus: statusOf(v), ReliesOn: v.Assumptions(), Documents: seenDocuments(v)}

		unseen := lo.Filter(v.Changes().Changes, func(c runview.Difference, _ int) bool { return c.BearsOnVerdict() && c.Type != "" })
		seen := caughtUp(v)
		review.Unseen, review.Seen = len(unseen), len(seen)
		limit = cmp.Or(limit, len(unseen)+len(seen))
		page := lo.Slice(unseen, skip, skip+limit)
		runview.AddCauses(l, page)
		for _, c := range page {
			if c.Drift.Edited() {
				c.Diff = l.ShortDiff(c.Drift.Shown(), l.Current(c.Doc), c.Stops)
			}
			review.Changes = append(review.Changes, ChangeSinceStart{Change: c.Change})
		}
		for _, doc := range lo.Slice(seen, skip-len(unseen), skip+limit-len(unseen)) {
			review.Changes = append(review.Changes, ChangeSinceStart{seenChange(v, doc), true})
		}
		return nil
	})
	return review, err
}

// knownDocuments are those that the run has had or been told of, by id.
func knownDocuments(v *runview.View) []record.Document {
	ids := v.Knowledge.Keys()
	return v.DocumentsByID(set.Sorted(ids))
}

func seenDocuments(v *runview.View) []SeenDocument {
	all := lo.FilterMap(knownDocuments(v), func(doc record.Document, _ int) (SeenDocument, bool) {
		p := v.Sighted(doc.ID, v.Given)
		d := SeenDocument{DocumentID: doc.ID, Version: p.Newest(), Current: doc.Version, Relied: !v.ReliedOn(doc).Empty()}
		if !p.Whole {
			d.Spans = lo.Uniq(markdown.Strings(p.Given().Keys))
		}
		return d, d.Version > 0
	})
	v.LoadVersions(lo.Map(all, func(d SeenDocument, _ int) store.VersionKey {
		return store.VersionKey{DocumentID: d.DocumentID, Number: d.Version}
	}))
	all = slices.DeleteFunc(all, func(d SeenDocument) bool { return v.Version(d.DocumentID, d.Version).Deleted })
	weight := func(d SeenDocument) int { return lo.Ternary(d.Version < d.Current, 2, 0) + lo.Ternary(d.Relied, 1, 0) }
	slices.SortStableFunc(all, func(a, b SeenDocument) int { return weight(b) - weight(a) })
	return all
}

// caughtUp returns the documents of which the run has seen something later than
// its start, the last to change first.
func caughtUp(v *runview.View) []record.Document {
	docs := knownDocuments(v)
	atStart := v.VersionsAt(docs, v.Run.StartSeq)
	docs = lo.Filter(docs, func(doc record.Document, i int) bool {
		return v.Sighted(doc.ID, v.Seen).Newest() > atStart[i] || len(supersessionsSeen(v, doc)) > 0
	})
	slices.SortStableFunc(docs, func(a, b record.Document) int { return cmp.Compare(b.Seq, a.Seq) })
	return docs
}

func supersessionsSeen(v *runview.View, doc record.Document) []int64 {
	upTo := v.Sighted(doc.ID, v.Seen).Seq
	return lo.FilterMap(doc.Supersessions, func(s record.Supersession, _ int) (int64, bool) {
		return s.Seq, v.Run.StartSeq < s.Seq && s.Seq <= upTo
	})
}

// seenChange goes from a document at the run's start to what the run knows of it.
func seenChange(v *runview.View, doc record.Document) record.Change {
	p, from := v.KnownVersion(doc, v.Seen), v.VersionAtStart(doc)
	before, after := v.BodyAt(doc.ID, from).Spans, runview.Assemble(v.Ledger, doc.ID, p)
	c := record.Change{
		DocumentID: doc.ID, Type: ledger.VersionEventType(doc.Kind, before != nil, after != nil), OldVersion: from, NewVersion: p.Newest(),
		Spans: words.SpanNames(markdown.Changed(before, after)), Diff: words.ClipDiff(merge.Diff(before, after)),
	}
	supersessions := supersessionsSeen(v, doc)
	if len(supersessions) > 0 {
		c.SupersededBy = doc.SupersededByAmong(func(s record.Supersession) bool { return s.Seq <= p.Seq })
	}
	if c.NewVersion == from {
		c.Type = ledger.SupersessionEventType(doc.Kind, len(c.SupersededBy) == 0)
	}
	doc.Version = c.NewVersion
	c.Events = v.WithCommits(v.EventsAt(slices.Sorted(slices.Values(append(v.Causes(doc, from, nil, ledger.MaxChangeEvents), supersessions...)))))
	return c
}
