//go:build linux

package robustness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/e2e/robustness/model"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/postgres"
	"github.com/charter/charter/store/sqlite"
)

// A project is what the processes of one test share. It grows with the number
// of concurrent runs, so that they meet about as often at any size.
type project struct {
	Store string
	// Folder, if set, holds the documents as files.
	Folder string
	Runs   int
}

const mandatory = "docs/rules.md"

func document(n int) string { return fmt.Sprintf("docs/%d.md", n) }
func consumer(n int) string { return fmt.Sprintf("role-%d", n) }

func (p project) documentCount() int { return 3 * p.Runs }
func (p project) consumerCount() int { return 1 + p.Runs/2 }

func (p project) open(ctx context.Context, home charter.Home) (c *charter.Charter, st charter.Store, err error) {
	if strings.HasPrefix(p.Store, "postgres://") {
		st, err = postgres.Open(ctx, p.Store)
	} else {
		st, err = sqlite.Open(ctx, p.Store)
	}
	if err != nil {
		return nil, nil, err
	}
	return charter.New(st, &charter.Options{Home: home}), st, nil
}

// create writes the first versions, and subscribes each consumer to two documents.
func (p project) create(t *testing.T) (*charter.Charter, charter.Store) {
	t.Helper()
	ctx := t.Context()
	home := worktree.New(nil)
	c, st, err := p.open(ctx, home)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, st.Close()) })

	if p.Folder != "" {
		require.NoError(t, os.MkdirAll(filepath.Join(p.Folder, "docs"), 0o755))
		require.NoError(t, home.Track(ctx, c, p.Folder, "docs"))
	}
	for _, id := range append(lo.Times(p.documentCount(), document), mandatory) {
		var first model.Tokens
		for s := range first {
			first[s] = span(id, s)
		}
		_, err := c.Put(ctx, charter.Edit{DocumentID: id, Text: first.Text()})
		require.NoError(t, err)
	}
	require.NoError(t, c.Require(ctx, mandatory))
	for n := range p.consumerCount() {
		for i, include := range []charter.Include{charter.IncludeFull, charter.IncludeNone} {
			_, err := c.Subscribe(ctx, charter.Subscription{ConsumerID: consumer(n), DocumentSelector: document((2*n + i) % p.documentCount()), Include: include})
			require.NoError(t, err)
		}
	}
	return c, st
}

// audit returns the calls with all that the store and the folder hold now.
func (p project) audit(t *testing.T, c *charter.Charter, st charter.Store, calls []*model.Call) model.History {
	t.Helper()
	ctx, h := t.Context(), model.History{Calls: calls}
	require.NoError(t, c.Sync(ctx))
	verification, err := c.Verify(ctx)
	if h.Damage = verification.Problems; !errors.Is(err, charter.ErrDamaged) || len(h.Damage) == 0 {
		require.NoError(t, err)
	}
	require.NoError(t, st.View(ctx, func(ctx context.Context, r store.Reader) error {
		h.Store = charter.Batch{}
		return r.Scan(ctx, func(b charter.Batch) error {
			all := &h.Store
			all.Project = lo.CoalesceOrEmpty(b.Project, all.Project)
			all.Texts, all.Events, all.Versions = append(all.Texts, b.Texts...), append(all.Events, b.Events...), append(all.Versions, b.Versions...)
			all.Subscriptions, all.Runs, all.Verdicts = append(all.Subscriptions, b.Subscriptions...), append(all.Runs, b.Runs...), append(all.Verdicts, b.Verdicts...)
			all.Manifests, all.Packets, all.Deliveries = append(all.Manifests, b.Manifests...), append(all.Packets, b.Packets...), append(all.Deliveries, b.Deliveries...)
			return nil
		})
	}))
	if p.Folder != "" {
		entries, err := os.ReadDir(filepath.Join(p.Folder, "docs"))
		require.NoError(t, err)
		h.Files = map[string]string{}
		for _, entry := range entries {
			id := "docs/" + entry.Name()
			content, err := os.ReadFile(filepath.Join(p.Folder, id))
			require.NoError(t, err)
			h.Files[id] = string(content)
		}
	}
	return h
}
