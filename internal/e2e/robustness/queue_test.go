//go:build linux

package robustness

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/pgtest"
)

// queueVariable makes the test binary a worker of a queue.
const queueVariable = "CHARTER_ROBUSTNESS_QUEUE"

// queueLease is so short that claims lapse, and runs outlast theirs.
const queueLease = 300 * time.Millisecond

var discard = charter.NewTransport(charter.Capabilities{Adapter: "robustness", Mode: charter.Pull}, func(context.Context, charter.Packet) error { return nil })

func TestQueueOnSQLite(t *testing.T) {
	drainQueue(t, project{Store: filepath.Join(t.TempDir(), "charter.db")})
}

func TestQueueOnPostgres(t *testing.T) {
	server := pgtest.Start(t)
	drainQueue(t, project{Store: server.URL()}, server.CutConnections, server.Kill)
}

// drainQueue has workers do items that depend on each other, among kills and faults.
// It judges by the log, and by the dependencies as it wrote them.
func drainQueue(t *testing.T, p project, faults ...func()) {
	t.Helper()
	ctx, random := t.Context(), rand.New(rand.NewPCG(*seed, 0))
	c, st, err := p.open(ctx, nil)
	require.NoError(t, err)
	defer func() { assert.NoError(t, st.Close()) }()
	needs := map[string][]string{}
	for n := range *operations / 16 {
		id := document(n)
		needs[id] = lo.Times(min(n, random.IntN(3)), func(int) string { return document(random.IntN(n)) })
		// Later items are the more urgent, so only their dependencies hold them back.
		_, err := c.Put(ctx, charter.Edit{DocumentID: id, Text: fmt.Sprintf("---\nkind: work\npriority: %d\ndepends_on: [%s]\n---\n", -n, strings.Join(needs[id], ", "))})
		require.NoError(t, err)
	}
	_, err = c.Subscribe(ctx, charter.Subscription{ConsumerID: consumer(0), DocumentSelector: "docs/"})
	require.NoError(t, err)

	// Workers fail and come too late only by chance, so these two runs are sure to.
	next := charter.Request{Consumer: consumer(0), Next: true, Lease: queueLease}
	failing, err := c.Start(ctx, next, discard)
	require.NoError(t, err)
	require.NoError(t, failing.Fail(ctx, "on purpose"))
	late, err := c.Start(ctx, next, discard)
	require.NoError(t, err)

	kill := lo.Times(*processes, func(int) func() { return hireForQueue(t, p) })
	defer func() { lo.ForEach(kill, func(kill func(), _ int) { kill() }) }()
	watching, giveUp := context.WithCancel(ctx)
	defer giveUp()
	stalled := time.AfterFunc(stall, giveUp)
	defer stalled.Stop()
	done, killed := map[string]bool{}, 0
	for e, err := range c.Watch(watching, 0) {
		require.NoError(t, err)
		if e.Type == charter.EventWorkCompleted {
			done[e.DocumentID] = true
			stalled.Reset(stall)
		}
		if len(done) == len(needs) {
			break
		}
		if len(done) > len(needs)*(killed+1)/(*kills+1) {
			slot := random.IntN(len(kill))
			kill[slot]()
			kill[slot] = hireForQueue(t, p)
			if killed++; killed%2 == 0 && killed/2 <= len(faults) {
				faults[killed/2-1]()
			}
		}
	}
	require.Len(t, done, len(needs), "the queue stalled")
	time.Sleep(3 * queueLease) // The slow runs have yet to try.
	_, err = late.Submit(ctx, charter.Proposal{Done: true})
	require.ErrorAs(t, err, new(*charter.RefusalError), "a run completed an item that another had")
	auditQueue(t, c, needs)
}

func auditQueue(t *testing.T, c *charter.Charter, needs map[string][]string) {
	t.Helper()
	events, err := c.Events(t.Context(), 0, 0)
	require.NoError(t, err)
	done := map[string]bool{}
	for _, e := range events {
		if e.Type == charter.EventClaimed || e.Type == charter.EventWorkCompleted {
			assert.False(t, done[e.DocumentID], "event %d: %s of %s, which was done", e.Seq, e.Type, e.DocumentID)
			assert.Subset(t, lo.Keys(done), needs[e.DocumentID], "event %d: %s of %s, before what it depends on", e.Seq, e.Type, e.DocumentID)
		}
		if e.Type == charter.EventWorkCompleted {
			done[e.DocumentID] = true
		}
	}
	t.Log(lo.CountValuesBy(events, func(e charter.Event) string { return e.Type }))
	_, err = c.Verify(t.Context())
	assert.NoError(t, err)
}

func hireForQueue(t *testing.T, p project) (kill func()) {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), lo.Must(os.Executable()))
	cmd.Env, cmd.Stderr = append(os.Environ(), queueVariable+"="+string(lo.Must(json.Marshal(p)))), &stderr
	lo.Must(cmd.StdinPipe()) // The worker ends with it, should the test die.
	require.NoError(t, cmd.Start())
	return func() {
		_ = cmd.Process.Kill() // If it has died by itself, its output says why.
		assert.EqualError(t, cmd.Wait(), "signal: killed")
		assert.Empty(t, stderr.String())
	}
}

// workOnQueue heeds no error: a worker may meet any, and only what the store took counts.
func (p project) workOnQueue(ctx context.Context) {
	go func() {
		_, _ = os.Stdin.Read(make([]byte, 1))
		os.Exit(1)
	}()
	c, _, err := p.open(ctx, nil)
	for ; err != nil; c, _, err = p.open(ctx, nil) {
		time.Sleep(retryPause)
	}
	turn := func() {
		req := charter.Request{Consumer: consumer(0), Next: true, Wait: true, Lease: queueLease}
		if rand.N(4) == 0 {
			req.Next, req.Wait, req.WorkItem = false, false, document(rand.N(100))
		}
		run, err := c.Start(ctx, req, discard)
		if err != nil {
			time.Sleep(retryPause)
			return
		}
		switch rand.N(8) {
		case 0:
			_ = run.Fail(ctx, "by chance")
			return
		case 1: // It gives up its claim, and completes the item all the same.
			state, _ := run.State(ctx)
			_ = run.Release(ctx, state.WorkItemID)
			time.Sleep(rand.N(queueLease))
		case 2:
			time.Sleep(2 * queueLease)
		}
		_, _ = run.Submit(ctx, charter.Proposal{Done: true})
	}
	for range 4 {
		go func() {
			for {
				turn()
			}
		}()
	}
	select {}
}
