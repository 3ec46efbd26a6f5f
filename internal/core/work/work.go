// Package work is the rule of work items: which documents are items, when one is
// done or blocked, and in which order they are handed out. It only computes. The
// ledger keeps its results on each document, and package queue acts on them.
package work

import (
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/store/record"
)

// Kind makes a document a work item, wherever it is.
const Kind = "work"

// IsItem reports whether [Learn] found a document to be a work item.
func IsItem(d record.Document) bool { return d.Work.State != "" }

func qualifies(d record.Document) bool {
	if !d.Exists() || d.Kind != "" || d.Status == "" {
		return d.Exists() && d.Kind == Kind
	}
	folders := strings.Split(strings.ToLower(path.Dir(d.ID)), "/")
	// Backlog.md moves its finished tasks to a folder of their own.
	filedAway := slices.Contains(folders, "completed") && d.Name != "" && stageOf(d.Status) == finished
	return slices.Contains(folders, "tasks") || filedAway
}

// Learn returns d, which has the metadata of its new text, with what follows from
// that for an item. old is the record before. Whether it is blocked is left to [Settled].
// An item that is done opens again if its status goes back a stage, as from In Progress
// to To Do, or if it is deleted and made again, which includes a move.
func Learn(old, d record.Document, priority string) record.Document {
	if !old.Exists() || !d.Exists() {
		d = Reopened(d)
	}
	if !qualifies(d) {
		d.Work = record.Work{}
		return d
	}
	d.Work.Priority = priority
	switch before, now := stageOf(old.Status), stageOf(d.Status); {
	case !IsItem(old):
		d.Work.State = lo.Ternary(now == finished || d.CompletedBy != "", record.WorkDone, record.WorkReady)
	case now < before && old.Work.State == record.WorkDone:
		d = Reopened(d)
	case now > before && now == finished:
		d.Work.State = record.WorkDone
	}
	return ranked(d)
}

// Taken returns an item that one more run has taken.
func Taken(d record.Document) record.Document {
	d.Work.Attempts++
	return ranked(d)
}

// Completed returns a run's item, once that run has completed it at an event. It
// may have ceased to be an item meanwhile.
func Completed(d record.Document, runID string, seq int64) record.Document {
	d.CompletedBy, d.CompletedSeq = runID, seq
	if IsItem(d) {
		d.Work.State = record.WorkDone
	}
	return d
}

// Reopened returns an item as if nobody had worked on it, whatever its status says.
func Reopened(d record.Document) record.Document {
	d.CompletedBy, d.CompletedSeq = "", 0
	d.Work.State, d.Work.Attempts = record.WorkReady, 0
	return ranked(d)
}

// IsOpen reports whether a document is an item that is not done, and so blocks others.
func IsOpen(d record.Document) bool { return IsItem(d) && d.Work.State != record.WorkDone }

// Blockers returns the ids of those of an item's dependencies that it has to wait for.
func Blockers(item record.Document, dependencies []record.Document) []string {
	ids := lo.FilterMap(dependencies, func(d record.Document, _ int) (string, bool) { return d.ID, IsOpen(d) && d.ID != item.ID })
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Settled returns an open item as blocked or ready.
func Settled(item record.Document, blockers []string) record.Document {
	item.Work.State = lo.Ternary(len(blockers) > 0, record.WorkBlocked, record.WorkReady)
	return item
}
