package receipt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/adapter/worktree"
)

const (
	// earlierSuffix is added to the name of the hook that was there before.
	earlierSuffix = ".before-charter"
	// programKey is in the clone's own settings, since hooks may be committed.
	programKey = "charter.program"

	hookMark   = "# Charter's %s hook."
	hookScript = `#!/bin/sh
` + hookMark + ` Remove it with: charter uninstall git
%searlier="$0` + earlierSuffix + `"
if [ -x "$earlier" ]; then
	%s%s "$@"%s
fi
charter=$(git config --local ` + programKey + `)
[ -x "$charter" ] || charter=$(command -v charter) || exit 0
%s
`
)

// A hookKind is one of git's hooks, with the parts of Charter's script for it.
type hookKind struct{ name, first, feed, onFailure, call string }

var (
	stamping = hookKind{
		name: "commit-msg", onFailure: " || exit",
		call: `"$charter" receipt --stamp "$1" || echo "This commit goes ahead without Charter's receipts." >&2`,
	}
	restoring = hookKind{
		name: "post-rewrite", first: "rewritten=$(cat)\n", feed: `echo "$rewritten" | `,
		call: `echo "$rewritten" | "$charter" receipt --restore "$1"`,
	}
)

// A Hook is the state of a repository's commit-msg hook.
type Hook struct {
	// Path heeds core.hooksPath.
	Path      string `json:"path"`
	Installed bool   `json:"installed"`
	// Earlier is the hook that was there before, which runs first, if any.
	Earlier string `json:"earlier,omitempty"`
}

// FindHook returns the hook of the checkout that holds dir.
func FindHook(ctx context.Context, dir string) (Hook, error) { return stamping.find(ctx, dir) }

func (k hookKind) find(ctx context.Context, dir string) (Hook, error) {
	checkout, inGit, err := worktree.Locate(ctx, dir)
	if err != nil || !inGit {
		return Hook{}, cmp.Or(err, errorf(charter.ErrInvalid, "this is no git checkout; go to the one whose commits are to carry receipts"))
	}
	folder, err := git.Run(ctx, checkout.Root, "", "rev-parse", "--git-path", "hooks")
	if err != nil {
		return Hook{}, err
	}
	h := Hook{Path: filepath.Join(strings.TrimSuffix(folder, "\n"), k.name)}
	if !filepath.IsAbs(h.Path) {
		h.Path = filepath.Join(checkout.Root, h.Path)
	}
	script, _ := os.ReadFile(h.Path) // One that cannot be read is not Charter's.
	h.Installed = strings.Contains(string(script), fmt.Sprintf(hookMark, k.name))
	if exists(h.Path + earlierSuffix) {
		h.Earlier = h.Path + earlierSuffix
	}
	return h, nil
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// Install adds a commit-msg hook that calls [Stamp], and a post-rewrite hook that calls
// [Restore], through the charter command: program or, where that is missing, the one on
// the PATH. They stop no commit. A hook that was there is kept, runs first, and may.
// Install returns the first, and may be repeated.
func Install(ctx context.Context, dir, program string) (Hook, error) {
	h, err := stamping.install(ctx, dir)
	if err == nil {
		_, err = git.Run(ctx, dir, "", "config", "--local", "--", programKey, filepath.ToSlash(program))
	}
	if err == nil {
		_, err = restoring.install(ctx, dir)
	}
	return h, err
}

func (k hookKind) install(ctx context.Context, dir string) (Hook, error) {
	h, err := k.find(ctx, dir)
	if err != nil {
		return h, err
	}
	if err := os.MkdirAll(filepath.Dir(h.Path), 0o777); err != nil {
		return h, fmt.Errorf("git's hooks have no folder (%w); see to core.hooksPath", err)
	}
	if !h.Installed && exists(h.Path) {
		if err := h.setAside(); err != nil {
			return h, err
		}
	}
	if err := os.WriteFile(h.Path, fmt.Appendf(nil, hookScript, k.name, k.first, k.feed, invocation(h.Earlier), k.onFailure, k.call), 0o777); err != nil {
		return h, err
	}
	if err := os.Chmod(h.Path, 0o755); err != nil {
		return h, err
	}
	h.Installed = true
	return h, nil
}

// setAside also takes the hook that a manager has written over Charter's again.
func (h *Hook) setAside() error {
	if h.Earlier != "" {
		kept, _ := os.ReadFile(h.Earlier)
		if now, err := os.ReadFile(h.Path); err != nil || string(now) != string(kept) {
			return errorf(charter.ErrInvalid, "there are two hooks, %s and %s; remove the one that is no longer wanted", h.Path, h.Earlier)
		}
	}
	h.Earlier = h.Path + earlierSuffix
	return os.Rename(h.Path, h.Earlier)
}

// invocation returns how to run the earlier hook. Hook managers tell by a
// script's name which hook it is, so a shell's is run under its old one,
// unless it would then look for its own files in the wrong place.
func invocation(earlier string) string {
	content, _ := os.ReadFile(earlier)
	script := string(content)
	target, _ := os.Readlink(earlier)
	followsItsLink := target != "" && (strings.Contains(script, "readlink") || strings.Contains(script, "realpath"))
	first, _, _ := strings.Cut(script, "\n")
	interpreter, ok := strings.CutPrefix(first, "#!")
	isShell := slices.ContainsFunc(strings.Fields(interpreter), func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash"}, path.Base(word))
	})
	if !ok || !isShell || followsItsLink || strings.Contains(script, "BASH_SOURCE") || strings.HasSuffix(trimmed(interpreter), "-") {
		return `"$earlier"`
	}
	return strings.TrimSpace(interpreter) + ` -c '. "$0` + earlierSuffix + `"' "$0"`
}

// Uninstall removes Charter's hooks, and puts back those that were there
// before. It returns the commit-msg hook as it found it.
func Uninstall(ctx context.Context, dir string) (Hook, error) {
	if h, err := restoring.uninstall(ctx, dir); err != nil {
		return h, err
	}
	return stamping.uninstall(ctx, dir)
}

func (k hookKind) uninstall(ctx context.Context, dir string) (Hook, error) {
	h, err := k.find(ctx, dir)
	switch {
	case err != nil || !h.Installed:
		return h, err
	case h.Earlier != "":
		err = os.Rename(h.Earlier, h.Path)
	default:
		err = os.Remove(h.Path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return h, err
	}
	// This fails if the key was never set here, as in a clone that came with the hook.
	_, _ = git.Run(ctx, dir, "", "config", "--local", "--unset", programKey)
	return h, nil
}
