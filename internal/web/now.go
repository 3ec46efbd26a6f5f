package web

import (
	"fmt"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/inspect"
)

const runsPerPage = 50

type nowView struct {
	Open, Troubled int
	// These are the runs on this page. Refused are those that nothing stops now.
	Stopped, Refused, OnCourse []standing
	Pager                      pager
	Unsure                     bool
	Drafts                     page[charter.Copy]
	DraftsFault                error
	// HasDocuments and Consumer tell a project with no open run what to do next.
	HasDocuments bool
	Consumer     string
}

func (n nowView) heading() (title, menu string) {
	return lo.Ternary(n.Troubled > 0, fmt.Sprintf("(%d) Now", n.Troubled), "Now"), "now"
}

func (s *site) now(v *visit) (nowView, error) {
	all := v.board.Runs
	shown := pageOf(v, "open", all, runsPerPage)
	n := nowView{
		Open: len(all), Pager: shown.Pager, Unsure: v.fault != nil, Consumer: v.consumer,
		Drafts: pageOf(v, "drafts", v.drafts.Copies, runsPerPage), DraftsFault: v.drafts.Fault,
	}
	rows := lo.Map(shown.Items, func(s inspect.RunStatus, _ int) standing { return v.standing(s) })
	troubled, onCourse := lo.FilterReject(rows, func(s standing, _ int) bool { return s.InTrouble() })
	n.Refused, n.Stopped = lo.FilterReject(troubled, func(s standing, _ int) bool { return s.Freshness.Status.Accepted() })
	n.OnCourse = onCourse
	for n.Troubled < len(all) && all[n.Troubled].InTrouble() {
		n.Troubled++
	}
	if n.Open > 0 {
		return n, nil
	}
	docs, err := s.observer.Documents(v.ctx, charter.Listing{Limit: 1})
	n.HasDocuments = len(docs) > 0
	return n, err
}

type runsView struct {
	page[charter.RunState]
	// Standings are those of the open runs, by id.
	Standings map[string]*standing
}

func (runsView) heading() (title, menu string) { return "Runs", "runs" }

func (s *site) runs(v *visit) (runsView, error) {
	runs, err := s.observer.Runs(v.ctx, charter.RunQuery{After: v.FormValue("after"), Limit: runsPerPage + 1})
	standings := lo.SliceToMap(v.board.Runs, func(s inspect.RunStatus) (string, *standing) { return s.Run.ID, new(v.standing(s)) })
	return runsView{pageByKey(v, "after", runs, runsPerPage, func(r charter.RunState) string { return r.ID }), standings}, err
}
