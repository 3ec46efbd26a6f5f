package web

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/store/record"
)

const (
	timelineSize = 40
	// maxReasons is how many reasons the timeline gives for one refusal.
	maxReasons = 3
)

type timelineView struct {
	Self        string
	First, Last int64
	// Entries are newest first.
	Entries []entry
	Chart   chart
	Pager   pager
}

// An entry is an event and, if it is a refusal that is still on record, its verdict.
type entry struct {
	charter.Event
	Status  charter.Status
	Reasons excerpt[reason]
}

func (timelineView) heading() (title, menu string) { return "Timeline", "timeline" }

func (s *site) timeline(v *visit) (timelineView, error) {
	project, err := s.observer.Project(v.ctx)
	if err != nil {
		return timelineView{}, err
	}
	t := timelineView{Self: v.self(), Last: min(cmp.Or(int64(v.number("before")), project.Seq+1)-1, project.Seq)}
	if t.First = max(t.Last-timelineSize, 0) + 1; t.Last == 0 {
		return t, nil
	}
	events, err := inspect.EventsWithCommits(v.ctx, bridge.DB(s.observer), t.First-1, int(t.Last-t.First+1))
	if err != nil {
		return t, err
	}
	refusals, err := inspect.Refusals(v.ctx, bridge.DB(s.observer), events)
	if err != nil {
		return t, err
	}
	grants, err := inspect.Grants(v.ctx, bridge.DB(s.observer), refusals)
	if err != nil {
		return t, err
	}
	for _, e := range slices.Backward(events) {
		f := refusals[e.Seq].Freshness
		t.Entries = append(t.Entries, entry{e, f.Status, withGrants(reasonsOf(maxReasons, f), e.Seq, grants)})
	}

	t.Pager = pager{ByTime: true, Place: fmt.Sprintf("Events %d–%d of %d", t.First, t.Last, project.Seq)}
	if t.First > 1 {
		t.Pager.Next = v.with("before", strconv.FormatInt(t.First, 10))
	}
	if t.Last < project.Seq {
		// With no bound the newest page keeps up with the log.
		t.Pager.Previous = v.with("before", lo.Ternary(t.Last+timelineSize >= project.Seq, "", strconv.FormatInt(t.Last+timelineSize+1, 10)))
	}

	drawn := t.drawn()
	runs, err := s.observer.Runs(v.ctx, charter.RunQuery{IDs: lo.Uniq(lo.Map(drawn, func(e charter.Event, _ int) string { return e.RunID }))})
	t.Chart = t.draw(drawn, runs, v.board.Runs)
	for i, l := range t.Chart.Lanes {
		if v.fault != nil && l.Status.Accepted() {
			t.Chart.Lanes[i].Status = ""
		}
	}
	return t, err
}

// withGrants gives a refusal for a claim, as its cause, the event that granted that claim.
func withGrants(r excerpt[reason], seq int64, grants map[inspect.Obstruction]charter.Event) excerpt[reason] {
	for _, reasons := range [][]reason{r.Items, r.Rest} {
		for i, reason := range reasons {
			if grant, ok := grants[inspect.Obstruction{Seq: seq, Claim: record.ClaimKey{RunID: reason.HeldBy, Scope: reason.Claim}}]; ok {
				reasons[i].Causes.Items = []charter.Event{grant}
			}
		}
	}
	return r
}

// drawn are the page's events, after those earlier ones that caused its refusals.
func (t timelineView) drawn() []charter.Event {
	var events []charter.Event
	for _, e := range t.Entries {
		events = append(append(events, e.Event), e.causes()...)
	}
	slices.SortFunc(events, func(a, b charter.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	return lo.UniqBy(events, func(e charter.Event) int64 { return e.Seq })
}

func (e entry) causes() []charter.Event {
	return lo.FlatMap(e.Reasons.Items, func(r reason, _ int) []charter.Event { return r.Causes.Items })
}
