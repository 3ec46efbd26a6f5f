package charter_test

import (
	"context"
	"errors"
	"flag"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store"
)

// Properties run from a fixed seed, unless -rapid.seed gives another.
func init() { lo.Must0(flag.Set("rapid.seed", "1")) }

const (
	shop = `---
kind: spec
status: draft
---
# Shop

What we sell, and how.

## Cart

A cart holds ten items.

It lives in a cookie.

Guests have one too.

### Coupons

One coupon per order.

## Payment

We take cards.

## Shipping

Parcels leave on Monday.
`
	todo = "# To do\n\nNothing.\n"
)

// changed returns shop with each old text replaced by the new one after it.
func changed(oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(shop) }

// A project is a Charter on a real store, whose clock a test can put forward.
// It is verified when the test ends.
type project struct {
	*charter.Charter
	t     testing.TB
	ctx   context.Context
	store *watchedStore
}

func emptyProject(t testing.TB, st charter.Store) *project {
	watched := &watchedStore{Store: st}
	p := &project{charter.New(watched, nil), t, t.Context(), watched}
	t.Cleanup(func() {
		_, err := p.Verify(context.WithoutCancel(p.ctx))
		assert.NoError(t, err)
	})
	return p
}

// newProject holds shop.md and todo.md, and the consumer "agent" subscribed to both.
func newProject(t testing.TB) *project { return emptyProject(t, chartertest.SQLite(t)).seeded() }

func (p *project) seeded() *project {
	p.put("shop.md", shop)
	p.put("todo.md", todo)
	p.subscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "**"})
	return p
}

func (p *project) put(id, text string) int {
	p.t.Helper()
	v, err := p.Put(p.ctx, charter.Edit{DocumentID: id, Text: text, Force: true, Actor: "owner"})
	require.NoError(p.t, err)
	return v.Number
}

func (p *project) remove(id string) {
	p.t.Helper()
	_, err := p.Put(p.ctx, charter.Edit{DocumentID: id, Delete: true, Force: true})
	require.NoError(p.t, err)
}

func (p *project) edit(id, from, to string) {
	p.t.Helper()
	text := p.text(id)
	require.Contains(p.t, text, from)
	p.put(id, strings.Replace(text, from, to, 1))
}

func (p *project) text(target string) string {
	p.t.Helper()
	e, err := p.Get(p.ctx, charter.Lookup{Target: target})
	require.NoError(p.t, err)
	return e.Text
}

func (p *project) subscribe(s charter.Subscription) charter.Subscription {
	p.t.Helper()
	s, err := p.Subscribe(p.ctx, s)
	require.NoError(p.t, err)
	return s
}

func (p *project) consumer(id string, change func(*charter.Consumer)) {
	p.t.Helper()
	_, err := p.SetConsumer(p.ctx, id, change)
	require.NoError(p.t, err)
}

func (p *project) eventTypes(after int64) []string {
	p.t.Helper()
	events, err := p.Events(p.ctx, after, 0)
	require.NoError(p.t, err)
	return lo.Map(events, func(e charter.Event, _ int) string { return e.Type })
}

func (p *project) wait(d time.Duration) { p.store.ahead.Add(int64(d)) }

// An agent is a run with the transport that serves it.
type agent struct {
	*charter.Run
	p    *project
	caps charter.Capabilities
	// outcome is what the next deliveries return.
	outcome error

	mu   sync.Mutex
	last charter.Packet
}

func (a *agent) Capabilities() charter.Capabilities { return a.caps }

func (a *agent) Deliver(_ context.Context, p charter.Packet) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.last = p
	return a.outcome
}

var errLost = errors.New("the line went dead")

func (p *project) newAgent() *agent {
	return &agent{p: p, caps: charter.Capabilities{Adapter: "test", Mode: charter.Pull}}
}

func (a *agent) tryStart(req charter.Request) (err error) {
	req.Consumer = lo.CoalesceOrEmpty(req.Consumer, "agent")
	a.Run, err = a.p.Start(a.p.ctx, req, a)
	return err
}

func (a *agent) start(req charter.Request) *agent {
	a.p.t.Helper()
	require.NoError(a.p.t, a.tryStart(req))
	return a
}

func (p *project) start(req charter.Request) *agent {
	p.t.Helper()
	return p.newAgent().start(req)
}

// judged checks that a verdict and its error agree, and that a refusal has a way out.
func (p *project) judged(f charter.RunFreshness, err error) charter.RunFreshness {
	p.t.Helper()
	if refusal, ok := errors.AsType[*charter.RefusalError](err); ok {
		require.Equal(p.t, f, refusal.Freshness)
		require.False(p.t, f.Status.Accepted())
		require.NotEmpty(p.t, f.Next)
	} else {
		require.NoError(p.t, err)
		require.True(p.t, f.Status.Accepted())
	}
	return f
}

func (a *agent) check() charter.Status {
	a.p.t.Helper()
	return a.p.judged(a.Check(a.p.ctx)).Status
}

func (a *agent) propose(p charter.Proposal) charter.RunFreshness {
	a.p.t.Helper()
	return a.p.judged(a.Submit(a.p.ctx, p))
}

func (a *agent) write(target, text string) charter.Status {
	a.p.t.Helper()
	return a.writeFrom(0, target, text)
}

func (a *agent) writeFrom(base int, target, text string) charter.Status {
	a.p.t.Helper()
	return a.propose(charter.Proposal{Writes: []charter.Write{{Target: target, Text: text, Base: base}}}).Status
}

func (a *agent) applyRebase() charter.Status {
	a.p.t.Helper()
	return a.p.judged(a.ApplyRebase(a.p.ctx, nil)).Status
}

func (a *agent) refreshWith(opts charter.RefreshOptions) *charter.Packet {
	a.p.t.Helper()
	packet, err := a.Refresh(a.p.ctx, a, &opts)
	require.NoError(a.p.t, err)
	return packet
}

// refresh returns the packet's text, or "" with no news.
func (a *agent) refresh() string {
	a.p.t.Helper()
	return lo.FromPtr(a.refreshWith(charter.RefreshOptions{})).Text
}

func (a *agent) pull(target string) string {
	a.p.t.Helper()
	e, err := a.Pull(a.p.ctx, charter.Lookup{Target: target}, a)
	require.NoError(a.p.t, err)
	return e.Text
}

// A watchedStore is a real store whose clock can run ahead, and whose
// transactions can be counted and held up.
type watchedStore struct {
	charter.Store
	ahead   atomic.Int64
	views   atomic.Int64
	updates atomic.Int64
	// beforeUpdate runs once, between an operation's snapshot and its lock.
	beforeUpdate atomic.Pointer[func()]
	// beforeWrite runs once, under the lock.
	beforeWrite atomic.Pointer[func(context.Context)]
}

func (s *watchedStore) View(ctx context.Context, fn func(context.Context, store.Reader) error) error {
	defer s.views.Add(1)
	return s.Store.View(ctx, func(ctx context.Context, r store.Reader) error { return fn(ctx, aheadTx{Reader: r, store: s}) })
}

func (s *watchedStore) Update(ctx context.Context, fn func(context.Context, store.Tx) error) error {
	if interlude := s.beforeUpdate.Swap(nil); interlude != nil {
		(*interlude)()
	}
	s.updates.Add(1)
	return s.Store.Update(ctx, func(ctx context.Context, tx store.Tx) error { return fn(ctx, aheadTx{tx, tx.Write, s}) })
}

type aheadTx struct {
	store.Reader
	write func(context.Context, charter.Batch) error
	store *watchedStore
}

func (tx aheadTx) Write(ctx context.Context, b charter.Batch) error {
	if interlude := tx.store.beforeWrite.Swap(nil); interlude != nil {
		(*interlude)(ctx)
	}
	return tx.write(ctx, b)
}

func (tx aheadTx) Project(ctx context.Context) (charter.Project, error) {
	p, err := tx.Reader.Project(ctx)
	p.Now = p.Now.Add(time.Duration(tx.store.ahead.Load()))
	return p, err
}

// meanwhile runs fn, as another process would, just before the next commit.
func (p *project) meanwhile(fn func(other *project)) {
	other := *p
	other.Charter = charter.New(p.store, nil)
	interlude := func() { fn(&other) }
	p.store.beforeUpdate.Store(&interlude)
}

// How long, and how often, a test looks for what another goroutine does.
const patience, tick = time.Minute, time.Millisecond

// Short names for the tables of cases.
type (
	request = charter.Request
	list    = []string
)

const (
	fresh    = charter.Fresh
	stale    = charter.Stale
	refresh  = charter.RefreshRequired
	rebase   = charter.RebaseRequired
	conflict = charter.Conflict
	rejected = charter.Rejected
)
