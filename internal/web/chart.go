package web

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/inspect"
)

const (
	// laneHeight is in pixels, as the style sheet has it for a lane's label.
	laneHeight = 36
	// quietLanes is how many lanes a chart is filled up to with open runs that
	// did nothing on its page.
	quietLanes = 24
)

// A chart has a column for each event and a lane for each run and person. It
// stretches to any width, so an x is in percent and a y in pixels.
type chart struct {
	Height int
	Lanes  []lane
	Marks  []mark
	// Links are paths from a cause to its refusal.
	Links []string
	// Earlier is the width of the columns that come from before the page.
	Earlier float64
}

type lane struct {
	Name, RunID string
	// Status is an open run's present verdict, and Phase that of one that has ended.
	Status charter.Status
	Phase  charter.Phase
	// From and To are the stretch in which the run was open.
	From, To float64
	Y        int
}

type mark struct {
	charter.Event
	Shape, URL string
	// Caused says that it led to a refusal.
	Caused bool
	X      float64
	Y      int
}

func (t timelineView) draw(events []charter.Event, runs []charter.RunState, open []inspect.RunStatus) chart {
	// edge is where the columns of the events up to seq end.
	edge := func(seq int64) float64 {
		return 100 * float64(lo.CountBy(events, func(e charter.Event) bool { return e.Seq <= seq })) / float64(len(events))
	}
	c := chart{Lanes: t.lanes(events, runs, open, edge), Earlier: edge(t.First - 1)}
	c.Height = len(c.Lanes) * laneHeight
	for i := range c.Lanes {
		c.Lanes[i].Y = i*laneHeight + laneHeight/2
	}

	column := map[int64]int{}
	for i, e := range events {
		own, _ := lo.Find(c.Lanes, func(l lane) bool { return l.RunID == e.RunID && l.Name == actor(e.Provenance) })
		address := lo.Ternary(e.Seq < t.First, eventURL(e.Seq), fmt.Sprintf("%s#e%d", t.Self, e.Seq))
		c.Marks = append(c.Marks, mark{Event: e, Shape: shapeOf(e), URL: address, X: (edge(e.Seq-1) + edge(e.Seq)) / 2, Y: own.Y})
		column[e.Seq] = i
	}
	for _, e := range t.Entries {
		for _, cause := range e.causes() {
			from, to := &c.Marks[column[cause.Seq]], c.Marks[column[e.Seq]]
			from.Caused = true
			middle := (from.Y + to.Y) / 2
			c.Links = append(c.Links, fmt.Sprintf("M%.2f %d C%.2f %d %.2f %d %.2f %d", from.X, from.Y, from.X, middle, to.X, middle, to.X, to.Y))
		}
	}
	return c
}

// lanes has people first, and then runs in the order in which they started.
func (t timelineView) lanes(events []charter.Event, runs []charter.RunState, open []inspect.RunStatus, edge func(int64) float64) []lane {
	lanes := lo.Uniq(lo.Map(events, func(e charter.Event, _ int) lane { return lane{Name: actor(e.Provenance), RunID: e.RunID} }))
	states, verdicts := lo.KeyBy(runs, func(r charter.RunState) string { return r.ID }), map[string]charter.Status{}
	for i := range open {
		run := &open[i].Run
		if !lo.HasKey(states, run.ID) && run.StartSeq <= t.Last && len(lanes) < quietLanes {
			states[run.ID], lanes = *run, append(lanes, lane{Name: run.ConsumerID, RunID: run.ID})
		}
		if lo.HasKey(states, run.ID) {
			verdicts[run.ID] = standing{RunStatus: open[i]}.worst()
		}
	}
	for i, l := range lanes {
		if run, ok := states[l.RunID]; ok {
			lanes[i].From, lanes[i].To = edge(run.StartSeq), edge(cmp.Or(run.EndSeq, t.Last))
			lanes[i].Status, lanes[i].Phase = verdicts[run.ID], run.Phase
		}
	}
	slices.SortStableFunc(lanes, func(a, b lane) int { return states[a.RunID].CreatedAt.Compare(states[b.RunID].CreatedAt) })
	return lanes
}

// shapeOf tells the kinds of event apart without colour.
func shapeOf(e charter.Event) string {
	switch {
	case e.Type == charter.EventRunRefused:
		return "refusal"
	case e.Type == charter.EventRunAccepted, e.Type == charter.EventRunCompleted:
		return "acceptance"
	case e.Scope != "":
		return "claim"
	case e.DocumentID != "" && !slices.Contains([]string{charter.EventWorkCompleted, charter.EventWorkReopened, charter.EventCommitted}, e.Type):
		return "change"
	}
	return "other"
}
