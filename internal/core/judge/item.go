package judge

import (
	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// An Item is what stands against the work item that a run would take or complete.
type Item struct {
	// Holders are the claims of others on the one that it would complete, and DoneBy
	// the other run that has completed that.
	Holders []record.Claim
	DoneBy  string
	// BlockedBy are the items that the one with this ID has to wait for.
	ID        string
	BlockedBy []string
	// Done is the one that it would take, if that is done.
	Done record.Document
	// NoneFor is the consumer for which none is ready.
	NoneFor      string
	Unsubscribed bool
}

func (f *findings) addItem(item Item) {
	f.addHolders("", "The run's work item", item.Holders)
	if item.DoneBy != "" {
		f.add(record.FoundWorkDone, "", record.RemedyRestart, "Run %s has completed the run's work item meanwhile, so the work may be done.", item.DoneBy)
	}
	if done := item.Done; done.ID != "" {
		cause := lo.Ternary(done.CompletedBy != "", "run "+done.CompletedBy+" completed it", "its status is "+done.Status)
		f.add(record.FoundWorkDone, done.ID, record.RemedyOtherWork, "%s is done: %s. It can be taken only once it is reopened.", done.ID, cause)
	}
	if len(item.BlockedBy) > 0 {
		f.add(record.FoundWorkBlocked, item.ID, record.RemedyOtherWork, "%s is blocked until %s %s done.", item.ID, words.List(item.BlockedBy), lo.Ternary(len(item.BlockedBy) == 1, "is", "are"))
	}
	if item.NoneFor != "" {
		f.add(record.FoundNoWork, "", record.RemedyOtherWork, "No work item that %s subscribes to is ready.%s", item.NoneFor, lo.Ternary(item.Unsubscribed, " It has no subscription at all.", ""))
	}
}
