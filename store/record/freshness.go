package record

import (
	"slices"
	"time"
)

// RunFreshness is a verdict with its grounds.
type RunFreshness struct {
	RequestID      string    `json:"requestId"` // the run's id
	Status         Status    `json:"status"`
	BaseManifestID string    `json:"baseManifestId"`
	CheckedAt      time.Time `json:"checkedAt"`
	// CurrentDocumentVersions covers what the run was given, relies on or
	// writes, and what changed. After an acceptance it includes the new versions.
	CurrentDocumentVersions  map[string]int `json:"currentDocumentVersions"`
	ChangedRelevantDocuments []Change       `json:"changedRelevantDocuments"`
	// Findings are all the grounds, worst first.
	Findings []Finding `json:"findings"`
	// Written gives the version of each document that an acceptance wrote.
	Written map[string]int `json:"written,omitempty"`

	// Remedy is the way out of a refusal, and Next says it in words.
	Remedy Remedy `json:"remedy,omitempty"`
	Next   string `json:"next,omitempty"`
	// Outpaced says that the run has been refused several times in a row, and
	// would do well to rely on less, or to claim what it needs.
	Outpaced bool `json:"outpaced,omitempty"`
	// ResolutionEventID is the acceptance, or the end of the run, that followed
	// a refusal. It is set in a run's history.
	ResolutionEventID int64 `json:"resolutionEventId,omitempty"`
	// KeptAs names the text of a refused charter.Edit, for charter.Charter.Kept.
	KeptAs string `json:"keptAs,omitempty"`
}

// Curable reports whether the current text could overcome a refusal, as in a new run
// of the same request. It cannot where the work itself is forbidden.
func (f RunFreshness) Curable() bool {
	forbids := func(found Finding) bool { return found.Status == Rejected && found.Code != FoundStaleRefused }
	return !f.Status.Accepted() && !slices.ContainsFunc(f.Findings, forbids)
}

// Status is a verdict on a run or a proposal.
type Status string

// The verdicts, from best to worst. The first two are acceptances.
const (
	// Fresh: nothing that concerns the run changed unseen.
	Fresh Status = "fresh"
	// Stale: something changed unseen that the run neither relied on nor
	// collides with.
	Stale Status = "stale"
	// RefreshRequired: the run relied on, or would replace, text that it has
	// not seen.
	RefreshRequired Status = "refresh-required"
	// RebaseRequired: the work has to be reconciled with the current text.
	RebaseRequired Status = "rebase-required"
	// Conflict: someone else changed the same thing.
	Conflict Status = "conflict"
	// Rejected: a scope, authority, a claim or policy forbids it.
	Rejected Status = "rejected"
)

// Accepted reports whether a proposal with this status is applied.
func (s Status) Accepted() bool { return s == Fresh || s == Stale }

// Severity ranks the statuses, from 0 for [Fresh].
func (s Status) Severity() int {
	return slices.Index([]Status{Fresh, Stale, RefreshRequired, RebaseRequired, Conflict, Rejected}, s)
}

// A Change is the net difference between a path now and what a run knows of it.
type Change struct {
	DocumentID string   `json:"documentId"`
	Type       string   `json:"type"` // as for an [Event]
	OldVersion int      `json:"oldVersion"`
	NewVersion int      `json:"newVersion"`
	Spans      []string `json:"spans,omitempty"`
	// Assumption says that the run relied on what changed.
	Assumption   bool `json:"assumption"`
	InWriteScope bool `json:"inWriteScope,omitempty"`
	// Missing says that the document is never cut, and has yet to reach the run.
	Missing      bool     `json:"missing,omitempty"`
	SupersededBy []string `json:"supersededBy,omitempty"`
	// Retired is set if its own status has come to retire it, and ChallengedBy
	// are the new proposals to supersede it, which stop nobody.
	Retired      string   `json:"retired,omitempty"`
	ChallengedBy []string `json:"challengedBy,omitempty"`
	// TouchedIn names the branches on which it was touched, if only in other worktrees.
	TouchedIn []string `json:"touchedIn,omitempty"`
	// MergedIn names the main branch, if the change is there and not yet in the run's worktree.
	MergedIn string `json:"mergedIn,omitempty"`
	// Events are the latest of those that caused it, oldest first. Where it stops the run in
	// some spans only, they are the edits to those, and those spans lead Spans and a long Diff.
	Events []Event `json:"events,omitempty"`
	// Diff is given where the change may stop the run.
	Diff string `json:"diff,omitempty"`
}
