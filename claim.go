package charter

import "time"

// A Claim reserves a scope for one run, until its lease runs out.
type Claim struct {
	RunID      string `json:"requestId"`
	ConsumerID string `json:"consumerId"`
	Scope      string `json:"scope"`
	// WorkItem says that Scope is the id of the run's work item, not a pattern.
	WorkItem  bool      `json:"workItem,omitempty"`
	ExpiresAt time.Time `json:"expiresAt"`
	// TakenBy is the run that took the scope after this claim lapsed. Such a
	// claim fences its own run, until that releases or retakes it.
	TakenBy string `json:"takenBy,omitempty"`
}
