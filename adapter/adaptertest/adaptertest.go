// Package adaptertest checks that an adapter carries packets faithfully: the
// runner gets exactly what the manifest says, and nothing else counts as seen.
//
// [RunTransport] checks a [charter.Transport]:
//
//	func TestConformance(t *testing.T) {
//		adaptertest.RunTransport(t, func(t *testing.T) adaptertest.Link {
//			inbox := newInbox(t)
//			return adaptertest.Link{Transport: New(inbox), Receive: inbox.Next, Break: inbox.Jam}
//		})
//	}
//
// [Run] checks an adapter that keeps its transport to itself, such as a server,
// through a [Driver] that acts as its client.
package adaptertest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/store/sqlite"
)

// Consumer is the consumer of all the suite's runs. It exists by the time that a
// driver is opened.
const Consumer = "runner"

// A Driver plays a runner at the far end of an adapter. The texts that it
// returns are packets as that runner got them. A check that needs a function
// which is nil is skipped.
type Driver struct {
	// Start opens a run, and takes its first packet all the way to the
	// acknowledgement. The suite sets only Consumer and Budget.
	Start func(ctx context.Context, req charter.Request) (runID, text string, err error)
	// Refresh does the same for the run's next packet. With no news, text is "".
	// It is nil only in task-boundary mode.
	Refresh func(ctx context.Context, runID string) (text string, err error)
	// Hold is Refresh for an adapter that acknowledges late. It stops short of that.
	Hold func(ctx context.Context, runID string) (text string, acknowledge func() error, err error)
	// Break keeps packets from reaching the runner, until mend is called.
	Break func() (mend func())
	// MaxBytes is the adapter's limit on one delivery: 0 for none, or at least
	// 2 KiB. If it can be set, run the suite with a limit and without.
	MaxBytes int
}

// Run checks an adapter in subtests. Each calls open with a new project in a
// temporary SQLite file.
func Run(t *testing.T, open func(t *testing.T, c *charter.Charter) Driver) {
	for _, check := range []struct {
		name string
		run  func(suite)
	}{
		{"FirstPacket", suite.firstPacket},
		{"Refresh", suite.refreshed},
		{"HostileText", suite.hostileText},
		{"LargePacket", suite.largePacket},
		{"RepeatedText", suite.repeatedText},
		{"Limit", suite.limit},
		{"FailedStart", suite.failedStart},
		{"FailedRefresh", suite.failedRefresh},
		{"Cancellation", suite.cancellation},
		{"LateAcknowledgement", suite.lateAcknowledgement},
	} {
		t.Run(check.name, func(t *testing.T) {
			s := newSuite(t)
			s.driver = open(t, s.c)
			check.run(s)
		})
	}
}

// A suite is one check's project.
type suite struct {
	t      *testing.T
	ctx    context.Context
	c      *charter.Charter
	driver Driver
}

func newSuite(t *testing.T) suite {
	// An adapter that hangs fails here.
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	st, err := sqlite.Open(ctx, ":memory:")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, st.Close()) })
	c := charter.New(st, nil)
	_, err = c.Subscribe(ctx, charter.Subscription{ConsumerID: Consumer, DocumentSelector: "**"})
	require.NoError(t, err)
	return suite{t: t, ctx: ctx, c: c}
}

func (s suite) put(id, text string) {
	s.t.Helper()
	_, err := s.c.Put(s.ctx, charter.Edit{DocumentID: id, Text: text, Force: true, Actor: "editor"})
	require.NoError(s.t, err)
}

// start returns a run whose first packet arrived intact.
func (s suite) start(budget int) (*charter.Run, string) {
	s.t.Helper()
	id, text, err := s.driver.Start(s.ctx, charter.Request{Consumer: Consumer, Budget: budget})
	require.NoError(s.t, err)
	run, err := s.c.Run(s.ctx, id)
	require.NoError(s.t, err)
	s.requireLastPacket(run, text)
	return run, text
}

// refresh returns a packet that arrived intact, or "".
func (s suite) refresh(run *charter.Run) string {
	s.t.Helper()
	text, err := s.driver.Refresh(s.ctx, run.ID())
	require.NoError(s.t, err)
	if text != "" {
		s.requireLastPacket(run, text)
	}
	return text
}

func (s suite) manifests(run *charter.Run) []charter.Manifest {
	s.t.Helper()
	chain, err := run.Manifests(s.ctx, 0, 0)
	require.NoError(s.t, err)
	return chain
}

func (s suite) requireLastPacket(run *charter.Run, text string) {
	s.t.Helper()
	chain := s.manifests(run)
	p, err := run.Packet(s.ctx, chain[len(chain)-1].ID)
	require.NoError(s.t, err)
	s.requireSame(p.Text, text)
	if s.driver.MaxBytes > 0 {
		require.LessOrEqual(s.t, len(text), s.driver.MaxBytes, "the packet is over the limit")
	}
}

// requireSame shows only where two texts part, since they may be large.
func (s suite) requireSame(want, got string) {
	s.t.Helper()
	at := 0
	for at < min(len(want), len(got)) && want[at] == got[at] {
		at++
	}
	if want != got {
		s.t.Fatalf("the runner did not get the packet: from byte %d, want %.60q, got %.60q", at, want[at:], got[at:])
	}
}

// progress is all that an acknowledgement moves.
type progress struct {
	knows  map[string]int
	cursor int64
}

func (s suite) progress(run *charter.Run) progress {
	s.t.Helper()
	e, err := run.Explain(s.ctx)
	require.NoError(s.t, err)
	return progress{e.Knows, s.cursor()}
}

func (s suite) cursor() int64 {
	s.t.Helper()
	subscriptions, err := s.c.Subscriptions(s.ctx, Consumer)
	require.NoError(s.t, err)
	return subscriptions[0].Cursor
}

func (s suite) skipUnless(has bool, what string) {
	s.t.Helper()
	if !has {
		s.t.Skipf("the driver has no %s", what)
	}
}
