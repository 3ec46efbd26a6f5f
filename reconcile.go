package charter

import (
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
)

// A reconciliation is one document's amendment, set against the text that it was
// made from and the text that is there now.
type reconciliation struct {
	effect
	doc Document
	// from is the base, mine the amendment's text, and result what would be stored.
	from, mine, now, result body
	// asWritten is mine before any rebase.
	asWritten body
	// wholeText says that the run wrote all of mine, not only some spans of it.
	wholeText bool
	// edit is where mine differs from both the others, and theirs where now does.
	edit, theirs []markdown.Key
	reverted     []markdown.Key
}

// defaultBase is the text that a write which names no base is taken to be made
// from. Being told of a change does not move it: an agent that was shown a diff
// may still hand in text made from the old version.
func (v *viewpoint) defaultBase(doc Document) (number int, b body) {
	k := v.known(doc.ID)
	if k.OwnVersion > 0 {
		return k.OwnVersion, v.body(doc.ID, k.OwnSHA256)
	}
	number = v.versionAtStart(doc)
	createdSince := !v.version(doc.ID, number).exists()
	// A text that was never acknowledged may have arrived, and be what the run worked from.
	texts := lo.Filter(k.Sightings, func(s Sighting, _ int) bool { return v.told(s) && (s.Via == ViaPull || s.Via == ViaRefresh) })
	for i, s := range texts {
		// One span of a later version says nothing of the text that it had before.
		if !k.InFirstPacket && (createdSince || s.Via == ViaPull && (i == 0 || len(s.Spans) == 0)) {
			number = s.Version
			break
		}
	}
	return number, v.bodyAt(doc.ID, number)
}

// hasSeen reports whether the run may name a version as its base.
func (v *viewpoint) hasSeen(doc Document, number int) bool {
	if number > doc.Version || v.version(doc.ID, number).Deleted {
		return number <= doc.Version // A deletion has no text to see.
	}
	k := v.known(doc.ID)
	if slices.ContainsFunc(k.Sightings, func(s Sighting) bool {
		// Of a version that a join made, it has seen only its own part.
		joined := s.Via == ViaWrite && len(s.Spans) > 0 && v.version(doc.ID, s.Version).SHA256 != k.OwnSHA256
		return s.Version == number && s.arrived() && v.had(s) && !joined
	}) {
		return true
	}
	p := v.sighted(doc.ID, v.had)
	return p.whole && sameContent(v.assemble(doc.ID, p), v.bodyAt(doc.ID, number).spans)
}

// amendmentTexts fills in the three texts.
func (v *viewpoint) amendmentTexts(d amendment) (r reconciliation, err error) {
	doc := v.document(d.id)
	if doc.Fault != "" || doc.Version == 0 && d.whole() && d.writes[0].Delete {
		_, err = v.readable(d.id)
		return r, err
	}
	v.targets[d.id] = doc.Version
	r = reconciliation{effect: effect{path: d.id, written: true, version: doc.Version}, doc: doc, now: v.current(doc), wholeText: d.whole()}
	switch {
	case d.rebased != nil:
		r.base, r.from, r.mine, r.asWritten = doc.Version, r.now, d.rebased.merged, d.rebased.asWritten
		return r, nil
	case d.base > 0:
		r.base, r.from, r.unseenBase = d.base, v.bodyAt(d.id, min(d.base, doc.Version)), !v.hasSeen(doc, d.base)
	default:
		r.base, r.from = v.defaultBase(doc)
	}
	if r.mine, err = v.compose(d, r.from); errors.Is(err, markdown.ErrUnknown) && r.base < doc.Version {
		err = fmt.Errorf("the write starts from version %d, and needs a later base for a heading that was added since: %w", r.base, err)
	}
	r.asWritten = r.mine
	return r, err
}

func (v *viewpoint) reconcile(d amendment) (reconciliation, error) {
	if d.rebased != nil && d.rebased.conflict != nil {
		return *d.rebased.conflict, nil
	}
	r, err := v.amendmentTexts(d)
	if err != nil {
		return r, err
	}
	apart := markdown.Changed(r.now.spans, r.mine.spans)
	r.theirs = intersect(apart, markdown.Changed(r.from.spans, r.now.spans))
	r.edit, r.result = apart, r.mine
	if len(r.theirs) > 0 {
		r.edit = intersect(apart, markdown.Changed(r.from.spans, r.mine.spans))
	}
	if r.mine.sha256 == r.now.sha256 {
		return r, nil
	}

	writeScope := v.writeScope(d.id)
	if err := v.collide(&r, writeScope); err != nil {
		return r, err
	}
	if d.base == 0 && d.rebased == nil {
		r.reverted = v.reverted(r)
	}
	if len(r.reverted) > 0 && (r.collision == noCollision || r.collision == mergeable) {
		r.collision, r.contested = undoesRevert, r.reverted
	}
	// A text that is the base again asks for nothing, whatever it would undo.
	if r.mine.sha256 != r.from.sha256 || len(r.edit) > 0 {
		v.checkPermission(&r.effect, r)
		r.reserved, r.heldAt = v.reservedAgainst(v.run.ID, File{Path: d.id}), v.refOf(d.id)
	} else if r.collision == noCollision {
		r.result = r.now
	}
	r.neverGiven = v.neverGiven(r)
	return r, nil
}

func (r reconciliation) versions() []*markdown.Doc {
	return []*markdown.Doc{r.from.spans, r.mine.spans, r.now.spans}
}

// collide settles how the edit meets their change, and joins the two if it may.
func (v *viewpoint) collide(r *reconciliation, writeScope region) (err error) {
	both := intersect(r.edit, r.theirs)
	named := region{spans: writeScope.spans}.among(both, r.versions()...)
	switch {
	case !r.from.exists() && r.now.exists():
		r.collision = bothCreated
	case r.from.exists() && !r.now.exists(), !r.mine.exists() && !sameContent(r.from.spans, r.now.spans):
		r.collision = deletedAndChanged
	case len(r.theirs) == 0:
	case len(named) > 0:
		r.collision, r.contested = sameNamedSpan, named
	case len(writeScope.among(r.theirs, r.versions()...)) == 0 && v.joinSpans(r.path, r.from, r.mine, r.now).clean:
		r.result, err = v.newBody(r.path, v.joinSpans(r.path, r.from, r.mine, r.now).text)
	case v.mergeLines(r.from, r.mine, r.now).clean:
		r.collision, r.contested = mergeable, r.theirs
	default:
		r.collision, r.contested = sameLines, both
	}
	return err
}

// reverted returns the spans of the edit that the run saw changed, and that are
// as in its base again. There, its text may be made from the change.
func (v *viewpoint) reverted(r reconciliation) []markdown.Key {
	asInBase := lo.Filter(r.edit, func(key markdown.Key, _ int) bool { return markdown.Same(r.from.spans, r.now.spans, key) })
	between := lo.Filter(v.known(r.path).Sightings, func(s Sighting, _ int) bool {
		return v.seen(s) && r.base <= s.Version && s.Version < r.version && slices.ContainsFunc(asInBase, s.covers)
	})
	v.loadVersions(lo.Map(between, func(s Sighting, _ int) VersionKey { return VersionKey{r.path, s.Version} }))
	v.loadTexts(lo.Map(between, func(s Sighting, _ int) string { return v.version(r.path, s.Version).SHA256 }))
	return lo.Filter(asInBase, func(key markdown.Key, _ int) bool {
		return slices.ContainsFunc(between, func(s Sighting) bool {
			return s.covers(key) && !markdown.Same(v.bodyAt(r.path, s.Version).spans, r.from.spans, key)
		})
	})
}

// neverGiven returns the spans that the edit replaces or deletes, and whose
// text the run has not had. Their change is judged as a collision instead.
func (v *viewpoint) neverGiven(r reconciliation) []markdown.Key {
	p := v.picture(r.doc, v.had)
	pictured, edit := v.assemble(r.path, p), lo.Without(r.edit, r.theirs...)
	// Adding a span replaces nothing, unless the run has yet to see it removed.
	held := lo.Keyify(p.given().among(edit))
	unknown := lo.Filter(edit, func(key markdown.Key, _ int) bool {
		return key == markdown.Order || r.now.spans.Has(key) || lo.HasKey(held, key) && pictured.Has(key)
	})
	discount := func(given region, text *markdown.Doc) {
		known := lo.Filter(given.among(unknown), func(key markdown.Key, _ int) bool { return markdown.Same(text, r.now.spans, key) })
		unknown = lo.Without(unknown, known...)
	}
	discount(p.given(), pictured)
	for _, s := range v.known(r.path).Sightings {
		if len(unknown) > 0 && s.arrived() && v.had(s) && s.Version >= r.base {
			discount(picture{}.with(s).given(), v.bodyAt(r.path, s.Version).spans)
		}
	}
	return unknown
}

// refOf returns the git ref that is a document's home, if one is.
func (l *ledger) refOf(id string) string {
	t, _ := l.holder(id)
	return t.Ref
}

// learn records an accepted write as seen, and as the run's next base.
func (v *viewpoint) learn(r reconciliation, version int) {
	s := Sighting{Step: v.run.Progress.Steps, Via: ViaWrite, Version: version, Runner: v.runner.name}
	p := v.sighted(r.path, v.seen)
	knowsAll := r.wholeText && r.result.sha256 == r.mine.sha256 ||
		p.whole && sameContent(markdown.Overlay(v.assemble(r.path, p), r.result.spans, r.edit), r.result.spans)
	if !knowsAll {
		s.Spans = keyStrings(r.edit)
	} else if r.now.exists() && r.result.exists() {
		s.Edited = keyStrings(r.edit)
	}
	k := v.knowledgeAbout(v.run.ID, r.path)
	if len(r.edit) > 0 || knowsAll && (!p.whole || r.now.exists() != r.result.exists()) {
		k = k.wrote(s)
	}
	k.OwnVersion, k.OwnSHA256 = version, r.asWritten.sha256
	if r.asWritten.sha256 != r.result.sha256 {
		v.keep(r.asWritten)
	}
	v.knowledge.put(k)
}
