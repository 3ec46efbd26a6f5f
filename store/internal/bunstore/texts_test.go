package bunstore_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/uptrace/bun"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/internal/bunstore"
)

func withSQL(t *testing.T, st charter.Store, fn func(context.Context, bun.Tx) error) {
	t.Helper()
	require.NoError(t, st.Update(t.Context(), func(ctx context.Context, _ store.Tx) error {
		tx, _ := bunstore.Tx(ctx)
		return fn(ctx, tx)
	}))
}

// A history has the texts of each document's versions. An empty one is a deletion.
type history map[string][]string

// editAtRandom makes small edits, and now and then takes up an earlier text of either document.
func editAtRandom(t *testing.T, st charter.Store, edits int) history {
	c, random, h := charter.New(st, nil), rand.New(rand.NewPCG(1, 0)), history{}
	line := func(int) string { return fmt.Sprintf("%x %x\n", random.Uint64(), random.Uint64()) }
	lines := lo.Times(600, line)
	for range edits {
		id := []string{"a.txt", "b.txt"}[random.IntN(2)]
		lines[random.IntN(len(lines))] = line(0)
		text := strings.Join(lines, "")
		if earlier := slices.Concat(h["a.txt"], h["b.txt"], []string{""}); random.IntN(3) == 0 {
			text = earlier[random.IntN(len(earlier))]
		}
		if text != lo.LastOrEmpty(h[id]) {
			_, err := c.Put(t.Context(), charter.Edit{DocumentID: id, Text: text, Delete: text == "", Base: len(h[id])})
			require.NoError(t, err)
			h[id] = append(h[id], text)
		}
	}
	return h
}

func (h history) check(t *testing.T, st charter.Store) {
	c, total := charter.New(st, nil), 0
	require.NoError(t, second(c.Verify(t.Context())))
	for id, texts := range h {
		for i, text := range texts {
			if total += len(text); text != "" {
				got, err := c.Get(t.Context(), charter.Lookup{Target: id, Version: i + 1})
				require.NoError(t, err)
				require.Equal(t, text, got.Text)
			}
		}
	}
	withSQL(t, st, func(ctx context.Context, tx bun.Tx) error {
		for id, texts := range h {
			row := tx.QueryRowContext(ctx, "SELECT count(*) FROM charter_documents d JOIN charter_texts t USING (sha256) WHERE d.id = ? AND t.body = ?", id, []byte(lo.LastOrEmpty(texts)))
			var found int
			require.NoError(t, row.Scan(&found))
			assert.Equal(t, lo.LastOrEmpty(texts) != "", found == 1, "a host's query finds the current text of %s", id)
		}
		var stored int
		require.NoError(t, tx.QueryRowContext(ctx, "SELECT sum(length(body)) FROM charter_texts").Scan(&stored))
		assert.Less(t, stored, total/10)
		return nil
	})
}

func TestOldVersionsAreKeptSmallAndReadBackWhole(t *testing.T) {
	chartertest.EachStore(t, func(t *testing.T, st charter.Store) {
		h := editAtRandom(t, st, 120)
		h.check(t, st)

		var export bytes.Buffer
		require.NoError(t, second(charter.New(st, nil).Export(t.Context(), &export)))
		restored := chartertest.SQLite(t)
		require.NoError(t, second(charter.New(restored, nil).Restore(t.Context(), &export)))
		h.check(t, restored)
	})
}

func TestVerifyFindsADamagedDifference(t *testing.T) {
	for _, damage := range []string{
		"UPDATE charter_texts SET body = substr(body, 1, length(body) - 9) WHERE length(base) > 1",
		"UPDATE charter_texts SET base = sha256 WHERE length(base) > 1",
		"DELETE FROM charter_texts WHERE base = '-'",
	} {
		st := chartertest.SQLite(t)
		editAtRandom(t, st, 12)
		withSQL(t, st, func(ctx context.Context, tx bun.Tx) error { return second(tx.ExecContext(ctx, damage)) })
		found, err := charter.New(st, nil).Verify(t.Context())
		assert.ErrorIs(t, err, charter.ErrDamaged, damage)
		assert.Contains(t, strings.Join(found.Problems, "\n"), "does not match its hash")
		assert.Positive(t, found.Versions, "it goes on to the other records")
	}
}
