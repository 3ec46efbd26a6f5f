package record

import (
	"fmt"
	"strings"
	"time"
)

// Contents describes an export. It is also the record of its last line.
type Contents struct {
	// Counts gives the number of records of each kind, such as "event" or "run".
	Counts map[string]int `json:"counts"`
	// SHA256 covers every record, so two stores that agree in it hold the same.
	SHA256 string `json:"sha256"`
}

// A Pruning is what charter.Charter.Prune would remove, or has removed.
type Pruning struct {
	// Before is the time, by the store's clock, up to which a record is old.
	Before time.Time `json:"before"`
	// Runs go whole, oldest first: with their manifests, packets and verdicts.
	Runs []PrunedRun `json:"runs"`
	// RefusedProposals and Keys are those of Runs. A proposal that is repeated
	// under such a key finds no run, and applies nothing.
	RefusedProposals int `json:"refusedProposals"`
	Keys             int `json:"keys"`
	// Packets counts those of Runs, and the old ones of runs that stay.
	Packets int `json:"packets"`
	// Texts counts those of ignored files, and those that no record refers to.
	Texts int `json:"texts"`
	// Bytes is the size of those, and of the text in the packets and the refused proposals.
	Bytes int64 `json:"bytes"`
	// Removed is false of a plan.
	Removed bool `json:"removed"`
}

// A PrunedRun is one of the runs of a [Pruning].
type PrunedRun struct {
	ID               string    `json:"requestId"`
	ConsumerID       string    `json:"consumerId"`
	Phase            Phase     `json:"phase"`
	EndedAt          time.Time `json:"endedAt"`
	RefusedProposals int       `json:"refusedProposals"`
	Keys             int       `json:"keys"`
}

// Verification is the result of charter.Charter.Verify.
type Verification struct {
	Events    int `json:"events"`
	Documents int `json:"documents"`
	Versions  int `json:"versions"`
	Runs      int `json:"runs"`
	Manifests int `json:"manifests"`
	// Problems are the first hundred that were found.
	Problems []string `json:"problems"`
}

// Err returns the problems as an [ErrDamaged], or nil if there are none.
func (v Verification) Err() error {
	if len(v.Problems) == 0 {
		return nil
	}
	return fmt.Errorf("%w; restore it from a backup:\n  %s", ErrDamaged, strings.Join(v.Problems, "\n  "))
}
