//go:build linux

package robustness

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/e2e/robustness/model"
)

// A crew is the worker processes of one test.
type crew struct {
	t *testing.T
	project
	*journal
	// c is the test's own way into the store.
	c        *charter.Charter
	workers  []*worker
	lives    int
	settling sync.WaitGroup
	// stopped ends the work early.
	stopped context.Context
}

type worker struct {
	cmd          *exec.Cmd
	stderr       bytes.Buffer
	busy, exited atomic.Bool
	// unfinished and runs are the calls and runs that it has open. They may be
	// read once gone is closed.
	unfinished map[string]model.Call
	runs       map[string]bool
	gone       chan struct{}
}

// hire starts the worker of a slot. The first one also watches the log.
func (cr *crew) hire(slot int) {
	cr.lives++
	n := len(cr.workers)
	o := orders{Project: cr.project, Life: cr.lives, Agents: (cr.Runs + n - 1 - slot) / n, Seed: *seed, Watch: slot == 0, WatchAfter: cr.watchedUpTo()}
	w := &worker{cmd: exec.CommandContext(cr.t.Context(), lo.Must(os.Executable())), unfinished: map[string]model.Call{}, runs: map[string]bool{}, gone: make(chan struct{})}
	w.cmd.Env, w.cmd.Stderr = append(os.Environ(), ordersVariable+"="+string(lo.Must(json.Marshal(o)))), &w.stderr
	w.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that Ctrl-C reaches only the test
	pipe, err := w.cmd.StdoutPipe()
	require.NoError(cr.t, err)
	require.NoError(cr.t, w.cmd.Start())
	cr.workers[slot] = w

	go func() {
		defer close(w.gone)
		defer w.exited.Store(true)
		for reports := json.NewDecoder(pipe); ; {
			var call model.Call
			if reports.Decode(&call) != nil {
				return // A report that the kill cut short was never acted on.
			}
			cr.record(call)
			w.track(call)
		}
	}()
}

func (w *worker) track(call model.Call) {
	w.busy.Store(true)
	if w.unfinished[call.ID] = call; call.End != 0 {
		delete(w.unfinished, call.ID)
	}
	if call.Kind == model.Start && call.Run != "" {
		w.runs[call.Run] = true
	}
	if call.Outcome == model.Done && (call.Kind == model.Cancel || lo.FromPtr(call.Proposal).Done) || call.Kind == model.Start && call.Outcome == model.Failed {
		delete(w.runs, call.Run)
	}
}

// doom waits for a worker to kill itself in a write to the tracked folder.
func (cr *crew) doom(w *worker) {
	require.NoError(cr.t, w.cmd.Process.Signal(syscall.SIGUSR1))
	cr.await(w.exited.Load)
}

// kill sends a worker SIGKILL. The test then picks up its runs, as a host would
// after a crash: it repeats what was left open, and cancels them.
func (cr *crew) kill(slot int) {
	w := cr.workers[slot]
	cr.workers[slot] = nil
	_ = w.cmd.Process.Kill() // If it has died by itself, its output says why.
	<-w.gone
	assert.EqualError(cr.t, w.cmd.Wait(), "signal: killed")
	require.Empty(cr.t, w.stderr.String())
	cr.add(interrupted, len(w.unfinished))

	for run := range w.runs {
		heir := client{c: cr.c, name: run, report: cr.record}
		cr.settling.Go(func() {
			for _, call := range w.unfinished {
				if call.Run == run && slices.Contains(repeatable, call.Kind) {
					heir.do(cr.t.Context(), call)
				}
			}
			heir.do(cr.t.Context(), model.Call{Kind: model.Cancel, Run: run})
		})
	}
}

func (cr *crew) dismiss() {
	for slot, w := range cr.workers {
		if w != nil {
			cr.kill(slot)
		}
	}
}
