package taskboundary_test

import (
	"io"
	"strings"
	"testing"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/adaptertest"
	"github.com/charter/charter/adapter/taskboundary"
)

type inbox struct {
	text   strings.Builder
	jammed bool
}

func (b *inbox) Write(p []byte) (int, error) {
	if b.jammed {
		return 0, io.ErrClosedPipe
	}
	return b.text.Write(p)
}

func TestTransportConforms(t *testing.T) {
	adaptertest.RunTransport(t, func(*testing.T) adaptertest.Link {
		b := &inbox{}
		return adaptertest.Link{
			Transport: taskboundary.NewTransport(b),
			Receive: func(charter.Manifest) (string, error) {
				defer b.text.Reset()
				return b.text.String(), nil
			},
			Break: func() func() {
				b.jammed = true
				return func() { b.jammed = false }
			},
		}
	})
}
