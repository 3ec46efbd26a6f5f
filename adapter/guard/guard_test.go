package guard

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/testkit/chartertest"
)

// A checkout tracks docs. Each file's text is its name, and a.go and src/b.go have uncommitted changes.
type checkout struct {
	Guard
	t *testing.T
}

func newCheckout(t *testing.T) checkout {
	t.Parallel()
	c := checkout{Guard{Root: filepath.Join(lo.Must(filepath.EvalSymlinks(t.TempDir())), "main")}, t}
	for _, name := range []string{"a.go", "src/b.go", "src/c.go", "docs/api.md", "docs/my plan.md"} {
		c.save(name, name+"\n")
	}
	c.save(".gitignore", "out/\n.env\n")
	c.sh("ln -s a.go link.go && git init -qb main && git add -A && git -c user.name=A -c user.email=a@example.com commit -qm Start")
	for _, name := range []string{"a.go", "src/b.go", "new.txt", "fresh/d.go", "out/e.go", ".env", "../outside.txt"} {
		c.save(name, name+" now\n")
	}
	c.Charter = charter.New(chartertest.SQLite(t), &charter.Options{Home: worktree.New(nil)})
	require.NoError(t, worktree.New(nil).Track(t.Context(), c.Charter, c.Root, "docs"))
	return c
}

func (c checkout) save(name, text string) {
	path := filepath.Join(c.Root, name)
	require.NoError(c.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)))
}

func (c checkout) sh(command string) string {
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir, cmd.Env = c.Root, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.Root, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	require.NoError(c.t, err, command)
	return string(out)
}

// planned gives each edit as its path, its kind, and the text that it would leave.
func (c checkout) planned(call Call) string {
	call.Dir = c.Root
	edits, err := c.edits(c.t.Context(), call)
	require.NoError(c.t, err)
	return strings.Join(lo.Map(edits, func(e charter.FileEdit, _ int) string {
		words := []string{e.Path, string(e.Means), lo.Ternary(e.Whole, "whole", ""), lo.Ternary(e.Delete, "delete", ""), lo.Ternary(e.MovedFrom == "", "", "from "+e.MovedFrom)}
		if e.Apply != nil {
			if text, known := e.Apply(string(lo.Must(e.Read()))); known {
				words = append(words, "="+strings.ReplaceAll(text, "\n", "/"))
			}
		}
		return strings.Join(lo.Compact(words), " ")
	}), "; ")
}

func (c checkout) reads(call Call) []charter.FileRead {
	call.Dir = c.Root
	return lo.Must(c.Reads(c.t.Context(), call))
}

func paths(reads []charter.FileRead) []string {
	return lo.Map(reads, func(r charter.FileRead, _ int) string { return r.Path })
}

func TestWhatACommandWouldEdit(t *testing.T) {
	c := newCheckout(t)
	for command, want := range map[string]string{
		"cat a.go | grep x > /dev/null":                 "",
		"echo x > ../outside.txt; touch a.go; rm no.go": "",
		"cat > a.go <<'END'\nx\nEND":                    "a.go whole =x/",
		"cd src && echo x >> b.go":                      "src/b.go =src/b.go now/x/",
		"echo x > n.go; echo y >> n.go":                 "n.go whole =x/y/",
		"echo x > link.go":                              "a.go whole =x/",
		"sed -i s/a/b/ src/*.go":                        "src/b.go; src/c.go",
		"sed s/a/b/ a.go > t && mv t a.go":              "a.go whole",
		"cp ../outside.txt a.go":                        "a.go whole =../outside.txt now/",
		"cp a.go src":                                   "src/a.go whole =a.go now/",
		"mv a.go z.go":                                  "z.go whole from a.go =a.go now/; a.go delete",
		"mv a.go y.go; mv y.go z.go":                    "a.go delete; z.go whole from a.go =a.go now/",
		"mv a.go ..":                                    "a.go whole delete",
		"mv fresh old":                                  "old/d.go whole from fresh/d.go =fresh/d.go now/; fresh/d.go delete",
		"rm -rf src out link.go":                        "src/b.go whole delete; src/c.go whole delete",
		"rm src":                                        "",

		"git checkout -- a.go src/c.go":   "a.go whole =a.go/",
		"git restore src":                 "src/b.go revert whole =src/b.go/",
		"git restore '*.go'":              "a.go revert whole =a.go/; src/b.go revert whole =src/b.go/",
		"cd docs && git reset --hard":     "a.go revert whole =a.go/; src/b.go revert whole =src/b.go/",
		"git reset --hard no-such-branch": "",
		"git clean -f":                    "new.txt revert whole delete",
		"git clean -fdx":                  "fresh/d.go revert whole delete; new.txt revert whole delete; .env revert whole delete",
		"git stash -u -- fresh":           "fresh/d.go revert whole delete",

		"go test ./...":                        "",
		"gofmt -w a.go src/*.go":               "a.go script; src/b.go pattern; src/c.go pattern",
		"echo x > a.go; ./fix a.go report.txt": "a.go whole =x/; report.txt script",
		"python3 - <<'END'\n/** x */ n = os.path * 2\nopen('src/b.go'); open('made.json', 'w')\nEND": "src/b.go script; made.json script",
	} {
		assert.Equal(t, want, c.planned(Call{Command: command}), command)
	}
	assert.Equal(t, "docs/my plan.md script", c.planned(Call{Input: []string{"docs/my plan.md"}}))
	assert.Empty(t, c.planned(Call{Input: []string{"a.go"}, ReadOnly: true}))
}

func TestOnlyAPlainWriteIsDeniedUnchecked(t *testing.T) {
	c := newCheckout(t)
	for command, want := range map[string]Effect{
		"cat a.go": None, "charter get docs/api.md": None, "echo x > ../outside.txt": None,
		"make": MayWrite, "make > ../log": MayWrite, "echo x > a.go": Writes, "mv a.go ..": Writes, "git stash": Writes, "rm -r ..": Writes,
		"rm ../*/a.go": Writes, "rm " + t.TempDir() + "/*.log": None,
	} {
		call := Call{Dir: c.Root, Command: command}
		assert.Equal(t, want, call.Effect(t.Context()), command)
		assert.Equal(t, want == Writes, Unchecked(t.Context(), call, os.ErrClosed).Denied, command)
	}
}

func TestTheCandidatesOfACall(t *testing.T) {
	c := newCheckout(t)
	for command, want := range map[string][]string{
		"cat a.go ../outside.txt .git/HEAD":        {"a.go"},
		"cd src && cat b.go":                       {"src/b.go"},
		"for f in src/*.go; do cat $f; done":       {"src/b.go", "src/c.go"},
		`cat "docs/my plan.md" .env`:               {"docs/my plan.md", ".env"},
		`awk 'BEGIN { system("cat out/e.go") }'`:   {"out/e.go"},
		"find docs -name '*.md' -exec cat {} +":    {"docs/api.md", "docs/my plan.md"},
		"grep -r 'b.go now' src":                   {"src/b.go"},
		"cd src && git diff":                       {"a.go", "src/b.go"},
		"grep -c nothing a.go > /dev/null || true": nil,
	} {
		reads := c.reads(Call{Command: command, Output: new(c.sh(command))})
		assert.ElementsMatch(t, want, paths(reads), command)
		assert.True(t, lo.EveryBy(reads, func(r charter.FileRead) bool { return r.Output == reads[0].Output && r.Output != nil }))
	}
	assert.Empty(t, c.reads(Call{Command: "cat a.go"}), "with no output, nothing is known to be shown")
}

func TestTextFromACommitIsReadAsThatText(t *testing.T) {
	c := newCheckout(t)
	for command, want := range map[string][]string{
		"git show HEAD:src/b.go":              {"src/b.go\n"},
		"cd src; git show main:./b.go | head": {"src/b.go\n"},
		"git show 'HEAD:docs/my plan.md'":     {"docs/my plan.md\n"},
		"git show :a.go; cat a.go":            {"a.go\n", "a.go now\n"},
	} {
		reads := c.reads(Call{Command: command, Output: new("text")})
		assert.Equal(t, want, lo.Map(reads, func(r charter.FileRead, _ int) string { return string(r.Content) }), command)
	}
}

func TestAReadToolShowsItsRange(t *testing.T) {
	c := newCheckout(t)
	c.save("n", "a\nb\nc\nd\n")
	for want, r := range map[string]Read{
		"0-0 abcd": {Last: 9},
		"2-4 abcd": {First: 2},
		"2-3 abcd": {First: 2, Last: 3, Text: new("b\nc")},
		"3-4 abcd": {First: 2, Last: 3, Text: new("c\nd")}, // A line has been added above.
		"2-3 abxd": {First: 2, Last: 3, Text: new("b\nx")},
		"0-0 ax":   {Text: new("a\nx\n")},
		"":         {First: 5},
	} {
		r.Path = "n"
		assert.Equal(t, want, strings.Join(lo.Map(c.reads(Call{Reads: []Read{r}}), func(r charter.FileRead, _ int) string {
			return fmt.Sprintf("%d-%d %s", r.First, r.Last, strings.ReplaceAll(string(r.Content), "\n", ""))
		}), ""))
	}
}

func TestMentionsAndImports(t *testing.T) {
	c := newCheckout(t)
	mentions := Mentions(c.Root, `See @a.go, (@src/b.go#L2-3) and @"docs/my plan.md". Not me@new.txt, @docs or @nobody.`)
	assert.Equal(t, []Read{{Path: c.Root + "/a.go"}, {Path: c.Root + "/src/b.go", First: 2, Last: 3}, {Path: c.Root + "/docs/my plan.md"}}, mentions)

	c.save("RULES.md", "@docs/more.md\n\n```\n@a.go\n```\nand ` @new.txt`\n")
	c.save("docs/more.md", "@api.md @../RULES.md\n")
	reads := c.reads(Call{Reads: []Read{{Path: "RULES.md", Imports: true, Again: true}}})
	assert.Equal(t, []string{"RULES.md", "docs/more.md", "docs/api.md"}, paths(reads))
	assert.True(t, reads[2].Again)
}

func TestOneCallIsMatchedAgainstSoManyFiles(t *testing.T) {
	c := newCheckout(t)
	for i := range MaxFiles + 1 {
		c.save(fmt.Sprintf("many/%d.txt", i), "x\n")
	}
	call := Call{Command: "./show many/*.txt a.go /**/*.go " + strings.Repeat("{a,b}", 40) + ".go", Output: new("x")}
	reads := c.reads(call)
	assert.Len(t, reads, MaxFiles)
	assert.Equal(t, "a.go", reads[0].Path, "what is named singly comes first")
	assert.Equal(t, MaxFiles-1, strings.Count(c.planned(call), ";"))
}
