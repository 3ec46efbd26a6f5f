package web

import (
	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store/record"
)

const itemsPerPage = 100

type workView struct {
	page[charter.WorkItem]
	Cycles                        [][]string
	Claimed, Ready, Blocked, Done int
}

func (workView) heading() (title, menu string) { return "Work", "work" }

func (s *site) work(v *visit) (workView, error) {
	q, err := s.observer.Queue(v.ctx)
	n := lo.CountValuesBy(q.Items, func(item charter.WorkItem) record.WorkState { return item.State })
	return workView{pageOf(v, "items", q.Items, itemsPerPage), q.Cycles, n[record.WorkClaimed], n[record.WorkReady], n[record.WorkBlocked], n[record.WorkDone]}, err
}
