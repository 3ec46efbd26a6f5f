package record

// WorkState says whether a work item can be taken.
type WorkState string

// The states. An item has the first that holds.
const (
	WorkDone    WorkState = "done"    // a run completed it, or its status says so
	WorkClaimed WorkState = "claimed" // a live claim covers it
	WorkBlocked WorkState = "blocked" // it depends on another item that is not done
	WorkReady   WorkState = "ready"
)

// Work is what a [Document] that is a work item keeps of that. It is zero for any other.
type Work struct {
	// State is never [WorkClaimed], since a claim lapses without a write.
	State WorkState `json:"state"`
	// Priority is the field, as written.
	Priority string `json:"priority,omitempty"`
	// Attempts counts the runs that have taken it since it was made or reopened.
	Attempts int `json:"attempts,omitempty"`
	// Rank orders the items by its bytes, before their ids do.
	Rank string `json:"rank"`
}

// A WorkItem is one line of the [Queue].
type WorkItem struct {
	ID    string    `json:"id"`
	State WorkState `json:"state"`
	// Status and Priority are as the document has them.
	Status   string `json:"status,omitempty"`
	Priority string `json:"priority,omitempty"`
	// Attempts counts the runs that have taken it since it was made or reopened.
	Attempts int `json:"attempts,omitempty"`
	// RunID is the run that holds it or, if it is done, the one that completed it.
	RunID string `json:"requestId,omitempty"`
	// BlockedBy are the items that it depends on, and that are not done.
	BlockedBy []string `json:"blockedBy,omitempty"`
	// Problem says what of it could not be understood.
	Problem string `json:"problem,omitempty"`
}

// A Queue is every work item at one moment.
type Queue struct {
	// Items has the claimed first, then the ready in the order in which they are
	// handed out, the blocked, and the done.
	Items []WorkItem `json:"items"`
	// Cycles are the groups of items that wait for each other, and so never become ready.
	Cycles [][]string `json:"cycles"`
}
