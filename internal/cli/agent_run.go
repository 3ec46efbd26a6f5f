package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/managed"
)

func (a *app) runAgent(ctx context.Context, c *charter.Charter, f agentFlags, model managed.Model) error {
	f.options.OnSend, f.options.OnReply, f.options.OnCall = a.showSending, a.showReply, a.showOutcome
	open := a.startAgent
	if f.resume != "" {
		open = a.resumeAgent
	}
	agent, err := open(ctx, c, f, f.explaining(model))
	if err != nil {
		return err
	}
	stopped := agent.Work(ctx)

	interrupted := ctx.Err() != nil
	ctx = context.WithoutCancel(ctx)
	switch steps, _ := agent.Used(); {
	case stopped == nil, errors.Is(stopped, managed.ErrTakenOver):
	case interrupted:
		stopped = errors.Join(errors.New("interrupted"), agent.Cancel(ctx))
	case steps == 0 && f.resume == "":
		// There is nothing to resume, and its claims would block the next try.
		stopped = errors.Join(stopped, agent.Fail(ctx, "the model did not answer"))
	}
	if err := a.printAgent(ctx, agent, f); stopped == nil {
		return err
	}
	return stopped
}

// explaining adds to a model's errors that no key went with the request, which
// a user who has set the provider's would not guess.
func (f *agentFlags) explaining(model managed.Model) managed.Model {
	return managed.ModelFunc(func(ctx context.Context, p managed.Prompt) (managed.Reply, error) {
		reply, err := model.Reply(ctx, p)
		if err != nil && f.endpoint.BaseURL != "" && f.endpoint.Key == "" {
			err = fmt.Errorf("%w\nNo key was sent to --base-url. If it needs one, name the key's variable with --key-env", err)
		}
		return reply, err
	})
}

func (a *app) startAgent(ctx context.Context, c *charter.Charter, f agentFlags, model managed.Model) (*managed.Agent, error) {
	f.request.Worktree, f.request.Branch = a.place(ctx)
	agent, err := managed.Start(ctx, c, f.request, model, &f.options)
	if err != nil {
		return nil, err
	}
	var o opening
	first, err := agent.Manifest(ctx, "")
	if err == nil {
		o, err = a.opening(ctx, c, f.request, first)
	}
	if err != nil {
		return nil, errors.Join(err, agent.Cancel(context.WithoutCancel(ctx)))
	}
	a.announce(o)
	return agent, nil
}

func (*app) resumeAgent(ctx context.Context, c *charter.Charter, f agentFlags, model managed.Model) (*managed.Agent, error) {
	agent, err := managed.Resume(ctx, c, f.resume, model, &f.options)
	if err == nil && agent.ConsumerID() != f.request.Consumer {
		return nil, fmt.Errorf("run %s belongs to %s; give that as NAME", agent.ID(), agent.ConsumerID())
	}
	return agent, err
}
