package httpapi

import (
	"context"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/store/record"
)

// lookInterval is the least pause between two looks for those who wait.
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
	waiting, stop := h.waitAtMost(ctx, h.heartbeat)
	defer stop()
	b, err := lo.Ternary(in.Unless == "", h.lookout.Now, h.lookout.Recent)(ctx)
	if err != nil {
		return board{}, err
	}
	for b.Stamp == in.Unless && waiting.Err() == nil {
		next, err := h.lookout.Next(waiting)
		if err == nil {
			b = next
		} else if waiting.Err() == nil {
			return board{}, err
		}
	}
	return boardFor(callerOf(ctx), b), nil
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

func newLookout(c *charter.Charter) *inspect.Lookout[*inspect.Board] {
	return inspect.NewLookout(lookInterval, func(ctx context.Context, last *inspect.Board) (*inspect.Board, error) {
		return inspect.NewBoard(ctx, bridge.DB(c), last)
	})
}
