package packet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/store/record"
)

// Record is the first of a delivery's three steps: it stages the packet, its
// manifest, and the sightings that an acknowledgement would confirm.
func Record(db *ledger.DB, l *ledger.Ledger, run *record.RunState, b *Builder, caps record.Capabilities) *record.Packet {
	progress := &run.Progress
	b.runner.Serve(run)
	progress.Steps++
	p := b.Packet(l, db.CountTokens)
	seal(&p.Manifest, *run, caps, l.Project.Now)
	progress.ChainSHA256 = p.Manifest.ManifestSHA256

	amend := func(id string, change func(record.Knowledge) record.Knowledge) {
		l.KnowledgeOf(run.ID).Put(change(l.KnowledgeAbout(run.ID, id)))
	}
	files := sync.OnceValue(func() *runview.View { return runview.Of(l, *run) })
	d := record.Delivery{RunID: run.ID, Step: progress.Steps, Position: max(b.position, progress.Position), Cursors: b.reached, ToldOnce: b.toldOnce}
	for _, it := range b.Items {
		if it.Form == record.FormOutline {
			d.Outlines = append(d.Outlines, it.DocumentID)
		}
	}
	if d.Step == 1 {
		d.Given, d.Runner = givenInFull(b, l.KnowledgeOf(run.ID)), b.runner.Name
	}
	l.SaveDelivery(d)
	for _, it := range b.Items {
		if lo.HasKey(d.Given, it.DocumentID) && it.isWholeAtStart() {
			continue
		}
		if it.File != nil {
			files().KeepFile(it.DocumentID, it.File.Body)
			s := record.Sighting{Step: d.Step, Via: it.Via, SHA256: it.SHA256, Main: it.File.Main, Pending: true, Runner: b.runner.Name}
			amend(it.DocumentID, func(k record.Knowledge) record.Knowledge {
				k.File.Worktree = it.File.Worktree
				return runview.WithText(k, s, *progress)
			})
		} else if it.Via != "" {
			s := record.Sighting{Step: d.Step, Via: it.Via, Version: it.Version, Spans: it.Spans, Seq: it.seq, Part: it.Part, Pending: true, Runner: b.runner.Name}
			amend(it.DocumentID, func(k record.Knowledge) record.Knowledge { return runview.With(k, s) })
		}
	}
	// A packet may arrive and its acknowledgement be lost, so the run relies on
	// it from now.
	for _, id := range lo.Without(b.FirstTexts, lo.Keys(d.Given)...) {
		amend(id, func(k record.Knowledge) record.Knowledge {
			k.InFirstPacket = true
			return k
		})
	}
	for id, refs := range b.Pulled {
		amend(id, func(k record.Knowledge) record.Knowledge {
			k.Pulled = set.Sorted(k.Pulled, refs)
			return k
		})
	}
	progress.Owed, progress.OwedOutlines = set.Sorted(progress.Owed, b.Owed), set.Sorted(progress.OwedOutlines, b.owedOutlines)

	l.SavePacket(p.Manifest, b.folded)
	l.SaveRun(run)
	return &p
}

// givenInFull returns the versions for which a first delivery is all the record that is needed.
func givenInFull(b *Builder, known *ledger.Table[string, record.Knowledge]) map[string]int {
	first, given := lo.Keyify(b.FirstTexts), map[string]int{}
	for _, it := range b.Items {
		if it.isWholeAtStart() && lo.HasKey(first, it.DocumentID) && !known.Has(it.DocumentID) {
			given[it.DocumentID] = it.Version
		}
	}
	return lo.Ternary(len(given) > 0, given, nil)
}

// HandOver takes a delivery's other two steps: the transport carries the packet, and its
// arrival is acknowledged.
func HandOver(ctx context.Context, r *ledger.Handle, p *record.Packet, t check.Transport) error {
	switch err := t.Deliver(ctx, *p); {
	case errors.Is(err, record.ErrAcknowledgeLater):
		return nil
	case err != nil:
		return fmt.Errorf("the packet was not delivered, and counts as unseen: %w", err)
	}
	// It has arrived, which is worth recording even if the caller has given up.
	return acknowledge(context.WithoutCancel(ctx), r, p.Manifest.PacketID, true)
}

// Acknowledge implements charter.Run.Acknowledge.
func Acknowledge(ctx context.Context, r *ledger.Handle, packet string) error {
	return acknowledge(ctx, r, packet, false)
}

func acknowledge(ctx context.Context, r *ledger.Handle, packet string, justSent bool) error {
	return r.Update(ctx, ledger.Operation{Name: "Acknowledge", SkipsHome: true, Unrehearsed: justSent}, func(l *ledger.Ledger, run *record.RunState) error {
		step, err := check.StepOf(*run, ident.Packet, packet)
		if err == nil {
			MarkArrived(l, run, step)
		}
		return err
	})
}

// MarkArrived stages the acknowledgement of a step: what it sent now counts as seen.
func MarkArrived(l *ledger.Ledger, run *record.RunState, step int) {
	d, progress := l.Delivery(run.ID, step), &run.Progress
	if !d.AcknowledgedAt.IsZero() {
		return
	}
	d.AcknowledgedAt = l.Project.Now
	l.SaveDelivery(d)

	knowledge := l.KnowledgeOf(run.ID)
	arrived := lo.Ternary(step >= progress.Forgot, lo.Keys(d.Given), nil)
	for _, id := range knowledge.OwnKeys() {
		k, _ := knowledge.Get(id)
		sent := lo.Filter(k.Sightings, func(s record.Sighting, _ int) bool { return s.Pending && s.Step == step })
		if len(sent) == 0 && !slices.ContainsFunc(k.File.Texts, func(s record.Sighting) bool { return s.Pending && s.Step == step }) {
			continue
		}
		if step >= progress.Forgot && slices.ContainsFunc(sent, func(s record.Sighting) bool {
			s.Pending = false
			return s.Arrived() && s.Via != record.ViaNotice && s.Via != record.ViaGlimpse && len(s.Spans) == 0
		}) {
			arrived, k.File.Owed = append(arrived, k.DocumentID), false
		}
		knowledge.Put(runview.Acknowledged(k, step, progress.Forgot))
	}
	progress.Owed = lo.Without(progress.Owed, arrived...)
	progress.OwedOutlines = lo.Without(progress.OwedOutlines, append(arrived, d.Outlines...)...)
	progress.ToldOnce = lo.Union(progress.ToldOnce, d.ToldOnce)
	progress.Acknowledged = max(progress.Acknowledged, step)
	if step == lastSnapshot(*progress) {
		progress.Shown = step
	}
	// A packet that was built for earlier read scopes settles nothing for these.
	if step >= progress.Rescoped {
		progress.Position = max(progress.Position, d.Position)
	}
	advanceCursors(l, run, d.Cursors)
	l.SaveRun(run)
}

// lastSnapshot returns the step of the last snapshot that was sent.
func lastSnapshot(p record.Progress) int { return max(p.Forgot, 1) }

func advanceCursors(l *ledger.Ledger, run *record.RunState, reached map[string]int64) {
	if len(reached) == 0 {
		return
	}
	cursors := make(map[string]int64)
	maps.Copy(cursors, run.Progress.Cursors)
	for _, s := range l.SubscriptionsOf(run.ConsumerID) {
		cursors[s.ID] = max(cursors[s.ID], reached[s.ID])
		if reached[s.ID] > s.Cursor {
			s.Cursor = reached[s.ID]
			l.Subscriptions.Put(s)
		}
	}
	run.Progress.Cursors = cursors
}

// seal makes m the next link of the run's chain.
func seal(m *record.Manifest, run record.RunState, caps record.Capabilities, now time.Time) {
	m.Step, m.ParentSHA256, m.CreatedAt = run.Progress.Steps, run.Progress.ChainSHA256, now
	m.ID, m.PacketID, m.RequestID = ident.Manifest(run.ID, m.Step), ident.Packet(run.ID, m.Step), run.ID
	m.ConsumerID, m.Adapter, m.Mode, m.WorkItemID = run.ConsumerID, caps.Adapter, caps.Mode, run.WorkItemID
	m.SourceEventIDs = append([]int64{}, run.SourceEventIDs...)
	m.ReadScopes, m.WriteScopes = append([]string{}, run.Read...), append([]string{}, run.Write...)
	m.ManifestSHA256 = m.Hash()
}
