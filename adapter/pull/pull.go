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
	"github.com/charter/charter/adapter"
)

// adapterName is the name in manifests.
const adapterName = "pull"

// direct is for a caller that takes each answer from a return value.
var direct = charter.NewTransport(
	charter.Capabilities{Adapter: adapterName, Mode: charter.Pull},
	func(ctx context.Context, _ charter.Packet) error { return ctx.Err() },
)

// A SessionOf is a run that pulls its context. For proposals, claims and manifests it has
// the methods of [adapter.Run]. It is safe for concurrent use if its transport is.
type SessionOf[R adapter.Run] struct {
	handle
	Run R
	c   adapter.Project[R]
	t   charter.Transport
}

// handle is the session's Run again, since a type parameter cannot be embedded.
type handle = adapter.Run

// A Session is a [SessionOf] a run in this process.
type Session = SessionOf[*charter.Run]

// Start opens a run and returns its first packet.
//
// If t is nil, whatever the session returns counts as seen by the runner.
// Otherwise all of it passes through t, whose mode should be [charter.Pull],
// and counts once t has acknowledged it.
func Start[R adapter.Run](ctx context.Context, c adapter.Project[R], req charter.Request, t charter.Transport) (*SessionOf[R], charter.Packet, error) {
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
func Resume[R adapter.Run](ctx context.Context, c adapter.Project[R], runID string, t charter.Transport) (*SessionOf[R], error) {
	run, err := c.Run(ctx, runID)
	if err != nil {
		return nil, err
	}
	return New(c, run, t), nil
}

// New is [Resume] for a run of c that is at hand.
func New[R adapter.Run](c adapter.Project[R], run R, t charter.Transport) *SessionOf[R] {
	return &SessionOf[R]{run, run, c, orDirect(t)}
}

func orDirect(t charter.Transport) charter.Transport {
	if t == nil {
		return direct
	}
	return t
}

// Read fetches the current text of ID or ID#SPAN. Of a span, the run relies on
// that span alone.
func (s *SessionOf[R]) Read(ctx context.Context, target string) (charter.Excerpt, error) {
	return s.Pull(ctx, charter.Lookup{Target: target})
}

// Outline fetches the fields and headings of ID or ID#SPAN. It is put on
// record, but gives the run nothing to rely on.
func (s *SessionOf[R]) Outline(ctx context.Context, target string) (charter.Excerpt, error) {
	return s.Pull(ctx, charter.Lookup{Target: target, Outline: true})
}

// Pull is [SessionOf.Read] or [SessionOf.Outline] of any version.
func (s *SessionOf[R]) Pull(ctx context.Context, q charter.Lookup) (charter.Excerpt, error) {
	return s.Run.Pull(ctx, q, s.t)
}

// Refresh fetches the net changes that the run has not seen, or returns nil if
// there are none. See [charter.Run.Refresh].
func (s *SessionOf[R]) Refresh(ctx context.Context, opts *charter.RefreshOptions) (*charter.Packet, error) {
	return s.Run.Refresh(ctx, s.t, opts)
}

// Rebase fetches the last refused proposal, merged onto the current text. See
// [charter.Run.Rebase].
func (s *SessionOf[R]) Rebase(ctx context.Context) (*charter.Packet, error) {
	return s.Run.Rebase(ctx, s.t)
}

// Documents lists what there is to read. A listing holds no text, so it is no
// delivery.
func (s *SessionOf[R]) Documents(ctx context.Context, q charter.Listing) ([]charter.Document, error) {
	return s.c.Documents(ctx, q)
}

// Events returns up to limit of the project's events after seq; a limit of 0 is
// no limit. Reading that a document changed is not seeing the change: that takes
// [SessionOf.Refresh] or [SessionOf.Read].
func (s *SessionOf[R]) Events(ctx context.Context, after int64, limit int) ([]charter.Event, error) {
	return s.c.Events(ctx, after, limit)
}
