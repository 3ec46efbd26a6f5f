//go:build unix

package sqlite_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
	"github.com/charter/charter/store/sqlite"
)

// inChild runs the test again in a process of its own, which may then give up
// its rights. It reports whether this is that process.
func inChild(t *testing.T) bool {
	const variable = "CHARTER_TEST_CHILD"
	if os.Getenv(variable) != "" {
		return true
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"=1", "TMPDIR=/tmp", "GOTMPDIR=/tmp")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return false
}

func TestAReadOnlyStore(t *testing.T) {
	if !inChild(t) {
		return
	}
	if os.Geteuid() == 0 { // permissions do not bind root
		const nobody = 65534
		require.NoError(t, syscall.Seteuid(nobody))
		t.Cleanup(func() { assert.NoError(t, syscall.Seteuid(0)) })
	}
	for _, readOnly := range []func(path string) string{filepath.Clean, filepath.Dir} {
		path := closedStore(t)
		require.NoError(t, os.Chmod(readOnly(path), 0o500))
		st, err := sqlite.OpenExisting(t.Context(), path)
		if err == nil {
			assert.NoError(t, st.View(t.Context(), readAll))
			err = errors.Join(st.Update(t.Context(), appendEvent), st.Close())
		}
		explains(t, err, path, "is read-only", "get write access")

		for _, name := range append(lo.Must(filepath.Glob(path+"*")), filepath.Dir(path)) {
			require.NoError(t, os.Chmod(name, 0o700))
		}
		assert.NoError(t, opened(t)(sqlite.OpenExisting(t.Context(), path)).Update(t.Context(), appendEvent))
	}
}

func TestAFileThatCannotGrow(t *testing.T) {
	if !inChild(t) {
		return
	}
	path := closedStore(t)
	st := opened(t)(sqlite.Open(t.Context(), path))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 19, Max: 1 << 19}))
	err := st.Update(t.Context(), func(ctx context.Context, tx store.Tx) error {
		return tx.Write(ctx, charter.Batch{Events: []charter.Event{{Seq: 2}}, Texts: []record.Text{{SHA256: "a", Body: strings.Repeat("a", 1<<20)}}})
	})
	explains(t, err, path, "is full", "free some space")
	assert.NoError(t, st.Update(t.Context(), appendEvent))
	assert.Equal(t, 2, count(t, hostDB(t, path), "charter_events"))
}

func TestANewStoreIsPrivate(t *testing.T) {
	path := newPath(t)
	opened(t)(sqlite.Open(t.Context(), path))
	for _, name := range []string{path, path + "-wal", path + "-shm"} {
		info, err := os.Stat(name)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode(), name)
	}
}
