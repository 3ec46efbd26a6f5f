package record

import (
	"context"
)

// A Proposal is what a run asks to have applied: all of it, or none.
type Proposal struct {
	Writes []Write `json:"writes,omitempty"`
	// Touched are paths that the run changed outside Charter, such as source files.
	Touched []string `json:"touched,omitempty"`
	// Done also completes the run and its work item, with Summary as the report. ItemDone
	// completes only the item, so that the run can take another.
	Done     bool   `json:"done,omitempty"`
	ItemDone bool   `json:"itemDone,omitempty"`
	Summary  string `json:"summary,omitempty"`
	// ManifestID names the manifest that the proposal was made under. Later
	// deliveries then count as unseen.
	ManifestID string `json:"manifestId,omitempty"`
	// Key makes a retry safe: once the proposal is accepted, a repeat returns
	// the first verdict and applies nothing.
	Key string `json:"key,omitempty"`

	// OnAccept runs inside the transaction that accepts the proposal, and never
	// on a key's replay. Its error undoes the proposal. The store packages'
	// Tx functions get the transaction from ctx, so that a host can commit its
	// own rows with the verdict. It holds the write lock, so it must not call
	// Charter, and it may run again if that transaction is rolled back.
	OnAccept func(ctx context.Context, accepted RunFreshness) error `json:"-"`
}

// A Write replaces or deletes a document, or one span of it.
type Write struct {
	// Target is ID, or ID#SPAN for a heading with its body and subsections, or
	// for a front-matter field.
	Target string `json:"target"`
	// Text may be as a file was saved: see charter.Decode.
	Text   string `json:"text,omitempty"`
	Delete bool   `json:"delete,omitempty"`
	// Base is the version that Text was made from. Left 0, it is the run's own
	// last accepted text, or else the version that the run first had. Being
	// told of a change does not move it.
	//
	// The run's own text is as it wrote it, before any join or rebase. If the first
	// packet lacked the document, the run first had the version that it first pulled.
	// A refresh counts as a pull of a document that was created after the start, and
	// a pull of one span does not count once a refresh has given text of the document.
	Base int `json:"base,omitempty"`
}

// A Verdict is the stored outcome of one proposal.
type Verdict struct {
	RunID  string `json:"requestId"`
	Number int    `json:"number"`
	// Seq is the event that announced it.
	Seq       int64        `json:"seq"`
	Freshness RunFreshness `json:"freshness"`
	// Proposal is kept with its texts if it was refused.
	Proposal       Proposal `json:"proposal"`
	ProposalSHA256 string   `json:"proposalSha256"`
	// Key is set if the verdict spent it.
	Key string `json:"key,omitempty"`
}

// A Patch is a refused proposal's writes to tracked documents, for git apply at
// the root of a worktree.
type Patch struct {
	// Text is empty if the home has all of it already. Its hunks are in the
	// encoding of their files, so it need not be UTF-8.
	Text string `json:"patch"`
	// DocumentIDs are those that Text changes.
	DocumentIDs []string `json:"documentIds"`
	// InStore are the documents that the proposal also writes, and that have no file.
	InStore []string `json:"inStore,omitempty"`
}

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
