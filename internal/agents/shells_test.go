package agents_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/internal/agents"
	"github.com/charter/charter/internal/testkit/sandboxtest"
)

func TestTheHookRunsInPowerShellToo(t *testing.T) {
	pwsh, err := exec.LookPath("pwsh")
	sandboxtest.Need(t, err == nil && runtime.GOOS != "windows", "PowerShell as pwsh on PATH, beside a POSIX shell")
	bin := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bin, "charter"), []byte("#!/bin/sh\nread -r event\necho \"$* $event\"\nexit 2\n"), 0o755))
	run := func(path string, shell ...string) string {
		cmd := exec.CommandContext(t.Context(), shell[0], shell[1:]...)
		cmd.Env = []string{
			"PATH=" + path + ":/usr/bin:/bin", "HOME=" + t.TempDir(), "DOTNET_ROOT=" + os.Getenv("DOTNET_ROOT"),
			"POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
		}
		cmd.Stdin = strings.NewReader("é\n")
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%q: %s", shell, out)
		return string(out)
	}
	commandOf := func(name, file string) (command string) {
		root := t.TempDir()
		lo.Must(named(name).Install(root))
		quoted := regexp.MustCompile(`"command": *(".*?[^\\]")`).FindStringSubmatch(filesIn(t, root)[file])[1]
		require.NoError(t, json.Unmarshal([]byte(quoted), &command))
		return command
	}
	// Gemini CLI appends a statement of its own, and Cursor puts the command after a pipe.
	gemini := commandOf("gemini", ".gemini/settings.json")
	claude, cursor := commandOf("claude-code", claudeSettings), commandOf("cursor", ".cursor/hooks.json")
	inPowerShell := func(command string) []string { return []string{pwsh, "-NoProfile", "-Command", command} }
	for name, shells := range map[string][][]string{
		"claude-code": {{"/bin/sh", "-c", claude}, inPowerShell(claude)},
		"gemini":      {{"/bin/sh", "-c", gemini}, inPowerShell(gemini + "; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }")},
		"cursor":      {{"/bin/sh", "-c", cursor}, inPowerShell("'é' | & { $input | " + cursor + " }")},
	} {
		for _, shell := range shells {
			assert.Equal(t, "hook "+name+" é\n", run(bin, shell...))
			assert.Equal(t, name != "cursor", run(t.TempDir(), shell...) == "", "is it silent without Charter?")
		}
	}
	assert.NotContains(t, run(bin, inPowerShell("$env:CURSOR_PROJECT_DIR = '.'; 'é' | & { $input | "+claude+" }")...), "hook claude-code é")
}

func TestInstallReplacesTheCommandOfTheFirstRelease(t *testing.T) {
	root := files{".codex/hooks.json": `{"hooks": {"Stop": [{"hooks": [{"command": "command -v charter >/dev/null && charter hook codex || true", "timeout": 7}]}]}}`}.saved(t)
	lo.Must(named("codex").Install(root))
	hooks := filesIn(t, root)[".codex/hooks.json"]
	assert.NotContains(t, hooks, "|| true")
	assert.Contains(t, hooks, `exit 0", "timeout": 7}]}]`)
}

func TestTheUsersOwnSettings(t *testing.T) {
	for name, want := range map[string][]string{
		"claude-code": {".claude/settings.json", ".claude.json"},
		"codex":       {"elsewhere/hooks.json", "elsewhere/config.toml"},
		"copilot":     {".copilot/hooks/charter.json", ".copilot/mcp-config.json"},
		"gemini":      {".gemini/settings.json"},
		"cursor":      {".cursor/hooks.json", ".cursor/mcp.json"},
	} {
		home := t.TempDir()
		for variable, value := range map[string]string{"HOME": home, "USERPROFILE": home, "CODEX_HOME": filepath.Join(home, "elsewhere"), "CLAUDE_CONFIG_DIR": "", "COPILOT_HOME": ""} {
			t.Setenv(variable, value)
		}
		program, root := lo.Must2(named(name).ForUser())
		lo.Must(program.Install(root))
		assert.ElementsMatch(t, want, lo.Keys(filesIn(t, home)))
		assert.Equal(t, agents.SharedServer, lo.Must(program.Inspect(root)).Server)
		lo.Must(program.Uninstall(root))
		assert.Empty(t, filesIn(t, home))
	}
}
