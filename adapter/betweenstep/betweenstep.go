// Package betweenstep serves a harness that owns the model's loop, and can add
// to the conversation before each call.
//
//	loop, err := betweenstep.Start(ctx, c, charter.Request{Consumer: "planner"}, nil)
//	step, err := loop.Step(ctx, func(ctx context.Context, news string) (err error) {
//		reply, err = model.Call(ctx, news)
//		return err
//	})
//	freshness, err := step.Submit(ctx, proposalFrom(reply))
//
// News counts as seen only once the call that carried it has succeeded, and a
// proposal is judged by what the model had seen when it made it.
package betweenstep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter"
	"github.com/charter/charter/adapter/pull"
)

// Options adjust a [LoopOf]. The zero value is ready to use.
type Options struct {
	// MaxBytes limits the news of one step; 0 is no limit. Later steps bring the rest.
	MaxBytes int
	// Adapter is the name in manifests, for an adapter that is built on this one.
	Adapter string
}

// A LoopOf is a run that gets its news between model calls. It is safe for
// concurrent use, and takes one step at a time.
//
// The embedded session serves the model's tools. Hand the model what they
// return: it counts towards the proposals of the next step on.
type LoopOf[R adapter.Run] struct {
	*pull.SessionOf[R]
	// Session is the embedded one, by its short name.
	Session *pull.SessionOf[R]

	c    adapter.Project[R]
	caps charter.Capabilities

	// turn is held for the whole of a step.
	turn chan struct{}
	// acknowledged tells [LoopOf.Watch] that it may cut another packet.
	acknowledged chan struct{}
	last         atomic.Pointer[Step]

	// mu is held while a packet is cut, and never during a model call.
	mu sync.Mutex
	// waiting is the packet that has yet to reach the model. There is at most
	// one, since a second would repeat it.
	waiting *charter.Packet
	// forgot says that the store has yet to take a [LoopOf.Forget].
	forgot bool
}

// A Loop is a [LoopOf] a run in this process.
type Loop = LoopOf[*charter.Run]

// A Step is a model call that succeeded.
type Step struct {
	// ManifestID names the last delivery that the model had when it was called.
	ManifestID string

	submit func(context.Context, charter.Proposal) (charter.RunFreshness, error)
	// delivery is that manifest's place in the chain.
	delivery int
}

// Start opens a run, whose first packet is the news of its first step. opts may
// be nil.
func Start[R adapter.Run](ctx context.Context, c adapter.Project[R], req charter.Request, opts *Options) (*LoopOf[R], error) {
	l := newLoop(c, opts)
	run, err := c.Start(ctx, req, l.transport())
	if err != nil {
		return nil, err
	}
	l.serve(run)
	l.last.Store(l.stepUnder(l.waiting.Manifest))
	return l, nil
}

// Resume picks up a run by its id. Unless the model still has its conversation,
// call [LoopOf.Forget] next. opts may be nil.
func Resume[R adapter.Run](ctx context.Context, c adapter.Project[R], runID string, opts *Options) (*LoopOf[R], error) {
	run, err := c.Run(ctx, runID)
	if err != nil {
		return nil, err
	}
	return New(ctx, c, run, opts)
}

// New is [Resume] for a run of c that is at hand. The loop is then the same runner
// as that handle.
func New[R adapter.Run](ctx context.Context, c adapter.Project[R], run R, opts *Options) (*LoopOf[R], error) {
	l := newLoop(c, opts)
	l.serve(run)
	state, err := l.State(ctx)
	if err != nil {
		return nil, err
	}
	if state.Progress.Acknowledged == 0 {
		first, err := l.Packet(ctx, "")
		if err != nil {
			return nil, err
		}
		l.waiting = &first
	}
	step, err := l.stepAt(ctx, max(state.Progress.Acknowledged, 1))
	if err != nil {
		return nil, err
	}
	l.last.Store(step)
	return l, nil
}

func newLoop[R adapter.Run](c adapter.Project[R], opts *Options) *LoopOf[R] {
	o := lo.FromPtr(opts)
	caps := charter.Capabilities{Adapter: cmp.Or(o.Adapter, "betweenstep"), Mode: charter.BetweenStep, MaxBytes: o.MaxBytes}
	return &LoopOf[R]{c: c, caps: caps, turn: make(chan struct{}, 1), acknowledged: make(chan struct{}, 1)}
}

func (l *LoopOf[R]) serve(run R) {
	l.Session = pull.New(l.c, run, nil)
	l.SessionOf = l.Session
}

// transport keeps a packet for the next step. Its caller holds mu.
func (l *LoopOf[R]) transport() charter.Transport {
	return charter.NewTransport(l.caps, func(_ context.Context, p charter.Packet) error {
		l.waiting = &p
		return charter.ErrAcknowledgeLater
	})
}

// Step calls the model through call, and keeps the run's claims meanwhile. news is
// the first packet, then the net change since the last step, or "" if there is none.
//
// If call fails, Step returns its error, and the news comes again: keep it in
// the conversation only on success. call must not take a step itself.
func (l *LoopOf[R]) Step(ctx context.Context, call func(ctx context.Context, news string) error) (*Step, error) {
	return l.StepPacket(ctx, func(ctx context.Context, news *charter.Packet) error { return call(ctx, lo.FromPtr(news).Text) })
}

// StepPacket is [LoopOf.Step] for a call that needs the manifest too. With no
// news, the packet is nil.
func (l *LoopOf[R]) StepPacket(ctx context.Context, call func(ctx context.Context, news *charter.Packet) error) (*Step, error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	news, step, err := l.prepare(ctx)
	if err != nil {
		return nil, err
	}
	defer l.KeepClaims(ctx)()
	if err := call(ctx, news); err != nil {
		return nil, err
	}
	// The model has answered under this manifest, whatever happens next.
	l.last.Store(step)
	if news != nil {
		if err := l.acknowledge(context.WithoutCancel(ctx), news); err != nil {
			return nil, fmt.Errorf("the model got the news, but that is not on record, so it will come again: %w", err)
		}
	}
	return step, nil
}

// prepare returns the packet that the next call carries, if any, and the step
// that it will then be.
func (l *LoopOf[R]) prepare(ctx context.Context) (*charter.Packet, *Step, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.recordForget(ctx); err != nil {
		return nil, nil, err
	}
	state, err := l.State(ctx)
	if err != nil {
		return nil, nil, err
	}
	current, err := l.waitingIsCurrent(ctx, state)
	switch {
	case err != nil:
	case current:
		err = l.Renew(ctx)
	default:
		err = l.cut(ctx, false)
	}
	if err != nil {
		return nil, nil, err
	}
	if l.waiting != nil && l.waiting.Manifest.Step > state.Progress.Acknowledged {
		return l.waiting, l.stepUnder(l.waiting.Manifest), nil
	}
	step, err := l.stepAt(ctx, max(state.Progress.Acknowledged, 1))
	return l.waiting, step, err
}

// waitingIsCurrent reports whether the waiting packet can go out as it is.
func (l *LoopOf[R]) waitingIsCurrent(ctx context.Context, state charter.RunState) (bool, error) {
	switch {
	case l.waiting == nil || state.Phase != charter.Open:
		return false, nil
	case l.waiting.Manifest.Via == charter.ViaStart:
		// No other holds the request's instructions, and all others build on it.
		return true, nil
	case max(state.Progress.Steps, state.Progress.Lost) > l.waiting.Manifest.Step:
		return false, nil
	}
	since, err := l.Events(ctx, l.waiting.Manifest.Seq, 1)
	return len(since) == 0, err
}

// cut replaces the waiting packet with one from the present, or with none.
func (l *LoopOf[R]) cut(ctx context.Context, pushed bool) (err error) {
	l.waiting, err = l.Run.Refresh(ctx, l.transport(), &charter.RefreshOptions{Pushed: pushed})
	return err
}

func (l *LoopOf[R]) acknowledge(ctx context.Context, p *charter.Packet) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.Acknowledge(ctx, p.Manifest.PacketID); err != nil {
		return err
	}
	l.waiting = nil
	signal(l.acknowledged)
	return nil
}

func (l *LoopOf[R]) stepUnder(m charter.Manifest) *Step {
	return &Step{ManifestID: m.ID, submit: l.submit, delivery: m.Step}
}

func (l *LoopOf[R]) stepAt(ctx context.Context, delivery int) (*Step, error) {
	if last := l.last.Load(); last != nil && last.delivery == delivery {
		return last, nil
	}
	chain, err := l.Manifests(ctx, delivery-1, 1)
	if err != nil {
		return nil, err
	}
	if len(chain) == 0 {
		return nil, fmt.Errorf("%w: run %s lacks its manifest %d", charter.ErrDamaged, l.ID(), delivery)
	}
	return l.stepUnder(chain[0]), nil
}

// Forget is [charter.Run.Forget]: the next step carries a snapshot, and no proposal
// from an earlier step is accepted. If the store is out of reach, the next step or
// proposal records it, or fails.
func (l *LoopOf[R]) Forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	// A model that has yet to be called has nothing to lose.
	l.forgot = l.waiting == nil || l.waiting.Manifest.Via != charter.ViaStart || len(l.turn) > 0
	_ = l.recordForget(context.Background())
}

// recordForget's caller holds mu.
func (l *LoopOf[R]) recordForget(ctx context.Context) error {
	if !l.forgot {
		return nil
	}
	// The next call says in its own way that the run has ended.
	if err := l.Run.Forget(ctx); err != nil && !errors.Is(err, charter.ErrEnded) {
		return err
	}
	l.forgot = false
	return nil
}

// propose makes sure that a verdict knows of every [LoopOf.Forget].
func (l *LoopOf[R]) propose(ctx context.Context, judge func() (charter.RunFreshness, error)) (charter.RunFreshness, error) {
	l.mu.Lock()
	err := l.recordForget(ctx)
	l.mu.Unlock()
	if err != nil {
		return charter.RunFreshness{}, err
	}
	return judge()
}

func (l *LoopOf[R]) submit(ctx context.Context, p charter.Proposal) (charter.RunFreshness, error) {
	return l.propose(ctx, func() (charter.RunFreshness, error) { return l.Run.Submit(ctx, p) })
}

// Submit is [Step.Submit] for the last step. Where another step may have been
// taken since the model made the proposal, use that of its own step.
func (l *LoopOf[R]) Submit(ctx context.Context, p charter.Proposal) (charter.RunFreshness, error) {
	return l.last.Load().Submit(ctx, p)
}

// ApplyRebase is [charter.Run.ApplyRebase] under the last step's manifest, unless
// opts names another. opts may be nil.
func (l *LoopOf[R]) ApplyRebase(ctx context.Context, opts *charter.RebaseOptions) (charter.RunFreshness, error) {
	o := lo.FromPtr(opts)
	o.ManifestID = cmp.Or(o.ManifestID, l.last.Load().ManifestID)
	return l.propose(ctx, func() (charter.RunFreshness, error) { return l.Run.ApplyRebase(ctx, &o) })
}

// Submit is [charter.Run.Submit] of a proposal that the model made in this
// step. Whatever was delivered later counts as unseen.
func (s *Step) Submit(ctx context.Context, p charter.Proposal) (charter.RunFreshness, error) {
	p.ManifestID = cmp.Or(p.ManifestID, s.ManifestID)
	return s.submit(ctx, p)
}
