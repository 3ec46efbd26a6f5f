package web

import (
	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store/record"
)

const itemsPerPage = 100

type workView struct {
	page[charter.WorkItem]
	Cycles [][]string
	// Consumers are those of the items' runs, by run. One that was pruned has none.
	Consumers                     map[string]string
	Claimed, Ready, Blocked, Done int
}

func (workView) heading() (title, menu string) { return "Work", "work" }

func (s *site) work(v *visit) (workView, error) {
	q, err := s.observer.Queue(v.ctx)
	if err != nil {
		return workView{}, err
	}
	shown := pageOf(v, "items", q.Items, itemsPerPage)
	var runs []charter.RunState
	if ids := lo.FilterMap(shown.Items, func(item charter.WorkItem, _ int) (string, bool) { return item.RunID, item.RunID != "" }); len(ids) > 0 {
		runs, err = s.observer.Runs(v.ctx, charter.RunQuery{IDs: ids, Limit: len(ids)})
	}
	consumers := lo.SliceToMap(runs, func(r charter.RunState) (string, string) { return r.ID, r.ConsumerID })
	n := lo.CountValuesBy(q.Items, func(item charter.WorkItem) record.WorkState { return item.State })
	return workView{shown, q.Cycles, consumers, n[record.WorkClaimed], n[record.WorkReady], n[record.WorkBlocked], n[record.WorkDone]}, err
}
