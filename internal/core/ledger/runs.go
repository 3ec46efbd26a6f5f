package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Run returns a run by its whole id.
func (l *Ledger) Run(id string) (record.RunState, error) {
	l.LoadRuns([]string{id})
	run, ok := l.Runs.Get(id)
	if !ok {
		return run, unknownRun(id)
	}
	return run, nil
}

// LatestOf returns a run or, if it has been continued, the one that carries on.
func (l *Ledger) LatestOf(id string) (run record.RunState, found bool) {
	for id != "" {
		next, err := l.Run(id)
		if err != nil {
			break
		}
		run, found, id = next, true, next.Progress.Successor
	}
	return run, found
}

// LoadRuns reads in one query those of the runs that are not cached.
func (l *Ledger) LoadRuns(ids []string) {
	l.Runs.load(ids, func(ctx context.Context, ids []string) ([]record.RunState, error) {
		return l.reader.Runs(ctx, store.RunQuery{IDs: ids})
	})
}

// SaveRun stages a run. It must follow every change to the run's records.
func (l *Ledger) SaveRun(run *record.RunState) {
	if run.Progress.Revision++; run.Phase == record.Open {
		run.ActiveAt = l.Project.Now
	}
	l.Runs.Put(*run)
}

// OpenRuns returns the open runs, newest first.
func (l *Ledger) OpenRuns() []record.RunState {
	runs := fetch(l, store.RunQuery{Phase: record.Open}, l.reader.Runs)
	l.LoadConsumersOf(runs)
	return runs
}

// OpenRunsIn returns a session's open runs, staged ones too.
func (l *Ledger) OpenRunsIn(session string) []record.RunState {
	l.Runs.absorb(fetch(l, store.RunQuery{Session: session, Phase: record.Open}, l.reader.Runs))
	return slices.DeleteFunc(slices.Collect(l.Runs.All()), func(r record.RunState) bool { return r.Session != session || r.Phase != record.Open })
}

// RunWithKey returns the consumer's run that was started with a key, a staged one too.
func (l *Ledger) RunWithKey(consumerID, key string) (record.RunState, bool) {
	l.Runs.absorb(fetch(l, store.RunQuery{ConsumerID: consumerID, Key: key}, l.reader.Runs))
	return lo.Find(slices.Collect(l.Runs.All()), func(r record.RunState) bool { return r.ConsumerID == consumerID && r.Key == key })
}

// EndRun ends a run with its claims, and returns the event that says so.
func (l *Ledger) EndRun(run *record.RunState, phase record.Phase, report string) int64 {
	by := Provenance(*run, report)
	by.Stale = phase == record.Completed && run.Status == record.Stale
	for _, claim := range l.ClaimsOf(run.ID) {
		if phase != record.Abandoned {
			l.Release(*run, claim)
		} else if claim.LiveAt(l.Project.Now) { // It lapses, for the run may yet come back to it.
			claim.ExpiresAt = l.Project.Now
			l.Claims.Put(claim)
		}
	}
	for _, reservation := range l.ReservationsOf(run.ID) {
		l.Claims.Remove(reservation.Key())
	}
	if phase == record.Completed && run.WorkItemID != "" {
		l.CompleteItem(*run, by)
	}
	run.Phase, run.Report, run.EndedAt = phase, report, l.Project.Now
	run.EndSeq = l.Emit(record.Event{Type: endEvents[phase], Provenance: by})
	return run.EndSeq
}

var endEvents = map[record.Phase]string{
	record.Completed: record.EventRunCompleted, record.Cancelled: record.EventRunCancelled,
	record.Failed: record.EventRunFailed, record.Abandoned: record.EventRunAbandoned,
}

// Provenance credits something to a run.
func Provenance(run record.RunState, summary string) record.Provenance {
	return record.Provenance{Actor: run.ConsumerID, Authority: record.ByAgent, RunID: run.ID, Summary: summary}
}

// Stamp returns a hash of all that the verdicts of these runs depend on.
func (l *Ledger) Stamp(runs []record.RunState) string {
	subscriptions := slices.SortedFunc(l.Subscriptions.All(), CompareSubscriptions)
	consumers := slices.SortedFunc(l.Consumers.All(), func(a, b record.Consumer) int { return cmp.Compare(a.ID, b.ID) })
	revisions := lo.SliceToMap(runs, func(r record.RunState) (string, int) { return r.ID, r.Progress.Revision })
	all := []any{l.Project.Seq, l.Project.Policy, l.Project.Mandatory, consumers, subscriptions, revisions, l.LiveClaims()}
	return text.Hash(string(lo.Must(json.Marshal(all))))[:ident.Length]
}
