package bunstore_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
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
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/postgres"
	"github.com/charter/charter/store/sqlite"
)

const (
	writerVariable = "CHARTER_TEST_WRITER"
	eventsEach     = 20
)

func TestMain(m *testing.M) {
	where := os.Getenv(writerVariable)
	if where == "" {
		os.Exit(m.Run())
	}
	if err := writer(context.Background(), where); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// writer is a child process. It prints a line when it is ready, starts when its
// input closes, and prints a line for each event that it has committed.
func writer(ctx context.Context, where string) error {
	fmt.Println()
	_, _ = io.Copy(io.Discard, os.Stdin)
	st, err := open(ctx, where)
	if err != nil {
		return err
	}
	for range eventsEach {
		if err := st.Update(ctx, appendEvent); err != nil {
			return err
		}
		fmt.Println()
	}
	return st.Close()
}

func open(ctx context.Context, where string) (charter.Store, error) {
	if strings.HasPrefix(where, "postgres") {
		return postgres.Open(ctx, where)
	}
	return sqlite.Open(ctx, where)
}

func appendEvent(ctx context.Context, tx store.Tx) error {
	p, err := tx.Project(ctx)
	if err != nil {
		return err
	}
	return tx.Write(ctx, charter.Batch{Events: []charter.Event{{Seq: p.Seq + 1, CreatedAt: p.Now}}})
}

type process struct {
	*exec.Cmd
	start  io.Closer
	output *bufio.Reader
}

func readyWriter(t *testing.T, where string) process {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), writerVariable+"="+where), os.Stderr
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	p := process{cmd, input, bufio.NewReader(output)}
	require.NoError(t, second(p.output.ReadByte()))
	return p
}

// finish returns how many commits the process reported.
func (p process) finish() (int, error) {
	lines, _ := io.ReadAll(p.output)
	return len(lines), p.Wait()
}

func eachPlace(t *testing.T, fn func(t *testing.T, fresh func() string)) {
	t.Run("sqlite", func(t *testing.T) { fn(t, func() string { return filepath.Join(t.TempDir(), "charter.db") }) })
	t.Run("postgres", func(t *testing.T) { fn(t, func() string { return pgtest.URL(t) }) })
}

// log opens the store and returns its events.
func log(t *testing.T, where string) (events []charter.Event) {
	st, err := open(t.Context(), where)
	require.NoError(t, err)
	require.NoError(t, st.View(t.Context(), func(ctx context.Context, r store.Reader) (err error) {
		events, err = r.Events(ctx, store.EventQuery{})
		return err
	}))
	require.NoError(t, st.Close())
	return events
}

func TestManyProcessesCreateAndWriteOneStore(t *testing.T) {
	eachPlace(t, func(t *testing.T, fresh func() string) {
		where := fresh()
		writers := make([]process, 12)
		for i := range writers {
			writers[i] = readyWriter(t, where)
		}
		for _, w := range writers {
			require.NoError(t, w.start.Close())
		}
		for _, w := range writers {
			assert.NoError(t, second(w.finish()))
		}
		events := log(t, where)
		require.Len(t, events, len(writers)*eventsEach)
		for i := 1; i < len(events); i++ {
			assert.False(t, events[i].CreatedAt.Before(events[i-1].CreatedAt), "the clock is read under the lock")
		}
	})
}

func TestAKilledProcessLeavesAStoreThatOpens(t *testing.T) {
	eachPlace(t, func(t *testing.T, fresh func() string) {
		// The delays span the migration and the first writes, on a slow machine or a fast one.
		for delay := 500 * time.Microsecond; delay < 100*time.Millisecond; delay = delay * 8 / 5 {
			where := fresh()
			w := readyWriter(t, where)
			require.NoError(t, w.start.Close())
			time.Sleep(delay)
			_ = w.Process.Kill() // it may have finished
			acknowledged, _ := w.finish()
			assert.GreaterOrEqual(t, len(log(t, where)), acknowledged)
		}
	})
}

func TestCancellingDoesNotFreeTheLockEarly(t *testing.T) {
	eachPlace(t, func(t *testing.T, fresh func() string) {
		where := fresh()
		holder, other := lo.Must(open(t.Context(), where)), lo.Must(open(t.Context(), where))
		ctx, cancel := context.WithCancel(t.Context())
		assert.NoError(t, holder.Update(ctx, func(ctx context.Context, tx store.Tx) error {
			err := appendEvent(ctx, tx)
			cancel()
			brief, stop := context.WithTimeout(t.Context(), 100*time.Millisecond)
			defer stop()
			assert.ErrorIs(t, other.Update(brief, appendEvent), context.DeadlineExceeded)
			return err
		}))
		assert.NoError(t, errors.Join(holder.Close(), other.Close()))
		assert.Len(t, log(t, where), 1)
	})
}

func TestWaitSeesAnotherProcess(t *testing.T) {
	eachPlace(t, func(t *testing.T, fresh func() string) {
		where := fresh()
		st, err := open(t.Context(), where)
		require.NoError(t, err)
		w := readyWriter(t, where)
		require.NoError(t, w.start.Close())
		require.NoError(t, st.Wait(t.Context(), eventsEach-1))
		assert.Len(t, log(t, where), eventsEach)
		assert.NoError(t, second(w.finish()))
		assert.NoError(t, st.Close())
	})
}
