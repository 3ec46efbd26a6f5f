package record

import (
	"time"
)

// A Token lets a remote client act in a role. Only its secret's hash is kept.
type Token struct {
	ID         string    `json:"id"`
	Name       string    `json:"name,omitempty"`
	Role       TokenRole `json:"role"`
	ConsumerID string    `json:"consumerId,omitempty"`
	SHA256     string    `json:"sha256,omitempty"`
	CreatedAt  time.Time `json:"createdAt"`
	RevokedAt  time.Time `json:"revokedAt,omitzero"`
}

// TokenRole says whose a token is.
type TokenRole string

// The roles of a token.
const (
	TokenAdmin    TokenRole = "admin"    // may do anything
	TokenReader   TokenRole = "reader"   // may read anything, and change nothing
	TokenConsumer TokenRole = "consumer" // acts through the runs of one consumer
)
