// Package managed is Charter's own harness: a loop of a model and its tools.
//
//	model, err := anthropic.New(managed.Endpoint{Model: name, Key: key})
//	agent, err := managed.Start(ctx, c, charter.Request{Consumer: "planner"}, model, nil)
//	err = agent.Work(ctx)
//
// The prompt documents, the mandatory and attached ones and the work item are in
// the system prompt, and kept current. Other changes arrive before the next step.
// The model lists, reads, claims, edits, rebases and finishes through tools, and
// each call is judged by the manifest that it had when it made the call.
//
// The request's budget bounds every prompt. When the conversation outgrows it,
// old steps are dropped and a snapshot follows. Nothing but the run is stored,
// so [Resume] goes on after a crash in the same way.
//
// A snapshot may take half of the budget, a step's news an eighth, and its tool results
// what is left. News that is too large comes over several steps, starting with the
// changes that would stop the run. The agent stops and asks for a larger budget if one
// of those cannot fit, or if the documents that are never cut outgrow the snapshot.
// The run still relies on what it read in dropped steps. A change to a document with no
// text left in the prompt comes as text and not as a diff, and an edit of it needs a read.
//
// No call of a reply that was cut short is carried out. After a call fails, the later
// ones of its reply are carried out only if they list or read.
package managed

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/betweenstep"
	"github.com/charter/charter/adapter/pull"
	"github.com/charter/charter/adapter/resident"
	"github.com/charter/charter/adapter/tools"
)

const (
	// adapter is the name in runs and manifests.
	adapter = "managed"
	// DefaultBudget bounds a prompt, in bytes. A snapshot gets half of the budget.
	DefaultBudget = 2 * charter.DefaultBudget
	// DefaultMaxSteps is the default of [Options.MaxSteps].
	DefaultMaxSteps = 100
)

// These stop an agent and leave its run open.
var (
	// ErrLimit means that it has taken all the steps or tokens that it may.
	ErrLimit = errors.New("the agent has reached its limit")
	// ErrStalled means that several replies in a row had no call to carry out.
	ErrStalled = errors.New("the model has stopped calling tools")
	// ErrDeclined means that the model or its provider would not answer. The
	// error gives their reason.
	ErrDeclined = errors.New("the model declined to answer")
	// ErrPromptCut means that the server counted far fewer tokens than it was sent.
	ErrPromptCut = errors.New("the server has cut the prompt")
	// ErrTakenOver means that the run has had a delivery which this agent's model
	// did not get, as when it was resumed elsewhere. Only [Resume] goes on from there.
	ErrTakenOver = charter.ErrTakenOver
)

// Options adjust an [Agent]. The zero value is ready to use.
type Options struct {
	// Tools are the host's own.
	Tools []Tool
	// Budget, unless 0, replaces that of the request or of the resumed run.
	Budget int
	// MaxSteps limits the model calls; 0 is [DefaultMaxSteps].
	MaxSteps int
	// MaxTokens limits input and output together; 0 is no limit. The step that
	// reaches it is the last.
	MaxTokens int

	// OnSend, OnReply and OnCall are told of a step's parts as they happen.
	OnSend  func(Sending)
	OnReply func(Reply)
	OnCall  func(Outcome)
}

// A Sending is a prompt that is about to go to the model.
type Sending struct {
	// Step counts from 1, for each [Agent].
	Step int
	// Bytes is its [Prompt.Size].
	Bytes int
	// Packets are new in it: news, a snapshot, or both in that order.
	Packets []charter.Packet
	// Dropped is how many old steps made room for it.
	Dropped int
}

// An Outcome is what became of a call.
type Outcome struct {
	Call   Call
	Result Result
	// Verdict is set if a proposal or a claim was judged.
	Verdict *charter.RunFreshness
}

// An Agent is a run that a model works on. Use it from one goroutine at a time.
// The embedded run may be looked at or cancelled from any.
type Agent struct {
	*charter.Run
	c      *charter.Charter
	model  Model
	opts   Options
	budget budget

	// projection is the model's handle on the run. What the host takes through the
	// embedded one, the model has not seen.
	projection *resident.Projection
	// loop is nil until the first snapshot has arrived.
	loop  *betweenstep.Loop
	tools *tools.Set

	window   window
	standing standing
	// first is the run's first packet, until it is sent or outdated.
	first *charter.Packet
	// unsent are the packets in the last results, which no prompt has held yet.
	unsent []string
	// unfinished is the hash of the last text whose parts a compaction cut off.
	unfinished string
	// snapshotDue says that the window may lack what the run's record takes it to hold.
	snapshotDue bool

	steps, idleSteps int
	usage            Usage
}

// Start opens a run for model, and does not call that yet. req.Budget bounds each
// prompt, and is [DefaultBudget] if 0. opts may be nil.
func Start(ctx context.Context, c *charter.Charter, req charter.Request, model Model, opts *Options) (*Agent, error) {
	a, err := newAgent(c, model, cmp.Or(req.Budget, DefaultBudget), lo.FromPtr(opts))
	if err != nil {
		return nil, err
	}
	if a.standing.settings, err = readSettings(ctx, c, req.Consumer); err != nil {
		return nil, err
	}
	req.Budget = a.budget.snapshot()
	session, first, err := pull.Start(ctx, c, req, resident.Transport(surface{req.Budget}))
	if err != nil {
		return nil, a.explainBudget(err)
	}
	if err := a.serve(ctx, resident.New(c, session.Run, surface{req.Budget})); err != nil {
		return nil, errors.Join(err, session.Fail(context.WithoutCancel(ctx), err.Error()))
	}
	a.first, a.window.opening = &first, begin
	return a, nil
}

// Resume picks up a run that [Start] opened, whose agent has stopped or crashed.
// The model gets a snapshot, and a list of the edits that were applied. An agent
// that is still at work then stops, with [ErrTakenOver]. opts may be nil.
func Resume(ctx context.Context, c *charter.Charter, runID string, model Model, opts *Options) (*Agent, error) {
	run, err := c.Run(ctx, runID)
	if err != nil {
		return nil, err
	}
	state, err := run.State(ctx)
	if err != nil {
		return nil, err
	}
	if state.Adapter != adapter {
		return nil, fmt.Errorf("%w: run %s belongs to the adapter %s; start a managed run instead", charter.ErrInvalid, state.ID, state.Adapter)
	}
	a, err := newAgent(c, model, 2*state.Budget, lo.FromPtr(opts))
	if err != nil {
		return nil, err
	}
	projection, err := resident.Resume(ctx, c, state.ID, surface{a.budget.snapshot()})
	if err != nil {
		return nil, err
	}
	if err := a.serve(ctx, projection); err != nil {
		return nil, err
	}
	if a.window.opening, err = recap(ctx, a.Run); err != nil {
		return nil, err
	}
	return a, nil
}

func newAgent(c *charter.Charter, model Model, total int, opts Options) (*Agent, error) {
	if model == nil || opts.MaxSteps < 0 || opts.MaxTokens < 0 {
		return nil, fmt.Errorf("%w: an agent needs a model, and limits that are not negative", charter.ErrInvalid)
	}
	described, err := definitions(opts.Tools)
	if err != nil {
		return nil, err
	}
	opts.MaxSteps = cmp.Or(opts.MaxSteps, DefaultMaxSteps)
	head := Prompt{Tools: described, Instructions: tools.Push.Instructions()}
	b := budget{total: cmp.Or(opts.Budget, total), fixed: head.Size()}
	return &Agent{c: c, model: model, opts: opts, budget: b, window: window{head: head}, snapshotDue: true}, b.check()
}

func (a *Agent) serve(ctx context.Context, p *resident.Projection) (err error) {
	a.projection = p
	hosts := lo.Map(a.opts.Tools, func(t Tool, _ int) tools.Tool { return t.forRun(p.Run) })
	a.tools = tools.New(a.c, p.Run, &tools.Options{Style: tools.Push, Extra: hosts, Adapter: adapter, AcknowledgeLater: true})
	a.Run, err = a.c.Run(ctx, p.ID())
	return err
}

func (a *Agent) explainBudget(err error) error {
	if errors.Is(err, charter.ErrBudget) {
		return fmt.Errorf("a snapshot gets half of the agent's %d bytes: %w", a.budget.total, err)
	}
	return err
}

// Work takes steps until the run is complete. After an error the run is as the
// last step left it: call Work again, [Resume] it elsewhere, or cancel it to
// release its claims.
func (a *Agent) Work(ctx context.Context) error {
	for {
		if done, err := a.Step(ctx); done || err != nil {
			return err
		}
	}
}

// Used returns the steps and tokens that this agent has taken.
func (a *Agent) Used() (steps int, tokens Usage) { return a.steps, a.usage }
