package worktree

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/abspath"
	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/internal/text/lazy"
)

// checkIgnore returns those of the names that the repository at root ignores. It asks
// git once, unless git has answered for each under the same rules and the same index.
func checkIgnore(ctx context.Context, root string, names []string) ([]string, error) {
	ask := func(names []string) ([]string, error) {
		out, err := git.Ask(ctx, root, strings.Join(names, "\x00")+"\x00", "check-ignore", "--stdin", "-z")
		return git.Records(out), err
	}
	// Git ignores nothing that is in its index, where most of the files are that anyone reads.
	gitDir, _ := gitDirOf(root)
	index, _ := stagedIn(ctx, root, gitDir) // If git fails, it will again.
	if names = lo.Reject(names, func(name string, _ int) bool { return index.tagOf(strings.TrimPrefix(name, "./")) == "H" }); len(names) == 0 {
		return nil, nil
	}
	repo, grounds := repositoryAt(root), ignoreGrounds(root, names)
	if repo == nil || grounds.shared == "" {
		return ask(names)
	}

	// Each line is "+" for ignored or "-", and a name's own grounds.
	key := "ignored " + root
	lines, _ := repo.memo().getAt(key, grounds.shared)
	answers := lo.SliceToMap(strings.Fields(lines), func(line string) (string, bool) { return line[1:], line[0] == '+' })
	if unknown := lo.Reject(names, func(name string, _ int) bool { return lo.HasKey(answers, grounds.own[name]) }); len(unknown) > 0 {
		ignored, err := ask(unknown)
		if err != nil {
			return nil, err
		}
		after, isIgnored := ignoreGrounds(root, unknown), lo.Keyify(ignored)
		fresh := []byte(lo.Ternary(len(answers) < memoAnswers, lines, ""))
		for _, name := range unknown {
			own := grounds.own[name]
			answers[own] = lo.HasKey(isIgnored, name)
			if after.shared == grounds.shared && after.own[name] == own { // or else git may have read other rules
				fresh = append(fresh, lo.Ternary(answers[own], "+", "-")+own+"\n"...)
			}
		}
		repo.memo().putAt(key, grounds.shared, string(fresh))
	}
	return lo.Filter(names, func(name string, _ int) bool { return answers[grounds.own[name]] }), nil
}

// grounds are hashes of all that decides whether names are ignored.
type grounds struct {
	shared string            // the settings and the index, or "" if they are not known
	own    map[string]string // by name: itself, and each .gitignore above it
}

func ignoreGrounds(root string, names []string) grounds {
	gitDir, _ := gitDirOf(root)
	settings, ok := ignoreSettings(root, gitDir)
	if !ok {
		return grounds{}
	}
	byFolder := map[string]string{}
	var rulesIn func(dir string) string
	rulesIn = func(dir string) string {
		if !lo.HasKey(byFolder, dir) {
			var state string
			file := filepath.Join(root, dir, ".gitignore")
			if s, err := lstat(file); err == nil && s.Type.IsRegular() { // Git follows no link here.
				content, _ := os.ReadFile(file)
				state = hash(content)
			}
			if dir != "." {
				state += "/" + rulesIn(path.Dir(dir))
			}
			byFolder[dir] = state
		}
		return byFolder[dir]
	}
	return grounds{hash([]byte(settings + indexState(gitDir))), lo.SliceToMap(names, func(name string) (string, string) {
		s, _ := lstat(filepath.Join(root, name))
		return name, hash(fmt.Append(nil, name, "\x00", s.Type.IsDir(), rulesIn(path.Dir(name))))
	})}
}

// pathSetting finds each setting that may name more settings or rules, and some that do not.
var pathSetting = lazy.Regexp(`(?im)(?:^|\])[ \t]*(path|excludesfile)[ \t]*=(.*)$`)

// ignoreSettings returns the text of every file outside the checkout that may tell git
// what to ignore. ok is false if one is named in a way that only git can follow.
func ignoreSettings(root, gitDir string) (text string, ok bool) {
	program, err := exec.LookPath("git")
	text = strings.Join(settingsEnvironment(), "\x00")
	if lower := strings.ToLower(text); err != nil || gitDir == "" || os.Getenv("HOME") == "" || strings.Contains(lower, "include") || strings.Contains(lower, "excludesfile") {
		return "", false
	}
	add := func(file string) string {
		content, err := os.ReadFile(file)
		if err == nil {
			text += fmt.Sprintf("\x00%s\x00%s", file, content)
		}
		return string(content)
	}
	configs, rules := usualSettings(gitDir)
	configs = append(configs, filepath.Join(program, "..", "..", "etc", "gitconfig")) // of a git outside /usr
	for i := 0; i < len(configs); i++ {
		for _, setting := range pathSetting().FindAllStringSubmatch(add(configs[i]), -1) {
			file := strings.TrimSpace(setting[2])
			if rest, atHome := strings.CutPrefix(file, "~/"); strings.ContainsAny(rest, "\"\\#;%~:\t") {
				return "", false
			} else if atHome {
				file = filepath.Join(os.Getenv("HOME"), rest)
			}
			if !strings.EqualFold(setting[1], "path") {
				rules = append(rules, abspath.Under(root, file))
			} else if file = abspath.Under(filepath.Dir(configs[i]), file); !slices.Contains(configs, file) {
				configs = append(configs, file)
			}
		}
	}
	for _, file := range append(rules, filepath.Join(gitDir, "HEAD")) { // A setting may hold on one branch only.
		add(file)
	}
	return text, true
}
