package worktree

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// Paths are tracked paths in the form that a team commits, which holds in any clone.
// Each counts from the root, and is a folder with a final slash, a file or a pattern.
type Paths struct {
	// Track are tracked in the working files, and Refs at a git ref, which comes first.
	Track []string
	Refs  map[string][]string
	// Except are taken out of each path that they are a part of.
	Except []string
}

// CheckPath says why a path cannot be among [Paths], whatever the checkout holds.
func CheckPath(name string) error {
	_, err := pathRecord("", name)
	return err
}

func pathRecord(root, name string) (charter.Tracked, error) {
	t := charter.Tracked{Path: ".", Home: folderHome, Location: root, Folder: true}
	switch {
	case name == "." || name == "./":
		return t, nil
	case !filepath.IsLocal(name) || slices.Contains(strings.Split(name, "/"), ".."):
		return t, invalidf("%q is no path inside the checkout; give one from its root", name)
	case isPrivate(name):
		return t, invalidf("%s is git's or Charter's own; name another path", name)
	}
	id, err := charter.CleanID(strings.TrimSuffix(name, "/"))
	if err != nil {
		return t, err
	}
	t.Path, t.Folder = id, strings.HasSuffix(name, "/") || root != "" && isDir(filepath.Join(root, id))
	if t.Folder && strings.ContainsAny(id, wildcards) && !isDir(filepath.Join(root, id)) {
		t.Path, t.Folder = id+"/**", false
	}
	_, err = matcher(scopeOf(t))
	return t, err
}

func isDir(name string) bool {
	s, err := lstat(name)
	return err == nil && s.Type.IsDir()
}

func spelled(t charter.Tracked) string { return t.Path + lo.Ternary(t.Folder, "/", "") }

// records have only a short name for their ref.
func (p Paths) records(root string) (records []charter.Tracked, err error) {
	exceptions, err := lo.MapErr(p.Except, func(name string, _ int) (charter.Tracked, error) { return pathRecord(root, name) })
	if err != nil {
		return nil, err
	}
	for _, ref := range append(slices.Sorted(maps.Keys(p.Refs)), "") {
		for _, name := range lo.Ternary(ref == "", p.Track, p.Refs[ref]) {
			t, err := pathRecord(root, name)
			if err != nil {
				return nil, err
			}
			for _, e := range exceptions {
				// A path that lies within an exception is tracked in spite of it.
				if rest, _, err := withoutTracked([]charter.Tracked{t}, e); err == nil && len(rest) == 1 {
					t = rest[0]
				}
			}
			t.Ref, t.Home = ref, lo.Ternary(ref == "", folderHome, refHomeKind)
			records = append(records, t)
		}
	}
	return lo.UniqBy(records, pathKey), nil
}

// pathKey is the same for one tracked path in every clone.
func pathKey(t charter.Tracked) [2]string { return [2]string{t.Ref, t.Path} }

// committable leaves out the files that git ignores, which only their own user may track.
func (h *Home) committable(ctx context.Context, records []charter.Tracked) (rest []charter.Tracked, ignored []string, err error) {
	private, err := h.Ignored(ctx, nil, lo.FilterMap(records, func(t charter.Tracked, _ int) (charter.File, bool) {
		return charter.File{Worktree: t.Location, Path: t.Path}, t.Ref == "" && isFile(t)
	}))
	ignored = lo.Map(private, func(f charter.File, _ int) string { return f.Path })
	return lo.Reject(records, func(t charter.Tracked, _ int) bool { return t.Ref == "" && slices.Contains(ignored, t.Path) }), ignored, err
}

// IgnoredAmong returns the files that p names and [Home.Retrack] passes over.
func (h *Home) IgnoredAmong(ctx context.Context, root string, p Paths) ([]string, error) {
	records, err := p.records(root)
	if err != nil {
		return nil, err
	}
	_, ignored, err := h.committable(ctx, records)
	return ignored, err
}

// PathsOf returns those of a project's tracked paths that may be committed.
func (h *Home) PathsOf(ctx context.Context, tracked []charter.Tracked) (Paths, error) {
	records, _, err := h.committable(ctx, h.Located(tracked))
	return Paths{}.restated("", records), err
}

// restated returns the records as paths, in p's own order and spelling where it has them.
func (p Paths) restated(root string, records []charter.Tracked) Paths {
	restate := func(old, names []string, spell func(charter.Tracked) string) []string {
		canonical := func(name string, _ int) string {
			t, _ := pathRecord(root, name)
			return spell(t)
		}
		kept := lo.Filter(old, func(name string, i int) bool { return slices.Contains(names, canonical(name, i)) })
		return append(kept, lo.Without(lo.Uniq(names), lo.Map(kept, canonical)...)...)
	}
	next := Paths{Refs: map[string][]string{}}
	for ref, group := range lo.GroupBy(records, func(t charter.Tracked) string { return t.Ref }) {
		if names := lo.Map(group, func(t charter.Tracked, _ int) string { return spelled(t) }); ref == "" {
			next.Track = restate(p.Track, names, spelled)
		} else {
			next.Refs[ref] = restate(p.Refs[ref], names, spelled)
		}
	}
	next.Except = restate(p.Except, lo.FlatMap(records, func(t charter.Tracked, _ int) []string { return t.Except }), scopeOf)
	return next
}

// WithPaths returns p as [Home.Track] would leave it or, with a ref, [Home.TrackRef].
// It leaves out the files that git ignores.
func (h *Home) WithPaths(ctx context.Context, p Paths, dir, ref string, paths ...string) (Paths, error) {
	return p.changed(ctx, dir, paths, func(records []charter.Tracked, t charter.Tracked) ([]charter.Tracked, error) {
		t.Ref, t.Home = ref, lo.Ternary(ref == "", folderHome, refHomeKind)
		if _, ignored, err := h.committable(ctx, []charter.Tracked{t}); err != nil || len(ignored) > 0 {
			return records, err
		}
		return withTracked(records, t, nil), nil
	})
}

// WithoutPaths returns p as [Home.Untrack] would leave it. A file that git ignores is not named.
func (h *Home) WithoutPaths(ctx context.Context, p Paths, dir string, paths ...string) (Paths, error) {
	return p.changed(ctx, dir, paths, func(records []charter.Tracked, t charter.Tracked) ([]charter.Tracked, error) {
		if _, ignored, err := h.committable(ctx, []charter.Tracked{t}); err != nil || len(ignored) > 0 {
			return lo.Reject(records, func(r charter.Tracked, _ int) bool { return r.Path == t.Path }), err
		}
		rest, _, err := withoutTracked(records, t)
		return rest, err
	})
}

func (p Paths) changed(ctx context.Context, dir string, paths []string, change func([]charter.Tracked, charter.Tracked) ([]charter.Tracked, error)) (Paths, error) {
	at, err := newPlace(ctx, dir)
	if err != nil {
		return p, err
	}
	root := at.root(nil)
	records, err := p.records(root)
	if err != nil {
		return p, err
	}
	for _, typed := range paths {
		t, _, err := at.parse(root, typed)
		if err == nil {
			records, err = change(records, t)
		}
		if err != nil {
			return p, err
		}
	}
	return p.restated(root, records), nil
}

// Retrack takes a project from one set of committed paths to another. New ones get their home in
// the checkout root, and need not exist yet. What was tracked in the store alone stays so.
//
// c must have h as its home.
func (h *Home) Retrack(ctx context.Context, c *charter.Charter, root string, from, to Paths) error {
	old, oldErr := from.records(root)
	wanted, err := to.records(root)
	if err = errors.Join(oldErr, err); err != nil {
		return err
	}
	isWanted := lo.Keyify(lo.Map(wanted, func(t charter.Tracked, _ int) [2]string { return pathKey(t) }))
	wanted, ignored, err := h.committable(ctx, wanted)
	if err != nil {
		return err
	}
	for _, name := range ignored {
		h.warnf("%s names %s, which git ignores, so it is passed over; 'charter init' can track it in this clone alone", charter.SettingsFileName, name)
	}
	refs := map[string]*namedRef{}
	for ref := range lo.OmitBy(to.Refs, func(_ string, names []string) bool { return len(names) == 0 }) {
		if refs[ref], err = refIn(ctx, root, ref); err != nil {
			return err
		}
	}
	before, after := lo.KeyBy(old, pathKey), lo.KeyBy(wanted, pathKey)

	// New paths come first, so that a document which changes its path never lacks a home.
	m := &move{home: h}
	err = m.adoptAll(ctx, c, func(tracked []charter.Tracked) ([]charter.Tracked, error) {
		present := lo.KeyBy(tracked, pathKey)
		next := lo.Map(wanted, func(t charter.Tracked, _ int) charter.Tracked {
			if current, ok := present[pathKey(t)]; ok {
				current.Except = lo.Union(lo.Without(current.Except, lo.Without(before[pathKey(t)].Except, t.Except...)...), m.kept)
				return current
			}
			if t.Ref != "" {
				t, _ = refs[t.Ref].adopt(t, tracked)
			}
			t.WithStore, t.Except = t.Location == h.opts.Root, lo.Union(t.Except, m.kept)
			return t
		})
		return lo.UniqBy(append(next, tracked...), pathKey), nil
	})
	if err != nil {
		return err
	}
	return (&move{home: h, releasing: true}).run(ctx, c, func(tracked []charter.Tracked) ([]charter.Tracked, error) {
		return lo.FilterMap(tracked, func(t charter.Tracked, _ int) (charter.Tracked, bool) {
			t.Except = lo.Union(t.Except, after[pathKey(t)].Except)
			return t, !lo.HasKey(before, pathKey(t)) || lo.HasKey(isWanted, pathKey(t))
		}), nil
	})
}
