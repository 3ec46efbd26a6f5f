package record

// An Explanation says what a run knows, what has changed since, and whether its
// result is still safe to apply.
type Explanation struct {
	Run RunState `json:"run"`
	// Knows gives the version of each document whose text the run has had. Where
	// it has had only some spans of that version, KnowsOnly names them.
	Knows     map[string]int      `json:"knows"`
	KnowsOnly map[string][]string `json:"knowsOnly,omitempty"`
	// ReliesOn are its assumptions, as scopes.
	ReliesOn []string `json:"reliesOn"`
	Claims   []Claim  `json:"claims"`
	Losses   []Loss   `json:"losses,omitempty"`
	// Policy is the one that holds for it: the stricter of the project's and its consumer's.
	Policy Policy `json:"policy"`
	// Freshness is what charter.Run.Check would say, and History its verdicts so far.
	Freshness RunFreshness   `json:"freshness"`
	History   []RunFreshness `json:"history"`
}

// An Impact says whom a change in a scope would disturb.
type Impact struct {
	Scope string `json:"scope"`
	// Matches counts the documents in the scope, and Documents names the first few.
	Matches   int      `json:"matches"`
	Documents []string `json:"documents"`
	// Stopped are the open runs whose next check the change would refuse, and
	// Told those that it would only make stale.
	Stopped []AffectedRun `json:"stopped"`
	Told    []AffectedRun `json:"told"`
	// Claims are the live ones that overlap the scope.
	Claims []Claim `json:"claims"`
	// Drafts are those of other worktrees, narrowed to the scope.
	Drafts []Copy `json:"drafts"`
	// Dependents are the documents outside the scope that depend on one within
	// it, directly or not, nearest first.
	Dependents []string `json:"dependents"`
	// Plans are the documents that were made from something within it.
	Plans []Plan `json:"plans,omitempty"`
}

// An AffectedRun is what a change would mean to one run.
type AffectedRun struct {
	RunID      string `json:"requestId"`
	ConsumerID string `json:"consumerId"`
	WorkItemID string `json:"workItemId,omitempty"`
	// Status is the verdict that this change alone would lead to.
	Status Status  `json:"status"`
	Use    UseKind `json:"tie"`
}

// UseKind is how a run is bound to a text.
type UseKind string

// The kinds of use, from the strongest.
const (
	UseClaims     UseKind = "claims"     // the run has a live claim on it
	UseRelies     UseKind = "relies"     // it is among the run's assumptions
	UseWrites     UseKind = "writes"     // it is in the run's declared write scope
	UseGiven      UseKind = "given"      // the run has the text, and does not rely on it
	UseSubscribed UseKind = "subscribed" // its consumer is told of changes
)
