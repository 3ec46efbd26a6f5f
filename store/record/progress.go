package record

// Progress says how far a run has come. A host may read Steps, Acknowledged,
// Verdicts, Edited, Successor, TookItem and Blocked. The rest is Charter's own bookkeeping,
// and is exported only so that a charter.Store can keep it.
type Progress struct {
	// Revision counts the changes to the run and to its records, claims aside.
	Revision int `json:"revision"`
	// Steps counts its deliveries, and Acknowledged is the furthest that arrived.
	Steps        int    `json:"steps"`
	Acknowledged int    `json:"acknowledged,omitempty"`
	ChainSHA256  string `json:"chainSha256"`
	// Verdicts counts its proposals, and Refusals the last ones refused in a row.
	Verdicts int `json:"verdicts,omitempty"`
	Refusals int `json:"refusals,omitempty"`
	// Denials counts the last edits in a row that were denied for what it has read.
	Denials int `json:"denials,omitempty"`

	// Edited says that a proposal of its own changed a document or a file.
	Edited bool `json:"edited,omitempty"`
	// LastEdit is the last step that the model had when it last edited a file.
	LastEdit int `json:"lastEdit,omitempty"`

	// Position is the event up to which no change is owed to the run.
	Position int64 `json:"position"`
	// Cursors are the events up to which it was told, by subscription.
	Cursors map[string]int64 `json:"cursors,omitempty"`
	// Swept is the event at which a refresh with no news last moved those two.
	Swept int64 `json:"swept,omitempty"`
	// Runner has had every delivery from the step RunnerFrom on. Runners gives, for
	// each that has a lasting name, the last step before it picked the run up.
	Runner     string         `json:"runner,omitempty"`
	RunnerFrom int            `json:"runnerFrom,omitempty"`
	Runners    map[string]int `json:"runners,omitempty"`
	// Rescoped is the step that last replaced its read scopes, or its runner.
	Rescoped int `json:"rescoped,omitempty"`
	// Forgot is the step before which the runner last lost its context.
	Forgot int `json:"forgot,omitempty"`
	// Shown is the last snapshot that arrived.
	Shown int `json:"shown,omitempty"`
	// Lost is the step from which a snapshot has to arrive before it may write.
	Lost int `json:"lost,omitempty"`
	// Turn is the last step that the model had when it was last asked, if that is known.
	Turn int `json:"turn,omitempty"`
	// ToldOnce are the keys of the lines that it is told only once, such as the drafts of others.
	ToldOnce []string `json:"drafts,omitempty"`
	// Moved says how its place differs from that of the run that it continues.
	Moved string `json:"moved,omitempty"`
	// Successor is the run that carries on from it.
	Successor string `json:"successor,omitempty"`

	// RequestSHA256 is what a start that repeats its key has to match.
	RequestSHA256 string `json:"requestSha256,omitempty"`
	// Instructions end each of its snapshots.
	Instructions string `json:"instructions,omitempty"`
	// FromQueue says that it was started for the next work item, so its snapshots leave out
	// the others. TookItem says that it took its item later, and may outlast that.
	FromQueue bool `json:"fromQueue,omitempty"`
	TookItem  bool `json:"tookItem,omitempty"`
	// Required are the selectors whose matches it holds or is owed.
	Required []string `json:"required,omitempty"`
	// Owed and OwedOutlines are the documents of a packet yet to arrive.
	Owed         []string `json:"owed,omitempty"`
	OwedOutlines []string `json:"owedOutlines,omitempty"`
	// Blocked are the paths of its last refusal.
	Blocked []string `json:"blocked,omitempty"`
	// ProposedAt is the step that the refused proposal was made under.
	ProposedAt int `json:"proposedAt,omitempty"`
	// NeedsOnAccept says that the refused proposal had an OnAccept.
	NeedsOnAccept bool `json:"needsOnAccept,omitempty"`
}

// AwaitsSnapshot reports whether the runner has lost its context, and no snapshot has arrived since.
func (p Progress) AwaitsSnapshot() bool { return p.Lost > p.Shown }

// OvertookTurn reports whether a delivery has followed the one that the model was last asked with.
func (p Progress) OvertookTurn() bool { return 0 < p.Turn && p.Turn < p.Steps }
