package tools

import (
	"context"
	"errors"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

type rebaseArgs struct {
	Apply bool `json:"apply,omitempty" jsonschema:"Submit the merge that you were shown."`
}

// rebase applies only a merge that it has shown, and as a proposal of its own:
// [charter.Run.ApplyRebase] would merge anew, onto text that the model has not seen.
func (b *Box) rebase(ctx context.Context, call Call, args rebaseArgs) (Result, error) {
	// Under the manifest that asked for the offer, the model cannot have seen it.
	if args.Apply && b.offered != nil && b.offered.ManifestID != call.ManifestID {
		return b.submit(ctx, call, *b.offered)
	}
	b.offered = nil
	var p charter.Packet
	if _, err := b.session(call, &p).Rebase(ctx); errors.Is(err, charter.ErrBudget) {
		return Result{}, errors.New("the merge is too large to show; " + strings.ToLower(redo))
	} else if err != nil {
		return Result{}, err
	}
	if !lo.EveryBy(p.Merged, func(m charter.Merged) bool { return m.Clean }) {
		return carrying(p, "The merge has conflicts. Resolve them, and call edit with each text, naming as base the version that it was merged onto."), nil
	}
	verdicts, err := b.run.Verdicts(ctx)
	if err != nil {
		return Result{}, err
	}
	refused := lo.LastOrEmpty(verdicts).Proposal
	refused.Writes = lo.Map(p.Merged, func(m charter.Merged, _ int) charter.Write {
		return charter.Write{Target: m.DocumentID, Text: m.Text, Delete: m.Delete, Base: m.Base}
	})
	refused.ManifestID = call.ManifestID
	b.offered = &refused
	return carrying(p, "The merge is clean, and not yet applied. If it is right, call "+Use(Rebase, rebaseArgs{Apply: true})+"."), nil
}
