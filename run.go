package charter

import "time"

// RunState is the stored record of a run.
type RunState struct {
	ID         string `json:"requestId"`
	ConsumerID string `json:"consumerId"`
	Adapter    string `json:"adapter"`
	Mode       Mode   `json:"mode"`
	Phase      Phase  `json:"phase"`

	WorkItemID     string        `json:"workItemId,omitempty"`
	SourceEventIDs []int64       `json:"sourceEventIds,omitempty"`
	Attach         []string      `json:"attach,omitempty"`
	Read           []string      `json:"read,omitempty"`
	Write          []string      `json:"write,omitempty"`
	Lease          time.Duration `json:"lease"`
	Budget         int           `json:"budget"`

	// Status is that of its last verdict. Stale says that any was [Stale].
	Status Status `json:"status,omitempty"`
	Stale  bool   `json:"stale,omitempty"`
	// Report is the summary of its completion, or why else it ended.
	Report string `json:"report,omitempty"`

	StartSeq  int64     `json:"startSeq"`
	EndSeq    int64     `json:"endSeq,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	EndedAt   time.Time `json:"endedAt,omitzero"`

	Progress Progress `json:"progress,omitzero"`
}

// Progress is Charter's bookkeeping for a run. A store keeps it whole.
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

	// Position is the event up to which no change is owed to the run.
	Position int64 `json:"position"`
	// Cursors are the events up to which it was told, by subscription.
	Cursors map[string]int64 `json:"cursors,omitempty"`
	// Rescoped is the step that last replaced its read scopes.
	Rescoped int `json:"rescoped,omitempty"`
	// Forgot is the step before which the runner last lost its context.
	Forgot int `json:"forgot,omitempty"`

	// Required are the selectors whose matches it holds or is owed.
	Required []string `json:"required,omitempty"`
	// Owed and OwedOutlines are the documents of a packet yet to arrive.
	Owed         []string `json:"owed,omitempty"`
	OwedOutlines []string `json:"owedOutlines,omitempty"`
	// Blocked are the paths of its last refusal.
	Blocked []string `json:"blocked,omitempty"`
}

// Phase is where a run is in its life.
type Phase string

// The phases. All but the first are final.
const (
	Open      Phase = "open"
	Completed Phase = "completed"
	Cancelled Phase = "cancelled"
	Failed    Phase = "failed"
)
