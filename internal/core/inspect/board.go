package inspect

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/core/submit"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A Board is every open run as one transaction saw it. It never changes, and is
// safe for concurrent use.
type Board struct {
	// Seq is that transaction's last event. Stamp is the same for two boards only if
	// nothing happened between them, not even what makes no event.
	Seq   int64
	Stamp string
	// Runs has the runs in trouble first, and otherwise the newest.
	Runs []RunStatus

	db                   *ledger.DB
	files                []record.File // that the verdicts depend on
	runs                 map[string]openRun
	claimants, concerned prefixIndex
}

// NewBoard judges every open run, as an observer: it renews no claim. From last, which may be
// nil, it takes the runs that nothing has since concerned. If nothing has happened, it returns that.
func NewBoard(ctx context.Context, db *ledger.DB, last *Board) (b *Board, err error) {
	err = db.ReadCurrent(ctx, func(l *ledger.Ledger) error {
		runs := l.OpenRuns()
		stamp := l.Stamp(runs)
		if b = last; last != nil && last.Stamp == stamp+l.StampOfFiles(last.files) {
			return nil
		}
		b = &Board{Seq: l.Project.Seq, Stamp: stamp, db: db, runs: map[string]openRun{}}
		// The oldest go first, since what has changed for them includes what has for the rest.
		disturbed := b.takeOver(l, last, runs)
		slices.SortFunc(disturbed, func(a, b record.RunState) int { return cmp.Compare(a.Progress.Position, b.Progress.Position) })
		for some := range slices.Chunk(disturbed, runsPerLedger) {
			if err := l.Apart(func(l *ledger.Ledger) { b.judge(l, some) }); err != nil {
				return err
			}
		}
		b.files = l.FilesRead()
		b.Stamp += l.StampOfFiles(b.files)
		slices.SortFunc(b.Runs, compareStatuses)
		b.index()
		return nil
	})
	return b, err
}

// takeOver adds the runs that stand as they did on the last board, and returns the others.
func (b *Board) takeOver(l *ledger.Ledger, last *Board, runs []record.RunState) (disturbed []record.RunState) {
	const mostEvents = 1000 // After more, few runs are left alone.
	if last == nil || last.Seq > b.Seq || b.Seq-last.Seq > mostEvents {
		return runs
	}
	events := ledger.Fetch(l, store.EventQuery{After: last.Seq}, store.Reader.Events)
	statuses := lo.KeyBy(last.Runs, func(s RunStatus) string { return s.Run.ID })
	claims := lo.GroupBy(l.ClaimsOf(runIDs(runs)...), func(c record.Claim) string { return c.RunID })
	for _, run := range runs {
		s, was := statuses[run.ID], last.runs[run.ID]
		// A refusal's obstacles lie with other runs, and files change with no event.
		if was.View == nil || s.Refusal != nil || was.worksInFiles || !was.interest.Run.Equal(l.MarkOf(run)) ||
			!slices.Equal(s.Claims, claims[run.ID]) || slices.ContainsFunc(events, was.interest.Concerns) {
			disturbed = append(disturbed, run)
			continue
		}
		s.Run, s.Freshness.CheckedAt, was.claimed = run, l.Project.Now, liveScopes(l, s.Claims)
		b.runs[run.ID], b.Runs = was, append(b.Runs, s)
	}
	return disturbed
}

func runIDs(runs []record.RunState) []string {
	return lo.Map(runs, func(r record.RunState, _ int) string { return r.ID })
}

// runsPerLedger bounds a ledger's cache, which each check searches.
const runsPerLedger = 50

func (b *Board) judge(l *ledger.Ledger, runs []record.RunState) {
	l.LoadConsumersOf(runs)
	l.LoadClaimsOf(runIDs(runs)...)
	for _, run := range runs {
		v := runview.Of(l, run)
		b.runs[run.ID], b.Runs = openRunOf(v), append(b.Runs, statusOf(v))
	}
}

// A RunStatus is where one run stands.
type RunStatus struct {
	Run record.RunState
	// Claims include the lapsed and the lost.
	Claims []record.Claim
	// Freshness is what charter.Run.Check would say.
	Freshness record.RunFreshness
	// Refusal is the verdict on an open run's last proposal, if that was refused.
	Refusal *record.RunFreshness
	// Obstacles are the refusal's findings that still stand, worst first.
	Obstacles []record.Finding
	Losses    []record.Loss
}

// InTrouble reports whether the run would be refused now, or has yet to get past a refusal.
func (s RunStatus) InTrouble() bool {
	return !s.Freshness.Status.Accepted() || len(s.Losses) > 0 || len(s.Obstacles) > 0
}

// stands reports whether a finding of an earlier refusal is still in the run's way.
// What a refresh overcomes is left to the present verdict.
func stands(l *ledger.Ledger, f record.Finding) bool {
	if f.HeldBy != "" {
		return slices.ContainsFunc(l.ClaimsOf(f.HeldBy), func(c record.Claim) bool { return c.Scope == f.Claim && c.LiveAt(l.Project.Now) })
	}
	return !f.Status.Accepted() && f.Remedy != record.RemedyRefresh && f.Remedy != record.RemedyRetry
}

func statusOf(v *runview.View) RunStatus {
	s := RunStatus{Run: v.Run, Claims: v.ClaimsOf(v.Run.ID), Losses: v.Losses(), Freshness: submit.AssessIdle(v).Freshness}
	if v.Run.Phase == record.Open && v.Run.Progress.Refusals > 0 {
		s.Refusal = new(withCommits(v.Ledger, v.LastVerdict(v.Run, false).Freshness))
		s.Obstacles = lo.Filter(s.Refusal.Findings, func(f record.Finding, _ int) bool { return stands(v.Ledger, f) })
	}
	return s
}

// compareStatuses puts first the runs that are stopped, and among those the
// ones that have run into it.
func compareStatuses(a, b RunStatus) int {
	urgency := func(s RunStatus) int {
		return lo.Ternary(s.Freshness.Status.Accepted(), 0, 2) + lo.Ternary(s.InTrouble() && s.Refusal != nil, 1, 0)
	}
	return cmp.Or(urgency(b)-urgency(a), b.Freshness.Status.Severity()-a.Freshness.Status.Severity(),
		b.Run.CreatedAt.Compare(a.Run.CreatedAt), cmp.Compare(b.Run.ID, a.Run.ID))
}
