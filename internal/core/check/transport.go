package check

import (
	"cmp"
	"context"

	"github.com/charter/charter/store/record"
)

// Transport is charter.Transport, which has the comments.
type Transport interface {
	Capabilities() record.Capabilities
	Deliver(ctx context.Context, p record.Packet) error
}

// CapabilitiesOf returns a transport's capabilities, checked.
func CapabilitiesOf(t Transport) (record.Capabilities, error) {
	if t == nil {
		return record.Capabilities{}, Errorf(record.ErrInvalid, "a delivery needs a transport; use an adapter's, or NewTransport")
	}
	caps := t.Capabilities()
	if caps.Mode == "" {
		return caps, Errorf(record.ErrInvalid, "the transport has no Capabilities.Mode; set one, such as charter.Pull")
	}
	return caps, cmp.Or(Mode(caps.Mode), Name("the adapter", caps.Adapter))
}
