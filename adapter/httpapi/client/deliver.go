package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi/internal/wire"
)

// Refresh is [charter.Run.Refresh].
func (r *Run) Refresh(ctx context.Context, t charter.Transport, opts *charter.RefreshOptions) (*charter.Packet, error) {
	carrier, err := carrierOf(t)
	if err != nil {
		return nil, err
	}
	o := lo.FromPtr(opts)
	return r.deliver(ctx, "/refresh", wire.RefreshRequest{Carrier: carrier, Full: o.Full, Read: o.Read, Attach: o.Attach, Budget: o.Budget, Pushed: o.Pushed}, t)
}

// Rebase is [charter.Run.Rebase].
func (r *Run) Rebase(ctx context.Context, t charter.Transport) (*charter.Packet, error) {
	carrier, err := carrierOf(t)
	if err != nil {
		return nil, err
	}
	return r.deliver(ctx, "/rebase", carrier, t)
}

// Pull is [charter.Run.Pull].
func (r *Run) Pull(ctx context.Context, q charter.Lookup, t charter.Transport) (charter.Excerpt, error) {
	carrier, err := carrierOf(t)
	if err != nil {
		return charter.Excerpt{}, err
	}
	var got wire.Pulled
	if err := r.c.do(ctx, r.post("/pull", wire.PullRequest{Carrier: carrier, Target: q.Target, Version: q.Version, Outline: q.Outline}, &got)); err != nil {
		return charter.Excerpt{}, err
	}
	if _, err := r.handOver(ctx, charter.Packet{Text: got.Text, Manifest: got.Manifest, Texts: []string{got.Text}}, t); err != nil {
		return charter.Excerpt{}, err
	}
	return got.Excerpt, nil
}

// Acknowledge is [charter.Run.Acknowledge]. It is needed only after [charter.ErrAcknowledgeLater].
func (r *Run) Acknowledge(ctx context.Context, packetID string) error {
	return r.c.do(ctx, r.post("/acknowledge", wire.Acknowledgement{PacketID: packetID}, nil))
}

// Forget is [charter.Run.Forget].
func (r *Run) Forget(ctx context.Context) error { return r.c.do(ctx, r.post("/forget", nil, nil)) }

// NoteTurn is [charter.Run.NoteTurn].
func (r *Run) NoteTurn(ctx context.Context) error { return r.c.do(ctx, r.post("/note-turn", nil, nil)) }

// deliver is safe to repeat, since the packet of a lost reply is never acknowledged.
func (r *Run) deliver(ctx context.Context, route string, body any, t charter.Transport) (*charter.Packet, error) {
	var got wire.Delivery
	if err := r.c.do(ctx, r.post(route, body, &got)); err != nil || got.Manifest == nil {
		return nil, err
	}
	return r.handOver(ctx, packetOf(got), t)
}

func (r *Run) handOver(ctx context.Context, p charter.Packet, t charter.Transport) (*charter.Packet, error) {
	switch err := t.Deliver(ctx, p); {
	case errors.Is(err, charter.ErrAcknowledgeLater):
		return &p, nil
	case err != nil:
		return nil, fmt.Errorf("the packet was not delivered, and counts as unseen: %w", err)
	}
	// It has arrived, which is worth recording even if the caller has given up.
	if err := r.Acknowledge(context.WithoutCancel(ctx), p.Manifest.PacketID); err != nil {
		return nil, err
	}
	return &p, nil
}

func packetOf(d wire.Delivery) charter.Packet {
	return charter.Packet{Text: d.Packet, Manifest: *d.Manifest, Texts: d.Texts, Merged: d.Documents}
}

func carrierOf(t charter.Transport) (wire.Carrier, error) {
	if t == nil || t.Capabilities().Mode == "" {
		return wire.Carrier{}, invalid("a delivery needs a transport with a Capabilities.Mode; use an adapter's, or NewTransport")
	}
	caps := t.Capabilities()
	if caps.ReadsFiles {
		return wire.Carrier{}, unsupported("a transport that reads files", "open the project's store on the machine that has them")
	}
	return wire.Carrier{Adapter: caps.Adapter, Mode: caps.Mode, MaxBytes: max(caps.MaxBytes, 0), Texts: true}, nil
}
