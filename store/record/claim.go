package record

import (
	"time"

	"github.com/charter/charter/internal/text/scope"
)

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
	// Reservation is set, in a store's records only, if it holds a file for an edit.
	Reservation *Reservation `json:"reservation,omitempty"`
}

// A ClaimKey names a claim.
type ClaimKey struct {
	RunID string
	Scope string
}

// Key returns the key that a store keeps the claim under.
func (c Claim) Key() ClaimKey { return ClaimKey{c.RunID, c.Scope} }

// Ends are the literal text before a pattern's first wildcard, its Head, and after its last,
// its Tail. Two meet if one Head starts with the other, and one Tail ends with the other.
type Ends = scope.Ends

// Ends returns what a store indexes the claim under. Those of claims that overlap meet.
func (c Claim) Ends() []Ends {
	switch s, err := scope.Parse(c.Scope); {
	case c.Reservation != nil:
		return scope.Literal(c.Reservation.Path).Ends()
	case c.WorkItem:
		return scope.Literal(c.Scope).Ends()
	case err != nil:
		return []Ends{{}} // It meets all, so that the damage shows.
	default:
		return s.Ends()
	}
}

// LiveAt reports whether the claim has neither lapsed nor been taken.
func (c Claim) LiveAt(now time.Time) bool { return c.TakenBy == "" && c.ExpiresAt.After(now) }

// A Grant is a claim with what it matches now, so that a mistyped scope shows.
type Grant struct {
	Claim
	// Matches counts the documents in the scope, and Documents names the first few.
	Matches   int      `json:"matches"`
	Documents []string `json:"documents"`
}
