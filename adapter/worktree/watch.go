package worktree

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"
	"golang.org/x/text/unicode/norm"

	"github.com/charter/charter/adapter/internal/git"

	"github.com/charter/charter/adapter/internal/abspath"
)

// A watch has the paths, present or not, of which one must change before a listing can, unless git's index does.
type watch struct {
	// folders have for their content those of their entries that bear on the listing.
	folders []entry
	// settings are git's, and its rules for ignoring.
	settings []entry
}

func (w watch) equals(other watch) bool {
	return slices.Equal(w.folders, other.folders) && slices.Equal(w.settings, other.settings)
}

// everywhere stands for all the tracked paths.
var everywhere = []string{"."}

// staleFolders returns those below which the files may no longer be listed as in the last
// survey. Unless it sweeps, it takes the folders themselves for unchanged.
func (sc *scan) staleFolders(ctx context.Context, sweeps bool) (stale []string) {
	w := &sc.next.watch
	same := func(now mark, then entry) bool { return now.matches(then.stamp) }
	if sc.all || len(w.folders) == 0 || !slices.EqualFunc(sweep(sc.location, w.settings, true, sc.began), w.settings, same) {
		return everywhere
	}
	if sweeps {
		w.folders = slices.Clone(w.folders)
		for i, now := range sweep(sc.location, w.folders, true, sc.began) {
			if same(now, w.folders[i]) {
				continue
			}
			// An editor saves by a rename, which changes the folder and leaves its names.
			if found, err := sc.contentsOf(w.folders[i].name); err == nil && found.mark.matches(w.folders[i].content) {
				w.folders[i].stamp = now
			} else {
				stale = append(stale, searchFrom(w.folders[i].name))
			}
		}
	}
	if sc.gitDir == "" || len(stale) > maxPaths || slices.Contains(stale, ".") {
		return lo.Ternary(len(stale) > 0, everywhere, nil)
	}
	// Git also writes its index to note the times of files, and the names of those that are no documents.
	if sc.next.Index = indexState(sc.gitDir); sc.next.Index != sc.last.Index {
		if names, err := stagedIn(ctx, sc.location, sc.gitDir); err != nil || sc.heldAmong(names) != sc.last.Staged {
			return everywhere
		}
	}
	return outermost(stale)
}

// heldAmong returns a hash of the home's files in an index.
func (f *folder) heldAmong(names staged) string {
	var held []byte
	for record := range strings.SplitAfterSeq(string(names), "\x00") {
		if tag, name, _ := strings.Cut(strings.TrimSuffix(record, "\x00"), " "); name != "" && tag != "?" && f.holds(norm.NFC.String(name)) {
			held = append(held, record...)
		}
	}
	return hash(held)
}

func withinAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(name, dir) })
}

// contents are the entries of a folder that bear on a listing.
type contents struct {
	mark          mark
	folders, held []string
	hasRules      bool
}

func (f *folder) contentsOf(dir string) (c contents, err error) {
	entries, err := os.ReadDir(f.abs(dir))
	var parts []string
	for _, e := range entries {
		name := strings.TrimPrefix(dir+"/", "./") + e.Name()
		switch {
		case e.Name() == ".git":
		case e.Name() == ".gitignore":
			c.hasRules = true
		case isPrivate(e.Name()):
			continue
		case e.IsDir():
			c.folders = append(c.folders, name)
		case f.holds(norm.NFC.String(name)):
			c.held = append(c.held, name)
		case e.Type().IsRegular():
			continue
		}
		parts = append(parts, e.Name(), e.Type().String())
	}
	c.mark = markOf(parts...)
	return c, lo.Ternary(isAbsent(err), nil, err)
}

// watchListing returns the empty watch for a listing that has to be made anew each time.
func (sc *scan) watchListing(ctx context.Context) watch {
	l := sc.listing
	if !foldersHaveStamps || len(l.warnings)+len(l.conflicts)+len(l.missing) > 0 {
		return watch{}
	}
	w := &watcher{scan: sc, walked: map[string]bool{}}
	var group errgroup.Group
	partial := !slices.Equal(sc.relisted, everywhere)
	if partial {
		w.folders = lo.Reject(sc.next.watch.folders, func(e entry, _ int) bool { return withinAny(e.name, sc.relisted) })
		w.walked = lo.SliceToMap(w.folders, func(e entry) (string, bool) { return e.name, true })
		w.rules = lo.Map(sc.next.watch.settings, func(e entry, _ int) string { return e.name })
	} else if sc.gitDir != "" {
		// While one of them is new, git need not be asked for a watch that would not hold.
		configs, rules := usualSettings(sc.gitDir)
		known := sc.stamped(slices.Concat(configs, rules, lo.Map(sc.last.watch.settings, func(e entry, _ int) string { return e.name })))
		if slices.ContainsFunc(known, func(e entry) bool { return e.stamp == unknown }) {
			return watch{settings: known}
		}
		group.Go(func() (err error) { w.rules, err = sc.settingsFiles(ctx); return err })
	}
	if sc.gitDir != "" {
		group.Go(func() (err error) { w.ignored, err = sc.ignoredFolders(ctx, sc.topsWithin(sc.relisted)); return err })
	}
	err := group.Wait()
	for _, dir := range lo.Ternary(partial, sc.relisted, nil) {
		err = cmp.Or(err, w.addPath(dir, true))
	}
	for _, r := range sc.rules {
		top, _ := sc.nameOf(baseOf(r.Tracked))
		err = cmp.Or(err, w.addPath(top, !isFile(r.Tracked)))
	}
	if err != nil {
		return watch{}
	}
	return watch{w.folders, sc.stamped(w.rules)}
}

func (sc *scan) stamped(names []string) []entry {
	entries := lo.Map(lo.Uniq(names), func(name string, _ int) entry { return entry{name: name} })
	for i, now := range sweep(sc.location, entries, true, sc.began) {
		entries[i].stamp = now
	}
	return entries
}

// A watcher makes a watch, after the listing. What was settled when the scan began is as the listing found it.
type watcher struct {
	*scan
	folders []entry
	rules   []string
	ignored map[string]struct{}
	// walked has the folders that were added, and says whether those below them were too.
	walked map[string]bool
}

// addPath adds the folders above a tracked path and, if it is one, those at and below it.
func (w *watcher) addPath(top string, isFolder bool) (err error) {
	var above []string
	for dir := top; dir != "."; above = append(above, dir) {
		dir = path.Dir(dir)
	}
	calm := true
	for _, dir := range slices.Backward(above) {
		if calm, err = w.add(dir, calm, false); err != nil {
			return err
		}
	}
	if !isFolder {
		return nil
	}
	// HEAD has a say in a folder that is missing.
	if _, err = w.root.Stat(top); err == nil {
		_, err = w.add(top, calm, true)
	}
	return err
}

// add takes and returns whether the folders down to this one are all settled.
func (w *watcher) add(dir string, calm, descends bool) (bool, error) {
	found, err := w.contentsOf(dir)
	s, _ := stat(w.abs(dir))
	e := entry{dir, s.markAt(w.began), found.mark}
	calm = calm && e.stamp != unknown
	nested := slices.Contains(w.listing.repositories, dir)
	// A file that is not listed is ignored, unless it has only just come.
	if !calm && (nested || slices.ContainsFunc(found.held, func(name string) bool { return w.listing.names[norm.NFC.String(name)] != name })) {
		e.stamp, e.content = unknown, unknown
	}
	walked, added := w.walked[dir]
	if w.walked[dir] = walked || descends; !added {
		w.folders = append(w.folders, e)
		if found.hasRules && w.gitDir != "" {
			w.rules = append(w.rules, path.Join(dir, ".gitignore"))
		}
	}
	for _, below := range found.folders {
		if err == nil && descends && !walked && !nested && !lo.HasKey(w.ignored, below) {
			_, err = w.add(below, calm, true)
		}
	}
	return calm, err
}

func exists(path string) bool {
	_, err := lstat(path)
	return !isAbsent(err)
}

// ignoredFolders returns those in which git ignores whatever may be added. Its
// first answer also has the ones that merely hold nothing else yet.
func (f *folder) ignoredFolders(ctx context.Context, tops []string) (map[string]struct{}, error) {
	out, err := git.Run(ctx, f.location, "", git.WithPaths(tops, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")...)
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
	return lo.Keyify(lo.Map(git.Records(out), func(name string, _ int) string { return path.Clean(name) })), err
}

// settingsFiles returns the files outside the checkout that git reads to list it.
func (f *folder) settingsFiles(ctx context.Context) ([]string, error) {
	configs, rules := usualSettings(f.gitDir)
	files := slices.Concat(configs, rules)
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
