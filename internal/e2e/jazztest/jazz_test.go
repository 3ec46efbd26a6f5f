package jazztest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	_ "github.com/charter/charter/internal/cli" // So its modules are downloaded before the sandbox builds it.
	"github.com/charter/charter/internal/testkit/sandboxtest"
)

func TestAgainstARealJazz(t *testing.T) {
	folder, err := filepath.Abs("../../../adapter/jazz")
	require.NoError(t, err)
	sandboxtest.Node(t, 24)
	_, err = os.Stat(filepath.Join(folder, "dist"))
	sandboxtest.Need(t, err == nil, "`npm ci` in adapter/jazz")
	for _, inputs := range []string{"dist", "test", "../../docs"} {
		// The test cache then knows that the result depends on them.
		_, err := os.ReadDir(filepath.Join(folder, inputs))
		require.NoError(t, err)
	}
	if !sandboxtest.Enter(t) {
		return
	}
	bin := t.TempDir()
	built, err := exec.CommandContext(t.Context(), "go", "build", "-C", "../../..", "-o", bin, "./cmd/charter").CombinedOutput()
	require.NoError(t, err, "%s", built)
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))

	files, err := filepath.Glob(filepath.Join(folder, "test", "*.test.ts"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			node := sandboxtest.NewHome(t).Command("node", "--test", "--test-reporter=spec", "--test-timeout=180000", file)
			node.Stdout, node.Stderr = t.Output(), t.Output()
			require.NoError(t, node.Run())
		})
	}
}

// Go leaves a folder with a go.mod out of the module's zip, and out of ./... too.
func TestAGoHostDownloadsNoneOfIt(t *testing.T) {
	assert.FileExists(t, "../../../adapter/jazz/go.mod")
}
