package compat_test

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

const (
	firstFormat    = "testdata/store1-export1"
	openerVariable = "CHARTER_TEST_OPENER"
)

// As a child, the test prints a line when it is ready, and opens a store once its input closes.
func TestMain(m *testing.M) {
	place := os.Getenv(openerVariable)
	if place == "" {
		os.Exit(m.Run())
	}
	fmt.Println()
	_, _ = io.Copy(io.Discard, os.Stdin)
	lo.Must0(lo.Must(open(context.Background(), place)).Close())
}

func readyOpener(t *testing.T, place string) (cmd *exec.Cmd, start io.Closer) {
	cmd = exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), openerVariable+"="+place), os.Stderr
	start, output := lo.Must(cmd.StdinPipe()), lo.Must(cmd.StdoutPipe())
	require.NoError(t, cmd.Start())
	lo.Must(bufio.NewReader(output).ReadByte())
	return cmd, start
}

// eachOldStore gives test new copies of the first format, and a check that one has lost nothing.
func eachOldStore(t *testing.T, test func(t *testing.T, fresh func() string, whole func(place string) *charter.Charter)) {
	read := func(name string) []byte { return lo.Must(os.ReadFile(filepath.Join(firstFormat, name))) }
	want := lo.Must(charter.New(restored(t, read(exportFile)), nil).Export(t.Context(), io.Discard))
	for _, name := range []string{sqliteFile, dumpFile} {
		t.Run(name, func(t *testing.T) {
			test(t, func() string { return placeOf(t, name, read(name)) }, func(place string) *charter.Charter {
				c := charter.New(opened(t, place), nil)
				assert.Equal(t, want, lo.Must(c.Export(t.Context(), io.Discard)))
				return c
			})
		})
	}
}

func direct(t *testing.T, place string) *sql.DB {
	db := lo.Must(sql.Open(lo.Ternary(isPostgres(place), "pgx", "sqlite"), place))
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func TestManyProcessesMigrateOneStore(t *testing.T) {
	eachOldStore(t, func(t *testing.T, fresh func() string, whole func(string) *charter.Charter) {
		place := fresh()
		openers, starts := make([]*exec.Cmd, 6), make([]io.Closer, 6)
		for i := range openers {
			openers[i], starts[i] = readyOpener(t, place)
		}
		for _, start := range starts {
			require.NoError(t, start.Close())
		}
		for _, opener := range openers {
			assert.NoError(t, opener.Wait())
		}
		finishStory(t, whole(place))
	})
}

func TestAKilledMigrationLosesNothing(t *testing.T) {
	eachOldStore(t, func(t *testing.T, fresh func() string, whole func(string) *charter.Charter) {
		// The delays span the migration, on a slow machine or a fast one.
		for delay := time.Millisecond; delay < 100*time.Millisecond; delay *= 2 {
			place := fresh()
			opener, start := readyOpener(t, place)
			require.NoError(t, start.Close())
			time.Sleep(delay)
			_ = opener.Process.Kill() // It may have finished.
			_ = opener.Wait()
			whole(place)
		}
	})
}

func TestAMigrationThatFailsAtItsLastStepChangesNothing(t *testing.T) {
	eachOldStore(t, func(t *testing.T, fresh func() string, whole func(string) *charter.Charter) {
		place := fresh()
		db := direct(t, place)
		lo.Must(db.ExecContext(t.Context(), "CREATE UNIQUE INDEX one_format ON charter_migrations ((version * 0))"))
		_, err := open(t.Context(), place)
		require.Error(t, err)
		_, err = db.ExecContext(t.Context(), "SELECT kept_as FROM charter_events")
		require.ErrorContains(t, err, "kept_as")

		lo.Must(db.ExecContext(t.Context(), "DROP INDEX one_format"))
		finishStory(t, whole(place))
	})
}

// A running process of the first release learns of a newer format by this query.
// If it fails, that process says that the store is damaged and should be restored.
func TestTheFirstReleaseCanTellThatAStoreIsNewer(t *testing.T) {
	const header = `SELECT (SELECT max(version) FROM charter_migrations) FROM (
		SELECT refuse_stale, require_scopes, mandatory, prompts, tracked, stamp, (SELECT max(seq) FROM charter_events) AS seq
		FROM charter_project WHERE id = 'project') AS header`
	eachOldStore(t, func(t *testing.T, fresh func() string, whole func(string) *charter.Charter) {
		place := fresh()
		whole(place)
		var format int
		require.NoError(t, direct(t, place).QueryRowContext(t.Context(), header).Scan(&format))
		assert.Greater(t, format, 1)
	})
}
