package adaptertest

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

// A Link is a transport, with a hold on its far end.
type Link struct {
	Transport charter.Transport
	// Receive returns the text that the runner got from the last delivery, whose
	// manifest is m. It is called once after each that succeeded.
	Receive func(m charter.Manifest) (string, error)
	// Break makes deliveries fail, until mend is called. It is nil if none can.
	Break func() (mend func())
	// Late says that Deliver returns [charter.ErrAcknowledgeLater]. The suite
	// then acknowledges each packet once it has received it.
	Late bool
}

// RunTransport is [Run] for a transport, with further checks that call it
// directly. Each subtest calls open for a new one.
func RunTransport(t *testing.T, open func(t *testing.T) Link) {
	Run(t, func(t *testing.T, c *charter.Charter) Driver { return open(t).driver(c) })
	t.Run("Redelivery", func(t *testing.T) { newSuite(t).redelivery(open(t)) })
	t.Run("CancelledDelivery", func(t *testing.T) { newSuite(t).cancelledDelivery(open(t)) })
}

func (l Link) driver(c *charter.Charter) Driver {
	caps := l.Transport.Capabilities()
	hold := func(ctx context.Context, runID string) (string, func() error, error) {
		run, err := c.Run(ctx, runID)
		if err != nil {
			return "", nil, err
		}
		p, err := run.Refresh(ctx, l.Transport, nil)
		if p == nil {
			return "", func() error { return nil }, err
		}
		text, err := l.Receive(p.Manifest)
		return text, func() error { return l.acknowledge(ctx, run, p.Manifest) }, err
	}

	d := Driver{Break: l.Break, MaxBytes: caps.MaxBytes}
	d.Start = func(ctx context.Context, req charter.Request) (string, string, error) {
		run, err := c.Start(ctx, req, l.Transport)
		if err != nil {
			return "", "", err
		}
		m, err := run.Manifest(ctx, "")
		if err != nil {
			return "", "", err
		}
		text, err := l.Receive(m)
		return run.ID(), text, errors.Join(err, l.acknowledge(ctx, run, m))
	}
	if caps.Mode == charter.TaskBoundary {
		return d
	}
	d.Refresh = func(ctx context.Context, runID string) (string, error) {
		text, acknowledge, err := hold(ctx, runID)
		if err != nil {
			return "", err
		}
		return text, acknowledge()
	}
	if l.Late {
		d.Hold = hold
	}
	return d
}

func (l Link) acknowledge(ctx context.Context, run *charter.Run, m charter.Manifest) error {
	if !l.Late {
		return nil
	}
	return run.Acknowledge(ctx, m.PacketID)
}

// took reports whether Deliver's result says that the packet is on its way.
func took(err error) bool { return err == nil || errors.Is(err, charter.ErrAcknowledgeLater) }

// packetFor returns a packet that was cut for l, and not handed to it.
func (s suite) packetFor(l Link) (p charter.Packet) {
	s.t.Helper()
	s.put(doc, firstText)
	_, err := s.c.Start(s.ctx, charter.Request{Consumer: Consumer}, charter.NewTransport(l.Transport.Capabilities(),
		func(_ context.Context, cut charter.Packet) error {
			p = cut
			return charter.ErrAcknowledgeLater
		}))
	require.NoError(s.t, err)
	return p
}

func (s suite) requireReceived(l Link, p charter.Packet) {
	s.t.Helper()
	text, err := l.Receive(p.Manifest)
	require.NoError(s.t, err)
	s.requireSame(p.Text, text)
}

// redelivery is allowed since delivery is at least once.
func (s suite) redelivery(l Link) {
	caps, p := l.Transport.Capabilities(), s.packetFor(l)
	for range 2 {
		err := l.Transport.Deliver(s.ctx, p)
		require.True(s.t, took(err), "Deliver: %v", err)
		assert.Equal(s.t, l.Late, err != nil, "Late says what Deliver returns")
		s.requireReceived(l, p)
	}
	assert.Equal(s.t, caps, l.Transport.Capabilities(), "capabilities do not change")
}

// cancelledDelivery may finish or fail, but not give up and report success.
func (s suite) cancelledDelivery(l Link) {
	p := s.packetFor(l)
	cancelled, cancel := context.WithCancel(s.ctx)
	cancel()
	if err := l.Transport.Deliver(cancelled, p); took(err) {
		s.requireReceived(l, p)
	} else {
		assert.ErrorIs(s.t, err, context.Canceled)
	}
}
