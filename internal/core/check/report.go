package check

import (
	"github.com/charter/charter/store/record"
)

// Refusal returns the error that goes with a verdict, if any.
func Refusal(f record.RunFreshness) error {
	if f.Status.Accepted() {
		return nil
	}
	return &record.RefusalError{Freshness: f}
}
