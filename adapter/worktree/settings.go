package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
)

// A SettingsCopy is the one copy of [charter.SettingsFileName] that binds all worktrees.
type SettingsCopy struct {
	// SettingsFile is what the project is to remember once it has adopted the copy.
	charter.SettingsFile
	// File is the copy's path if it is a working file. Otherwise Ref names the main branch.
	File, Ref string
	// Home is the checkout in which to track the paths that it names.
	Home string
}

// BindingSettings chooses among the copies of the settings file, for a process in the checkout
// or plain folder root. That is the working file of the main checkout, or of the one where the
// project first had it, while that is on the main branch or on the branch where it began.
// Otherwise, and always if clones share the store, it is the one at the main branch.
// It returns nil if there is none, and the project's last settings then stay in force.
func BindingSettings(ctx context.Context, root string, p charter.Project, sharedStore bool) (*SettingsCopy, error) {
	last := p.SettingsFile
	repo := repositoryAt(root)
	if repo == nil {
		if sharedStore {
			return nil, nil
		}
		return workingSettings(root, charter.SettingsFile{})
	}
	main, tip, err := repo.mainBranch(ctx, p.Tracked)
	if err != nil {
		return nil, err
	}
	home := lo.Ternary(repo.location() == repo.common, root, repo.location())
	for _, at := range lo.Compact(lo.Ternary(sharedStore, nil, []string{last.Worktree, home})) {
		if other := repositoryAt(at); other == nil || other.common != repo.common {
			continue
		}
		branch, err := Checkout{Root: at}.Branch(ctx)
		if err != nil {
			return nil, err
		}
		if !holdsTruth(branch, main, last.Branch) {
			continue
		}
		if gitDir, _ := gitDirOf(at); last.Text != "" && (&folder{gitDir: gitDir}).checkIdle() != nil {
			return nil, nil //nolint:nilerr // A rebase takes the file through states that were never the truth.
		}
		if found, err := workingSettings(at, last); found != nil || err != nil {
			return found, err
		}
	}

	text, found, err := repo.settingsAt(ctx, tip)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s at %s: %w", charter.SettingsFileName, main, err)
	case found:
		if sharedStore && text != last.Text && repo.lags(ctx, tip, last.Commit) {
			text, tip = last.Text, last.Commit
		}
		last.Text, last.Commit = text, tip
		return &SettingsCopy{SettingsFile: last, Ref: main, Home: home}, nil
	case sharedStore || last.Text != "":
		return nil, nil
	}
	// The file is new, and has yet to reach the main branch.
	branch, err := Checkout{Root: root}.Branch(ctx)
	if err != nil {
		return nil, err
	}
	return workingSettings(root, charter.SettingsFile{Worktree: lo.Ternary(root == home, "", root), Branch: branch})
}

// lags reports whether another clone may have seen more of the main branch than this one.
func (r *repository) lags(ctx context.Context, tip, adopted string) bool {
	if adopted == "" {
		return false
	}
	newer, err := git.Run(ctx, r.dir, "", "rev-list", "--max-count=1", tip, "^"+adopted, "--")
	return err != nil || newer == ""
}

func (r *repository) settingsAt(ctx context.Context, commit string) (text string, found bool, err error) {
	if commit == "" {
		return "", false, nil
	}
	name := commit + ":" + charter.SettingsFileName
	answer, err := r.memo().recall("settings "+name, func() (string, error) {
		var file object
		err := r.readObjects(ctx, []string{name}, func(_ int, o object) { file = o })
		if err == nil && isAbsent(file.err) {
			return "", nil
		}
		return "+" + string(file.content), cmp.Or(err, file.err)
	})
	if err != nil || answer == "" {
		return "", false, err
	}
	text, err = settingsText([]byte(answer[1:]))
	return text, true, err
}

func workingSettings(root string, file charter.SettingsFile) (*SettingsCopy, error) {
	text, err := ReadSettings(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	file.Text, file.Commit = text, ""
	return &SettingsCopy{SettingsFile: file, File: filepath.Join(root, charter.SettingsFileName), Home: root}, err
}

// ReadSettings returns the text of the settings file in one checkout, whether or not that binds.
func ReadSettings(root string) (text string, err error) {
	name := filepath.Join(root, charter.SettingsFileName)
	info, err := os.Lstat(name) // A link could lead to a file that is nobody's to publish.
	if err == nil {
		err = cmp.Or(lo.Ternary(info.IsDir(), errIrregular, nil), checkFile(info.Mode(), info.Size()))
	}
	var content []byte
	if err == nil {
		content, err = os.ReadFile(name)
	}
	if err == nil {
		text, err = settingsText(content)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, cause(err))
	}
	return text, nil
}

// settingsText is never "", which stands for a project that has had no such file.
func settingsText(content []byte) (string, error) {
	text, err := charter.Decode(content)
	return cmp.Or(text, "\n"), err
}
