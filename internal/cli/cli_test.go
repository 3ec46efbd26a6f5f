package cli

import (
	"bytes"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/pgtest"
)

func TestEveryCommandHasAnExampleAndIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join("..", "..", "docs", "cli.md"))
	require.NoError(t, err)
	for _, cmd := range (&app{}).rootCommand().Commands() {
		if cmd.Name() == "help" || cmd.Name() == "completion" || cmd.Hidden {
			continue
		}
		assert.True(t, hasExample(cmd), "%s has no example", cmd.Name())
		assert.True(t, bytes.Contains(manual, []byte("`"+cmd.Name())), "docs/cli.md lacks %s", cmd.Name())
	}
}

func hasExample(cmd *cobra.Command) bool {
	return cmd.Example != "" || cmd.HasSubCommands() && hasExample(cmd.Commands()[0])
}

func TestTextCannotDriveTheTerminal(t *testing.T) {
	const hostile = "\x1b]0;title\a\u009b2J\r\u202e"
	s := seeded(t)
	run := s.start()
	text := "---\nstatus: \"\\e[2J\"\n---\n# API\n\n## Auth" + hostile + "\n\n" + hostile + "x\n"
	s.ok("put", "api.md", s.save("new.md", text), "--force", "-m", "Why"+hostile)

	for _, args := range [][]string{
		{"diff", "api.md"}, {"log", "api.md"}, {"events"}, {"ls"}, {"status"}, {"check", run}, {"explain", run},
		{"submit", run, "-m", hostile}, {"proposal", run}, {"put", "api.md", "new.md", "--base", "1"}, {"get", "api.md#nothing"}, {"put", "a.md", hostile},
	} {
		o := s.call(args...)
		assert.NotEmpty(t, o.stdout+o.stderr, args)
		assert.False(t, strings.ContainsAny(o.stdout+o.stderr, "\x1b\a\u009b\r\u202e"), "%q: %q", args, o.stdout+o.stderr)
	}
	assert.Contains(t, s.ok("diff", "api.md"), `+\x1b]0;title\a`)
	assert.Equal(t, text, s.ok("get", "api.md"))
	assert.Contains(t, s.ok("refresh", run), hostile+"x")
}

func TestInputThatIsNoTextNamesItsFile(t *testing.T) {
	s := seeded(t)
	run := s.start()
	for content, cause := range map[string]string{"caf\xe9\n": "UTF-8", "a\x00b": "NUL", strings.Repeat("x", charter.MaxDocumentSize+1): "16 MiB"} {
		file := s.save("saved.txt", content)
		for _, o := range []outcome{s.call("put", "a.md", file), s.call("submit", run, "--put", "a.md="+file)} {
			assert.Equal(t, exitError, o.code)
			assert.Regexp(t, "saved.txt: .*"+cause, o.stderr)
		}
	}
	assert.NotContains(t, s.ok("ls"), "a.md")
}

func TestPostgresStoreIsPassedOnAndItsPasswordIsNot(t *testing.T) {
	s := newSandbox(t)
	address, err := url.Parse(pgtest.URL(t))
	require.NoError(t, err)
	password, needed := address.User.Password()
	if !needed || password == address.User.Username() {
		// A parameter that the driver takes and never uses.
		password = "hunter2"
		address.RawQuery += "&sslpassword=" + password
	}
	for _, step := range []struct {
		code int
		args []string
	}{
		{1, []string{"status"}},
		{0, []string{"init"}},
		{0, []string{"consumer", "agent"}},
		{0, []string{"run", "agent", "--", "charter", "put", "plan.md", s.save("plan.md", "# Plan\n")}},
		{5, []string{"rm", "plan.md"}},
		{0, []string{"status", "--json"}},
	} {
		o := s.call(append([]string{"--store", address.String()}, step.args...)...)
		require.Equal(t, step.code, o.code, o.stderr)
		assert.NotContains(t, o.stdout+o.stderr, password)
	}
	assert.NoDirExists(t, filepath.Join(s.dir, ownFolder))
}

func (s sandbox) storePath() string { return filepath.Join(s.dir, ownFolder, storeFile) }

func (s sandbox) database() *sql.DB {
	db, err := sql.Open("sqlite", s.storePath())
	require.NoError(s.t, err)
	db.SetMaxOpenConns(1)
	s.t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestLockedStoreIsReadAtOnceAndWrittenInTurn(t *testing.T) {
	s := seeded(t)
	db := s.database()
	_, err := db.Exec("BEGIN IMMEDIATE")
	require.NoError(t, err)

	written := make(chan outcome, 1)
	file := s.save("new.md", "# New\n")
	go func() { written <- s.call("put", "api.md", file, "--force") }()
	assert.Contains(t, s.ok("get", "api.md"), "one hour")
	assert.Never(t, func() bool { return len(written) > 0 }, 200*time.Millisecond, 20*time.Millisecond)

	_, err = db.Exec("ROLLBACK")
	require.NoError(t, err)
	assert.Zero(t, (<-written).code)
	assert.Equal(t, "# New\n", s.ok("get", "api.md"))
}

func TestDamagedStoreIsNamedAndLeftAlone(t *testing.T) {
	s := seeded(t)
	db := s.database()
	_, err := db.Exec("DELETE FROM charter_texts")
	require.NoError(t, err)
	require.NoError(t, db.Close())
	o := s.call("verify")
	assert.Equal(t, exitError, o.code)
	assert.Regexp(t, "problem: .*api.md", o.stdout)

	garbage := strings.Repeat("not a database\n", 1000)
	s.save(filepath.Join(ownFolder, storeFile), garbage)
	for _, command := range []string{"status", "init"} {
		o := s.call(command)
		assert.Equal(t, exitError, o.code)
		assert.Contains(t, o.stderr, s.storePath())
		assert.Contains(t, o.stderr, "backup")
	}
	left, err := os.ReadFile(s.storePath())
	require.NoError(t, err)
	assert.Equal(t, garbage, string(left))
}

func TestTheHelpStartsWithWhatANewcomerNeeds(t *testing.T) {
	const screen = 24
	first := strings.Join(strings.Split(newSandbox(t).ok("--help"), "\n")[:screen], "\n")
	_, listed, _ := strings.Cut(first, "Start here:")
	for _, name := range firstCommands {
		assert.Contains(t, listed, "\n  "+name+" ")
	}
}
