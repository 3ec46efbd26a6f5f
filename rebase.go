package charter

import (
	"cmp"
	"context"
	"fmt"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/pack"
)

// Merged is one document of a refused proposal, merged onto the current text.
type Merged struct {
	DocumentID string `json:"documentId"`
	// Base is the version to name when submitting Text.
	Base int `json:"base"`
	// Text has conflict markers where the two sides changed the same lines.
	Text   string `json:"text"`
	Delete bool   `json:"delete,omitempty"`
	Clean  bool   `json:"clean"`
}

// rebased is an amendment's text after a clean merge, and before it.
type rebased struct {
	merged, asWritten body
	// conflict is set instead of merged if the merge is not clean.
	conflict *reconciliation
}

// Rebase merges the run's last refused proposal onto the current text, and
// delivers the result with what others changed in those documents. It applies
// nothing. The run has then seen those changes, but a declared read, a prompt,
// a mandatory document or the work item still needs a refresh.
func (r *Run) Rebase(ctx context.Context, t Transport) (*Packet, error) {
	caps, err := capabilitiesOf(t)
	if err != nil {
		return nil, err
	}
	var p *Packet
	err = r.update(ctx, operation{alone: true}, func(l *ledger, run *RunState) error {
		if err := run.checkOpen(); err != nil {
			return err
		}
		_, c, err := l.viewpoint(*run).of(r.runner).rebase()
		if err != nil {
			return err
		}
		for _, m := range c.merged {
			title := fmt.Sprintf("your %s, merged onto version %d", m.DocumentID, m.Base)
			if m.Delete {
				title = fmt.Sprintf("your deletion of %s, at version %d", m.DocumentID, m.Base)
			}
			c.closing = append(c.closing, pack.Block{Title: title + lo.Ternary(m.Clean, "", "; it conflicts"), Body: m.Text})
		}
		if size := c.size(); caps.MaxBytes > 0 && size > caps.MaxBytes {
			return errorf(ErrBudget, "the rebase takes %d bytes, and the transport carries %d; apply it, or refresh and redo the edit", size, caps.MaxBytes)
		}
		l.renew(*run)
		p = r.c.record(l, run, c, caps)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return p, r.handOver(ctx, p, t)
}

// RebaseOptions adjust [Run.ApplyRebase]. The zero value is ready to use.
type RebaseOptions struct {
	// ManifestID replaces the manifest that the refused proposal named, once the
	// runner has taken in later deliveries.
	ManifestID string
	// OnAccept is as in a [Proposal]. It is needed if the refused proposal had
	// one, since a store cannot keep a function.
	OnAccept func(ctx context.Context, accepted RunFreshness) error
}

// ApplyRebase is [Run.Rebase] followed by [Run.Submit] of the result, with the
// rest of that proposal, in one transaction. If a document does not merge
// cleanly, the proposal is refused again. opts may be nil.
func (r *Run) ApplyRebase(ctx context.Context, opts *RebaseOptions) (RunFreshness, error) {
	o := lo.FromPtr(opts)
	if err := checkName("the manifest", o.ManifestID); err != nil {
		return RunFreshness{}, err
	}
	return r.submit(ctx, operation{alone: true}, func(l *ledger, run *RunState) (submission, error) {
		s, c, err := l.viewpoint(*run).of(r.runner).rebase()
		if err != nil {
			return s, err
		}
		if run.Progress.NeedsOnAccept && o.OnAccept == nil {
			return s, errorf(ErrInvalid, "the refused proposal of run %s had an OnAccept, and would land without it; have its host pass that again in RebaseOptions.OnAccept", run.ID)
		}
		s.OnAccept, s.ManifestID = o.OnAccept, cmp.Or(o.ManifestID, s.ManifestID)
		if s.rebasing && len(c.items) > 0 && run.Phase == Open {
			p := r.c.record(l, run, c, Capabilities{Adapter: run.Adapter, Mode: run.Mode})
			l.acknowledge(run, p.Manifest.Step)
		}
		return s, nil
	})
}

// rebase returns the last refused proposal, merged if all of it is clean, and
// the packet that shows what it was merged with.
func (v *viewpoint) rebase() (submission, *cut, error) {
	run := v.run
	if run.Progress.Refusals == 0 {
		return submission{}, nil, errorf(ErrInvalid, "run %s has no refused proposal to rebase; submit one first", run.ID)
	}
	refused := v.lastVerdict(run, true)
	s := submission{Proposal: refused.Proposal, amendments: refused.Proposal.amendments(), sha256: refused.ProposalSHA256, again: true, rebasing: true}

	c := v.newCut(ViaRebase, 0)
	for i, d := range s.amendments {
		r, doubtful, err := v.reconcileRefused(d)
		if err != nil {
			return s, nil, err
		}
		m := v.merge(r)
		m.Clean = m.Clean && !doubtful
		c.merged = append(c.merged, m)
		if !doubtful {
			v.addTheirChange(c, r)
		}

		s.amendments[i].rebased = &rebased{asWritten: r.mine}
		if !m.Clean {
			s.amendments[i].rebased.conflict, s.rebasing = &r, false
		} else if !m.Delete {
			if s.amendments[i].rebased.merged, err = v.newBody(d.id, m.Text); err != nil {
				return s, nil, err
			}
		}
	}
	return s, c, nil
}

// reconcileRefused takes an amendment of the last refused proposal. Its base is
// doubtful if it is ahead of all that the run has had: it may not be what the
// text was made from, and would then hide the changes in between.
func (v *viewpoint) reconcileRefused(d amendment) (r reconciliation, doubtful bool, err error) {
	// The default base is as it was at the refusal, whatever the run has read since.
	r, err = lo.Ternary(d.base > 0, v, v.asOf(v.run.Progress.ProposedAt)).reconcile(d)
	p := v.sighted(d.id, v.seen)
	return r, r.unseenBase && (!p.whole || d.base > p.version), err
}

// lastVerdict reads the store, so it is not for a shared commit.
func (l *ledger) lastVerdict(run RunState, withProposal bool) Verdict {
	last := fetch(l, VerdictQuery{RunID: run.ID, From: run.Progress.Verdicts, WithProposal: withProposal}, l.reader.Verdicts)
	if len(last) == 0 {
		l.fail(damaged("run %s lacks its verdict %d", run.ID, run.Progress.Verdicts))
	}
	return lo.FirstOrEmpty(last)
}

func (l *ledger) merge(r reconciliation) Merged {
	m := Merged{DocumentID: r.path, Base: r.version, Text: r.result.text, Delete: !r.mine.exists(), Clean: r.collision == noCollision}
	switch r.collision {
	case mergeable, sameLines, sameNamedSpan, bothCreated:
		if r.mine.exists() {
			merged := l.mergeLines(r.from, r.mine, r.now)
			m.Text, m.Clean = merged.text, merged.clean && r.collision != bothCreated && len(r.reverted) == 0
		}
	}
	return m
}

// addTheirChange adds the diff of a written document. One that the run was
// never given stays so: a rebase is no way to overwrite it unread.
func (v *viewpoint) addTheirChange(c *cut, r reconciliation) {
	d := v.drift(r.doc, v.seen)
	if !d.edited() || d.from.given().empty() {
		return
	}
	ch := change{doc: r.doc, drift: d}
	ch.drift.superseded, ch.drift.touched = false, false
	ch.describe()
	changes := []change{ch}
	v.addEvents(changes, maxChangeEvents)

	entry := Entry{DocumentID: r.path, Version: r.version, Form: FormDiff, Role: RoleInScope}
	if !d.from.whole {
		entry.Spans = keyStrings(lo.Without(d.spans, markdown.Order))
		if len(entry.Spans) == 0 {
			return
		}
	}
	it := item{Entry: entry, text: v.diff(d.shown(), r.now), via: ViaRebase}
	c.add(it.announcing(changes[0].Change))
}
