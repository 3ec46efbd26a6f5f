// Package queue lists work items, finds the next one, gives one to a run, and reopens
// one. Package work says what an item is, and the judge words the refusals.
package queue

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/work"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// List implements charter.Charter.Queue.
func List(ctx context.Context, db *ledger.DB) (q record.Queue, err error) {
	err = db.ReadCurrent(ctx, func(l *ledger.Ledger) error {
		items := slices.SortedFunc(slices.Values(l.Items()), work.Compare)
		blockers := l.Blockers(lo.Filter(items, func(d record.Document, _ int) bool { return work.IsOpen(d) })...)
		l.LoadClaimsOn(lo.Keys(blockers)...)
		q = record.Queue{Cycles: work.Cycles(blockers), Items: lo.Map(items, func(d record.Document, _ int) record.WorkItem {
			return describe(l, d, blockers[d.ID])
		})}
		slices.SortStableFunc(q.Items, func(a, b record.WorkItem) int {
			return cmp.Compare(slices.Index(listed, a.State), slices.Index(listed, b.State))
		})
		return nil
	})
	return q, err
}

var listed = []record.WorkState{record.WorkClaimed, record.WorkReady, record.WorkBlocked, record.WorkDone}

func describe(l *ledger.Ledger, d record.Document, blockers []string) record.WorkItem {
	item := record.WorkItem{ID: d.ID, State: record.WorkDone, Status: d.Status, Priority: d.Work.Priority, Attempts: d.Work.Attempts, RunID: d.CompletedBy}
	if !work.IsOpen(d) {
		return item
	}
	item.State, item.BlockedBy, item.Problem = work.Settled(d, blockers).Work.State, blockers, work.Problem(d)
	if holders := l.ClaimsOn(d.ID); len(holders) > 0 {
		item.State, item.RunID = record.WorkClaimed, holders[0].RunID
	}
	return item
}

// Reopen implements charter.Charter.Reopen.
func Reopen(ctx context.Context, db *ledger.DB, path, actor string) error {
	id, err := check.CleanID(path)
	if err != nil {
		return err
	}
	return db.Update(ctx, ledger.Operation{Name: "Reopen", Apply: func(l *ledger.Ledger) error {
		item, err := Item(l, id)
		if err != nil || work.IsOpen(item) {
			return err
		}
		by := record.Provenance{Actor: words.Line(actor, record.MaxNameSize), Authority: record.ByPerson}
		l.Emit(record.Event{Type: record.EventWorkReopened, DocumentID: id, Provenance: by})
		l.SaveItem(work.Reopened(item))
		return nil
	}})
}

// Item returns a work item that can be read.
func Item(l *ledger.Ledger, id string) (record.Document, error) {
	doc, err := l.Readable(id)
	if err == nil && !work.IsItem(doc) {
		err = check.Errorf(record.ErrInvalid, `%s is not a work item; give it the front matter "kind: work", or attach it instead`, id)
	}
	return doc, err
}
