package charter

import (
	"math"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
)

// A viewpoint is the project as one run knows it.
type viewpoint struct {
	*ledger
	run       RunState
	consumer  Consumer
	interests []interest
	read      scopes
	write     scopes // as declared
	mayWrite  scopes
	knowledge *table[string, Knowledge]
	// rivals returns the other runs' live claims.
	rivals func() guards

	// upTo is the last step that counts as seen, and position the event up to
	// which no change was owed after it.
	upTo     int
	position int64
	// inTurn says that upTo is where the model's present reply began.
	inTurn bool
	// rebasing makes a rebase's delivery count, whatever its step.
	rebasing bool
	// proposed are the paths of the proposal that is being judged.
	proposed map[string]bool
	// transport is the one that a packet is being cut for.
	transport Capabilities
}

func (l *ledger) viewpoint(run RunState) *viewpoint {
	consumer, err := l.consumer(run.ConsumerID)
	l.fail(err)
	return &viewpoint{
		ledger: l, run: run, consumer: consumer, interests: l.interestsOf(run),
		read: l.storedScopes(run.Read), write: l.storedScopes(run.Write), mayWrite: l.storedScopes(consumer.MayWrite),
		rivals:    sync.OnceValue(func() guards { return l.guards(l.rivalClaims(run.ID, run.Parent)) }),
		knowledge: l.knowledgeOf(run.ID), upTo: math.MaxInt, position: run.Progress.Position,
	}
}

func (v *viewpoint) through(transport Capabilities) *viewpoint {
	v.transport = transport
	return v
}

// asOf returns the viewpoint that the run had after one step.
func (v viewpoint) asOf(step int) *viewpoint {
	v.upTo, v.position = step, v.run.StartSeq
	if step > 0 {
		if d := v.delivery(v.run.ID, step); !d.AcknowledgedAt.IsZero() {
			v.position = min(v.run.Progress.Position, d.Position)
		}
	}
	return &v
}

// known is for reading. A write that came after the last step that counts may
// owe the rest of its text to later deliveries, so only its edit is taken as seen.
func (v *viewpoint) known(id string) Knowledge {
	k := v.knowledgeAbout(v.run.ID, id)
	if v.inTurn {
		k = v.withoutLaterReliance(k)
	}
	if v.upTo < v.run.Progress.Steps {
		k.Sightings = lo.Map(k.Sightings, func(s Sighting, _ int) Sighting {
			if s.Step > v.upTo && len(s.Edited) > 0 {
				s.Spans = s.Edited
			}
			return s
		})
	}
	return k
}

func (v *viewpoint) policy() Policy { return v.project.Policy.stricter(v.consumer.Policy) }

// A lens chooses the sightings that count for one question.
type lens func(Sighting) bool

// told counts all that the run was told, with text or without.
func (v *viewpoint) told(s Sighting) bool {
	return s.Step <= v.upTo || s.Via == ViaWrite || s.Via == ViaRebase && v.rebasing
}

// seen counts the text that it was given or wrote.
func (v *viewpoint) seen(s Sighting) bool { return v.told(s) && s.Via != ViaNotice }

// considered leaves out a rebase, which a run may apply without a thought.
func (v *viewpoint) considered(s Sighting) bool { return v.seen(s) && s.Via != ViaRebase }

// had leaves out a glimpse, which only marks from where changes count.
func (v *viewpoint) had(s Sighting) bool { return v.seen(s) && s.Via != ViaGlimpse }

// held leaves out, of that, what the runner has lost from its context.
func (v *viewpoint) held(s Sighting) bool { return v.had(s) && v.recent(s) }

// recent counts what was seen since the runner last lost its context.
func (v *viewpoint) recent(s Sighting) bool {
	forgot := v.run.Progress.Forgot
	return v.seen(s) && (s.Step >= forgot || v.upTo < forgot)
}

// sighted is picture, less the version at the run's start, which takes a query.
func (v *viewpoint) sighted(id string, counts lens) picture {
	p := picture{seq: v.run.StartSeq}
	for _, s := range v.known(id).Sightings {
		if s.arrived() && v.told(s) {
			p.seq = max(p.seq, s.Seq)
		}
		if s.arrived() && counts(s) {
			p = p.with(s)
		}
	}
	return p
}

func (v *viewpoint) picture(doc Document, counts lens) picture {
	p := v.sighted(doc.ID, counts)
	if !p.whole {
		p.version = v.versionAtStart(doc)
	}
	return p
}

func (v *viewpoint) versionAtStart(doc Document) int {
	return v.versionsAt([]Document{doc}, v.run.StartSeq)[0]
}

// neverCut returns the role for which a document goes to the run in full, or "".
func (v *viewpoint) neverCut(id string, kinds ...string) Role {
	switch {
	case slices.Contains(v.consumer.Prompts, id):
		return RolePrompt
	case slices.Contains(v.project.Mandatory, id),
		slices.ContainsFunc(v.interests, func(in interest) bool { return in.Required && matches(in.selector, id, kinds) }):
		return RoleMandatory
	case id == v.run.WorkItemID:
		return RoleWorkItem
	}
	return ""
}

// declared is the part of a document that the run relies on by its own word or
// by the project's.
func (v *viewpoint) declared(id string, kinds ...string) region {
	return v.read.in(id, kinds...).union(region{whole: v.neverCut(id, kinds...) != ""})
}

// acquired is the part that it relies on for having been given it.
func (v *viewpoint) acquired(id string) region {
	k := v.known(id)
	r := region{whole: k.InFirstPacket && len(v.read) == 0 || slices.Contains(k.Pulled, "")}
	r.spans = lo.Map(lo.Compact(k.Pulled), func(ref string, _ int) spanRef { return spanRef{ref, true} })
	return r
}

// A drift is how a path differs from a run's picture of it.
type drift struct {
	from picture
	// before is from's text and now the current one. They are parsed only if
	// their hashes differ.
	before, now *markdown.Doc
	// doubts are the texts that the run holds if a packet arrived that was never
	// acknowledged, and that differ from the current one.
	doubts []*markdown.Doc
	spans  []markdown.Key
	// existence says that the document came or went.
	existence, superseded, touched bool
	// touches are those of other runs. Only one in the run's own worktree sets touched.
	touches []Touch
}

func (d drift) edited() bool { return d.existence || len(d.spans) > 0 }

// hits reports whether the drift reaches into r.
func (d drift) hits(r region) bool {
	switch {
	case r.empty():
		return false
	case d.superseded || d.touched:
		return true
	case r.whole:
		return d.edited()
	}
	return len(d.within(r)) > 0
}

func (d drift) within(r region) []markdown.Key {
	return r.among(d.spans, append([]*markdown.Doc{d.before, d.now}, d.doubts...)...)
}

// breaks is hits for an assumption, which widens if its heading has vanished.
func (d drift) breaks(r region) bool { return d.hits(r) || d.edited() && d.hits(r.widened(d.now)) }

// drift compares content, not counters: a change that was changed back is
// none, unless the run may have seen it.
func (v *viewpoint) drift(doc Document, counts lens) drift {
	d := drift{from: v.picture(doc, counts)}
	d.touches = v.touchesAfter(doc, d.from.seq)
	d.touched = slices.ContainsFunc(d.touches, v.sharesFile)
	d.superseded = v.supersededUnseen(doc, d.from.seq)
	d.before, _ = d.add(v, doc, d.from)

	for _, s := range v.known(doc.ID).Sightings {
		if s.arrived() || !v.told(s) {
			continue
		}
		d.superseded = d.superseded || s.Seq > d.from.seq && v.supersededUnseen(doc, s.Seq)
		if counts(s) && (!d.from.whole || s.Version > d.from.version) {
			if text, differs := d.add(v, doc, d.from.with(s)); differs {
				d.doubts = append(d.doubts, text)
			}
		}
	}
	if d.edited() && d.before == nil {
		d.before = v.assemble(doc.ID, d.from)
	}
	return v.withoutOwnDraft(doc, d)
}

// add takes in how p differs from the current text, and returns p's text if it does.
func (d *drift) add(v *viewpoint, doc Document, p picture) (text *markdown.Doc, differs bool) {
	current := func(number int) bool { return number == doc.Version || v.version(doc.ID, number).SHA256 == doc.SHA256 }
	if current(p.version) && lo.EveryBy(p.parts, func(s Sighting) bool { return current(s.Version) }) {
		return nil, false
	}
	text, d.now = v.assemble(doc.ID, p), v.current(doc).spans
	spans, existence := markdown.Changed(text, d.now), (text == nil) != (d.now == nil)
	d.spans, d.existence = lo.Union(d.spans, spans), d.existence || existence
	return text, existence || len(spans) > 0
}

// supersededUnseen reports whether what supersedes doc differs from what did at
// seq, the run's own doing aside.
func (v *viewpoint) supersededUnseen(doc Document, seq int64) bool {
	if len(doc.Supersessions) == 0 {
		return false
	}
	known := doc.supersededBy(func(s Supersession) bool { return s.Seq <= seq || s.RunID == v.run.ID })
	return !slices.Equal(known, doc.SupersededBy())
}

// shown is the text to diff against: the run's picture or, if only a packet that
// it may have got differs, that.
func (d drift) shown() *markdown.Doc {
	if len(d.doubts) > 0 && sameContent(d.before, d.now) {
		return d.doubts[len(d.doubts)-1]
	}
	return d.before
}
