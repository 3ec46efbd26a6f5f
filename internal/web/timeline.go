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
	events, err := s.observer.Events(v.ctx, t.First-1, int(t.Last-t.First+1))
	if err != nil {
		return t, err
	}
	refusals, err := inspect.Refusals(v.ctx, bridge.DB(s.observer), events)
	if err != nil {
		return t, err
	}
	for i, e := range slices.Backward(events) {
		f := refusals[e.Seq].Freshness
		t.Entries = append(t.Entries, entry{e, f.Status, withClaims(reasonsOf(maxReasons, f), events[:i])})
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
	return t, err
}

// withClaims gives a refusal for a claim, as its cause, the last event on the
// page that granted that claim.
func withClaims(r excerpt[reason], earlier []charter.Event) excerpt[reason] {
	for i, reason := range r.Items {
		if claim, _, ok := lo.FindLastIndexOf(earlier, func(e charter.Event) bool {
			return e.Type == charter.EventClaimed && e.RunID == reason.HeldBy && e.Scope == reason.Claim
		}); ok {
			r.Items[i].Causes = []charter.Event{claim}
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
	return lo.FlatMap(e.Reasons.Items, func(r reason, _ int) []charter.Event { return r.Causes })
}
