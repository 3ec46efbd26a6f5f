package httpapi

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi/internal/param"
	"github.com/charter/charter/adapter/httpapi/internal/wire"
)

func (h *Handler) addWorkRoutes() {
	handle(h, route{id: "list-work", pattern: "GET /work", who: anyToken, summary: "List the work items, in the order in which they are handed out"}, h.listWork)
	handle(h, route{id: "reopen", pattern: "POST /reopen/{document}", who: admins, summary: "Let a work item that is done be taken again"}, h.reopen)
	handleRun(h, route{id: "take", pattern: "POST /runs/{run}/take", who: agents, summary: "Give the run a work item, whose text the next refresh brings"}, take)
}

type queuePage struct {
	Items  []charter.WorkItem `json:"items" nullable:"false"`
	Next   string             `json:"next,omitempty" doc:"Pass it as after for the next page. It is a place in the queue, whose items may move meanwhile."`
	Cycles [][]string         `json:"cycles" nullable:"false" doc:"The groups of items that wait for each other."`
}

type queueQuery struct {
	param.Page[int]
	All bool `query:"all" doc:"Give every item at one moment, in place of a page."`
}

func (h *Handler) listWork(ctx context.Context, in *queueQuery) (queuePage, error) {
	q, err := h.c.Queue(ctx)
	if in.All {
		in.Limit = len(q.Items)
	}
	places := pageWithin(lo.RangeFrom(1, len(q.Items)), in.Page, func(place int) int { return place })
	return queuePage{lo.Map(places.Items, func(place, _ int) charter.WorkItem { return q.Items[place-1] }), places.Next, q.Cycles}, err
}

func (h *Handler) reopen(ctx context.Context, in *param.Document) (none, error) {
	return none{}, h.c.Reopen(ctx, in.DocumentID, callerOf(ctx).Name)
}

func take(ctx context.Context, run *charter.Run, in *optional[wire.Taking]) (wire.Taking, error) {
	id, err := run.TakeItem(ctx, lo.FromPtr(in.Body).WorkItem)
	return wire.Taking{WorkItem: id}, err
}

// startWithin waits a while for the next item, and then answers as a start that does
// not wait would.
func (h *Handler) startWithin(ctx context.Context, wait time.Duration, req charter.Request, t charter.Transport) (*charter.Run, error) {
	if req.Wait = wait > 0; req.Wait {
		waiting, stop := h.waitAtMost(ctx, wait)
		defer stop()
		if run, err := h.c.Start(waiting, req, t); err == nil || waiting.Err() == nil || errors.Is(err, charter.ErrUnknownOutcome) {
			return run, err
		}
	}
	req.Wait = false
	return h.c.Start(ctx, req, t)
}

// waitAtMost leaves half of the handler's timeout for what follows a wait, and ends it when the handler closes.
func (h *Handler) waitAtMost(ctx context.Context, wait time.Duration) (waiting context.Context, stop func()) {
	waiting, cancel := context.WithTimeout(ctx, min(wait, h.timeout/2))
	detach := context.AfterFunc(h.closed, cancel)
	return waiting, func() {
		detach()
		cancel()
	}
}

func parseWait(s string) (time.Duration, error) {
	wait, err := time.ParseDuration(s)
	if err != nil || wait < 0 {
		return 0, newProblem(http.StatusUnprocessableEntity, "the wait %.60q is not a duration; give one such as 30s", s)
	}
	return wait, nil
}
