package sqlite_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
	"github.com/charter/charter/store/sqlite"
	"github.com/charter/charter/store/storetest"
)

func inMemory(t *testing.T) *sqlite.Store { return opened(t)(sqlite.Open(t.Context(), ":memory:")) }

func TestConformanceInMemory(t *testing.T) {
	storetest.Run(t, func(t *testing.T) charter.Store { return inMemory(t) })
}

func TestEachStoreInMemoryIsItsOwnAndMakesNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("TMPDIR", ".")
	first, second := charter.New(inMemory(t), nil), charter.New(inMemory(t), nil)
	lo.Must(first.Put(t.Context(), charter.Edit{DocumentID: "plan.md", Text: "# Plan\n", Actor: "editor"}))
	_, err := second.Get(t.Context(), charter.Lookup{Target: "plan.md"})
	assert.ErrorIs(t, err, charter.ErrNotFound)

	_, err = sqlite.OpenExisting(t.Context(), ":memory:")
	assert.ErrorIs(t, err, charter.ErrNotFound)
	for _, uri := range []string{"file::memory:", "file::memory:?cache=shared", "file:test?mode=memory&cache=shared", ":memory:?cache=shared"} {
		_, err = sqlite.Open(t.Context(), uri)
		assert.ErrorIs(t, err, charter.ErrInvalid)
		explains(t, err, uri, `":memory:"`)
	}
	assert.Empty(t, lo.Must(os.ReadDir(".")))
}

// Some of these writes outgrow SQLite's cache, and so reach the pages before they end.
func TestReadersInMemorySeeOnlyWholeCommits(t *testing.T) {
	ctx, st, undone := t.Context(), inMemory(t), errors.New("undone")
	const writes = 30
	keys := lo.Times(writes+1, func(i int) string { return fmt.Sprint(i) })
	var writer, readers sync.WaitGroup
	stop := make(chan struct{})
	for range 4 {
		readers.Go(func() {
			for {
				assert.NoError(t, st.View(ctx, func(ctx context.Context, r store.Reader) error {
					p := lo.Must(r.Project(ctx))
					texts, err := r.Texts(ctx, keys)
					assert.Len(t, texts, int(p.Seq))
					return err
				}))
				select {
				case <-stop:
					return
				case <-time.After(time.Millisecond):
				}
			}
		})
	}
	for i := range writes {
		writer.Go(func() {
			outcome := lo.Ternary(i%3 == 0, undone, nil)
			assert.Equal(t, outcome, st.Update(ctx, func(ctx context.Context, tx store.Tx) error {
				text := record.Text{SHA256: keys[i], Body: strings.Repeat("a", lo.Ternary(i%15 < 2, 3<<20, 5000))}
				assert.NoError(t, errors.Join(tx.Write(ctx, charter.Batch{Texts: []record.Text{text}}), appendEvent(ctx, tx)))
				return outcome
			}))
		})
	}
	writer.Wait()
	close(stop)
	readers.Wait()
	require.NoError(t, st.Update(ctx, func(ctx context.Context, tx store.Tx) error {
		host, _ := sqlite.Tx(ctx)
		assert.Equal(t, "ok", pragma(ctx, t, host, "integrity_check"))
		assert.EqualValues(t, writes*2/3, lo.Must(tx.Project(ctx)).Seq)
		return nil
	}))
}

func TestAStoreInMemoryFollowsTheClockOfSynctest(t *testing.T) {
	for range 2 { // nothing of one bubble may reach the next
		synctest.Test(t, func(t *testing.T) {
			c := charter.New(inMemory(t), nil)
			heard := make(chan charter.Event, 1)
			go func() {
				for e, err := range c.Watch(t.Context(), 0) {
					assert.NoError(t, err)
					heard <- e
					return
				}
			}()
			time.Sleep(365 * 24 * time.Hour)
			lo.Must(c.Put(t.Context(), charter.Edit{DocumentID: "plan.md", Text: "# Plan\n", Actor: "editor"}))
			synctest.Wait()
			require.Len(t, heard, 1)
			assert.WithinDuration(t, time.Now(), (<-heard).CreatedAt, 0)
		})
	}
}

func TestWrapRefusesAPoolOfSeparateDatabases(t *testing.T) {
	_, err := sqlite.Wrap(t.Context(), hostDB(t, ":memory:"))
	assert.ErrorIs(t, err, charter.ErrInvalid)
	explains(t, err, "SetMaxOpenConns(1)")

	single := hostDB(t, ":memory:")
	single.SetMaxOpenConns(1)
	assert.NoError(t, opened(t)(sqlite.Wrap(t.Context(), single)).Update(t.Context(), appendEvent))
	assert.NoError(t, opened(t)(sqlite.Wrap(t.Context(), hostDB(t, "file:wrapped?mode=memory&cache=shared"))).Update(t.Context(), appendEvent))
}
