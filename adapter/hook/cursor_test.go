package hook_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/internal/testkit/chartertest"
)

type cursor struct{ speaker }

func newCursor(t *testing.T) cursor {
	c := cursor{speaker{newProject(t), "cursor"}}
	c.fire("sessionStart")
	return c
}

func (c cursor) read(call, name string) heard {
	return c.fire("postToolUse", tool("Read", object{"file_path": c.path(name)}), object{"tool_use_id": call})
}

func (c cursor) ask(call, name, text string) heard {
	return c.fire("preToolUse", tool("Write", object{"file_path": c.path(name), "content": text}), object{"tool_use_id": call})
}

// write is the edit tool, which reads its file first.
func (c cursor) write(call, name, text string) heard {
	c.read(call, name)
	return c.ask(call, name, text)
}

func (c cursor) shell(call, command, output string) heard {
	return c.fire("postToolUse", tool("Shell", object{"command": command}), object{"tool_use_id": call, "tool_output": output})
}

func weekly(text string) string { return strings.Replace(text, "monthly", "weekly", 1) }

func TestCursorsOwnReadIsNotTheModels(t *testing.T) {
	c := newCursor(t)
	denied(t, c.write("1", "docs/api.md", weekly(api)), "never read")
	c.read("2", "docs/api.md")
	c.change("docs/api.md", "an hour", "two hours")

	h := c.write("3", "docs/api.md", weekly(api))
	denied(t, h, "+Tokens last two hours.")
	assert.Contains(t, h.raw, `"agent_message":"Charter denied`)
	denied(t, c.write("4", "docs/api.md", weekly(api)), "+Tokens last two hours.")
	allowed(t, c.write("5", "docs/api.md", weekly(c.file("docs/api.md"))))

	c.fire("sessionEnd")
	assert.Empty(t, lo.Must(filepath.Glob(c.path(".git/charter/reads/*"))))
}

func TestCursorsHeldReadOfAnIgnoredFileHasNoText(t *testing.T) {
	for _, name := range []string{"docs/keys.md", ".env"} {
		t.Run(name, func(t *testing.T) {
			c := newCursor(t)
			c.save(".gitignore", name+"\n")
			c.save(name, "swordfish\n")
			silent(t, c.read("1", name))
			held := lo.Must(filepath.Glob(c.path(".git/charter/reads/*/*")))
			require.Len(t, held, 1)
			assert.NotRegexp(t, "swordfish|"+base64.StdEncoding.EncodeToString([]byte("swordfish")), string(lo.Must(os.ReadFile(held[0]))))

			c.change(name, "swordfish", "marlin")
			h := c.write("2", name, "tuna\n")
			denied(t, h, "would undo a change to "+name)
			assert.NotContains(t, h.raw, "marlin")
			c.read("3", name)
			allowed(t, c.write("4", name, "tuna\n"))
		})
	}
}

func TestCursorsModelCatchesUpByReading(t *testing.T) {
	c := newCursor(t)
	c.read("1", "docs/api.md")
	c.change("docs/api.md", "an hour", "two hours")
	c.read("2", "docs/api.md")
	allowed(t, c.write("3", "docs/api.md", api))
}

func TestNothingCountsThatIsSaidAtCursorsOwnRead(t *testing.T) {
	c := cursor{speaker{newProject(t), "cursor"}}
	c.requireRules()
	// A resumed session has no start.
	denied(t, c.write("1", "main.go", ""), rules)
	c.change("docs/rules.md", "a token", "a password")
	denied(t, c.write("2", "main.go", ""), "a password")
	allowed(t, c.write("3", "main.go", ""))
}

func TestCursorsEditsMayRunSideBySide(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		c := cursor{speaker{projectIn(t, chartertest.SQLite(t)), "cursor"}}
		c.fire("sessionStart")
		c.read("1", "docs/api.md")
		silent(t, c.shell("2", "true", ""))
		c.change("docs/api.md", "an hour", "two hours")

		c.read("3", "docs/api.md")
		other := lo.Async(func() heard { return c.write("4", "main.go", "") })
		synctest.Wait()
		denied(t, c.ask("3", "docs/api.md", weekly(api)), "+Tokens last two hours.")
		<-other
	})
}

func TestABrokenOffStopOfCursorsIsLeftAlone(t *testing.T) {
	silent(t, newCursor(t).fire("stop", object{"status": "aborted"}))
}

func TestAFailedEditOfCursorsLeavesNoRead(t *testing.T) {
	c := newCursor(t)
	c.read("1", "docs/api.md")
	c.change("docs/api.md", "an hour", "two hours")
	c.read("2", "docs/api.md")
	silent(t, c.fire("postToolUseFailure", tool("Write", object{"file_path": c.path("docs/api.md")}), object{"tool_use_id": "2"}))
	denied(t, c.write("3", "main.go", ""), "two hours")
}

func TestCursorHearsOfWhatItReadBeforeItEdits(t *testing.T) {
	c := newCursor(t)
	c.save("docs/new.md", "---\nsupersedes: [docs/plan.md]\n---\n# A better plan\n")
	c.shell("0", "true", "")
	c.read("1", "docs/plan.md")
	denied(t, c.write("2", "main.go", ""), "superseded by docs/new.md")
	allowed(t, c.write("3", "main.go", ""))
}

func TestCursorsShellReadIsJudgedByItsOutput(t *testing.T) {
	c := newCursor(t)
	c.shell("1", "cat docs/api.md", `{"output":"## Auth\n\nTokens last an hour.\n(cut)"}`)
	c.change("docs/api.md", "monthly", "weekly")
	assert.NotContains(t, c.shell("2", "true", "").text, "weekly")
	c.change("docs/api.md", "an hour", "two hours")
	assert.Contains(t, c.shell("3", "true", "").text, "two hours")
}
