package mcp

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/tools"
)

// adapter is the name in runs and manifests.
const adapter = "mcp"

// storeTimeout bounds the work that outlives a request.
const storeTimeout = 30 * time.Second

// A connection is one client, with its run.
type connection struct {
	charter *charter.Charter
	opts    Options
	wire    *wire
	session *sdk.ServerSession
	notices *notices

	// turn admits one call at a time, from its start until its reply is
	// acknowledged. It guards the fields below.
	turn chan struct{}
	// The seat is that of the call under way: the connection's own, or that of a
	// run which a hook has named. Those are the guests, by id.
	*seat
	own     *seat
	guests  map[string]*seat
	replies int
}

// A seat is what a connection keeps for a model, and the run that it acts as.
type seat struct {
	run   *charter.Run
	tools *tools.Set
	// opening is the run's first packet, until a tool result has carried it.
	opening *charter.Packet
	// unfinished are the replies with parts to come, oldest first.
	unfinished []*reply
}

func newConnection(c *charter.Charter, opts Options) *connection {
	conn := &connection{charter: c, opts: opts, wire: newWire(), notices: newNotices(c, opts.Logger), turn: make(chan struct{}, 1), guests: map[string]*seat{}}
	conn.own = new(conn.newSeat(nil, tools.Options{Restart: restartStep}))
	conn.seat = conn.own
	return conn
}

const restartStep = `If the task is still wanted, call get_context {"restart":true}, ` +
	`adding "write" with the scopes that you will write if policy demands them. Redo the work on what it gives.`

func (c *connection) newSeat(run *charter.Run, opts tools.Options) seat {
	opts.Adapter, opts.AcknowledgeLater = adapter, true
	return seat{run: run, tools: tools.New(c.charter, run, &opts)}
}

// joined reports whether the run is another's to start and to end.
func (c *connection) joined() bool { return c.opts.Join != "" || c.hooked() }

func (c *connection) open(ctx context.Context, t sdk.Transport) (err error) {
	opts := &sdk.ServerOptions{
		Instructions: instructions(c.opts.Hooked),
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		SetCacheable: func(_ context.Context, _ sdk.Request, cache *sdk.Cacheable) { cache.CacheScope = cacheScope },
	}
	// No hook can say which run reads a resource.
	resources := !c.opts.Hooked
	if resources {
		opts.Capabilities.Resources = &sdk.ResourceCapabilities{Subscribe: true}
		opts.SubscribeHandler, opts.UnsubscribeHandler = c.notices.subscribe, c.notices.unsubscribe
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "charter", Title: "Charter", Version: version()}, opts)
	c.addTools(server)
	if resources {
		c.addResources(server)
	}
	c.notices.server, c.wire.transport = server, t
	c.session, err = server.Connect(ctx, c.wire, nil)
	return err
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == "github.com/charter/charter" && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}

// hangUp closes the wire, which unlike closing the session cancels the calls
// that are under way.
func (c *connection) hangUp() { _ = c.wire.Close() }

// end ends the run, once the session is over and its last reply acknowledged.
func (c *connection) end() error {
	c.notices.stop()
	c.turn <- struct{}{}
	c.seat = c.own
	if c.run == nil || c.joined() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	return c.run.Cancel(ctx)
}

// take answers a request in its turn, and keeps the turn until the page is
// written and acknowledged, so that no later call can miss that.
func (c *connection) take(ctx context.Context, req sdk.Request, answer func(*call) page) (page, error) {
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return page{}, ctx.Err()
	}
	c.seat = c.own
	x := c.wire.exchangeOf(req)
	p := answer(&call{connection: c, exchange: x})
	if n := len(p.packets); n > 0 {
		x.carries = delivery{p.packets[n-1].RequestID, p.packets[n-1].ID}
	}
	// The SDK ends a request's context after it has written the reply, or when
	// the request is cancelled.
	context.AfterFunc(ctx, func() {
		defer func() { <-c.turn }()
		if (len(p.packets) > 0 || p.sent != nil) && c.wire.count(x, p.text) {
			c.acknowledge(p)
		}
	})
	return p, nil
}

func (c *connection) acknowledge(p page) {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	for _, m := range p.packets {
		if err := c.run.Acknowledge(ctx, m.PacketID); err != nil {
			c.opts.Logger.Error("mcp: a packet went out, but counts as unseen", "run", m.RequestID, "error", err)
		} else if c.opening != nil && c.opening.Manifest.ID == m.ID {
			c.opening = nil
		}
	}
	if p.sent != nil {
		p.sent()
	}
}

// A call is a request that has its turn.
type call struct {
	*connection
	exchange *exchange
}

// state returns the record of the connection's run, which is empty with none.
func (c *connection) state(ctx context.Context) (state charter.RunState, err error) {
	if c.run == nil {
		return state, nil
	}
	if state, err = c.run.State(ctx); state.Phase == charter.Completed {
		c.opts.Request.WorkItem, c.opts.Request.SourceEvents, c.opts.Request.Replaces = "", nil, ""
	}
	return state, err
}

// ensureRun starts a run if there is none, or if the last one has ended in a
// phase other than those to keep.
func (c *connection) ensureRun(ctx context.Context, keep ...charter.Phase) (charter.RunState, error) {
	state, err := c.state(ctx)
	if err != nil || c.joined() || state.Phase == charter.Open || slices.Contains(keep, state.Phase) {
		return state, err
	}
	if err := c.start(ctx, c.opts.Request); err != nil {
		return state, err
	}
	return c.state(ctx)
}

// start opens a run in place of the connection's last one. That is given up
// only once the request has proved sound.
func (c *connection) start(ctx context.Context, req charter.Request) error {
	var first charter.Packet
	t := keeping(c.packetRoom(), &first)
	run, err := c.charter.Start(ctx, req, t)
	if refusal, ok := errors.AsType[*charter.RefusalError](err); ok && c.run != nil && c.holdsAll(refusal.Freshness.Findings) {
		if err = c.run.Cancel(ctx); err == nil {
			run, err = c.charter.Start(ctx, req, t)
		}
	}
	if err != nil {
		return err
	}
	last := c.run
	// The model may remember texts from the last run.
	*c.seat = c.newSeat(run, tools.Options{NeedsBase: last != nil, Restart: restartStep})
	c.opening = &first
	if last == nil {
		return nil
	}
	return last.Cancel(context.WithoutCancel(ctx))
}

func (c *connection) holdsAll(findings []charter.Finding) bool {
	return !slices.ContainsFunc(findings, func(f charter.Finding) bool { return f.HeldBy != c.run.ID() })
}

// keeping returns a transport that leaves its packet in into, for a reply to
// carry and acknowledge.
func keeping(maxBytes int, into *charter.Packet) charter.Transport {
	caps := charter.Capabilities{Adapter: adapter, Mode: charter.Pull, MaxBytes: maxBytes}
	return charter.NewTransport(caps, func(_ context.Context, p charter.Packet) error {
		*into = p
		return charter.ErrAcknowledgeLater
	})
}
