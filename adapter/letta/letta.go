// Package letta carries a run's context to an agent on a Letta Code server.
//
//	r, err := letta.Start(ctx, c, charter.Request{Consumer: "planner"}, letta.Options{URL: url, Model: model})
//	defer r.Close()
//	reply, err := r.Turn(ctx, "Write plan.md.")
//
// The run's snapshot lives in the agent's memory files, which are written and
// compiled again when a document in them changes. Changes also arrive as diffs,
// ahead of the model's next step. The model reads and writes through Charter's
// tools, and each write is judged by what the model had when it made the call.
package letta

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/betweenstep"
	"github.com/charter/charter/adapter/resident"
	"github.com/charter/charter/adapter/tools"
)

// adapter is the name in manifests.
const adapter = "letta"

// These end a turn and leave its run open.
var (
	// ErrSteps means that it reached [Options.MaxSteps].
	ErrSteps = errors.New("the turn took too many steps")
	// ErrTakenOver means that the run has had a delivery that was not this runner's,
	// as when it was resumed elsewhere. Only [Resume] goes on from there.
	ErrTakenOver = charter.ErrTakenOver
)

// Options say where the agent runs, and what it may do.
type Options struct {
	// URL is the server's, such as ws://127.0.0.1:4500/ws.
	URL string
	// Token is for a server that was started with --ws-auth. It is never stored.
	Token string
	// Model is Letta's handle for it, as in PROVIDER/NAME. [Resume] ignores it.
	Model string

	// MaxSteps limits the model's replies in one turn. It is 100 if 0.
	MaxSteps int
	// Patience is how long a turn tries to mend a dropped connection. It is a
	// minute if 0.
	Patience time.Duration

	// Builtin names the tools of Letta's own that the model is offered, such as
	// Bash. They act on the server's machine, and Charter checks nothing that they do.
	Builtin []string
	// Approve is asked before each call of those. Its error denies the call, and
	// is shown to the model.
	Approve func(ctx context.Context, tool string, input json.RawMessage) error
	// Dir is the folder on the server's machine where they work. Letta notes
	// there, in .letta/settings.local.json, that reflection is off. Without it,
	// that is a folder of the agent's own.
	Dir string
}

func (o Options) withDefaults() (Options, error) {
	o.MaxSteps, o.Patience = cmp.Or(o.MaxSteps, 100), cmp.Or(o.Patience, time.Minute)
	u, err := url.Parse(o.URL)
	switch {
	case err != nil || u.Scheme != "ws" && u.Scheme != "wss" || u.Host == "":
		return o, invalid("Options.URL must be the WebSocket address that the server prints, such as ws://127.0.0.1:4500/ws")
	case o.MaxSteps < 0 || o.Patience < 0:
		return o, invalid("Options.MaxSteps and Options.Patience cannot be negative; leave them 0 for the defaults")
	case len(o.Builtin) > 0 && o.Approve == nil:
		return o, invalid("Options.Builtin needs Options.Approve, to decide on each call")
	case slices.ContainsFunc(o.Builtin, isCharters):
		return o, invalid("Options.Builtin names one of Charter's tools; Letta's start with a capital, as Read does")
	}
	return o, nil
}

func invalid(problem string) error { return fmt.Errorf("%w: %s", charter.ErrInvalid, problem) }

// A Runner is a run with a Letta agent of its own. It takes one turn at a time,
// and only the methods of the embedded run are safe for concurrent use.
type Runner struct {
	*charter.Run
	opts   Options
	agent  *agent
	window *window
	loop   *betweenstep.Loop
	tools  *tools.Set
	// untold are the verdicts that the model may not have heard.
	untold []string
}

// Start opens a run, and makes an agent whose memory holds the first packet. If
// the documents that are never cut exceed [MemoryBytes], that is [charter.ErrBudget].
func Start(ctx context.Context, c *charter.Charter, req charter.Request, opts Options) (r *Runner, err error) {
	if opts, err = opts.withDefaults(); err != nil {
		return nil, err
	}
	if opts.Model == "" {
		return nil, invalid("Options.Model must name a model that the server knows, as in PROVIDER/NAME")
	}
	a := &agent{opts: opts}
	if err := a.create(ctx); err != nil {
		a.disconnect()
		return nil, err
	}
	m := &memory{agent: a}
	projection, err := resident.Start(ctx, c, req, m)
	if err == nil {
		if r, err = adopt(ctx, c, projection, m); err != nil {
			err = errors.Join(err, projection.Cancel(context.WithoutCancel(ctx)))
		}
	}
	if err != nil {
		a.discard(context.WithoutCancel(ctx))
		return nil, explainBudget(err)
	}
	return r, nil
}

// adopt ties a new agent to the run whose first packet it holds.
func adopt(ctx context.Context, c *charter.Charter, p *resident.Projection, m *memory) (*Runner, error) {
	first, err := p.Manifest(ctx, "")
	if err != nil {
		return nil, err
	}
	if err := m.agent.nameAfter(ctx, p.ID()); err != nil {
		return nil, err
	}
	return newRunner(ctx, c, &window{projection: p, memory: m, shown: first, had: first})
}

// Resume picks up a run and its agent, as after a crash. The conversation goes
// on, and the next turn starts from a new snapshot.
func Resume(ctx context.Context, c *charter.Charter, runID string, opts Options) (r *Runner, err error) {
	if opts, err = opts.withDefaults(); err != nil {
		return nil, err
	}
	m := &memory{agent: &agent{opts: opts}}
	projection, err := resident.Resume(ctx, c, runID, m)
	if err != nil {
		return nil, err
	}
	if err = m.agent.find(ctx, projection.ID()); err == nil {
		r, err = newRunner(ctx, c, &window{projection: projection, memory: m, outdated: true})
	}
	if err != nil {
		m.agent.disconnect()
	}
	return r, err
}

func newRunner(ctx context.Context, c *charter.Charter, w *window) (*Runner, error) {
	run, a := w.projection.Run, w.memory.agent
	loop, err := betweenstep.New(ctx, c, run, &betweenstep.Options{Adapter: adapter, MaxBytes: newsBytes})
	if err != nil {
		return nil, err
	}
	// What the host takes through its own handle, the model has not seen.
	host, err := c.Run(ctx, run.ID())
	if err != nil {
		return nil, err
	}
	set := tools.New(c, run, &tools.Options{Style: tools.Push, Adapter: adapter, AcknowledgeLater: true})
	return &Runner{Run: host, opts: a.opts, agent: a, window: w, loop: loop, tools: set}, nil
}

// AgentID names the agent on the server.
func (r *Runner) AgentID() string { return r.agent.id }

// Close hangs up. The run stays as it is, and the agent on the server.
func (r *Runner) Close() { r.agent.disconnect() }
