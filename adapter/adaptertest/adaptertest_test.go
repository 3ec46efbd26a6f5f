package adaptertest_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/adaptertest"
)

// A mailbox is a transport that acknowledges late, and can be given a fault.
type mailbox struct {
	maxBytes int
	fault    string

	jammed bool
	text   string
}

func (m *mailbox) Capabilities() charter.Capabilities {
	return charter.Capabilities{Adapter: "mailbox", Mode: charter.Pull, MaxBytes: m.maxBytes}
}

func (m *mailbox) Deliver(ctx context.Context, p charter.Packet) error {
	switch {
	case m.jammed && m.fault == "hides failure", ctx.Err() != nil && m.fault == "gives up quietly":
		return charter.ErrAcknowledgeLater
	case m.jammed:
		return errors.New("the mailbox is jammed")
	}
	m.text = p.Text
	switch m.fault {
	case "drops returns":
		m.text = strings.ReplaceAll(p.Text, "\r", "")
	case "truncates":
		m.text = p.Text[:min(len(p.Text), 64<<10)]
	case "acknowledges early":
		return nil
	}
	return charter.ErrAcknowledgeLater
}

func (m mailbox) open(*testing.T) adaptertest.Link {
	return adaptertest.Link{
		Transport: &m,
		Late:      true,
		Receive:   func(charter.Manifest) (string, error) { return m.text, nil },
		Break: func() func() {
			m.jammed = true
			return func() { m.jammed = false }
		},
	}
}

const faultVariable = "ADAPTERTEST_FAULT"

func TestMailbox(t *testing.T) {
	adaptertest.RunTransport(t, mailbox{fault: os.Getenv(faultVariable)}.open)
}

func TestLimitedMailbox(t *testing.T) { adaptertest.RunTransport(t, mailbox{maxBytes: 2048}.open) }

// The suite has to fail, so it runs in a process of its own.
func TestTheSuiteCatchesFaults(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	for fault, check := range map[string]string{
		"drops returns":      "HostileText",
		"truncates":          "LargePacket",
		"hides failure":      "FailedRefresh",
		"gives up quietly":   "CancelledDelivery",
		"acknowledges early": "LateAcknowledgement",
	} {
		t.Run(fault, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), self, "-test.run=^TestMailbox$/^"+check+"$")
			cmd.Env = append(os.Environ(), faultVariable+"="+fault)
			out, err := cmd.CombinedOutput()
			require.Error(t, err)
			assert.Contains(t, string(out), "--- FAIL: TestMailbox/"+check)
		})
	}
}
