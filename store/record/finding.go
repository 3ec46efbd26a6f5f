package record

// A Finding is one ground for a verdict.
type Finding struct {
	Status Status `json:"status"`
	// Code is for programs, and Message for people and models.
	Code       FindingCode `json:"code,omitempty"`
	DocumentID string      `json:"documentId,omitempty"`
	Message    string      `json:"message"`
	Remedy     Remedy      `json:"remedy,omitempty"`
	// HeldBy is the run whose claim is in the way, and Claim that claim's scope.
	HeldBy string `json:"heldBy,omitempty"`
	Claim  string `json:"claim,omitempty"`
}

// A FindingCode names the rule behind a [Finding]. Verdicts stored by the first release have none.
type FindingCode string

// The codes, from those of [Stale] to those of [Rejected].
const (
	FoundUnrelated         FindingCode = "unrelated" // something changed that the run did not rely on
	FoundContextLost       FindingCode = "context-lost"
	FoundNotDelivered      FindingCode = "not-delivered" // a document that is never cut has yet to arrive
	FoundAssumptionChanged FindingCode = "assumption-changed"
	FoundUseBroken         FindingCode = "use-broken" // a declaration that the run's edits use is gone, or has a new head
	FoundLoss              FindingCode = "loss"       // the run undid a change, or its script wrote where it may not
	FoundNeverRead         FindingCode = "never-read" // a file would be replaced unread
	FoundBaseUnseen        FindingCode = "base-unseen"
	FoundCopyBehind        FindingCode = "copy-behind"
	FoundNeverGiven        FindingCode = "never-given" // text would be replaced that the run was not given
	FoundMergeable         FindingCode = "mergeable"   // the write would undo a change that merges with it
	FoundWriteScopeChanged FindingCode = "write-scope-changed"
	FoundSameLines         FindingCode = "same-lines"
	FoundSameSpan          FindingCode = "same-span"
	FoundBothCreated       FindingCode = "both-created"
	FoundDeletedAndChanged FindingCode = "deleted-and-changed"
	FoundUndoesRevert      FindingCode = "undoes-revert"
	FoundBothTouched       FindingCode = "both-touched"
	FoundChangedSinceRead  FindingCode = "changed-since-read"
	FoundDeletedSinceRead  FindingCode = "deleted-since-read"
	FoundDiscards          FindingCode = "discards"   // uncommitted changes would go that the run has neither made nor read
	FoundWrongBase         FindingCode = "wrong-base" // a person's edit names another base than the current version
	FoundRunEnded          FindingCode = "run-ended"
	FoundClaimLost         FindingCode = "claim-lost"
	FoundWorkDone          FindingCode = "work-done"      // the work item is done already
	FoundWorkBlocked       FindingCode = "work-blocked"   // it depends on one that is not
	FoundNoWork            FindingCode = "no-work"        // no work item is ready
	FoundNoWriteScope      FindingCode = "no-write-scope" // policy demands a declared write scope
	FoundUnreadable        FindingCode = "unreadable"
	FoundOutsideWriteScope FindingCode = "outside-write-scope"
	FoundNoAuthority       FindingCode = "no-authority"
	FoundHomeIsRef         FindingCode = "home-is-ref"
	FoundReserved          FindingCode = "reserved" // another run is editing the file
	FoundClaimed           FindingCode = "claimed"
	FoundStaleRefused      FindingCode = "stale-refused" // policy refuses stale results
)
