package postgres

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/pgtest"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A wire counts a store's round trips, and can lose the answer to one.
type wire struct {
	sends, loseAt atomic.Int32
}

// lose breaks the connection in the nth round trip from now.
func (w *wire) lose(n int32) { w.loseAt.Store(w.sends.Load() + n) }

type wiredConn struct {
	net.Conn
	*wire
}

func (c wiredConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	if c.sends.Add(1) == c.loseAt.Load() {
		_, _ = io.ReadFull(c.Conn, make([]byte, 1))
		_ = c.Close()
	}
	return n, err
}

func wired(t *testing.T, url string) (*Store, *wire) {
	w, config := new(wire), lo.Must(parse(url))
	searchPath, dial := takeSearchPath(config), config.DialFunc
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		return wiredConn{conn, w}, err
	}
	never := stdlib.OptionShouldPing(func(context.Context, stdlib.ShouldPingParams) bool { return false })
	db := bun.NewDB(stdlib.OpenDB(*config, never), pgdialect.New())
	return opened(t)(open(t.Context(), db, newEngine(lo.Must(settle(searchPath, nil)), "a test"), true, true)), w
}

func TestFaults(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	url := func(schema string) string { return server.URL() + "&search_path=" + schema }

	t.Run("an update takes five round trips", func(t *testing.T) {
		st, w := wired(t, url("trips"))
		w.sends.Store(0)
		require.NoError(t, st.Update(t.Context(), func(ctx context.Context, tx store.Tx) error {
			return tx.Write(ctx, charter.Batch{
				Events:    []charter.Event{{Seq: lo.Must(tx.Project(ctx)).Seq + 1}},
				Documents: []charter.Document{{ID: "a.md"}}, Runs: []charter.RunState{{ID: "a"}, {ID: "b"}},
				Verdicts: []charter.Verdict{{RunID: "a"}}, Remove: store.Removal{Claims: []record.ClaimKey{{RunID: "a"}}},
			})
		}))
		assert.EqualValues(t, 5, w.sends.Load(), "begin, lock, project, write, commit")
	})

	t.Run("a commit with no answer", func(t *testing.T) {
		st, w := wired(t, url("unanswered"))
		w.lose(5)
		err := st.Update(t.Context(), appendEvent)
		assert.ErrorIs(t, err, charter.ErrUnknownOutcome)
		assert.NotErrorIs(t, err, charter.ErrUnavailable)
		assert.ErrorContains(t, err, "a retry with the same key settles it")
		assert.EqualValues(t, 1, seq(t, st), "it happened, once")
	})

	t.Run("a read outlasts a lost answer at each step", func(t *testing.T) {
		for step := range int32(5) {
			st, w := wired(t, url("reads"))
			w.lose(step + 1)
			assert.NoError(t, st.View(t.Context(), func(ctx context.Context, r store.Reader) error {
				_, err := r.Tokens(ctx, nil)
				return err
			}), "step %d", step+1)
		}
	})

	t.Run("a write with a lost answer before its commit happens once, or is unavailable", func(t *testing.T) {
		for step := range int32(4) {
			st, w := wired(t, url("writes"))
			want := seq(t, st) + 1
			w.lose(step + 1)
			if err := st.Update(t.Context(), appendEvent); err != nil {
				assert.ErrorIs(t, err, charter.ErrUnavailable, "step %d", step+1)
				want--
			}
			assert.Equal(t, want, seq(t, st), "step %d", step+1)
		}
	})

	t.Run("between calls", func(t *testing.T) {
		st := opened(t)(Open(t.Context(), url("between")))
		for i, fault := range []func(){server.CutConnections, server.Restart, server.Kill} {
			fault()
			require.NoError(t, st.Update(t.Context(), appendEvent))
			fault()
			assert.EqualValues(t, i+1, seq(t, st))
		}
	})

	t.Run("within a call", func(t *testing.T) {
		st := opened(t)(Open(t.Context(), url("within")))
		calls := 0
		cutOnce := func(ctx context.Context, r store.Reader) error {
			if calls++; calls == 1 {
				server.CutConnections()
			}
			_, err := r.Tokens(ctx, nil)
			return err
		}
		assert.NoError(t, st.View(t.Context(), cutOnce))
		assert.Equal(t, 2, calls)

		calls = 0
		assert.ErrorIs(t, st.Update(t.Context(), func(ctx context.Context, tx store.Tx) error {
			require.NoError(t, appendEvent(ctx, tx))
			return cutOnce(ctx, tx)
		}), charter.ErrUnavailable)
		assert.Equal(t, 1, calls)
		assert.Zero(t, seq(t, st))
	})

	// Each of the two must be enough alone.
	for name, change := range map[string]func(*Store){
		"listening": func(st *Store) { st.core.Poll = time.Hour },
		"polling":   func(st *Store) { st.core.Poll, st.core.Listen = 10*time.Millisecond, nil },
	} {
		t.Run(name+" outlasts the server", func(t *testing.T) {
			hasty := func(s *settings) { s.reconnect = 0 }
			waiter, writer := opened(t)(Open(t.Context(), url(name), hasty)), opened(t)(Open(t.Context(), url(name)))
			change(waiter)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			for i, fault := range []func(){func() {}, func() {
				server.Stop()
				assert.ErrorIs(t, waiter.Update(ctx, appendEvent), charter.ErrUnavailable)
				server.Restart()
			}, func() {}} {
				done := make(chan error)
				go func() { done <- waiter.Wait(ctx, int64(i)) }()
				time.Sleep(50 * time.Millisecond) // so that its first look finds nothing
				fault()
				require.NoError(t, writer.Update(ctx, appendEvent))
				require.NoError(t, <-done)
			}
		})
	}
}
