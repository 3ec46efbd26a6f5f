package record

import (
	"time"
)

// A Packet is what one delivery hands over.
type Packet struct {
	// Text is for the model. Of a pulled read it is the bare text.
	Text     string   `json:"packet"`
	Manifest Manifest `json:"manifest"`
	// Texts holds what Text quotes for each of Manifest.Entries, in their order.
	Texts []string `json:"-"`
	// Merged is set by charter.Run.Rebase.
	Merged []Merged `json:"documents,omitempty"`
}

// A PacketText is what one delivery handed over, less the texts that the store has as versions.
type PacketText struct {
	RunID string `json:"requestId"`
	Step  int    `json:"step"`
	Text  string `json:"text"`
	// Quotes follow the first entries of its manifest. Each is the byte of Text at which that
	// entry's whole version belongs, or [NotQuoted].
	Quotes []int `json:"quotes,omitempty"`
}

// NotQuoted stands for an entry that a [PacketText] holds itself.
const NotQuoted = -1

// A Delivery tracks one packet from its recording to its acknowledgement, and
// holds what that acknowledgement moves.
type Delivery struct {
	RunID string `json:"requestId"`
	Step  int    `json:"step"`
	// Position and Cursors are where it brings the run; see [Progress].
	Position int64            `json:"position"`
	Cursors  map[string]int64 `json:"cursors,omitempty"`
	// Given are the versions that a run's first packet gave in full to Runner. Each stands
	// for the run's [Knowledge] of that document, until there is more to know.
	Given  map[string]int `json:"given,omitempty"`
	Runner string         `json:"runner,omitempty"`
	// Outlines are the documents that it outlined.
	Outlines []string `json:"outlines,omitempty"`
	// ToldOnce are the keys that it adds to those of [Progress].
	ToldOnce       []string  `json:"drafts,omitempty"`
	AcknowledgedAt time.Time `json:"acknowledgedAt,omitzero"`
}

// Capabilities describe a charter.Transport.
type Capabilities struct {
	// Adapter names it in manifests.
	Adapter string
	// Mode is needed. It becomes that of a run which the transport starts.
	Mode Mode
	// MaxBytes limits one delivery; 0 is no limit. A larger packet is split, and
	// refreshes bring the rest.
	MaxBytes int
	// ReadsFiles says that the runner reads documents from their files itself.
	// A snapshot then holds only what is never cut, with an index of the rest,
	// and a change comes as a diff even if Charter never gave the text.
	ReadsFiles bool
}

// Limit returns the smaller of a budget and what one delivery can carry.
func (c Capabilities) Limit(budget int) int {
	if c.MaxBytes > 0 {
		return min(budget, c.MaxBytes)
	}
	return budget
}

// Mode is a way in which context reaches a runner.
type Mode string

// The modes. A run can be refreshed in all but the first.
const (
	TaskBoundary   Mode = "task-boundary"
	Pull           Mode = "pull"
	BetweenStep    Mode = "between-step"
	PromptResident Mode = "prompt-resident"
)
