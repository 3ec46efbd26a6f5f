package record

import (
	"time"
)

// A Subscription tells a consumer of changes to the documents that it selects.
// Whether their text goes into packets is a separate choice: see [Include].
//
// charter.Charter.Subscribe needs ConsumerID and DocumentSelector. It sets ID, Since,
// Cursor and the times itself.
type Subscription struct {
	ID         string `json:"id"`
	ConsumerID string `json:"consumerId"`
	// DocumentSelector is a scope, or a kind as in "kind:decision".
	DocumentSelector string `json:"documentSelector"`
	// EventTypes, which may hold *, filter what is told and never what is
	// checked. An event that is about no document is told only if named here.
	EventTypes []string `json:"eventTypes"`
	// DeliveryMode is [TaskBoundary] by default, which every transport has.
	DeliveryMode Mode `json:"deliveryMode"`
	// Include is [IncludeFull] by default.
	Include Include `json:"include"`
	// Required makes the selected documents mandatory for the consumer.
	Required bool `json:"required"`
	// ContextBudgetHint caps its share of a packet, in bytes; 0 is no cap.
	ContextBudgetHint int `json:"contextBudgetHint"`

	// Since is the last event before it was made, and Cursor the furthest that
	// any run has acknowledged.
	Since     int64     `json:"since"`
	Cursor    int64     `json:"cursor"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// Include says how much of a subscribed document goes into a packet.
type Include string

// The kinds of inclusion.
const (
	IncludeFull    Include = "full" // the default
	IncludeSummary Include = "summary"
	IncludeNone    Include = "none"
)

// A Consumer is a role that agents take, such as "planner". Many runs of one
// consumer may be open at once.
type Consumer struct {
	ID string `json:"id"`
	// Prompts are the documents that open each of its packets, in this order.
	Prompts []string `json:"prompts,omitempty"`
	// MayWrite is its authority. Left empty, that is everything but prompt
	// documents and the project's mandatory documents.
	MayWrite  []string  `json:"mayWrite,omitempty"`
	Policy    Policy    `json:"policy"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}
