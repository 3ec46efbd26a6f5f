package hook

import (
	"context"
	"errors"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// An outbox is the transport of one hook. It gathers packets for the answer, and
// acknowledges them once that is written.
type outbox struct {
	adapter string
	// room is how many bytes the answer can still take.
	room    int
	packets []charter.Packet
}

// minRoom is the least that is worth a delivery. What does not fit stays owed.
const minRoom = 1000

func (o *outbox) Capabilities() charter.Capabilities {
	return charter.Capabilities{Adapter: o.adapter, Mode: charter.BetweenStep, MaxBytes: o.room, ReadsFiles: true}
}

func (o *outbox) Deliver(_ context.Context, p charter.Packet) error {
	if p.Text == "" {
		return nil // It records a read, which has reached the model already.
	}
	o.packets, o.room = append(o.packets, p), max(o.room-len(p.Text), 1)
	return charter.ErrAcknowledgeLater
}

func (o *outbox) text() string {
	return strings.Join(lo.Map(o.packets, func(p charter.Packet, _ int) string { return p.Text }), "")
}

// remarks reports whether there is something to say of a file that was read.
func (o *outbox) remarks() bool {
	return lo.SomeBy(o.packets, func(p charter.Packet) bool { return p.Manifest.Via == charter.ViaPull })
}

func (o *outbox) acknowledge(ctx context.Context, run *charter.Run) (err error) {
	for _, p := range o.packets {
		err = errors.Join(err, run.Acknowledge(ctx, p.Manifest.PacketID))
	}
	return err
}
