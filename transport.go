package charter

import (
	"cmp"
	"context"
	"errors"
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

// ErrAcknowledgeLater is how [Transport.Deliver] says that it took the packet,
// and that [Run.Acknowledge] will follow once that has reached the runner.
var ErrAcknowledgeLater = errors.New("the packet will be acknowledged later")

// Capabilities describe a [Transport].
type Capabilities struct {
	// Adapter names it in manifests.
	Adapter string
	// Mode is needed. It becomes that of a run which the transport starts.
	Mode Mode
	// MaxBytes limits one delivery; 0 is no limit. A larger packet is split, and
	// refreshes bring the rest.
	MaxBytes int
	// ReadsFiles says that the runner reads documents from their files itself.
	// A snapshot then holds only what is never cut, with an index of the rest,
	// and a change comes as a diff even if Charter never gave the text.
	ReadsFiles bool
}

// A Packet is what one delivery hands over.
type Packet struct {
	// Text is for the model. Of a pulled read it is the bare text.
	Text     string   `json:"packet"`
	Manifest Manifest `json:"manifest"`
	// Texts holds what Text quotes for each of Manifest.Entries, in their order.
	Texts []string `json:"-"`
	// Merged is set by [Run.Rebase].
	Merged []Merged `json:"documents,omitempty"`
}

// NewTransport makes a [Transport] of a function.
func NewTransport(caps Capabilities, deliver func(context.Context, Packet) error) Transport {
	return funcTransport{caps, deliver}
}

type funcTransport struct {
	caps    Capabilities
	deliver func(context.Context, Packet) error
}

func (t funcTransport) Capabilities() Capabilities                  { return t.caps }
func (t funcTransport) Deliver(ctx context.Context, p Packet) error { return t.deliver(ctx, p) }

func capabilitiesOf(t Transport) (Capabilities, error) {
	if t == nil {
		return Capabilities{}, errorf(ErrInvalid, "a delivery needs a transport; use an adapter's, or NewTransport")
	}
	caps := t.Capabilities()
	if caps.Mode == "" {
		return caps, errorf(ErrInvalid, "the transport has no Capabilities.Mode; set one, such as charter.Pull")
	}
	return caps, cmp.Or(checkMode(caps.Mode), checkName("the adapter", caps.Adapter))
}

// limit returns the smaller of a budget and what one delivery can carry.
func (c Capabilities) limit(budget int) int {
	if c.MaxBytes > 0 {
		return min(budget, c.MaxBytes)
	}
	return budget
}
