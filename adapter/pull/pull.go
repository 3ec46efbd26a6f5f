// Package pull serves a runner that fetches its context while it works, as an
// agent with tools does.
//
//	s, packet, err := pull.Start(ctx, c, charter.Request{Consumer: "planner"}, nil)
//	auth, err := s.Read(ctx, "api.md#Auth")
//	freshness, err := s.Submit(ctx, proposal)
//
// Each text that a run reads goes on its manifest chain, and the run relies on
// it from then on. A runner that reads files is served through a [Folder].
package pull

import (
	"context"

	"github.com/charter/charter"
)

// adapter is the name in manifests.
const adapter = "pull"

// direct is for a caller that takes each answer from a return value.
var direct = charter.NewTransport(
	charter.Capabilities{Adapter: adapter, Mode: charter.Pull},
	func(ctx context.Context, _ charter.Packet) error { return ctx.Err() },
)

// A Session is a run that pulls its context. Proposals, claims and manifests
// are those of the embedded run. It is safe for concurrent use if its transport is.
type Session struct {
	*charter.Run
	c *charter.Charter
	t charter.Transport
}

// Start opens a run and returns its first packet.
//
// If t is nil, whatever the session returns counts as seen by the runner.
// Otherwise all of it passes through t, whose mode should be [charter.Pull],
// and counts once t has acknowledged it.
func Start(ctx context.Context, c *charter.Charter, req charter.Request, t charter.Transport) (*Session, charter.Packet, error) {
	t = orDirect(t)
	var first charter.Packet
	run, err := c.Start(ctx, req, charter.NewTransport(t.Capabilities(), func(ctx context.Context, p charter.Packet) error {
		first = p
		return t.Deliver(ctx, p)
	}))
	if err != nil {
		return nil, charter.Packet{}, err
	}
	return New(c, run, t), first, nil
}

// Resume picks up a run of any mode by its id, and delivers nothing. t is as
// for [Start].
func Resume(ctx context.Context, c *charter.Charter, runID string, t charter.Transport) (*Session, error) {
	run, err := c.Run(ctx, runID)
	if err != nil {
		return nil, err
	}
	return New(c, run, t), nil
}

// New is [Resume] for a run of c that is at hand.
func New(c *charter.Charter, run *charter.Run, t charter.Transport) *Session {
	return &Session{run, c, orDirect(t)}
}

func orDirect(t charter.Transport) charter.Transport {
	if t == nil {
		return direct
	}
	return t
}

// Read fetches the current text of ID or ID#SPAN. Of a span, the run relies on
// that span alone.
func (s *Session) Read(ctx context.Context, target string) (charter.Excerpt, error) {
	return s.Pull(ctx, charter.Lookup{Target: target})
}

// Outline fetches the fields and headings of ID or ID#SPAN. It is put on
// record, but gives the run nothing to rely on.
func (s *Session) Outline(ctx context.Context, target string) (charter.Excerpt, error) {
	return s.Pull(ctx, charter.Lookup{Target: target, Outline: true})
}

// Pull is [Session.Read] or [Session.Outline] of any version.
func (s *Session) Pull(ctx context.Context, q charter.Lookup) (charter.Excerpt, error) {
	return s.Run.Pull(ctx, q, s.t)
}

// Refresh fetches the net changes that the run has not seen, or returns nil if
// there are none. See [charter.Run.Refresh].
func (s *Session) Refresh(ctx context.Context, opts *charter.RefreshOptions) (*charter.Packet, error) {
	return s.Run.Refresh(ctx, s.t, opts)
}

// Rebase fetches the last refused proposal, merged onto the current text. See
// [charter.Run.Rebase].
func (s *Session) Rebase(ctx context.Context) (*charter.Packet, error) {
	return s.Run.Rebase(ctx, s.t)
}

// Documents lists what there is to read. A listing holds no text, so it is no
// delivery.
func (s *Session) Documents(ctx context.Context, q charter.Listing) ([]charter.Document, error) {
	return s.c.Documents(ctx, q)
}

// Events returns up to limit of the project's events after seq; a limit of 0 is
// no limit. Reading that a document changed is not seeing the change: that takes
// [Session.Refresh] or [Session.Read].
func (s *Session) Events(ctx context.Context, after int64, limit int) ([]charter.Event, error) {
	return s.c.Events(ctx, after, limit)
}
