package guard

import (
	"context"
	"errors"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// DefaultRoom is the most bytes in an answer of a [Guard] that has no [Outbox].
const DefaultRoom = 9000

// minRoom is the least that is worth a delivery. What does not fit stays owed.
const minRoom = 1000

// An Outbox is the transport of one answer. It gathers packets, which count as seen
// only once it is told that the model has them.
type Outbox struct {
	// Adapter is the name under which manifests record the deliveries.
	Adapter string
	// Room is how many bytes the answer can still take.
	Room    int
	Packets []charter.Packet
}

// Capabilities implements [charter.Transport].
func (o *Outbox) Capabilities() charter.Capabilities {
	return charter.Capabilities{Adapter: o.Adapter, Mode: charter.BetweenStep, MaxBytes: o.Room, ReadsFiles: true}
}

// Deliver implements [charter.Transport].
func (o *Outbox) Deliver(_ context.Context, p charter.Packet) error {
	if p.Text == "" {
		return nil // It records a read, which has reached the model already.
	}
	o.Packets, o.Room = append(o.Packets, p), max(o.Room-len(p.Text), 1)
	return charter.ErrAcknowledgeLater
}

// Text joins the packets.
func (o *Outbox) Text() string {
	return strings.Join(lo.Map(o.Packets, func(p charter.Packet, _ int) string { return p.Text }), "")
}

// Acknowledge records that the packets have reached the model.
func (o *Outbox) Acknowledge(ctx context.Context, run *charter.Run) (err error) {
	for _, p := range o.Packets {
		err = errors.Join(err, run.Acknowledge(ctx, p.Manifest.PacketID))
	}
	return err
}
