package letta_test

import (
	"context"
	"testing"
	"time"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/adaptertest"
	"github.com/charter/charter/adapter/letta"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	if s := startServer(t); s != nil {
		adaptertest.Run(t, func(t *testing.T, c *charter.Charter) adaptertest.Driver { return s.sceneOf(t, c).driver() })
	}
}

// driver reads each packet off the request that reaches the model.
func (s *scene) driver() adaptertest.Driver {
	s.opts.Patience = time.Millisecond
	runners, memories := map[string]*letta.Runner{}, map[string]string{}
	turn := func(ctx context.Context, runID string) (string, error) {
		s.play()
		if _, err := runners[runID].Turn(ctx, task); err != nil {
			return "", err
		}
		// A new snapshot is cut after the news that calls for it.
		req := s.got()[0]
		if req.snapshot() == memories[runID] {
			return req.news(), nil
		}
		memories[runID] = req.snapshot()
		return req.snapshot(), nil
	}
	return adaptertest.Driver{
		MaxBytes: letta.MemoryBytes,
		Start: func(ctx context.Context, req charter.Request) (string, string, error) {
			r, err := letta.Start(ctx, s.c, req, s.opts)
			if err != nil {
				return "", "", err
			}
			s.Cleanup(r.Close)
			runners[r.ID()] = r
			text, err := turn(ctx, r.ID())
			return r.ID(), text, err
		},
		Refresh: turn,
		Break: func() func() {
			s.relay.down.Store(true)
			return func() { s.relay.down.Store(false) }
		},
	}
}
