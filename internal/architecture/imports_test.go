package architecture_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/charter/charter"

// A set of packages is written as for the go command: "x" is one package, and
// "x/..." takes in those below it. This module's are relative, and its root is ".".
type set []string

func (s set) has(path string) bool {
	return slices.ContainsFunc(s, func(pattern string) bool {
		tree, wide := strings.CutSuffix(pattern, "/...")
		return path == tree || wide && strings.HasPrefix(path, tree+"/")
	})
}

var (
	everything = set{"./..."}
	helpers    = set{
		"./internal/text/markdown", "./internal/text/merge", "./internal/text/pack", "./internal/text/scope",
		"./internal/text/shell", "./internal/text/source", "./internal/text",
	}
	// plainLibraries only compute.
	plainLibraries = set{
		"github.com/samber/lo/...", "github.com/yuin/goldmark/...", "go.yaml.in/yaml/...", "golang.org/x/text/...",
		"github.com/bmatcuk/doublestar/...", "github.com/aymanbagabas/go-udiff/...", "mvdan.cc/sh/...",
	}
	postgres  = set{"./store/postgres", "github.com/jackc/..."}
	modelSDKs = set{"github.com/anthropics/...", "github.com/openai/..."}
	frontEnds = set{"github.com/spf13/...", "github.com/modelcontextprotocol/...", "github.com/danielgtaylor/huma/..."}
	testKits  = set{"testing", "github.com/stretchr/testify/..."}
)

// A rule says what some packages must not import, either themselves or, with
// linked, through any other.
type rule struct {
	name    string
	of      set
	linked  bool
	forbids func(path string) bool
}

var rules = []rule{
	{"the root links only its helpers and plain libraries", set{"."}, true, func(path string) bool {
		return set{"database/sql", "net/http", "os/exec"}.has(path) || !isStandard(path) && !helpers.has(path) && !plainLibraries.has(path)
	}},
	{"pure helpers know only each other", helpers, true, func(path string) bool {
		return everything.has(path) && !helpers.has(path)
	}},
	{"stores know only the root", set{"./store/..."}, false, func(path string) bool {
		return everything.has(path) && !set{".", "./store/..."}.has(path)
	}},
	{"adapters use only the public API", set{"./adapter/..."}, false, set{"./internal/...", "./cmd/...", "./examples/..."}.has},
	{"adapters leave the choice of a store to the host", set{"./adapter/..."}, false, set{"./store/..."}.has},
	{"the command links no model SDK", set{"./cmd/charter"}, true, slices.Concat(modelSDKs, testKits).has},
	{"a host on SQLite links nothing that it did not ask for", set{".", "./store/sqlite"}, true, slices.Concat(postgres, modelSDKs, frontEnds, testKits).has},
}

// exempt has the one import against the rules: the adapters' suite needs a store to run on.
func exempt(importer, path string) bool {
	return importer == "./adapter/adaptertest" && path == "./store/sqlite"
}

func TestImportsPointInward(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		packages := list(t, system)
		for _, r := range rules {
			t.Run(system+"/"+r.name, func(t *testing.T) {
				subjects := lo.Filter(packages, func(p pkg, _ int) bool { return r.of.has(p.path) })
				require.GreaterOrEqual(t, len(subjects), len(r.of), "the rule names a package that is gone")
				for _, p := range subjects {
					imports := lo.Ternary(r.linked, p.links, p.imports)
					assert.Empty(t, lo.Filter(imports, func(path string, _ int) bool { return r.forbids(path) && !exempt(p.path, path) }), p.path)
				}
			})
		}
	}
}

// A pkg is one of this module's packages, without its tests.
type pkg struct {
	path           string
	imports, links []string
}

func list(t *testing.T, system string) (packages []pkg) {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", "list", "-buildvcs=false", "-f", "{{.Dir}}\t{{.ImportPath}}\t{{join .Imports \" \"}}\t{{join .Deps \" \"}}", "./...")
	cmd.Dir, cmd.Env, cmd.Stderr = "../..", append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())

	for line := range strings.Lines(string(out)) {
		dir, line, _ := strings.Cut(line, "\t")
		_, err := os.ReadDir(dir) // The test cache then knows that the result depends on it.
		require.NoError(t, err)
		fields := strings.Split(strings.ReplaceAll(line, module, "."), "\t")
		packages = append(packages, pkg{fields[0], strings.Fields(fields[1]), strings.Fields(fields[2])})
	}
	return packages
}

func isStandard(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return !strings.Contains(first, ".")
}
