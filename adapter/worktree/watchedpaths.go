package worktree

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/git"

	"github.com/charter/charter/adapter/internal/abspath"
)

// listingWatchedPaths returns the paths, present or not, of which one must change
// before the listing can: the folders, and git's index and rules for ignoring.
func (f *folder) listingWatchedPaths(ctx context.Context, l *listing) ([]string, error) {
	var watchedPaths, skipped []string
	if f.gitDir != "" {
		var err error
		if watchedPaths, err = f.settingsFiles(ctx); err != nil {
			return nil, err
		}
		if skipped, err = f.ignoredFolders(ctx); err != nil {
			return nil, err
		}
	}
	dirs, err := f.foldersSearched(lo.Keyify(skipped), lo.Keyify(l.repositories))
	for _, dir := range dirs {
		watchedPaths = append(watchedPaths, f.abs(dir))
		// The folder's own stamp tells of one that is added later.
		if rules := f.abs(path.Join(dir, ".gitignore")); f.gitDir != "" && exists(rules) {
			watchedPaths = append(watchedPaths, rules)
		}
	}
	return lo.Uniq(watchedPaths), err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !isAbsent(err)
}

// foldersSearched returns the folders above the tracked paths, and those below.
// It fails if a tracked folder is missing, since HEAD then has a say.
func (f *folder) foldersSearched(ignored, repositories map[string]struct{}) ([]string, error) {
	var dirs []string
	for _, r := range f.rules {
		top, _ := f.nameOf(baseOf(r.Tracked))
		for dir := top; dir != "."; {
			dir = path.Dir(dir)
			dirs = append(dirs, dir)
		}
		if isFile(r.Tracked) {
			continue
		}
		err := fs.WalkDir(f.root.FS(), top, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || !entry.IsDir():
				return err
			case isPrivate(name) || lo.HasKey(ignored, name):
				return fs.SkipDir
			}
			dirs = append(dirs, name)
			return lo.Ternary(lo.HasKey(repositories, name), fs.SkipDir, nil)
		})
		if err != nil {
			return nil, err
		}
	}
	return dirs, nil
}

// ignoredFolders returns those in which git ignores whatever may be added. Its
// first answer also has the ones that merely hold nothing else yet.
func (f *folder) ignoredFolders(ctx context.Context) ([]string, error) {
	out, err := git.Run(ctx, f.location, "", git.WithPaths(f.tops(), "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")...)
	var asked strings.Builder
	for _, name := range git.Records(out) {
		if dir, ok := strings.CutSuffix(name, "/"); ok {
			asked.WriteString("./" + dir + "\x00")
		}
	}
	if asked.Len() == 0 {
		return nil, err
	}
	out, err = git.Ask(ctx, f.location, asked.String(), "check-ignore", "--stdin", "-z")
	return lo.Map(git.Records(out), func(name string, _ int) string { return path.Clean(name) }), err
}

// settingsFiles returns the files outside the checkout that git reads to list it.
func (f *folder) settingsFiles(ctx context.Context) ([]string, error) {
	configs, rules := usualSettings(f.gitDir)
	files := slices.Concat(configs, rules, []string{filepath.Join(f.gitDir, "index")})
	out, err := git.Ask(ctx, f.location, "", "config", "-z", "--show-origin", "--type=path", "--get-regexp", `^(core\.excludesfile|include.*\.path|core\.ignorecase)$`)
	for entry := range slices.Chunk(git.Records(out), 2) {
		dir := f.location
		if origin, ok := strings.CutPrefix(entry[0], "file:"); ok {
			files, dir = append(files, abspath.Under(dir, origin)), filepath.Dir(abspath.Under(dir, origin))
		}
		switch key, value, _ := strings.Cut(entry[len(entry)-1], "\n"); {
		case key == "core.excludesfile":
			files = append(files, abspath.Under(f.location, value))
		case strings.HasPrefix(key, "includeif.onbranch:"):
			files = append(files, abspath.Under(dir, value), filepath.Join(f.gitDir, "HEAD"))
		case strings.HasPrefix(key, "include"):
			files = append(files, abspath.Under(dir, value))
		}
	}
	return files, err
}

// usualSettings returns where git looks, unless told otherwise, for its settings and its rules for ignoring.
func usualSettings(gitDir string) (configs, rules []string) {
	home, common := os.Getenv("HOME"), commonDirOf(gitDir)
	user := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	configs = []string{
		filepath.Join(gitDir, "config.worktree"), filepath.Join(common, "config"), filepath.Join(user, "config"),
		cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(home, ".gitconfig")),
		cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"),
	}
	return configs, []string{filepath.Join(common, "info", "exclude"), filepath.Join(user, "ignore")}
}

// settingsEnvironment returns the variables that choose git's settings.
func settingsEnvironment() []string {
	return slices.Sorted(slices.Values(lo.Filter(os.Environ(), func(variable string, _ int) bool {
		return strings.HasPrefix(variable, "GIT_CONFIG") || strings.HasPrefix(variable, "HOME=") || strings.HasPrefix(variable, "XDG_CONFIG_HOME=")
	})))
}
