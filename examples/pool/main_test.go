package main

import (
	"bufio"
	"database/sql"
	"fmt"
	"os"
	osexec "os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const asPool = "CHARTER_EXAMPLE_POOL"

func TestMain(m *testing.M) {
	if os.Getenv(asPool) != "" {
		main()
		return
	}
	m.Run()
}

func TestEveryItemGetsOneRowDespiteAKill(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pool.db")
	self, err := os.Executable()
	require.NoError(t, err)
	first := osexec.CommandContext(t.Context(), self, path)
	first.Env = append(os.Environ(), asPool+"=1")
	out, err := first.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, first.Start())
	lines := bufio.NewScanner(out)
	for range 10 {
		require.True(t, lines.Scan())
	}
	require.NoError(t, first.Process.Kill())
	require.Error(t, first.Wait())

	require.NoError(t, run(t.Context(), path))

	db, err := sql.Open("sqlite", path)
	require.NoError(t, err)
	defer func() { assert.NoError(t, db.Close()) }()
	place := func(n int) (row int) {
		var rows int
		require.NoError(t, db.QueryRowContext(t.Context(), "SELECT count(*), min(rowid) FROM results WHERE item = ?", fmt.Sprintf("work/%d.md", n)).Scan(&rows, &row))
		assert.Equal(t, 1, rows, "item %d", n)
		return row
	}
	for n := 2; n <= items; n++ {
		assert.Less(t, place(n/2), place(n), "item %d came before what it depends on", n)
	}
}
