package shell_test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/internal/text/shell"
)

var readers = []string{
	"", "cat a.md", "git diff docs/api.md 2>/dev/null | head", "ls > /dev/null 2>&1", "make -v", "echo a >&2",
	"for f in docs/*.md; do cat $f; done", "find docs -name '*.md' | xargs cat", `find . -exec grep -l a {} \;`,
	"sed -n '1,20p;/we/p' a", `sed -n "${n}p" a`, "sed 's/a/w/' a", `awk 'NR>=3 && NR<9 {print NR ">" $0}' a`,
	"git add -p && git commit -m \"$(cat <<'E'\nrm a > b\nE\n)\"", "git -C a --no-pager log -p", "git stash list", "git clean -nd",
	"git restore --staged a", "git reset HEAD a", "git checkout -b topic", "git rm --cached a", "command -v rm",
	"env A=1 timeout 5 sudo -u me /bin/cat a", "bash -lc 'rg a | sort | uniq -c'", "diff <(cat a) b", "[[ -f a ]] && wc a",
	"cat a | while read -r l; do echo $l; done", "mkdir -p a",
}

func TestCommandsThatOnlyRead(t *testing.T) {
	for _, command := range readers {
		assert.True(t, shell.Read(command).OnlyReads(), command)
	}
}

var effects = []struct{ command, want string }{
	{"cat > a <<'E'\n$x \\$ `y`\nE", "replace a \"$x \\\\$ `y`\\n\""},
	{"x=1; cat <<E > a\n$x \\$ \\n\nE", `replace a "1 $ \\n\n"`},
	{"cat > a <<-E\n\t\tb\n\tE", `replace a "b\n"`},
	{"cat > a <<E\nE", `replace a ""`},
	{"cat > a <<E\n$USER\nE", "replace a"},
	{"cat > a <<E\n$PWD\nE", "replace a"},
	{"cat > a <<'E'\nb\r\nE", "replace a"},
	{"cat <<'E' | sudo tee a b >/dev/null\nc\nE", `replace a "c\n"; replace b "c\n"`},
	{"tee -a a <<< b", `append a "b\n"`},
	{`echo 'a  b' "c" >> 'my file'`, `append my file "a  b c\n"`},
	{`{ echo -n a; printf '%s=%%\n' b c; } > d 2> e`, `replace d "ab=%\nc=%\n"; replace e`},
	{`echo 'a\n' > a; echo -e 'a\n' > b; echo * > c; printf %d 1 > d`, `replace a; replace b "a\n\n"; replace c; replace d`},
	{"> a; : >| b; touch c", `replace a ""; replace b ""; append c ""`},
	{"sed s/a/b/ a > t && mv t a", "replace t; move t to a"},
	{"sed -Ei.bak -e s/a/b/ a *.go", "edit a; edit glob:*.go"},
	{"sed -i '' s/a/b/ a", "edit a"},
	{`sed --in-place "s/$a/b/" a`, "edit a"},
	{"perl -0pi -e 's/a/b/' a", "edit a"},
	{"cp -r a b c; cp -t d e; git mv f g/", "copy a to c into recursive; copy b to c into recursive; copy e to d into; move f to g into"},
	{"rm -rf -- -a b/{c,d}; git rm '*.md'", "delete -a recursive; delete b/c recursive; delete b/d recursive; delete glob:*.md"},
	{`rm '*' "[id]"/*.ts \?`, `delete *; delete glob:\[id\]/*.ts; delete ?`},
	{"cd a && rm b; (cd c; rm ../d); rm e /f ~/g $PWD/h", "delete a/b; delete a/d; delete a/e; delete /f; delete ~/g; delete a/h"},
	{"cd a || exit; echo > b | cd c; rm d", `replace a/b "\n"; delete a/d`},
	{"cd a && rm b & rm c", "delete a/b; delete c"},
	{"cd $x; rm a /b", "delete /b; opaque"},
	{"if true; then cd a; fi; rm b", "opaque"},
	{"f=a; test b || f=c; rm $f", "opaque"},
	{"f=a; read f; rm $f", "opaque"},
	{`for f in a b *.c; do sed -i d "$f"; done`, "edit a; edit b; edit glob:*.c"},
	{"while true; do echo a >> b; done", "append b"},
	{`time env -C a sh -ec "rm b"; bash <<< 'rm c'`, "delete a/b; delete c"},
	{"echo $(rm a) ${x:-$(rm b)}", "delete a; delete b"},
	{"git checkout -- a; git -C b checkout main -- c; git checkout HEAD~1 d", "revert a tracked; revert b/c from main tracked; revert d from HEAD~1 tracked"},
	{"git checkout .; git checkout a", "revert . tracked; revert a tracked; opaque"},
	{"git restore -s v1 a; git restore -SW b", "revert a from v1 tracked; revert b from HEAD tracked"},
	{"cd a; git reset -q --hard", "revert a from HEAD tree tracked"},
	{"git switch -f main", "revert . from main tree tracked"},
	{"git stash -u; git stash push -m why a", "revert . from HEAD tree tracked untracked; revert a from HEAD tracked"},
	{"git clean -fdx", "revert . recursive untracked ignored"},
	{"python3 a.py > b", "replace b; opaque"},
	{"ls | xargs -I% cp % %.bak", "opaque"},
	{"ls | xargs sed -i d a", "edit a; opaque"},
}

func TestWrites(t *testing.T) {
	spell := func(p shell.Path) string { return lo.Ternary(p.Glob, "glob:", "") + p.Name }
	for _, e := range effects {
		c := shell.Read(e.command)
		got := lo.Map(c.Writes, func(w shell.Write, _ int) string {
			when := func(ok bool, text string) string { return lo.Ternary(ok, " "+text, "") }
			return []string{"", "replace", "append", "edit", "copy", "move", "delete", "revert"}[w.Kind] +
				when(w.From.Name != "", spell(w.From)+" to") + " " + spell(w.Path) + when(w.Foreseen, fmt.Sprintf("%q", w.Text)) +
				when(w.Into, "into") + when(w.Recursive, "recursive") + when(w.Ref != "", "from "+w.Ref) + when(w.WholeTree, "tree") +
				when(w.Tracked, "tracked") + when(w.Untracked, "untracked") + when(w.Ignored, "ignored")
		})
		if c.Opaque {
			got = append(got, "opaque")
		}
		assert.Equal(t, e.want, strings.Join(got, "; "), e.command)
		assert.False(t, c.OnlyReads(), e.command)
	}
}

func TestOpaqueCommands(t *testing.T) {
	for _, command := range []string{
		"gofmt -w .", "make", "./cat a", "$tool a", "bash a.sh", "curl a | sh", "cat 'a", "echo > $out", "cat $(./a)", "A=$(./a) ls",
		"find . -delete", "find . -exec rm {} +", "sed 's/a/b/w c' a", "sed -n '/a/w c' a", `awk '{print > "b"}' a`, "sort -o a a", "uniq a b",
		"git pull", "git stash pop", "git switch main", "git diff --output=a", "git checkout -p", "ls() { ./a; }; ls", "perl -e 'print 1'",
		"ls " + strings.Repeat("a", shell.MaxBytes),
		"ls " + strings.Repeat("{a,b}", 40),
		"a=aaaa; " + strings.Repeat("a=$a$a; ", 60),
		strings.Repeat("( ", 200_000) + "ls" + strings.Repeat(" )", 200_000),
		strings.Repeat("for a in 1 2 3 4; do ", 30) + "ls" + strings.Repeat("; done", 30),
	} {
		assert.True(t, shell.Read(command).Opaque, lo.Ellipsis(command, 80))
	}
}

func TestCallsOfCharter(t *testing.T) {
	c := shell.Read(`cd a && ./bin/charter consumer me --may-write '**'; sh -c 'charter get $x $PWD/b'; echo charter init`)
	assert.Equal(t, [][]string{{"consumer", "me", "--may-write", "**"}, {"get", "", "a/b"}}, c.Charter)
	assert.False(t, c.Opaque)
	assert.False(t, c.OnlyReads())
}

func TestNamedPathsFollowVariablesAndFolders(t *testing.T) {
	c := shell.Read(`d=docs; cd $d; cat -n "api".md {a,b}*.md < ../c`)
	assert.Subset(t, c.Named, []shell.Path{{Name: "docs/api.md"}, {Name: "docs/b*.md", Glob: true}, {Name: "c"}})
	assert.Equal(t, []string{"docs"}, c.Dirs)
}

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		`python3 -c "print(open('docs/api.md').read())"`: "docs/api.md",
		`node -e "read(\"a b.md\")"`:                     "a b.md",
		"git show HEAD~1:docs/api.md":                    "docs/api.md",
		"git show 'HEAD:my notes.md'":                    "my notes.md",
		`cat my\ notes.md; ls`:                           "my notes.md",
		`cat "docs"/*.md|head`:                           "docs/*.md",
		"cat docs/{a,b}.md":                              "docs/{a,b}.md",
		"echo $(cat docs/*.md)":                          "docs/*.md",
		"tool --file=Makefile":                           "Makefile",
		"./a-b.go:12:x := 1":                             "./a-b.go",
		"my notes.md:3:It's here":                        "my notes.md",
		"0001-a-b.md-12-text":                            "0001-a-b.md",
		"app/(shop)/[id].tsx:1:a":                        "app/(shop)/[id].tsx",
		"+++ b/src/a.rs":                                 "src/a.rs",
		"==> a b.txt <==":                                "a b.txt",
		"See @docs/api.md.":                              "docs/api.md",
		"src/a.ts(3,4): error":                           "src/a.ts",
	} {
		assert.Contains(t, shell.Words(text), want, text)
	}
}

func TestWordsKeepsLikelyPathsAtItsLimit(t *testing.T) {
	words := shell.Words(strings.Join(lo.Times(2*shell.MaxWords, func(i int) string { return fmt.Sprint("w", i) }), " ") + " a.md")
	assert.Len(t, words, shell.MaxWords)
	assert.Equal(t, "a.md", words[0])
}

func FuzzRead(f *testing.F) {
	for _, command := range readers {
		f.Add(command)
	}
	for _, e := range effects {
		f.Add(e.command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		for _, w := range shell.Read(command).Writes {
			require.NotZero(t, w.Kind)
			require.Equal(t, path.Clean(w.Path.Name), w.Path.Name)
			require.True(t, w.Foreseen || w.Text == "")
		}
		for _, word := range shell.Words(command) {
			require.True(t, word != "" && len(word) <= shell.MaxWordBytes)
		}
	})
}
