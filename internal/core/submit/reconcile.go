package submit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/judge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A Reconciliation is the write to one document, set against the text that it was
// made from and the text that is there now.
type Reconciliation struct {
	judge.Effect
	doc record.Document
	// From is the base, Mine the run's text, and Result what would be stored.
	From, Mine, Now, Result ledger.Body
	// AsWritten is Mine before any rebase.
	AsWritten ledger.Body
	// WholeText says that the run wrote all of Mine, not only some spans of it.
	WholeText bool
	// Edit is where Mine differs from both the others, and theirs where Now does.
	Edit, theirs []markdown.Key
	reverted     []markdown.Key
}

func reconcile(v *runview.View, d documentWrite) (Reconciliation, error) {
	if d.rebased != nil && d.rebased.conflict != nil {
		return *d.rebased.conflict, nil
	}
	r, err := threeTexts(v, d)
	if err != nil {
		return r, err
	}
	apart := markdown.Changed(r.Now.Spans, r.Mine.Spans)
	r.theirs = set.Intersect(apart, markdown.Changed(r.From.Spans, r.Now.Spans))
	r.Edit, r.Result = apart, r.Mine
	if len(r.theirs) > 0 {
		r.Edit = set.Intersect(apart, markdown.Changed(r.From.Spans, r.Mine.Spans))
	}
	if r.Mine.SHA256 == r.Now.SHA256 {
		return r, nil
	}

	writeScope := v.WriteScope(d.id)
	if err := collide(v, &r, writeScope); err != nil {
		return r, err
	}
	if d.base == 0 && d.rebased == nil {
		r.reverted = reverted(v, r)
	}
	if len(r.reverted) > 0 && (r.Collision == judge.NoCollision || r.Collision == judge.Mergeable) {
		r.Collision, r.Contested = judge.UndoesRevert, r.reverted
	}
	// A text that is the base again asks for nothing, whatever it would undo.
	if r.Mine.SHA256 != r.From.SHA256 || len(r.Edit) > 0 {
		CheckPermission(v, &r.Effect, r)
		r.Reserved, r.HeldAt = v.ReservedAgainst(v.Run.ID, record.File{Path: d.id}), v.RefOf(d.id)
	} else if r.Collision == judge.NoCollision {
		r.Result = r.Now
	}
	r.NeverGiven = neverGiven(v, r)
	return r, nil
}

// threeTexts finds the base, the run's text and the current one.
func threeTexts(v *runview.View, d documentWrite) (r Reconciliation, err error) {
	doc := v.Document(d.id)
	if doc.Fault != "" || doc.Version == 0 && d.whole() && d.writes[0].Delete {
		_, err = v.Readable(d.id)
		return r, err
	}
	v.Target(doc)
	r = Reconciliation{Effect: judge.Effect{Path: d.id, Written: true, Version: doc.Version}, doc: doc, Now: v.Current(doc), WholeText: d.whole()}
	switch {
	case d.rebased != nil:
		r.Base, r.From, r.Mine, r.AsWritten = doc.Version, r.Now, d.rebased.merged, d.rebased.asWritten
		return r, nil
	case d.base > 0:
		r.Base, r.From, r.UnseenBase = d.base, v.BodyAt(d.id, min(d.base, doc.Version)), !hasSeen(v, doc, d.base)
	default:
		r.Base, r.From = v.DefaultBase(doc)
	}
	if r.Mine, err = compose(v.Ledger, d, r.From); errors.Is(err, markdown.ErrUnknown) && r.Base < doc.Version {
		err = fmt.Errorf("the write starts from version %d, and needs a later base for a span that was added since: %w", r.Base, err)
	}
	r.AsWritten = r.Mine
	return r, err
}

// hasSeen reports whether the run may name a version as its base.
func hasSeen(v *runview.View, doc record.Document, number int) bool {
	if number > doc.Version || v.Version(doc.ID, number).Deleted {
		return number <= doc.Version // A deletion has no text to see.
	}
	k := v.Known(doc.ID)
	if slices.ContainsFunc(k.Sightings, func(s record.Sighting) bool {
		// Of a version that a join made, it has seen only its own part.
		joined := s.Via == record.ViaWrite && len(s.Spans) > 0 && v.Version(doc.ID, s.Version).SHA256 != k.OwnSHA256
		return s.Version == number && s.Arrived() && v.Given(s) && !joined
	}) {
		return true
	}
	p := v.Sighted(doc.ID, v.Given)
	return p.Whole && ledger.SameContent(runview.Assemble(v.Ledger, doc.ID, p), v.BodyAt(doc.ID, number).Spans)
}

func (r Reconciliation) versions() []*markdown.Doc {
	return []*markdown.Doc{r.From.Spans, r.Mine.Spans, r.Now.Spans}
}

// collide settles how the edit meets their change, and joins the two if it may.
func collide(v *runview.View, r *Reconciliation, writeScope region.Region) (err error) {
	both := set.Intersect(r.Edit, r.theirs)
	named := region.Region{Spans: writeScope.Spans}.Among(both, r.versions()...)
	switch {
	case !r.From.Exists() && r.Now.Exists():
		r.Collision = judge.BothCreated
	case r.From.Exists() && !r.Now.Exists(), !r.Mine.Exists() && !ledger.SameContent(r.From.Spans, r.Now.Spans):
		r.Collision = judge.DeletedAndChanged
	case len(r.theirs) == 0:
	case len(named) > 0:
		r.Collision, r.Contested = judge.SameNamedSpan, named
	case len(writeScope.Among(r.theirs, r.versions()...)) == 0 && v.JoinSpans(r.Path, r.From, r.Mine, r.Now).Clean:
		r.Result, err = v.NewBody(r.Path, v.JoinSpans(r.Path, r.From, r.Mine, r.Now).Text)
	case v.MergeLines(r.From, r.Mine, r.Now).Clean:
		r.Collision, r.Contested = judge.Mergeable, r.theirs
	default:
		r.Collision, r.Contested = judge.SameLines, both
	}
	return err
}

// reverted returns the spans of the edit that the run saw changed, and that are
// as in its base again. There, its text may be made from the change.
func reverted(v *runview.View, r Reconciliation) []markdown.Key {
	asInBase := lo.Filter(r.Edit, func(key markdown.Key, _ int) bool { return markdown.Same(r.From.Spans, r.Now.Spans, key) })
	between := lo.Filter(v.Known(r.Path).Sightings, func(s record.Sighting, _ int) bool {
		return v.Seen(s) && r.Base <= s.Version && s.Version < r.Version && slices.ContainsFunc(asInBase, s.Covers)
	})
	v.LoadVersions(lo.Map(between, func(s record.Sighting, _ int) store.VersionKey {
		return store.VersionKey{DocumentID: r.Path, Number: s.Version}
	}))
	v.LoadTexts(lo.Map(between, func(s record.Sighting, _ int) string { return v.Version(r.Path, s.Version).SHA256 }))
	return lo.Filter(asInBase, func(key markdown.Key, _ int) bool {
		return slices.ContainsFunc(between, func(s record.Sighting) bool {
			return s.Covers(key) && !markdown.Same(v.BodyAt(r.Path, s.Version).Spans, r.From.Spans, key)
		})
	})
}

// neverGiven returns the spans that the edit replaces or deletes, and whose
// text the run has not had. Their change is judged as a collision instead.
func neverGiven(v *runview.View, r Reconciliation) []markdown.Key {
	p := v.KnownVersion(r.doc, v.Given)
	knownText, edit := runview.Assemble(v.Ledger, r.Path, p), lo.Without(r.Edit, r.theirs...)
	// Adding a span replaces nothing, unless the run has yet to see it removed.
	held := lo.Keyify(p.Given().Among(edit))
	unknown := lo.Filter(edit, func(key markdown.Key, _ int) bool {
		return key == markdown.Order || r.Now.Spans.Has(key) || lo.HasKey(held, key) && knownText.Has(key)
	})
	discount := func(given region.Region, text *markdown.Doc) {
		known := lo.Filter(given.Among(unknown), func(key markdown.Key, _ int) bool { return markdown.Same(text, r.Now.Spans, key) })
		unknown = lo.Without(unknown, known...)
	}
	discount(p.Given(), knownText)
	for _, s := range v.Known(r.Path).Sightings {
		if len(unknown) > 0 && s.Arrived() && v.Given(s) && s.Version >= r.Base {
			discount(runview.KnownVersion{}.With(s).Given(), v.BodyAt(r.Path, s.Version).Spans)
		}
	}
	return unknown
}

// Learn records an accepted write as seen, and as the run's next base.
func Learn(v *runview.View, r Reconciliation, version int) {
	s := record.Sighting{Step: v.Run.Progress.Steps, Via: record.ViaWrite, Version: version, Runner: v.Runner.Name}
	p := v.Sighted(r.Path, v.Seen)
	knowsAll := r.WholeText && r.Result.SHA256 == r.Mine.SHA256 ||
		p.Whole && ledger.SameContent(markdown.Overlay(runview.Assemble(v.Ledger, r.Path, p), r.Result.Spans, r.Edit), r.Result.Spans)
	if !knowsAll {
		s.Spans = markdown.Strings(r.Edit)
	} else if r.Now.Exists() && r.Result.Exists() {
		s.Edited = markdown.Strings(r.Edit)
	}
	k := v.KnowledgeAbout(v.Run.ID, r.Path)
	if len(r.Edit) > 0 || knowsAll && (!p.Whole || r.Now.Exists() != r.Result.Exists()) {
		k = runview.Wrote(k, s)
	}
	k.OwnVersion, k.OwnSHA256 = version, r.AsWritten.SHA256
	if r.AsWritten.SHA256 != r.Result.SHA256 {
		v.Keep(r.AsWritten)
	}
	v.Knowledge.Put(k)
}
