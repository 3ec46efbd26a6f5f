package agents_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/agents"
)

// files are contents by path.
type files map[string]string

func (f files) saved(t *testing.T) (root string) {
	root = t.TempDir()
	for name, content := range f {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	return root
}

func filesIn(t *testing.T, root string) files {
	found, folder := files{}, os.DirFS(root)
	require.NoError(t, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found[name] = string(lo.Must(fs.ReadFile(folder, name)))
		}
		return err
	}))
	return found
}

func named(name string) agents.Program { return lo.Must(agents.Named(name)) }

func installed(t *testing.T, program string, before files) (root string, after files) {
	t.Helper()
	root = before.saved(t)
	_, err := named(program).Install(root)
	require.NoError(t, err)
	return root, filesIn(t, root)
}

const (
	claudeSettings = ".claude/settings.json"
	geminiSettings = ".gemini/settings.json"
	codexConfig    = ".codex/config.toml"

	busyClaude = `{
    "zeta": 1e400,
    "hooks": {
        "PreToolUse": [
            {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint && charter hook claude-code"}]}
        ]
    },
    "alpha": "caf\u00e9 <b>"
}
`
	busyCodex = `# The team's model.
model = "m"

[mcp_servers.other]
command = "other" # stays
`
)

func TestUninstallRestoresEveryByte(t *testing.T) {
	for name, test := range map[string]struct {
		program string
		before  files
	}{
		"no Claude Code settings": {"claude-code", files{}},
		"no Codex settings":       {"codex", files{}},
		"no Gemini settings":      {"gemini", files{}},
		"no Copilot settings":     {"copilot", files{}},
		"a workflow":              {"copilot", files{".github/workflows/ci.yml": "on: push\n"}},
		"no Cursor settings":      {"cursor", files{}},
		"other hooks and servers": {"claude-code", files{claudeSettings: busyClaude, ".mcp.json": "{\n\t\"mcpServers\": {\n\t\t\"other\": {}\n\t}\n}"}},
		"one line":                {"claude-code", files{claudeSettings: `{"a":[1,2],"hooks":{"Stop":[{"hooks":[]}]}}`}},
		"BOM and CRLF":            {"claude-code", files{claudeSettings: "\ufeff" + strings.ReplaceAll(busyClaude, "\n", "\r\n")}},
		"UTF-16":                  {"claude-code", files{claudeSettings: string(charter.EncodeLike(busyClaude, []byte("\xff\xfe")))}},
		"comments":                {"gemini", files{geminiSettings: "// top\n{\n  /* why */\n  \"a\": 1 // one\n  // last\n}\n// end\n"}},
		"only a comment":          {"gemini", files{geminiSettings: "{\n  // nothing yet\n}\n"}},
		"a trailing comma":        {"cursor", files{".cursor/hooks.json": "{\n  \"version\": 1,\n  \"hooks\": {\n    \"stop\": [{\"command\": \"x\"},],\n  },\n}\n"}},
		"TOML":                    {"codex", files{codexConfig: busyCodex}},
		"a header in a string":    {"codex", files{codexConfig: "notes = \"\"\"\n[mcp_servers.charter]\nargs = []\n\"\"\"\n"}},
		"headers in a literal":    {"codex", files{codexConfig: "notes = '''\n\n[mcp_servers.charter]\n[other]\n'''\n" + busyCodex}},
		"TOML, no final newline":  {"codex", files{codexConfig: strings.ReplaceAll(strings.TrimSpace(busyCodex), "\n", "\r\n")}},
	} {
		t.Run(name, func(t *testing.T) {
			program := named(test.program)
			root, after := installed(t, test.program, test.before)
			setup, err := program.Inspect(root)
			require.NoError(t, err)
			assert.Empty(t, setup.Unhooked)
			assert.Equal(t, agents.SharedServer, setup.Server)
			for name, content := range after {
				assert.NotContains(t, content, root, name)
				if strings.Contains(test.before[name], "\r\n") {
					assert.Equal(t, strings.Count(content, "\n"), strings.Count(content, "\r\n"), name)
				}
			}

			changes, err := program.Install(root)
			require.NoError(t, err)
			assert.True(t, lo.EveryBy(changes, func(c agents.Change) bool { return c.Action == agents.Unchanged }), changes)
			assert.Equal(t, after, filesIn(t, root))

			for range 2 {
				_, err = program.Uninstall(root)
				require.NoError(t, err)
				assert.Equal(t, test.before, filesIn(t, root))
			}
			if len(test.before) == 0 {
				assert.Empty(t, lo.Must(os.ReadDir(root)), "the folders go too")
			}
		})
	}
}

func TestInstallFollowsTheFilesLayout(t *testing.T) {
	_, after := installed(t, "claude-code", files{".mcp.json": "{\n\t\"mcpServers\": {\n\t\t\"other\": {}\n\t}\n}\n"})
	//nolint:testifylint // The layout is what counts.
	assert.Equal(t, `{
	"mcpServers": {
		"other": {},
		"charter": {
			"command": "charter",
			"args": [
				"mcp",
				"--hooks",
				"claude-code"
			]
		}
	}
}
`, after[".mcp.json"])
}

func TestUninstallKeepsWhatWasAddedSince(t *testing.T) {
	_, after := installed(t, "codex", files{})
	after[codexConfig] += "\n[mcp_servers.charter.tools.submit]\napproval_mode = \"approve\"\n\n# Mine.\n[mcp_servers.charter2]\ncommand = \"x\"\n"
	after[".codex/hooks.json"] = strings.Replace(after[".codex/hooks.json"], `"hooks": [`, `"hooks": [{"command": "mine"},`, 1)
	root := after.saved(t)
	_, err := named("codex").Uninstall(root)
	require.NoError(t, err)
	left := filesIn(t, root)
	assert.Equal(t, "\n# Mine.\n[mcp_servers.charter2]\ncommand = \"x\"\n", left[codexConfig])
	assert.JSONEq(t, `{"hooks": {"SessionStart": [{"hooks": [{"command": "mine"}]}]}}`, left[".codex/hooks.json"])
}

func TestUninstallRemovesValuesOfSeveralLines(t *testing.T) {
	_, after := installed(t, "codex", files{codexConfig: busyCodex})
	after[codexConfig] += "notes = '''\n[other]\n\n# No comment.\n'''\n"
	root := after.saved(t)
	_, err := named("codex").Uninstall(root)
	require.NoError(t, err)
	assert.Equal(t, files{codexConfig: busyCodex}, filesIn(t, root))
}

func TestUninstallKeepsCursorsVersionBesideOtherHooks(t *testing.T) {
	const hooks, file = `"hooks": {"stop": [{"command": "x"}]}`, ".cursor/hooks.json"
	versioned := files{file: "{" + hooks + `, "version": 1}`}
	_, hadOne := installed(t, "cursor", versioned)
	root, hadNone := installed(t, "cursor", files{file: "{" + hooks + "}"})
	require.Equal(t, hadOne, hadNone, "nothing says who wrote it")
	_, err := named("cursor").Uninstall(root)
	require.NoError(t, err)
	assert.Equal(t, versioned, filesIn(t, root))
}

func TestInstallRespectsEntriesThatAUserWrote(t *testing.T) {
	const servers = `{"mcpServers": {"charter": {"command": "charter", "args": ["mcp", "--consumer", "planner"]}}}`
	root, after := installed(t, "claude-code", files{".mcp.json": servers, claudeSettings: `{"hooks": {
		"Stop": [{"hooks": [{"command": "CHARTER_CONSUMER=coder /opt/bin/charter hook claude-code || true"}]}],
		"PreToolUse": [{"matcher": "Edit", "hooks": [{"command": "charter hook claude-code"}]}]}}`})
	setup, err := named("claude-code").Inspect(root)
	require.NoError(t, err)
	assert.Equal(t, agents.SeparateServer, setup.Server)
	assert.Equal(t, len(setup.Hooked), strings.Count(after[claudeSettings], `"command":`), "no event calls it twice")
	assert.Contains(t, after[claudeSettings], "CHARTER_CONSUMER=coder")
	assert.NotContains(t, after[claudeSettings], "matcher")

	_, err = named("claude-code").Uninstall(root)
	require.NoError(t, err)
	assert.Equal(t, files{".mcp.json": servers}, filesIn(t, root))
}

func TestAFileThatCannotBeEditedStopsAllChanges(t *testing.T) {
	for _, test := range []struct{ program, file, content, cause string }{
		{"claude-code", ".mcp.json", "{\n\"a\": }", "line 2"},
		{"claude-code", ".mcp.json", `{"mcpServers": null}`, `"mcpServers" should be`},
		{"claude-code", claudeSettings, "{} // why\n", "comment"},
		{"claude-code", claudeSettings, "[]", "object"},
		{"claude-code", claudeSettings, `{"hooks": {"Stop": "x"}}`, `"Stop" should be`},
		{"gemini", geminiSettings, "{\"a\": \"caf\xe9\"}", "UTF-8"},
		{"gemini", geminiSettings + "/x", "", "not a plain file"},
		{"codex", codexConfig, "a = 1\nb = \n", "line 2"},
		{"codex", codexConfig, "mcp_servers = { other = { command = \"x\" } }\n", "inline"},
	} {
		before := files{test.file: test.content}
		root := before.saved(t)
		_, err := named(test.program).Install(root)
		assert.ErrorContains(t, err, strings.TrimSuffix(test.file, "/x")+": ")
		assert.ErrorContains(t, err, test.cause)
		assert.Equal(t, before, filesIn(t, root))
	}
}

func needUnix(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("this test needs modes, links and sh")
	}
}

func TestALinkAndAModeAreKept(t *testing.T) {
	needUnix(t)
	root := files{"shared.json": "{}\n"}.saved(t)
	target, link := filepath.Join(root, "shared.json"), filepath.Join(root, ".mcp.json")
	require.NoError(t, os.Chmod(target, 0o660))
	require.NoError(t, os.Symlink("shared.json", link))
	for _, edit := range []func(string) ([]agents.Change, error){named("claude-code").Install, named("claude-code").Uninstall} {
		changes, err := edit(root)
		require.NoError(t, err)
		assert.Contains(t, changes, agents.Change{File: ".mcp.json", Action: agents.Updated})
		assert.Equal(t, "shared.json", lo.Must(os.Readlink(link)))
		assert.Equal(t, fs.FileMode(0o660), lo.Must(os.Stat(target)).Mode())
	}
	assert.Equal(t, "{}\n", filesIn(t, root)["shared.json"])
}

func TestTheHookCommandIsSilentWithoutCharterAndNeverFails(t *testing.T) {
	needUnix(t)
	_, after := installed(t, "copilot", files{})
	var settings struct {
		Hooks map[string][]struct{ Command string }
	}
	require.NoError(t, json.Unmarshal([]byte(after[".github/hooks/charter.json"]), &settings))
	bin := t.TempDir()
	run := func() string {
		cmd := exec.Command("sh", "-c", settings.Hooks["PreToolUse"][0].Command)
		cmd.Env = []string{"PATH=" + bin}
		out, err := cmd.CombinedOutput()
		require.NoError(t, err)
		return string(out)
	}
	assert.Empty(t, run())
	require.NoError(t, os.WriteFile(filepath.Join(bin, "charter"), []byte("#!/bin/sh\necho \"$@\"; exit 2\n"), 0o755))
	assert.Equal(t, "hook copilot\n", run())
}

func TestFiringIsRecordedOnceAMinute(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "charter")
	assert.Zero(t, agents.LastFired(dir, "codex"))
	for ago, rewritten := range map[time.Duration]bool{10 * time.Second: false, time.Hour: true, -time.Hour: true} {
		then := time.Now().Add(-ago).Truncate(time.Second)
		dir := files{"fired/codex": then.Format(time.RFC3339)}.saved(t)
		agents.NoteFired(dir, "codex")
		assert.Equal(t, rewritten, !agents.LastFired(dir, "codex").Equal(then), ago)
	}
	agents.NoteFired(dir, "codex")
	assert.WithinDuration(t, time.Now(), agents.LastFired(dir, "codex"), time.Minute)
	assert.Zero(t, agents.LastFired(dir, "gemini"))
}

func TestUninstallLeavesValidJSONWhenCommasLead(t *testing.T) {
	root := files{".mcp.json": `{"a": 1
, "mcpServers": {"charter": {"args": ["--hooks"]}}}`}.saved(t)
	_, err := named("claude-code").Uninstall(root)
	require.NoError(t, err)
	assert.JSONEq(t, `{"a": 1}`, filesIn(t, root)[".mcp.json"])
}
