package charter

import "time"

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
