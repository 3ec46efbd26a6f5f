package charter

import (
	"context"

	"github.com/samber/lo"
)

// NoteTurn records that the model is about to be asked, with all that has been
// delivered so far. One reply may hold several tool calls, which were all written
// before the result of any. So from the first call of NoteTurn on, [Run.Permit]
// counts a delivery as seen only once another has followed it.
func (r *Run) NoteTurn(ctx context.Context) error {
	return r.update(ctx, operation{blind: true}, func(l *ledger, run *RunState) error {
		if run.Phase == Open && run.Progress.Turn != run.Progress.Steps {
			run.Progress.Turn = run.Progress.Steps
			l.saveRun(run)
		}
		return nil
	})
}

// NotesTurns reports whether [Run.NoteTurn] has marked a turn of the run.
func (run RunState) NotesTurns() bool { return run.Progress.Turn > 0 }

// TurnManifestID names the manifest that the model's present reply was made
// under, if [Run.NoteTurn] marked one and later deliveries have followed it.
func (run RunState) TurnManifestID() string {
	return lo.Ternary(run.Progress.overtookTurn(), manifestID(run.ID, run.Progress.Turn), "")
}

func (p Progress) overtookTurn() bool { return 0 < p.Turn && p.Turn < p.Steps }

// asOfTurn returns the viewpoint that the model had when it wrote its reply.
func (v *viewpoint) asOfTurn() *viewpoint {
	if !v.run.Progress.overtookTurn() {
		return v
	}
	then := v.asOf(v.run.Progress.Turn)
	then.inTurn = true
	return then
}

// withoutLaterReliance drops the reads of a document that the run first read in
// this very reply, since the reply's edits cannot rest on it.
func (v *viewpoint) withoutLaterReliance(k Knowledge) Knowledge {
	if k.File.FirstRead > v.upTo {
		k.Pulled = nil
	}
	return k
}
