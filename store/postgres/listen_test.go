package postgres

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/internal/testkit/pgtest"
)

func TestProjectsOnOnePoolShareOneListener(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	server := pgtest.Start(t)
	db, elsewhere := hostDB(t, server.URL()), hostDB(t, server.URL())
	db.SetMaxOpenConns(3)
	db.SetMaxIdleConns(3)
	listeners := func(want string) {
		t.Helper()
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			var got string
			require.NoError(t, elsewhere.QueryRowContext(ctx, "SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'LISTEN%'").Scan(&got))
			assert.Equal(t, want, got)
		}, 30*time.Second, 10*time.Millisecond)
	}

	const projects = 12
	var watchers, writers []*Store
	watch := func(project int) {
		schema := WithSchema(fmt.Sprint("project", project))
		st := opened(t)(Wrap(ctx, db.WithNamedArg("copy", project), schema))
		st.core.Poll = time.Hour // only the listener can wake it
		watchers, writers = append(watchers, st), append(writers, opened(t)(Wrap(ctx, elsewhere, schema)))
	}
	allHear := func() {
		t.Helper()
		for i, st := range watchers {
			done, after := make(chan error), seq(t, st)
			go func() { done <- st.Wait(ctx, after) }()
			time.Sleep(10 * time.Millisecond) // so that its first look finds nothing
			require.NoError(t, writers[i].Update(ctx, appendEvent))
			require.NoError(t, <-done)
		}
		listeners("1")
	}
	for project := range projects {
		watch(project)
	}
	watch(0) // a project may be open twice
	allHear()

	server.CutConnections()
	allHear()

	// The listener outlasts the store that started it, and ends with the last.
	require.NoError(t, watchers[0].Close())
	watchers, writers = watchers[1:], writers[1:]
	allHear()
	for _, st := range watchers {
		require.NoError(t, st.Close())
	}
	listeners("0")

	watchers, writers = nil, nil
	watch(0)
	allHear()
}
