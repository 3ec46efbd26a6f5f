package architecture_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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

func engine(names ...string) set {
	return lo.Map(names, func(name string, _ int) string { return "./internal/core/" + name })
}

var (
	everything = set{"./..."}
	helpers    = set{"./internal/text/..."}
	core       = set{"./internal/core/..."}
	contract   = set{"./store", "./store/record"}
	// layers are the engine's packages, from the bottom.
	layers = engine("check", "onecall", "region", "work", "ledger", "settings", "runview", "judge", "claims", "packet", "submit", "queue", "lifecycle", "fileguard", "reliance", "inspect", "backup")
	// doors are all of the engine that is open to other adapters, the page and the command.
	doors             = engine("bridge", "reliance", "inspect", "fileguard", "onecall")
	referenceAdapters = set{"./adapter", "./adapter/taskboundary", "./adapter/pull", "./adapter/betweenstep", "./adapter/resident"}
	// plainLibraries only compute.
	plainLibraries = set{
		"github.com/samber/lo/...", "github.com/yuin/goldmark/...", "go.yaml.in/yaml/...", "github.com/pelletier/go-toml/...", "golang.org/x/text/...",
		"github.com/bmatcuk/doublestar/...", "github.com/aymanbagabas/go-udiff/...", "mvdan.cc/sh/...",
	}
	postgres  = set{"./store/postgres", "github.com/jackc/..."}
	modelSDKs = set{"github.com/anthropics/...", "github.com/openai/..."}
	frontEnds = set{"github.com/spf13/...", "github.com/modelcontextprotocol/...", "github.com/danielgtaylor/huma/..."}
	telemetry = set{"./adapter/otel", "go.opentelemetry.io/..."}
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

// oursBut forbids all of this module but the allowed packages.
func oursBut(allowed ...set) func(path string) bool {
	return func(path string) bool { return everything.has(path) && !slices.Concat(allowed...).has(path) }
}

func layerRules() []rule {
	return lo.Map(layers, func(layer string, i int) rule {
		return rule{layer + " imports only what lies below it", set{layer}, false, oursBut(helpers, contract, layers[:i])}
	})
}

var rules = []rule{
	{"the root links only the engine and plain libraries", set{"."}, true, func(path string) bool {
		return set{"database/sql", "net/http", "os/exec"}.has(path) || !isStandard(path) && !slices.Concat(core, contract, helpers, plainLibraries).has(path)
	}},
	{"pure helpers know only each other", helpers, true, oursBut(helpers)},
	{"records know only the pure helpers", set{"./store/record"}, true, oursBut(helpers)},
	{"the store's contract knows only records", set{"./store"}, false, oursBut(set{"./store/record"})},
	{"the bridge needs only the ledger", engine("bridge"), false, oursBut(engine("ledger"))},
	{"stores know neither the engine nor the root", set{"./store/..."}, false, oursBut(set{"./store/..."}, helpers)},
	{"the reference adapters use only the public API", referenceAdapters, false, oursBut(set{"."}, referenceAdapters)},
	{"adapters reach the engine only through its doors", set{"./adapter/..."}, false, oursBut(set{".", "./adapter/...", "./store/..."}, doors, helpers)},
	{"the page and the command reach the engine only through its doors", set{"./internal/web", "./internal/cli", "./internal/agents", "./cmd/..."}, false, func(path string) bool {
		return core.has(path) && !doors.has(path)
	}},
	{"the settings file knows of the engine only its settings", set{"./internal/settingsfile"}, false, func(path string) bool {
		return core.has(path) && !engine("bridge", "check", "settings").has(path)
	}},
	{"adapters leave the choice of a store to the host", set{"./adapter/..."}, false, func(path string) bool {
		return set{"./store/..."}.has(path) && !contract.has(path)
	}},
	{"the command links no model SDK", set{"./cmd/charter"}, true, slices.Concat(modelSDKs, testKits).has},
	{"the client links no store, no server and no more libraries than the root", set{"./adapter/httpapi/client"}, true, func(path string) bool {
		allowed := slices.Concat(set{".", "./adapter/httpapi/internal/wire"}, core, contract, helpers, plainLibraries)
		return set{"database/sql", "os/exec"}.has(path) || !isStandard(path) && !allowed.has(path)
	}},
	{"the root, the stores and the command link no OpenTelemetry", set{".", "./store/...", "./cmd/charter"}, true, telemetry.has},
	{"adapter/otel leaves the choice of an SDK to the host", set{"./adapter/otel"}, true, set{"go.opentelemetry.io/otel/sdk/..."}.has},
	{"a host on SQLite links nothing that it did not ask for", set{".", "./store/sqlite"}, true, slices.Concat(postgres, modelSDKs, frontEnds, testKits).has},
}

// exempt has the imports against the rules: the adapters' suite needs a store to run
// on, and the stores' suite runs the engine on one.
func exempt(importer, path string) bool {
	return importer == "./adapter/adaptertest" && path == "./store/sqlite" || importer == "./store/storetest" && path == "."
}

func TestImportsPointInward(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		packages := list(t, system)
		for _, r := range slices.Concat(rules, layerRules()) {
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

func TestEveryPackageOfTheEngineHasALayer(t *testing.T) {
	for _, p := range list(t, runtime.GOOS) {
		if core.has(p.path) {
			assert.Contains(t, slices.Concat(layers, engine("bridge")), p.path)
		}
	}
}

func TestEveryPackageSaysWhatItIsFor(t *testing.T) {
	for _, p := range list(t, runtime.GOOS) {
		assert.NotEmpty(t, p.doc, "%s has no package comment", p.path)
	}
}

func TestTheRootCanBeReadInOneSitting(t *testing.T) {
	files, err := filepath.Glob("../../*.go")
	require.NoError(t, err)
	sources := lo.Reject(files, func(name string, _ int) bool { return strings.HasSuffix(name, "_test.go") })
	require.NotEmpty(t, sources)
	assert.LessOrEqual(t, len(sources), 12, sources)
	assert.LessOrEqual(t, len(files), 16, files)
}

// A pkg is one of this module's packages, without its tests.
type pkg struct {
	path, doc      string
	imports, links []string
}

func list(t *testing.T, system string) (packages []pkg) {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", "list", "-buildvcs=false", "-f", "{{.Dir}}\t{{.ImportPath}}\t{{.Doc}}\t{{join .Imports \" \"}}\t{{join .Deps \" \"}}", "./...")
	cmd.Dir, cmd.Env, cmd.Stderr = "../..", append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())

	for line := range strings.Lines(string(out)) {
		dir, line, _ := strings.Cut(line, "\t")
		_, err := os.ReadDir(dir) // The test cache then knows that the result depends on it.
		require.NoError(t, err)
		fields := strings.Split(strings.ReplaceAll(line, module, "."), "\t")
		packages = append(packages, pkg{fields[0], fields[1], strings.Fields(fields[2]), strings.Fields(fields[3])})
	}
	return packages
}

func isStandard(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return !strings.Contains(first, ".")
}
