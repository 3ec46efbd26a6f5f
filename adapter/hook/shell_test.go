package hook_test

import (
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"github.com/charter/charter/adapter/hook"
)

const auth = `package main

// Renew extends a session.
func Renew(token string) string {
	return token + "-renewed"
}

// Invoice bills a customer.
func Invoice(cents int) int {
	return cents * 100
}
`

// A vocabulary is how one program words its events.
type vocabulary struct {
	start, prompt, before, after, stop, shell, instructions string
	// result holds what a tool printed.
	result func(output string) object
}

var vocabularies = map[string]vocabulary{
	"claude-code": {"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "Bash", "CLAUDE.md",
		func(out string) object { return object{"tool_response": object{"stdout": out}} }},
	"codex": {"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "Bash", "AGENTS.md",
		func(out string) object { return object{"tool_response": out} }},
	"copilot": {"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "Bash", ".github/copilot-instructions.md",
		func(out string) object { return object{"tool_result": object{"text_result_for_llm": out}} }},
	"gemini": {"SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "run_shell_command", "GEMINI.md",
		func(out string) object {
			return object{"tool_response": object{"llmContent": "<untrusted_context>\nOutput: " + out + "Process Group PGID: 7\n</untrusted_context>"}}
		}},
	"cursor": {"sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse", "stop", "Shell", "AGENTS.md",
		func(out string) object {
			return object{"tool_output": string(lo.Must(json.Marshal(object{"output": out})))}
		}},
}

// A worker is a session of any program, in a project that has auth.go too.
type worker struct {
	speaker
	vocabulary
}

func eachProgram(t *testing.T, story func(t *testing.T, w worker)) {
	t.Parallel()
	for program, v := range vocabularies {
		t.Run(program, func(t *testing.T) {
			w := worker{speaker{newProject(t), program}, v}
			w.save("auth.go", auth)
			w.save(v.instructions, "# Style\n\nIndent with tabs.\n")
			w.commit()
			w.fire(w.start)
			story(t, w)
		})
	}
}

func (w worker) use(call object, work func() string) heard {
	w.t.Helper()
	if h := w.fire(w.before, call); h.refused {
		return h
	}
	return w.fire(w.after, call, w.result(work()))
}

func (w worker) sh(command string) heard {
	w.t.Helper()
	return w.use(tool(w.shell, object{"command": command}), func() string {
		cmd := exec.Command("sh", "-c", command)
		cmd.Dir = w.dir
		out, _ := cmd.Output()
		return string(out)
	})
}

func heredoc(name, text string) string { return "cat > " + name + " <<'END'\n" + text + "END" }

// work is an edit that collides with nothing.
func (w worker) work() heard { return w.sh("echo more >> log.txt") }

func TestAHeredocFromAnOldReadErasesNothing(t *testing.T) {
	eachProgram(t, func(t *testing.T, w worker) {
		silent(t, w.sh("cat auth.go"))
		w.change("auth.go", "* 100", "* 120")
		mine := strings.Replace(auth, "-renewed", "-again", 1)
		denied(t, w.sh(heredoc("auth.go", mine)), "* 120")
		denied(t, w.sh(heredoc("auth.go", mine)))
		allowed(t, w.sh(heredoc("auth.go", strings.Replace(mine, "* 100", "* 120", 1))))
	})
}

func TestANewCallOfAChangedFunctionIsDenied(t *testing.T) {
	eachProgram(t, func(t *testing.T, w worker) {
		w.sh("grep -rn Renew .")
		w.change("auth.go", "token string", "token string, hours int")
		call := heredoc("use.go", "package main\n\nvar session = Renew(\"a\")\n")
		denied(t, w.sh(call), "hours int")
		allowed(t, w.sh(call))

		w.change("auth.go", "hours int", "days int")
		denied(t, w.fire(w.stop), "use.go")
		silent(t, w.fire(w.stop))
	})
}

func TestAScriptIsDeniedOnceAndToldWhatItUndid(t *testing.T) {
	eachProgram(t, func(t *testing.T, w worker) {
		w.sh("cat auth.go")
		w.save("../old", auth)
		w.change("auth.go", "* 100", "* 120")
		const script = "dd if=../old of=auth.go"
		denied(t, w.sh(script), "* 120")
		h := w.sh(script)
		allowed(t, h)
		assert.Contains(t, h.text, "* 120")
		denied(t, w.fire(w.stop), "auth.go")
	})
}

func TestARevertOfAnothersWorkIsDeniedOnce(t *testing.T) {
	eachProgram(t, func(t *testing.T, w worker) {
		w.change("auth.go", "* 100", "* 120")
		denied(t, w.sh("git reset -q --hard"), "auth.go")
		allowed(t, w.sh("git reset -q --hard"))
	})
}

func TestRelianceFollowsTheRunsOwnMove(t *testing.T) {
	eachProgram(t, func(t *testing.T, w worker) {
		w.save("idea.md", api)
		w.sh("cat idea.md")
		allowed(t, w.sh("mv idea.md spec.md"))
		w.change("spec.md", "an hour", "two hours")
		denied(t, w.work(), "spec.md", "two hours")
	})
}

func TestMentionsAndInstructionsAreReads(t *testing.T) {
	eachProgram(t, func(t *testing.T, w worker) {
		w.change(w.instructions, "tabs", "spaces")
		denied(t, w.work(), "spaces")
		w.fire(w.prompt, object{"prompt": "Build what @docs/api.md says."})
		w.change("docs/api.md", "an hour", "two hours")
		denied(t, w.work(), "two hours")
		allowed(t, w.work())
	})
}

func TestAMentionThatShowsNothingMakesNoChangeSeen(t *testing.T) {
	w := worker{speaker{newProject(t), "copilot"}, vocabularies["copilot"]}
	w.fire(w.start)
	w.sh("cat docs/api.md")
	w.change("docs/api.md", "an hour", "two hours")
	silent(t, w.fire(w.prompt, object{"prompt": "See @docs/api.md"}))
	denied(t, w.work(), "two hours")
}

func TestAResumeIsToldHowItsInstructionsChanged(t *testing.T) {
	p := newProject(t)
	p.save("CLAUDE.md", "@notes.md\n")
	p.save("notes.md", api)
	p.save(".claude/rules/web.md", "---\npaths:\n  - web/**\n---\nUse tabs.\n")
	a := p.agent("one")
	p.change("notes.md", "an hour", "two hours")
	p.change(".claude/rules/web.md", "tabs", "spaces")
	told := a.fire("SessionStart", object{"source": "resume"}).text + a.step().text
	assert.Contains(t, told, "two hours")
	assert.NotContains(t, told, "spaces", "that rule was never loaded")
}

func TestAnotherServersToolIsJudgedByItsArguments(t *testing.T) {
	eachProgram(t, func(t *testing.T, w worker) {
		w.use(tool("mcp__files__read", object{"target": "docs/api.md"}), func() string { return api })
		w.change("docs/api.md", "an hour", "two hours")
		for range 2 {
			denied(t, w.fire(w.before, tool("mcp__files__write", object{"path": "docs/api.md", "content": api + "More.\n"})), "two hours")
		}
		allowed(t, w.fire(w.before, tool("mcp__hub__put", object{"repo": "other", "path": "docs/api.md", "content": ""})))
	})
}

func TestOutputCountsAsFarAsTheModelGetsIt(t *testing.T) {
	p := newProject(t)
	big := long("colour", 60_000)
	for program, result := range map[string]object{
		"claude-code": {"tool_response": object{"stdout": big[:30_000], "persistedOutputPath": "/output.txt"}},
		"gemini":      vocabularies["gemini"].result(big),
	} {
		p.save("big.md", big)
		w := worker{speaker{p, program}, vocabularies[program]}
		w.fire(w.after, tool(w.shell, object{"command": "cat big.md"}), result)
		p.change("big.md", "part 200 is", "this is")
		allowed(t, w.work())
		p.change("big.md", "part 2 is", "that is")
		denied(t, w.work(), "that is")
	}
}

func TestABrokenStoreDeniesOnlyAPlainWrite(t *testing.T) {
	eachProgram(t, func(t *testing.T, w worker) {
		opened := 0
		w.opts.Open = func(context.Context, string) (*hook.Project, error) { opened++; return nil, errors.New("no disk") }
		ask := func(command string) heard {
			h, _ := w.tryHook(w.program, lo.Assign(object{"hook_event_name": w.before, "session_id": "one", "cwd": w.dir}, tool(w.shell, object{"command": command})))
			return h
		}
		silent(t, ask("git diff auth.go 2>/dev/null | head > ../out.txt"))
		assert.Zero(t, opened)
		silent(t, ask("gofmt -w auth.go"))
		denied(t, ask("rm auth.go"), "no disk")
	})
}

func TestAnAgentAloneInTheShellIsNeverDenied(t *testing.T) {
	eachProgram(t, func(t *testing.T, w worker) {
		for _, n := range []string{"1", "2"} {
			for _, command := range []string{
				"cat auth.go docs/api.md", "sed -i 's/cents \\*/" + n + " * cents */' auth.go", heredoc("use.go", "package main\n\nvar due = Invoice("+n+")\n"),
				"echo '// More.' | dd of=auth.go oflag=append conv=notrunc", "echo " + n + " >> docs/api.md", "cp auth.go copy.txt", "mv copy.txt docs", "rm docs/copy.txt",
				"git add -A && git -c user.name=A -c user.email=a@example.com commit -qm Work", "echo '// Try.' >> use.go", "git checkout -- use.go",
			} {
				assert.False(t, w.sh(command).refused, command)
			}
		}
		silent(t, w.fire(w.stop))
	})
}

func TestAPatchInCodexsShellIsAnEdit(t *testing.T) {
	w := worker{speaker{newProject(t), "codex"}, vocabularies["codex"]}
	w.sh("cat docs/plan.md")
	call := tool("Bash", object{"command": "cd docs && apply_patch <<'END'\n*** Begin Patch\n*** Update File: plan.md\n@@\n-Nothing yet.\n+Ship it.\n*** End Patch\nEND"})
	silent(t, w.use(call, func() string { w.change("docs/plan.md", "Nothing yet", "Ship it"); return "" }))
	assert.Equal(t, "codex", w.newest("docs/plan.md").Actor)
}
