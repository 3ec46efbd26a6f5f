package ledger

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

var endEvents = map[record.Phase]string{record.Completed: record.EventRunCompleted, record.Cancelled: record.EventRunCancelled, record.Failed: record.EventRunFailed}

// EndRun ends a run with its claims, and returns the event that says so.
func (l *Ledger) EndRun(run *record.RunState, phase record.Phase, report string) int64 {
	by := Provenance(*run, report)
	by.Stale = phase == record.Completed && run.Status == record.Stale
	for _, claim := range l.ClaimsOf(run.ID) {
		l.Release(*run, claim)
	}
	for _, reservation := range l.ReservationsOf(run.ID) {
		l.Claims.Remove(reservation.Key())
	}
	if phase == record.Completed && run.WorkItemID != "" {
		item := l.Document(run.WorkItemID)
		item.Seq = l.Emit(record.Event{Type: record.EventWorkCompleted, DocumentID: item.ID, Provenance: by})
		item.CompletedBy, item.CompletedSeq = run.ID, item.Seq
		l.Documents.Put(item)
	}
	run.Phase, run.Report, run.EndedAt = phase, report, l.Project.Now
	run.EndSeq = l.Emit(record.Event{Type: endEvents[phase], Provenance: by})
	return run.EndSeq
}

// Provenance credits something to a run.
func Provenance(run record.RunState, summary string) record.Provenance {
	return record.Provenance{Actor: run.ConsumerID, Authority: record.ByAgent, RunID: run.ID, Summary: summary}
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

// LoadConsumersOf reads at once what the views of these runs would one by one.
func (l *Ledger) LoadConsumersOf(runs []record.RunState) {
	consumers := lo.Map(runs, func(r record.RunState, _ int) string { return r.ConsumerID })
	l.Consumers.load(consumers, l.reader.Consumers)
	l.LoadSubscriptions(consumers)
}

// LoadOwnClaims reads the claims of these runs, and none from then on. It is for a
// ledger that will judge no proposal.
func (l *Ledger) LoadOwnClaims(runs []record.RunState) {
	const never = 1000 // years
	l.LoadClaims(lo.Map(runs, func(r record.RunState, _ int) string { return r.ID }), l.Project.Now.AddDate(never, 0, 0))
	l.claimsAfter = new(time.Time)
}

// Stamp returns a hash of all that the verdicts of these runs depend on.
func (l *Ledger) Stamp(runs []record.RunState) string {
	subscriptions := slices.SortedFunc(l.Subscriptions.All(), CompareSubscriptions)
	consumers := slices.SortedFunc(l.Consumers.All(), func(a, b record.Consumer) int { return cmp.Compare(a.ID, b.ID) })
	revisions := lo.SliceToMap(runs, func(r record.RunState) (string, int) { return r.ID, r.Progress.Revision })
	all := []any{l.Project.Seq, l.Project.Policy, l.Project.Mandatory, consumers, subscriptions, revisions, l.RivalClaims()}
	return text.Hash(string(lo.Must(json.Marshal(all))))[:ident.Length]
}

// Verdicts returns a run's stored verdicts, oldest first, with their resolutions.
func (l *Ledger) Verdicts(run record.RunState, withProposals bool) []record.Verdict {
	verdicts := append([]record.Verdict{}, fetch(l, store.VerdictQuery{RunID: run.ID, WithProposal: withProposals}, l.reader.Verdicts)...)
	Resolve(verdicts, run.EndSeq)
	return verdicts
}

// Resolve gives each refusal the event that ended it: the next acceptance, or
// else the resolution that follows them all.
func Resolve(verdicts []record.Verdict, resolution int64) {
	for i, v := range slices.Backward(verdicts) {
		if v.Freshness.Status.Accepted() {
			resolution = v.Seq
		} else {
			verdicts[i].Freshness.ResolutionEventID = resolution
		}
	}
}

// Manifest returns a stored manifest by its id or its packet's. With no id it is the first.
func (l *Ledger) Manifest(run record.RunState, id string) (m record.Manifest, err error) {
	step := 1
	if id != "" {
		if step, err = check.StepOf(run, ident.Manifest, id); err != nil {
			step, err = check.StepOf(run, ident.Packet, id)
		}
	}
	if err != nil {
		return m, err
	}
	found := fetch(l, []store.StepKey{{RunID: run.ID, Step: step}}, l.reader.Manifests)
	if len(found) == 0 {
		return m, check.Damaged("run %s lacks its manifest %d", run.ID, step)
	}
	return found[0], nil
}

// LastVerdict returns a run's last stored verdict. It misses those of a shared commit that is under way.
func (l *Ledger) LastVerdict(run record.RunState, withProposal bool) record.Verdict {
	last := fetch(l, store.VerdictQuery{RunID: run.ID, From: run.Progress.Verdicts, WithProposal: withProposal}, l.reader.Verdicts)
	if len(last) == 0 {
		l.Fail(check.Damaged("run %s lacks its verdict %d", run.ID, run.Progress.Verdicts))
	}
	return lo.FirstOrEmpty(last)
}
