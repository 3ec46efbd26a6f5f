package httpapi

import (
	"context"
	"time"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/store/record"
)

// lookInterval is the least pause between two looks for those who wait. Starts,
// deliveries and lapsing leases make no event, so there is nothing to wait on instead.
const lookInterval = 200 * time.Millisecond

type boardQuery struct {
	Unless string `query:"unless" doc:"The stamp of the last reply. The reply then waits until it has another, or for a few seconds."`
}

type board struct {
	Stamp string    `json:"stamp" doc:"It changes with whatever may change an open run or its verdict."`
	Seq   int64     `json:"seq" doc:"The last event that the verdicts take in."`
	Runs  []openRun `json:"runs" nullable:"false" doc:"Those in trouble first, and otherwise the newest."`
}

type openRun struct {
	Run       charter.RunState      `json:"run"`
	Steps     int                   `json:"steps" doc:"The step of its latest manifest."`
	Freshness charter.RunFreshness  `json:"freshness" doc:"The verdict that a check would give."`
	Refusal   *charter.RunFreshness `json:"refusal,omitempty" doc:"The verdict on its last proposal, if that was refused."`
}

func (h *Handler) getBoard(ctx context.Context, in *boardQuery) (board, error) {
	patience := time.NewTimer(min(h.heartbeat, h.timeout/2))
	defer patience.Stop()
	for {
		b, err := h.lookout.board(ctx, h.c, in.Unless != "")
		if err != nil {
			return board{}, err
		}
		if b.Stamp == in.Unless {
			select {
			case <-time.After(lookInterval):
				continue
			case <-patience.C:
			case <-h.closed.Done():
			case <-ctx.Done():
			}
		}
		return boardFor(callerOf(ctx), b), nil
	}
}

func boardFor(who caller, b *inspect.Board) board {
	out := board{Stamp: b.Stamp, Seq: b.Seq, Runs: []openRun{}}
	for _, s := range b.Runs {
		if who.reach(s.Run.ConsumerID) == nil {
			steps := s.Run.Progress.Steps
			s.Run.Progress = record.Progress{}
			out.Runs = append(out.Runs, openRun{s.Run, steps, s.Freshness, s.Refusal})
		}
	}
	return out
}

// A lookout keeps the board that all callers share, so that the open runs are
// judged once for each change, however many wait.
type lookout struct {
	// turn is a lock that a caller can give up waiting for.
	turn chan struct{}
	last *inspect.Board
	// due leaves a pause as long as the last look, which bounds the load.
	due time.Time
}

// board returns the present board or, if that will do, a recent one.
func (l *lookout) board(ctx context.Context, c *charter.Charter, recent bool) (*inspect.Board, error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	began := time.Now()
	if recent && began.Before(l.due) {
		return l.last, nil
	}
	b, err := inspect.NewBoard(ctx, bridge.DB(c), l.last)
	if err != nil {
		return nil, err
	}
	l.last, l.due = b, time.Now().Add(max(lookInterval, time.Since(began)))
	return b, nil
}
