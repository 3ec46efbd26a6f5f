package charter

import (
	"context"

	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/internal/core/submit"
	"github.com/charter/charter/store/record"
)

// RunFreshness is a verdict with its grounds: the [Status], each [Finding], each [Change]
// that concerns the run, and the [Remedy]. Its Report method words all that for a model.
type RunFreshness = record.RunFreshness

// Status is a verdict on a run or a proposal.
type Status = record.Status

// The verdicts, from best to worst. The first two are acceptances.
const (
	// Fresh: nothing that concerns the run changed unseen.
	Fresh = record.Fresh
	// Stale: something changed unseen that the run neither relied on nor
	// collides with.
	Stale = record.Stale
	// RefreshRequired: the run relied on, or would replace, text that it has
	// not seen.
	RefreshRequired = record.RefreshRequired
	// RebaseRequired: the work has to be reconciled with the current text.
	RebaseRequired = record.RebaseRequired
	// Conflict: someone else changed the same thing.
	Conflict = record.Conflict
	// Rejected: a scope, authority, a claim or policy forbids it.
	Rejected = record.Rejected
)

// A Finding is one ground for a verdict: its status, a code for programs, a message
// for people and models, and the remedy.
type Finding = record.Finding

// A FindingCode names the rule behind a [Finding]. The codes, such as
// [record.FoundClaimed], are in package store/record. Verdicts stored by the first
// release have none.
type FindingCode = record.FindingCode

// A Change is the net difference between a path now and what a run knows of it.
type Change = record.Change

// Remedy is the kind of step that overcomes a refusal.
type Remedy = record.Remedy

// The remedies.
const (
	RemedyRefresh   = record.RemedyRefresh   // refresh, reconsider, submit again
	RemedyRebase    = record.RemedyRebase    // take the merge that [Run.Rebase] offers
	RemedyRewrite   = record.RemedyRewrite   // redo the edit on the current version, and name that as the base
	RemedyRestart   = record.RemedyRestart   // start a new run
	RemedyWait      = record.RemedyWait      // until another run's claim ends
	RemedyRetry     = record.RemedyRetry     // in a few seconds, once another run's edit of the file is over
	RemedyCommit    = record.RemedyCommit    // make the change in git, as its home is a ref
	RemedyReclaim   = record.RemedyReclaim   // release the lost claim, or take it again
	RemedyMend      = record.RemedyMend      // repair a file that cannot be read
	RemedyNarrow    = record.RemedyNarrow    // leave out what the run may not write
	RemedyOtherWork = record.RemedyOtherWork // take another work item, or wait until one is ready
)

// A RefusalError is a verdict that is not an acceptance, in its field Freshness.
// Nothing was applied.
type RefusalError = record.RefusalError

// Check returns the verdict that the run would get now with nothing to write.
// It applies nothing, and renews the run's claims. Any status but [Fresh] and
// [Stale] also comes as a [*RefusalError].
func (r *Run) Check(ctx context.Context) (RunFreshness, error) {
	return submit.Check(ctx, r.handle())
}

// A Proposal is what a run asks to have applied, all of it or none: its writes, the
// paths that it touched outside Charter, and whether it is done. With a Key it is
// safe to retry.
type Proposal = record.Proposal

// A Write replaces or deletes a document, or one span of it. Its Target is ID or
// ID#SPAN, and its Base may be left 0 for the text that the run started from.
type Write = record.Write

// Submit checks a proposal and applies it, in one transaction. A refusal comes
// as a [*RefusalError]: nothing is applied, the proposal is kept, and the run
// stays open.
func (r *Run) Submit(ctx context.Context, p Proposal) (RunFreshness, error) {
	return submit.Submit(ctx, r.handle(), p)
}

// Merged is one document of a refused proposal, merged onto the current text.
type Merged = record.Merged

// Rebase merges the run's last refused proposal onto the current text, and
// delivers the result with what others changed in those documents. It applies
// nothing. The run has then seen those changes, but a declared read, a prompt,
// a mandatory document or the work item still needs a refresh.
func (r *Run) Rebase(ctx context.Context, t Transport) (*Packet, error) {
	return submit.Rebase(ctx, r.handle(), t)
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
// A write never merges if it names a base newer than any version that the run has seen.
func (r *Run) ApplyRebase(ctx context.Context, opts *RebaseOptions) (RunFreshness, error) {
	return submit.ApplyRebase(ctx, r.handle(), (*submit.RebaseOptions)(opts))
}

// An Explanation says what a run knows, what has changed since, and whether its
// result is still safe to apply.
type Explanation = record.Explanation

// Explain says where the run stands. It renews no claim, and a refusal is no error.
func (r *Run) Explain(ctx context.Context) (Explanation, error) {
	return inspect.Explain(ctx, r.handle())
}

// A Verdict is the stored outcome of one proposal.
type Verdict = record.Verdict

// Verdicts returns the run's proposals with their outcomes, oldest first. Those
// that were refused come with their texts.
func (r *Run) Verdicts(ctx context.Context) ([]Verdict, error) {
	return inspect.Verdicts(ctx, r.handle())
}

// An Impact says whom a change in a scope would disturb.
type Impact = record.Impact

// An AffectedRun is what a change would mean to one run.
type AffectedRun = record.AffectedRun

// Impact says whom it would disturb if all in a scope changed: the documents or
// spans that it matches, and the paths that could be created or touched there.
// It only reads, and renews no claim.
func (c *Charter) Impact(ctx context.Context, scope string) (Impact, error) {
	return inspect.Impact(ctx, c.db(), scope)
}
