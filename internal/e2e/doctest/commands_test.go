//go:build unix

package doctest

import (
	"database/sql"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"
	"mvdan.cc/sh/v3/shell"
)

func TestCommands(t *testing.T) {
	bin := t.TempDir()
	built, err := exec.CommandContext(t.Context(), "go", "build", "-C", root, "-o", bin, "./cmd/charter").CombinedOutput()
	require.NoError(t, err, "%s", built)
	eachPage(t, func(t *testing.T, p page) {
		s := newSession(t, bin)
		s.runBlocks(p)
		s.runQueries(p)
		for _, span := range p.spans {
			assert.NoError(t, s.checkSpan(span), "%s: `%s`", p.name, span)
		}
	})
	t.Run("the checks can fail", func(t *testing.T) {
		t.Parallel()
		s := newSession(t, bin)
		for script, fault := range map[string]string{
			"charter get docs/gone.md | cat":                "exited 1",
			"chartre ls":                                    "exited 127",
			"charter serve --port 1":                        "unknown flag",
			"charter import --stor postgres://example.test": "unknown flag",
			"for i in 1; do go test ./nowhere; true; done":  "no package",
			"npm ci --prefix docs":                          "package-lock.json",
		} {
			assert.ErrorContains(t, s.run(block{text: script}), fault, script)
		}
		assert.ErrorContains(t, s.run(block{text: "charter ls", exit: "3"}), "exited 0")
		assert.ErrorContains(t, s.run(block{text: "false; false", exit: "1"}), "exited 1")
		assert.ErrorContains(t, s.run(block{text: "charter ls", output: "docs/gone.md"}), "printed")
		assert.ErrorContains(t, s.checkSpan("charter rebase RUN [--force]"), "--force")
		assert.ErrorContains(t, s.checkSpan("charter fly"), "unknown command")
	})
}

var runBy = regexp.MustCompile(`<!-- run by: go (test .*) -->`)

func (s *session) runBlocks(p page) {
	if comment := runBy.FindSubmatch(p.source); comment != nil {
		args := strings.Fields(string(comment[1]))
		require.NoError(s.t, checkGo(args))
		tests := sources()[filepath.Clean(parseGo(args).patterns[0])].text.String()
		if !strings.Contains(tests, filepath.Base(p.name)+`"`) {
			s.t.Errorf("go %s does not read %s", comment[1], p.name)
		}
		return
	}
	for _, b := range p.blocksIn("sh") {
		require.NoError(s.t, s.run(b), b.place)
	}
}

func (s *session) runQueries(p page) {
	for _, b := range p.blocksIn("sql") {
		require.NoError(s.t, s.run(block{text: "charter status"}))
		db, err := sql.Open("sqlite", filepath.Join(s.clone, ".git", "charter", "charter.db"))
		require.NoError(s.t, err)
		var rows int
		assert.NoError(s.t, db.QueryRowContext(s.t.Context(), "SELECT count(*) FROM (\n"+strings.TrimRight(b.text, ";\n")+")").Scan(&rows), b.place)
		assert.NotZero(s.t, rows, b.place)
		require.NoError(s.t, db.Close())
	}
}

var (
	goSpan      = regexp.MustCompile(`^(?:\w+=\S+\s)*go\s((?s:.+))`)
	charterSpan = regexp.MustCompile(`^(?:\w+=\S+\s)*(charter\s)?([a-z]+(?:\s[a-z]+\b)?)`)
	longFlag    = regexp.MustCompile(`--[a-z][a-z-]*`)
)

// checkSpan checks a command in prose, where it has placeholders and cannot run.
// One of charter's may leave out the program's name.
func (s *session) checkSpan(span string) error {
	if call := goSpan.FindStringSubmatch(span); call != nil {
		args, err := shell.Fields(call[1], func(string) string { return "" })
		if err != nil {
			return err
		}
		return checkGo(args)
	}
	call, flags := charterSpan.FindStringSubmatch(span), longFlag.FindAllString(span, -1)
	if call == nil || call[1] == "" && flags == nil {
		return nil
	}
	help, err := s.help(strings.Fields(call[2]))
	if err != nil {
		return lo.Ternary(call[1] == "", nil, err)
	}
	known := longFlag.FindAllString(help, -1)
	for _, flag := range flags {
		if !slices.Contains(known, flag) {
			return fmt.Errorf("charter %s has no flag %s", call[2], flag)
		}
	}
	return nil
}
