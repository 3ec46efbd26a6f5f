package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/store/sqlite"
)

// withSettings is a checkout that has a settings file, and no store.
func withSettings(t *testing.T, settings string) sandbox {
	s := newSandbox(t)
	require.Zero(t, finish(s.command("git", "init", "--quiet", "--initial-branch=main")).code)
	s.save("rules.md", "Never log a secret.\n")
	s.save("charter.toml", settings)
	return s
}

func (s sandbox) settingsText() string {
	return string(lo.Must(os.ReadFile(filepath.Join(s.dir, "charter.toml"))))
}

func TestFirstHooksThatRaceAllGetTheSettings(t *testing.T) {
	s := withSettings(t, "track = ['*.md']\nmandatory = ['rules.md']\n")
	var hooks sync.WaitGroup
	for i := range 6 {
		hooks.Go(func() {
			cmd := s.command("charter", "hook", "claude-code")
			cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name": "SessionStart", "session_id": "%d"}`, i))
			o := finish(cmd)
			assert.Contains(t, o.stdout, "Never log a secret.")
			assert.Empty(t, o.stderr)
		})
	}
	hooks.Wait()
}

func TestCommandsThatRaceLoseNoSetting(t *testing.T) {
	s := withSettings(t, "")
	var commands sync.WaitGroup
	for i := range 6 {
		commands.Go(func() { assert.Zero(t, s.call("consumer", fmt.Sprint("c", i), "--may-write", "plans/").code) })
	}
	commands.Wait()
	assert.Equal(t, 6, strings.Count(s.settingsText(), "plans/"))
	assert.Equal(t, 6, strings.Count(s.ok("consumers"), "plans/"))
}

func TestAnEditKeepsTheSettingsFilesEncoding(t *testing.T) {
	s := withSettings(t, "\ufeff# Für alle\r\ntrack = ['*.md']\r\n")
	s.ok("require", "rules.md")
	assert.Equal(t, "\ufeff# Für alle\r\ntrack = ['*.md']\r\nmandatory = [\"rules.md\"]\r\n", s.settingsText())
}

func TestACommandThatKeepsRunningFollowsTheFile(t *testing.T) {
	s := withSettings(t, "")
	server := s.command("charter", "mcp", "--hooks", "claude-code")
	stdin := lo.Must(server.StdinPipe())
	require.NoError(t, server.Start())
	defer func() { assert.NoError(t, errors.Join(stdin.Close(), server.Wait())) }()

	// The store is read directly, since any command would adopt the file itself.
	holds := func(text string) func() bool {
		return func() bool {
			st, err := sqlite.OpenExisting(t.Context(), filepath.Join(s.dir, ".git", "charter", storeFile))
			if err != nil {
				return false
			}
			defer func() { assert.NoError(t, st.Close()) }()
			project, err := charter.New(st, nil).Project(t.Context())
			return err == nil && project.SettingsFile.Text == text
		}
	}
	require.Eventually(t, holds("\n"), time.Minute, 50*time.Millisecond)
	s.save("charter.toml", "policy.stale = 'refuse'\n")
	require.Eventually(t, holds(s.settingsText()), time.Minute, 50*time.Millisecond)
}
