package managed_test

import (
	"context"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/adaptertest"
	"github.com/charter/charter/adapter/managed"
)

func TestConforms(t *testing.T) {
	t.Parallel()
	adaptertest.Run(t, func(_ *testing.T, c *charter.Charter) adaptertest.Driver {
		d := &driver{c: c, agents: map[string]*managed.Agent{}}
		return adaptertest.Driver{Start: d.start, Refresh: d.step, Hold: d.hold, Break: func() func() {
			d.fault = errDown
			return func() { d.fault = nil }
		}}
	})
}

// A driver is a model that takes its packets from the prompts alone.
type driver struct {
	c      *charter.Charter
	agents map[string]*managed.Agent
	fault  error
	got    string
	// thinking, if set, is called before the model answers.
	thinking func()
}

func (d *driver) Reply(_ context.Context, p managed.Prompt) (managed.Reply, error) {
	d.got = lo.LastOrEmpty(lo.LastOrEmpty(p.Turns).Texts)
	if first, _, _ := strings.Cut(d.got, "\n"); d.got != "" && !strings.Contains(first, "Only lines with") {
		d.got = p.Resident + d.got // It lacks a packet's opening, so it is the rest of a snapshot.
	}
	if d.thinking != nil {
		d.thinking()
	}
	return managed.Reply{Calls: []managed.Call{list}}, d.fault
}

func (d *driver) start(ctx context.Context, req charter.Request) (runID, text string, err error) {
	req.Budget *= 2 // The suite's is that of a packet.
	agent, err := managed.Start(ctx, d.c, req, d, nil)
	if err != nil {
		return "", "", err
	}
	d.agents[agent.ID()] = agent
	text, err = d.step(ctx, agent.ID())
	return agent.ID(), text, err
}

func (d *driver) step(ctx context.Context, runID string) (string, error) {
	_, err := d.agents[runID].Step(ctx)
	return d.got, err
}

func (d *driver) hold(ctx context.Context, runID string) (string, func() error, error) {
	turn, done := make(chan struct{}), make(chan error)
	d.thinking = func() {
		d.thinking = nil
		turn <- struct{}{}
		<-turn
	}
	go func() { done <- lo.T2(d.step(ctx, runID)).B }()
	select {
	case err := <-done:
		return "", nil, err
	case <-turn:
		return d.got, func() error { close(turn); return <-done }, nil
	}
}
