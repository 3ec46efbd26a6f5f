package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi/internal/wire"
)

var errOnAccept = unsupported("an OnAccept", "put the result in the proposal, or act on the verdict that comes back")

// Check is [charter.Run.Check].
func (r *Run) Check(ctx context.Context) (charter.RunFreshness, error) {
	return r.judge(ctx, r.post("/check", nil, nil))
}

// Submit is [charter.Run.Submit]. A proposal with no Key gets a random one. Give your own
// if you may repeat it after [charter.ErrUnknownOutcome].
// A refusal whose reply was lost is on record once for each try.
func (r *Run) Submit(ctx context.Context, p charter.Proposal) (f charter.RunFreshness, err error) {
	if p.OnAccept != nil {
		return f, errOnAccept
	}
	body := wire.Submission{Touched: p.Touched, Done: p.Done, ItemDone: p.ItemDone, Summary: p.Summary, ManifestID: p.ManifestID, Key: cmp.Or(p.Key, rand.Text())}
	for _, w := range p.Writes {
		if !utf8.ValidString(w.Text) { // It may be as a file was saved, and JSON carries only UTF-8.
			if w.Text, err = charter.Decode([]byte(w.Text)); err != nil {
				return f, fmt.Errorf("%s: %w", w.Target, err)
			}
		}
		body.Writes = append(body.Writes, wire.SubmittedWrite{Target: w.Target, Text: &w.Text, Delete: w.Delete, Base: w.Base})
	}
	return r.judge(ctx, r.post("/submit", body, nil))
}

// ApplyRebase is [charter.Run.ApplyRebase].
func (r *Run) ApplyRebase(ctx context.Context, opts *charter.RebaseOptions) (charter.RunFreshness, error) {
	o := lo.FromPtr(opts)
	if o.OnAccept != nil {
		return charter.RunFreshness{}, errOnAccept
	}
	k := r.post("/apply-rebase", wire.RebaseRequest{ManifestID: o.ManifestID}, nil)
	f, err := r.judge(ctx, k)
	if k.inDoubt && errors.Is(err, charter.ErrInvalid) {
		// There may be nothing left to rebase because an unanswered try was accepted.
		switch all, listErr := r.Verdicts(ctx); {
		case listErr != nil:
			return f, unknownOutcome(errors.New(listErr.Error()))
		case endsInSecondTry(all):
			return all[len(all)-1].Freshness, nil
		}
	}
	return f, err
}

// endsInSecondTry reports whether the last verdict accepts what the one before it refused.
func endsInSecondTry(all []charter.Verdict) bool {
	if len(all) < 2 {
		return false
	}
	before, last := all[len(all)-2], all[len(all)-1]
	return last.Freshness.Status.Accepted() && !before.Freshness.Status.Accepted() && last.ProposalSHA256 == before.ProposalSHA256
}

// judge returns the verdict with a refusal too.
func (r *Run) judge(ctx context.Context, k *call) (f charter.RunFreshness, err error) {
	k.reply = &f
	err = r.c.do(ctx, k)
	if refusal, ok := errors.AsType[*charter.RefusalError](err); ok {
		f = refusal.Freshness
	}
	return f, err
}
