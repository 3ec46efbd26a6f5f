package charter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"
)

// A Delivery tracks one packet from its recording to its acknowledgement, and
// holds what that acknowledgement moves.
type Delivery struct {
	RunID string `json:"requestId"`
	Step  int    `json:"step"`
	// Position and Cursors are where it brings the run; see [Progress].
	Position int64            `json:"position"`
	Cursors  map[string]int64 `json:"cursors,omitempty"`
	// Outlines are the documents that it outlined.
	Outlines []string `json:"outlines,omitempty"`
	// Drafts stand for the drafts that it told of.
	Drafts         []string  `json:"drafts,omitempty"`
	AcknowledgedAt time.Time `json:"acknowledgedAt,omitzero"`
}

// record is the first of a delivery's three steps: it stages the packet, its
// manifest, and the sightings that an acknowledgement would confirm.
func (c *Charter) record(l *ledger, run *RunState, cut *cut, caps Capabilities) *Packet {
	progress := &run.Progress
	cut.runner.serve(run)
	progress.Steps++
	p := cut.packet(c.countTokens)
	p.Manifest.seal(*run, caps, l.project.Now)
	progress.ChainSHA256 = p.Manifest.ManifestSHA256

	amend := func(id string, change func(Knowledge) Knowledge) {
		l.knowledgeOf(run.ID).put(change(l.knowledgeAbout(run.ID, id)))
	}
	d := Delivery{RunID: run.ID, Step: progress.Steps, Position: max(cut.position, progress.Position), Cursors: cut.reached, Drafts: cut.drafts}
	for _, it := range cut.items {
		if it.Form == FormOutline {
			d.Outlines = append(d.Outlines, it.DocumentID)
		}
		if it.via != "" {
			s := Sighting{Step: d.Step, Via: it.via, Version: it.Version, Spans: it.Spans, Seq: it.seq, Part: it.Part, Pending: true, Runner: cut.runner.name}
			amend(it.DocumentID, func(k Knowledge) Knowledge { return k.with(s) })
		}
	}
	// A packet may arrive and its acknowledgement be lost, so the run relies on
	// it from now.
	for _, id := range cut.firstTexts {
		amend(id, func(k Knowledge) Knowledge {
			k.InFirstPacket = true
			return k
		})
	}
	for id, refs := range cut.pulled {
		amend(id, func(k Knowledge) Knowledge {
			k.Pulled = sortedUnion(k.Pulled, refs)
			return k
		})
	}
	progress.Owed, progress.OwedOutlines = sortedUnion(progress.Owed, cut.owed), sortedUnion(progress.OwedOutlines, cut.owedOutlines)

	l.recordsOf(run.ID).deliveries.put(d)
	l.appended.Manifests = append(l.appended.Manifests, p.Manifest)
	l.appended.Packets = append(l.appended.Packets, PacketText{run.ID, d.Step, p.Text})
	l.saveRun(run)
	return &p
}

// handOver takes the other two steps.
func (r *Run) handOver(ctx context.Context, p *Packet, t Transport) error {
	switch err := t.Deliver(ctx, *p); {
	case errors.Is(err, ErrAcknowledgeLater):
		return nil
	case err != nil:
		return fmt.Errorf("the packet was not delivered, and counts as unseen: %w", err)
	}
	// It has arrived, which is worth recording even if the caller has given up.
	return r.Acknowledge(context.WithoutCancel(ctx), p.Manifest.PacketID)
}

// Acknowledge records that a packet reached the runner. Only this moves cursors
// and what the run has seen. It may be repeated, and called in any order.
func (r *Run) Acknowledge(ctx context.Context, packet string) error {
	return r.update(ctx, operation{blind: true}, func(l *ledger, run *RunState) error {
		step, err := run.stepOf(packetID, packet)
		if err == nil {
			l.acknowledge(run, step)
		}
		return err
	})
}

func (l *ledger) acknowledge(run *RunState, step int) {
	d, progress := l.delivery(run.ID, step), &run.Progress
	if !d.AcknowledgedAt.IsZero() {
		return
	}
	d.AcknowledgedAt = l.project.Now
	l.recordsOf(run.ID).deliveries.put(d)

	knowledge := l.knowledgeOf(run.ID)
	var arrived []string
	for _, k := range slices.Collect(knowledge.all()) {
		sent := lo.Filter(k.Sightings, func(s Sighting, _ int) bool { return s.Pending && s.Step == step })
		if len(sent) == 0 {
			continue
		}
		if step >= progress.Forgot && slices.ContainsFunc(sent, func(s Sighting) bool {
			s.Pending = false
			return s.arrived() && s.Via != ViaNotice && s.Via != ViaGlimpse && len(s.Spans) == 0
		}) {
			arrived, k.File.Owed = append(arrived, k.DocumentID), false
		}
		knowledge.put(k.acknowledged(step, progress.Forgot))
	}
	progress.Owed = lo.Without(progress.Owed, arrived...)
	progress.OwedOutlines = lo.Without(progress.OwedOutlines, append(arrived, d.Outlines...)...)
	progress.Drafts = lo.Union(progress.Drafts, d.Drafts)
	progress.Acknowledged = max(progress.Acknowledged, step)
	if step == progress.lastSnapshot() {
		progress.Shown = step
	}
	// A packet that was cut for earlier read scopes settles nothing for these.
	if step >= progress.Rescoped {
		progress.Position = max(progress.Position, d.Position)
	}
	l.advanceCursors(run, d.Cursors)
	l.saveRun(run)
}

func (l *ledger) advanceCursors(run *RunState, reached map[string]int64) {
	if len(reached) == 0 {
		return
	}
	cursors := make(map[string]int64)
	maps.Copy(cursors, run.Progress.Cursors)
	for _, s := range l.subscriptionsOf(run.ConsumerID) {
		cursors[s.ID] = max(cursors[s.ID], reached[s.ID])
		if reached[s.ID] > s.Cursor {
			s.Cursor = reached[s.ID]
			l.subscriptions.put(s)
		}
	}
	run.Progress.Cursors = cursors
}

// Packet returns a packet that was recorded for the run, by the id of the
// packet or of its manifest. Reading it is no delivery.
func (r *Run) Packet(ctx context.Context, id string) (p Packet, err error) {
	err = r.snapshot(ctx, func(l *ledger, run RunState) (err error) {
		if p.Manifest, err = l.manifest(run, id); err != nil {
			return err
		}
		texts := fetch(l, []StepKey{{run.ID, p.Manifest.Step}}, l.reader.Packets)
		if len(texts) == 0 {
			return errorf(ErrNotFound, "the packet %s was pruned; its manifest is still there", cmp.Or(p.Manifest.PacketID, id))
		}
		p.Text = texts[0].Text
		return nil
	})
	return p, err
}
