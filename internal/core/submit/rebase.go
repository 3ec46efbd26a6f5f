package submit

import (
	"cmp"
	"context"
	"fmt"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/judge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/packet"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/pack"
	"github.com/charter/charter/store/record"
)

// Rebase implements charter.Run.Rebase.
func Rebase(ctx context.Context, r *ledger.Handle, t check.Transport) (*record.Packet, error) {
	caps, err := check.CapabilitiesOf(t)
	if err != nil {
		return nil, err
	}
	var p *record.Packet
	err = r.Update(ctx, ledger.Operation{Name: "Rebase", Alone: true}, func(l *ledger.Ledger, run *record.RunState) error {
		if err := check.Open(*run); err != nil {
			return err
		}
		_, b, err := mergeRefused(runview.Of(l, *run).ForRunner(r.Runner))
		if err != nil {
			return err
		}
		for _, m := range b.Merged {
			title := fmt.Sprintf("your %s, merged onto version %d", m.DocumentID, m.Base)
			if m.Delete {
				title = fmt.Sprintf("your deletion of %s, at version %d", m.DocumentID, m.Base)
			}
			b.Closing = append(b.Closing, pack.Block{Title: title + lo.Ternary(m.Clean, "", "; it conflicts"), Body: m.Text})
		}
		if size := b.Size(); caps.MaxBytes > 0 && size > caps.MaxBytes {
			return check.Errorf(record.ErrBudget, "the rebase takes %d bytes, and the transport carries %d; apply it, or refresh and redo the edit", size, caps.MaxBytes)
		}
		l.Renew(*run)
		p = packet.Record(r.DB, l, run, b, caps)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return p, packet.HandOver(ctx, r, p, t)
}

// RebaseOptions is charter.RebaseOptions, which has the comments.
type RebaseOptions struct {
	ManifestID string
	OnAccept   func(ctx context.Context, accepted record.RunFreshness) error
}

// ApplyRebase implements charter.Run.ApplyRebase.
func ApplyRebase(ctx context.Context, r *ledger.Handle, opts *RebaseOptions) (record.RunFreshness, error) {
	o := lo.FromPtr(opts)
	if err := check.Name("the manifest", o.ManifestID); err != nil {
		return record.RunFreshness{}, err
	}
	return commit(ctx, r, ledger.Operation{Name: "ApplyRebase", Alone: true}, func(l *ledger.Ledger, run *record.RunState) (Submission, error) {
		s, b, err := mergeRefused(runview.Of(l, *run).ForRunner(r.Runner))
		if err != nil {
			return s, err
		}
		if run.Progress.NeedsOnAccept && o.OnAccept == nil {
			return s, check.Errorf(record.ErrInvalid, "the refused proposal of run %s had an OnAccept, and would land without it; have its host pass that again in RebaseOptions.OnAccept", run.ID)
		}
		s.OnAccept, s.ManifestID = o.OnAccept, cmp.Or(o.ManifestID, s.ManifestID)
		if s.rebasing && len(b.Items) > 0 && run.Phase == record.Open {
			p := packet.Record(r.DB, l, run, b, record.Capabilities{Adapter: run.Adapter, Mode: run.Mode})
			packet.MarkArrived(l, run, p.Manifest.Step)
		}
		return s, nil
	})
}

// rebased is the text of a write after a clean merge, and before it.
type rebased struct {
	merged, asWritten ledger.Body
	// conflict is set instead of merged if the merge is not clean.
	conflict *Reconciliation
}

// mergeRefused returns the last refused proposal, merged if all of it is clean, and
// the packet that shows what it was merged with.
func mergeRefused(v *runview.View) (Submission, *packet.Builder, error) {
	run := v.Run
	if run.Progress.Refusals == 0 {
		return Submission{}, nil, check.Errorf(record.ErrInvalid, "run %s has no refused proposal to rebase; submit one first", run.ID)
	}
	refused := v.LastVerdict(run, true)
	s := Submission{Proposal: refused.Proposal, documents: writesByDocument(refused.Proposal), SHA256: refused.ProposalSHA256, again: true, rebasing: true}

	b := packet.NewBuilder(v, record.ViaRebase, 0)
	for i, d := range s.documents {
		r, doubtful, err := reconcileRefused(v, d)
		if err != nil {
			return s, nil, err
		}
		m := mergeOnto(v.Ledger, r)
		m.Clean = m.Clean && !doubtful
		b.Merged = append(b.Merged, m)
		if !doubtful {
			addTheirChange(v, b, r)
		}

		s.documents[i].rebased = &rebased{asWritten: r.Mine}
		if !m.Clean {
			s.documents[i].rebased.conflict, s.rebasing = &r, false
		} else if !m.Delete {
			if s.documents[i].rebased.merged, err = v.NewBody(d.id, m.Text); err != nil {
				return s, nil, err
			}
		}
	}
	return s, b, nil
}

// reconcileRefused takes one document of the last refused proposal. Its base is
// doubtful if it is ahead of all that the run has had: it may not be what the
// text was made from, and would then hide the changes in between.
func reconcileRefused(v *runview.View, d documentWrite) (r Reconciliation, doubtful bool, err error) {
	then := v
	if d.base == 0 {
		// The default base is as it was at the refusal, whatever the run has read since.
		then = v.AsOf(v.Run.Progress.ProposedAt)
	}
	r, err = reconcile(then, d)
	p := v.Sighted(d.id, v.Seen)
	return r, r.UnseenBase && (!p.Whole || d.base > p.Version), err
}

func mergeOnto(l *ledger.Ledger, r Reconciliation) record.Merged {
	m := record.Merged{DocumentID: r.Path, Base: r.Version, Text: r.Result.Text, Delete: !r.Mine.Exists(), Clean: r.Collision == judge.NoCollision}
	switch r.Collision {
	case judge.Mergeable, judge.SameLines, judge.SameNamedSpan, judge.BothCreated:
		if r.Mine.Exists() {
			merged := l.MergeLines(r.From, r.Mine, r.Now)
			m.Text, m.Clean = merged.Text, merged.Clean && r.Collision != judge.BothCreated && len(r.reverted) == 0
		}
	}
	return m
}

// addTheirChange adds the diff of a written document. One that the run was
// never given stays so: a rebase is no way to overwrite it unread.
func addTheirChange(v *runview.View, b *packet.Builder, r Reconciliation) {
	d := v.Drift(r.doc, v.Seen)
	if !d.Edited() || d.From.Given().Empty() {
		return
	}
	ch := runview.Difference{Doc: r.doc, Drift: d}
	ch.Drift.Superseded, ch.Drift.Touched = false, false
	ch.Describe()
	changes := []runview.Difference{ch}
	runview.AddEvents(v.Ledger, changes, ledger.MaxChangeEvents)

	entry := record.Entry{DocumentID: r.Path, Version: r.Version, Form: record.FormDiff, Role: record.RoleInScope}
	if !d.From.Whole {
		entry.Spans = markdown.Strings(lo.Without(d.Spans, markdown.Order))
		if len(entry.Spans) == 0 {
			return
		}
	}
	it := packet.Item{Entry: entry, Text: v.Diff(d.Shown(), r.Now), Via: record.ViaRebase}
	b.Add(it.Announcing(changes[0].Change))
}
