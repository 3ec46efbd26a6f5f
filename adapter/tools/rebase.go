package tools

import (
	"cmp"
	"context"
	"errors"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

type rebaseArgs struct {
	Apply bool `json:"apply,omitempty" jsonschema:"Submit the merge that you were shown."`
}

// An offer is a clean merge, with the step of the packet that shows it.
type offer struct {
	proposal charter.Proposal
	step     int
}

// rebase applies only a merge that the model has seen, and as a proposal of its own:
// [charter.Run.ApplyRebase] would merge anew, onto text that it has not.
func (s *Set) rebase(ctx context.Context, call Call, args rebaseArgs) (Result, error) {
	state, err := s.run.State(ctx)
	if err != nil {
		return Result{}, err
	}
	if args.Apply && s.offer != nil {
		had := charter.Manifest{Step: state.Progress.Acknowledged}
		if id := cmp.Or(call.ManifestID, state.TurnManifestID()); id != "" {
			if had, err = s.run.Manifest(ctx, id); err != nil {
				return Result{}, err
			}
		}
		if had.Step >= s.offer.step {
			return s.propose(ctx, call, s.offer.proposal)
		}
	}
	r, err := s.showMerge(ctx, call, state)
	r.Failed = args.Apply
	return r, err
}

func (s *Set) showMerge(ctx context.Context, call Call, state charter.RunState) (Result, error) {
	s.offer = nil
	if state.Progress.Refusals > 0 && state.Progress.NeedsOnAccept {
		return Result{}, errors.New("the refused proposal cannot be merged here; read what it wrote, and repeat the call that made it")
	}
	var p charter.Packet
	if _, err := s.run.Rebase(ctx, s.transport(call, &p)); errors.Is(err, charter.ErrBudget) {
		return Result{}, errors.New("the merge is too large to show. Read the sections that you wrote. " + s.writeAgain())
	} else if err != nil {
		return Result{}, err
	}
	if !lo.EveryBy(p.Merged, func(m charter.Merged) bool { return m.Clean }) {
		return carrying(p, "The merge has conflicts. Resolve them, and "+s.writeOnMerge()), nil
	}
	verdicts, err := s.run.Verdicts(ctx)
	if err != nil {
		return Result{}, err
	}
	merged := lo.LastOrEmpty(verdicts).Proposal
	merged.Writes = lo.Map(p.Merged, func(m charter.Merged, _ int) charter.Write {
		return charter.Write{Target: m.DocumentID, Text: m.Text, Delete: m.Delete, Base: m.Base}
	})
	s.offer = &offer{merged, p.Manifest.Step}
	return carrying(p, "The merge is clean, and not yet applied. "+applyMerge), nil
}
