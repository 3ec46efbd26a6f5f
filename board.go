package charter

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text"
)

// A Standing is where one run stands. In its verdicts, a change that stops the
// run lists only the events that caused that.
type Standing struct {
	Run RunState
	// Claims include the lapsed and the lost.
	Claims []Claim
	// Freshness is what [Run.Check] would say.
	Freshness RunFreshness
	// Refusal is the verdict on an open run's last proposal, if that was refused.
	Refusal *RunFreshness
}

// InTrouble reports whether the run would be refused now, or has yet to get past
// a refusal. One that a refresh alone overcomes is past once the run is fresh.
func (s Standing) InTrouble() bool {
	outlastsRefresh := func(f Finding) bool { return !f.Status.Accepted() && f.Remedy != RemedyRefresh }
	return !s.Freshness.Status.Accepted() || s.Refusal != nil && slices.ContainsFunc(s.Refusal.Findings, outlastsRefresh)
}

func (v *viewpoint) standing() Standing {
	s := Standing{Run: v.run, Claims: v.claimsOf(v.run.ID), Freshness: v.withCauses(v.assessIdle().freshness)}
	if v.run.Phase == Open && v.run.Progress.Refusals > 0 {
		s.Refusal = new(v.withCauses(v.lastVerdict(v.run, false).Freshness))
	}
	return s
}

// compareStandings puts first the runs that are stopped, and among those the
// ones that have run into it.
func compareStandings(a, b Standing) int {
	urgency := func(s Standing) int {
		return lo.Ternary(s.Freshness.Status.Accepted(), 0, 2) + lo.Ternary(s.InTrouble() && s.Refusal != nil, 1, 0)
	}
	return cmp.Or(urgency(b)-urgency(a), b.Freshness.Status.severity()-a.Freshness.Status.severity())
}

// A Board is every open run as one snapshot had it. It never changes, and is
// safe for concurrent use.
type Board struct {
	// Seq is the snapshot's last event. Stamp is the same for two boards only if
	// nothing happened between them, not even what makes no event.
	Seq   int64
	Stamp string
	// Standings has the runs in trouble first, and otherwise the newest.
	Standings []Standing

	c                    *Charter
	stakeholders         map[string]stakeholder
	claimants, concerned prefixIndex
}

// Board judges every open run, as an observer: it renews no claim. If nothing has
// happened since last, which may be nil, it judges none and returns that.
func (c *Charter) Board(ctx context.Context, last *Board) (b *Board, err error) {
	err = c.view(ctx, func(l *ledger) error {
		runs := l.openRuns()
		stamp := l.stamp(runs)
		if b = last; last != nil && last.Stamp == stamp {
			return nil
		}
		b = &Board{Seq: l.project.Seq, Stamp: stamp, c: c, stakeholders: map[string]stakeholder{}}
		for some := range slices.Chunk(runs, runsPerLedger) {
			if err := b.judge(l, some); err != nil {
				return err
			}
		}
		slices.SortStableFunc(b.Standings, compareStandings)
		b.index()
		return nil
	})
	return b, err
}

// runsPerLedger bounds a ledger's cache, which each check searches.
const runsPerLedger = 50

func (b *Board) judge(shared *ledger, runs []RunState) error {
	l, err := b.c.openLedger(shared.ctx, shared.reader)
	if err != nil {
		return err
	}
	l.project, l.memo = shared.project, shared.memo
	l.loadConsumersOf(runs)
	l.loadOwnClaims(runs)
	for _, run := range runs {
		v := l.viewpoint(run)
		b.stakeholders[run.ID], b.Standings = v.stakeholder(), append(b.Standings, v.standing())
	}
	l.memo = newMemo() // The texts need not stay with the viewpoints.
	return l.err
}

// openRuns are newest first.
func (l *ledger) openRuns() []RunState {
	runs := fetch(l, RunQuery{Phase: Open}, l.reader.Runs)
	l.loadConsumersOf(runs)
	return runs
}

// loadConsumersOf reads at once what the viewpoints of these runs would one by one.
func (l *ledger) loadConsumersOf(runs []RunState) {
	consumers := lo.Map(runs, func(r RunState, _ int) string { return r.ConsumerID })
	l.consumers.load(consumers, l.reader.Consumers)
	l.loadSubscriptions(consumers)
}

// loadOwnClaims is for a ledger that will judge no proposal, and so can do
// without the claims of all other runs.
func (l *ledger) loadOwnClaims(runs []RunState) {
	const never = 1000 // years
	l.loadClaims(lo.Map(runs, func(r RunState, _ int) string { return r.ID }), l.project.Now.AddDate(never, 0, 0))
	l.claimsAfter = new(time.Time)
}

// stamp covers all that the verdicts of these runs depend on.
func (l *ledger) stamp(runs []RunState) string {
	subscriptions := slices.SortedFunc(l.subscriptions.all(), compareSubscriptions)
	consumers := slices.SortedFunc(l.consumers.all(), func(a, b Consumer) int { return cmp.Compare(a.ID, b.ID) })
	revisions := lo.SliceToMap(runs, func(r RunState) (string, int) { return r.ID, r.Progress.Revision })
	all := []any{l.project.Seq, l.project.Policy, l.project.Mandatory, consumers, subscriptions, revisions, l.rivalClaims()}
	return text.Hash(string(lo.Must(json.Marshal(all))))[:idLength]
}
