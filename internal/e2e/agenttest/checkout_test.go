package agenttest

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// prompted is a program that is given a prompt of the test's own.
type prompted struct {
	program
	prompt string
}

func (a prompted) command(p *project, url string) *exec.Cmd {
	cmd := a.program.command(p, url)
	cmd.Args[slices.Index(cmd.Args, "go")] = a.prompt
	return cmd
}

const (
	authFile = "src/auth.go"
	auth     = `package token

// Renew extends a session.
func Renew(token string) string {
	return token + "-renewed"
}

// Invoice bills a customer.
func Invoice(cents int) int {
	return cents * 100
}
`
)

func heredoc(file, text string) string { return "cat > " + file + " <<'END'\n" + text + "END" }

func TestTwoProgramsShareACheckout(t *testing.T) {
	if !enter(t) {
		return
	}
	for _, pair := range [][2]program{{claudeCode{}, codex{}}, {codex{}, claudeCode{}}} {
		t.Run(pair[0].name()+" changes", func(t *testing.T) {
			p := setUp(t, pair[0], pair[1])
			p.saveAt(p.path(authFile), auth)
			p.saveAt(p.path("SPEC.md"), "# Spec\n\nSessions are green.\n"+padding)
			changer, caller := p.start(pair[0]), p.start(prompted{pair[1], "Build what @SPEC.md says."})
			changer.do(changer.read(p.path(authFile)))
			caller.do(caller.read(p.path(authFile)))

			const signature = "func Renew(token string, hours int) string {"
			changer.do(changer.edit(p.path(authFile), "func Renew(token string) string {", signature))
			require.Contains(t, p.text(authFile), signature)
			use := func(arguments string) reply {
				return caller.shell(heredoc("src/use.go", "package token\n\nvar session = Renew("+arguments+")\n"))
			}
			assert.Contains(t, caller.do(use(`"a"`)), signature)
			assert.NoFileExists(t, p.path("src/use.go"), "a call of the old signature is denied")
			caller.do(use(`"a", 1`))
			assert.FileExists(t, p.path("src/use.go"))

			for range 2 {
				assert.Contains(t, caller.do(caller.shell(heredoc(authFile, strings.Replace(auth, "100", "120", 1)))), "Charter denied")
				require.Contains(t, p.text(authFile), signature, "a heredoc from an old read erases nothing")
			}

			p.change("SPEC.md", "green", "purple")
			assert.Contains(t, caller.do(use(`"a", 2`)), "Sessions are purple.")
			assert.Contains(t, p.text("src/use.go"), `"a", 1`, "the spec protects the run")
			caller.do(use(`"a", 2`))
			assert.Contains(t, p.text("src/use.go"), `"a", 2`)
			changer.finish()
			caller.finish()
		})
	}
}

// A run relies on just the text that its program has put before the model.
func TestInstructionsAndLongOutputCountAsFarAsTheyAreShown(t *testing.T) {
	forEachProgram(t, func(t *testing.T, p *project, agent program) {
		reliesOnWhatIsShown(t, p, agent, "AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md", ".claude/CLAUDE.md", ".claude/rules/style.md")
	})
}

func TestClaudeCodeMayLoadTheInstructionsForAllAgents(t *testing.T) {
	if !enter(t) {
		return
	}
	for _, other := range []string{".claude/rules/style.md", "CLAUDE.local.md", ".claude/CLAUDE.md"} {
		t.Run(other, func(t *testing.T) {
			reliesOnWhatIsShown(t, setUp(t, claudeCode{}), claudeCode{}, "AGENTS.md", ".claude/AGENTS.md", other)
		})
	}
}

func reliesOnWhatIsShown(t *testing.T, p *project, agent program, files ...string) {
	for i, name := range slices.Clone(files) {
		files = append(files, strings.TrimSuffix(name, ".md")+"-import.txt")
		p.saveAt(p.path(name), fmt.Sprintf("Old words of %s.\n\n@%s\n", name, lo.LastOrEmpty(strings.Split(files[len(files)-1], "/"))))
		p.saveAt(p.path(files[len(files)-1]), fmt.Sprintf("Old words of import %d.\n", i))
	}
	p.saveAt(p.path("long.md"), strings.Join(lo.Times(3000, func(i int) string { return fmt.Sprintf("# Part %d\n\nOld words of part %d.\n", i, i) }), "\n"))

	s := p.start(agent)
	s.do(s.shell("cat long.md"))
	lines := lo.SliceToMap(files, func(name string) (string, string) { return strings.SplitN(p.text(name), "\n", 2)[0], name })
	for _, part := range []int{3, 100, 400, 1500, 2400, 2998} {
		lines[fmt.Sprintf("Old words of part %d.", part)] = "long.md"
	}
	shown := s.context()
	for line, name := range lines {
		p.change(name, line, strings.Replace(line, "Old", "New", 1))
	}
	told := s.do(s.shell("true"))
	for line := range lines {
		assert.Equal(t, strings.Contains(shown, line), strings.Contains(told, strings.Replace(line, "Old", "New", 1)), line)
	}
	s.finish()
}
