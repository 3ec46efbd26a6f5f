package charter

import (
	"math"
	"slices"
	"sync"

	"github.com/samber/lo"
)

// A viewpoint is the project as one run knows it.
type viewpoint struct {
	*ledger
	run       RunState
	runner    runner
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
	if step > 0 && step >= v.run.Progress.Rescoped && !v.runner.missedLast(v.run) {
		if d := v.delivery(v.run.ID, step); !d.AcknowledgedAt.IsZero() {
			v.position = min(v.run.Progress.Position, d.Position)
		}
	}
	return &v
}

// known is for reading. A write that came after the last step that counts may
// owe the rest of its text to later deliveries, so only its edit is taken as seen.
func (v *viewpoint) known(id string) Knowledge {
	k := v.knowledgeAbout(v.run.ID, id).withoutOthers(v.runner)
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

// reliedOn is the part of a document that is among the run's assumptions.
func (v *viewpoint) reliedOn(doc Document) region {
	return v.declared(doc.ID, doc.Kind).union(v.acquired(doc.ID))
}
