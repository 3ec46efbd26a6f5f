// Package custody keeps a run to one runner. What anyone else is delivered counts
// as seen by the run, so this runner's model would be judged by text it never had.
package custody

import (
	"context"
	"errors"
	"fmt"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/resident"
)

// ErrTakenOver means that the run's chain has a delivery that went to someone else.
var ErrTakenOver = errors.New("someone else has resumed, refreshed or read as this run")

// A Chain follows a run's deliveries to one runner.
type Chain struct {
	run *resident.Projection
	// last ends the unbroken row of the runner's own. It is 0 until a snapshot begins one.
	last int
}

// Follow returns a chain that begins with the run's first packet, if that is
// noted, or else with the next [Chain.Snapshot].
func Follow(run *resident.Projection) *Chain { return &Chain{run: run} }

// Note says that a delivery was the runner's own.
func (c *Chain) Note(m charter.Manifest) {
	if m.Step == c.last+1 {
		c.last++
	}
}

// NoteReads takes the reads that follow the runner's last delivery for its own.
func (c *Chain) NoteReads(ctx context.Context) error {
	later, err := c.run.Manifests(ctx, c.last, 0)
	for _, m := range later {
		if m.Via == charter.ViaPull {
			c.Note(m)
		}
	}
	return err
}

// Check returns [ErrTakenOver], and always will, once there is a delivery that was not noted.
func (c *Chain) Check(ctx context.Context) error {
	state, err := c.run.State(ctx)
	if err == nil && c.last > 0 && state.Progress.Steps > c.last {
		return fmt.Errorf("%w, so this agent has stopped; unless another is at work on run %s, resume it", ErrTakenOver, state.ID)
	}
	return err
}

// Snapshot delivers one, with which the runner takes the run from any other.
// A budget of 0 is the run's own.
func (c *Chain) Snapshot(ctx context.Context, budget int) (*charter.Packet, error) {
	if err := c.Check(ctx); err != nil {
		return nil, err
	}
	c.last = 0 // One that fails may be on record all the same.
	p, err := c.run.Refresh(ctx, &charter.RefreshOptions{Full: true, Budget: budget})
	if err == nil {
		c.last = p.Manifest.Step
	}
	return p, err
}
