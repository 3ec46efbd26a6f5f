package charter

import "time"

// A Delivery tracks one packet from its recording to its acknowledgement, and
// holds what that acknowledgement moves.
type Delivery struct {
	RunID string `json:"requestId"`
	Step  int    `json:"step"`
	// Position and Cursors are where it brings the run; see [Progress].
	Position int64            `json:"position"`
	Cursors  map[string]int64 `json:"cursors,omitempty"`
	// Outlines are the documents that it outlined.
	Outlines       []string  `json:"outlines,omitempty"`
	AcknowledgedAt time.Time `json:"acknowledgedAt,omitzero"`
}
