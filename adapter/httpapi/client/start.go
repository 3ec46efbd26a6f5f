package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi/internal/wire"
	"github.com/charter/charter/store/record"
)

// Start is [charter.Charter.Start]. A request with no Consumer is for the token's own, and
// one with no Key gets a random one. With Wait it also waits out a server that is down.
func (c *Client) Start(ctx context.Context, req charter.Request, t charter.Transport) (*Run, error) {
	carrier, err := carrierOf(t)
	if err != nil {
		return nil, err
	}
	if req.Worktree != "" || req.Branch != "" || req.Runner != "" {
		return nil, unsupported("a request's Worktree, Branch or Runner", "leave it out")
	}
	body := wire.StartRequest{
		Carrier: carrier, Consumer: req.Consumer, WorkItem: req.WorkItem, Next: req.Next, SourceEvents: req.SourceEvents,
		Attach: req.Attach, Rewrites: req.Rewrites, Read: req.Read, Write: req.Write, Claim: req.Claim, Lease: req.Lease.String(),
		Budget: req.Budget, Instructions: req.Instructions, Replaces: req.Replaces, Session: req.Session, Parent: req.Parent,
		EndsWhenIdle: req.EndsWhenIdle, Key: cmp.Or(req.Key, rand.Text()),
	}
	if req.Wait {
		body.Wait = (c.timeout / 4).String()
	}
	var first wire.Delivery
	k := &call{method: http.MethodPost, path: "/runs", runner: runnerSince(1), body: body, reply: &first}
	var pauses backoff
	for err = c.do(ctx, k); req.Wait && (foundNoWork(err) || mayPass(err)); err = c.do(ctx, k) {
		pauses.wait(ctx) // Once ctx has ended, the next call returns its error.
	}
	if err != nil {
		if k.inDoubt && req.Key == "" {
			c.withdraw(ctx, body.Key)
		}
		return nil, err
	}
	if first.Manifest == nil {
		return nil, errors.New("the reply to a start has no manifest; check the server's URL")
	}

	r := &Run{c: c, id: first.RequestID, consumerID: first.Manifest.ConsumerID, lease: cmp.Or(req.Lease, charter.DefaultLease), runner: k.runner}
	if _, err := r.handOver(ctx, packetOf(first), t); err != nil {
		return nil, errors.Join(err, r.failUnlessArrived(context.WithoutCancel(ctx), err))
	}
	return r, nil
}

func foundNoWork(err error) bool {
	refusal, ok := errors.AsType[*charter.RefusalError](err)
	return ok && slices.ContainsFunc(refusal.Freshness.Findings, func(f charter.Finding) bool { return f.Code == record.FoundNoWork })
}

// withdraw cancels the run that an unanswered start may have opened, since nobody else
// knows its key. It does not try for long: the run's claims lapse in any case.
func (c *Client) withdraw(ctx context.Context, key string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	runs, _ := c.Runs(ctx, charter.RunQuery{Key: key})
	for _, state := range runs {
		_ = c.runOf(state).Cancel(ctx)
	}
}

// failUnlessArrived spares a run whose first packet an earlier start with its key delivered.
func (r *Run) failUnlessArrived(ctx context.Context, cause error) error {
	state, err := r.State(ctx)
	if err != nil || state.Progress.Acknowledged > 0 {
		return err
	}
	return r.Fail(ctx, cause.Error())
}

// Run is [charter.Charter.Run].
func (c *Client) Run(ctx context.Context, id string) (*Run, error) {
	state, err := get[charter.RunState](ctx, c, "/runs/"+url.PathEscape(id)+"?progress=true")
	if err != nil {
		return nil, err
	}
	return c.runOf(state), nil
}

func (c *Client) runOf(state charter.RunState) *Run {
	return &Run{c: c, id: state.ID, consumerID: state.ConsumerID, lease: state.Lease, runner: runnerSince(state.Progress.Steps)}
}

// runnerSince names a new runner, for whom the deliveries up to a step count.
func runnerSince(step int) string { return fmt.Sprintf("%s@%d", rand.Text(), step) }
