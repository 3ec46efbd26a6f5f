package charter

import (
	"context"

	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/packet"
	"github.com/charter/charter/store/record"
)

// A Transport carries packets to a runner. It holds no rule. One is passed with
// each delivery, since any process may serve a run.
type Transport interface {
	Capabilities() Capabilities

	// Deliver hands a packet over. It runs outside any transaction, after the
	// packet and its manifest are recorded. Returning nil acknowledges the
	// packet: only then does the run count as having seen it, and do cursors
	// move. To do that later, return [ErrAcknowledgeLater].
	Deliver(ctx context.Context, p Packet) error
}

// Capabilities describe a [Transport]: its name, its [Mode], and the most that one delivery carries.
type Capabilities = record.Capabilities

// Mode is a way in which context reaches a runner.
type Mode = record.Mode

// The modes. A run can be refreshed in all but the first.
const (
	TaskBoundary   = record.TaskBoundary
	Pull           = record.Pull
	BetweenStep    = record.BetweenStep
	PromptResident = record.PromptResident
)

// NewTransport makes a [Transport] of a function.
func NewTransport(caps Capabilities, deliver func(context.Context, Packet) error) Transport {
	return funcTransport{caps, deliver}
}

type funcTransport struct {
	caps    Capabilities
	deliver func(context.Context, Packet) error
}

func (t funcTransport) Capabilities() Capabilities { return t.caps }

func (t funcTransport) Deliver(ctx context.Context, p Packet) error { return t.deliver(ctx, p) }

// A Packet is what one delivery hands over: the Text for the model, and its [Manifest].
type Packet = record.Packet

// RefreshOptions adjust [Run.Refresh]. The zero value asks for what has changed.
type RefreshOptions struct {
	// Full sends a snapshot, for a runner that has lost its context.
	Full bool
	// Read, unless empty, replaces the run's declared read scopes, and sends the
	// documents that they name unless the run holds them.
	Read []string
	// Attach, unless nil, replaces the run's attachments, and sends the new ones.
	// Unlike a pulled read, that adds no assumption.
	Attach []string
	// Budget is the run's own if 0.
	Budget int
	// Pushed says that the runner did not ask, so its claims are not renewed.
	Pushed bool
}

// Refresh delivers the net changes that the run has not seen, first those that
// would stop it, and returns the packet. With no news it delivers nothing and
// returns nil. What does not fit stays owed, and later refreshes bring it.
// opts may be nil.
//
// To a [PromptResident] transport each delivery replaces the last, so news
// comes as a whole snapshot, which is never split.
func (r *Run) Refresh(ctx context.Context, t Transport, opts *RefreshOptions) (*Packet, error) {
	return packet.Refresh(ctx, r.handle(), t, (*packet.RefreshOptions)(opts))
}

// Wait returns once a refresh may have news, because of an event that follows after. Refresh
// then, and wait again after seq; the first time, pass the Seq of the last manifest. It may
// return with no news, and fails with [ErrEnded] if the run has ended.
//
// Events that do not concern the run cost it next to nothing. It renews no claim, and
// waits out a store that is unavailable.
func (r *Run) Wait(ctx context.Context, after int64) (seq int64, err error) {
	return packet.Wait(ctx, r.handle(), after)
}

// Pull reads a document or a span for the run, in any mode. The packet is the
// bare text. What is pulled goes on the manifest chain, and the run relies on
// it from then on; an outline is recorded, but gives no text to rely on.
func (r *Run) Pull(ctx context.Context, q Lookup, t Transport) (Excerpt, error) {
	return packet.Pull(ctx, r.handle(), ledger.Lookup(q), t)
}

// ErrAcknowledgeLater is how [Transport.Deliver] says that it took the packet,
// and that [Run.Acknowledge] will follow once that has reached the runner.
var ErrAcknowledgeLater = record.ErrAcknowledgeLater

// Acknowledge records that a packet reached the runner. Only this moves cursors
// and what the run has seen. It may be repeated, and called in any order.
func (r *Run) Acknowledge(ctx context.Context, packetID string) error {
	return packet.Acknowledge(ctx, r.handle(), packetID)
}

// Packet returns a packet that was recorded for the run, by the id of the
// packet or of its manifest. Reading it is no delivery.
func (r *Run) Packet(ctx context.Context, id string) (Packet, error) {
	return inspect.Packet(ctx, r.handle(), id)
}
