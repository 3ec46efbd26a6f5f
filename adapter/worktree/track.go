package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// Track makes the checkout that holds dir the home of these paths, and imports
// them. Each is a folder (its Markdown), a file or a pattern, as typed in dir. A
// path that is tracked already keeps its home.
//
// A document that the store holds under such a path is written to its file if
// it has none. If it has one, the file's text becomes the next version.
//
// c must have h as its home.
func (h *Home) Track(ctx context.Context, c *charter.Charter, dir string, paths ...string) error {
	p, err := newPlace(ctx, dir)
	if err != nil {
		return err
	}
	return h.track(ctx, c, p, paths)
}

func (h *Home) track(ctx context.Context, c *charter.Charter, p place, paths []string) error {
	m := &move{home: h}
	var added []charter.Tracked
	add := func(tracked []charter.Tracked) ([]charter.Tracked, error) {
		added = nil
		root := p.root(tracked)
		for _, typed := range paths {
			t, exists, err := p.parse(root, typed)
			if p.ref != nil {
				var atRef bool
				t, atRef = p.ref.adopt(t, tracked)
				exists = exists || atRef
			}
			l, layoutErr := newLayout(tracked)
			switch err = errors.Join(err, layoutErr); {
			case err != nil:
				return nil, err
			case l.covers(t):
				m.notes = append(m.notes, l.surprises(t)...)
			case !exists:
				return nil, errorf(charter.ErrNotFound, "there is no folder or file for %s in %s; check the spelling, or create it", typed, p.dir)
			case p.gitRoot != "" && !isFile(t) && inOtherRepository(root, baseOf(t)):
				return nil, invalidf("%s lies in a submodule or a repository of its own, whose files git does not list here; name single files of it, or make it a project of its own", typed)
			default:
				t.WithStore = t.Location == h.opts.Root
				added = append(added, t)
				tracked = withTracked(tracked, t, m.kept)
			}
		}
		return tracked, nil
	}
	if err := m.adoptAll(ctx, c, add); err != nil {
		return err
	}
	return h.review(ctx, c, added)
}

// adoptAll runs a move that adds paths, and gives files to the store's documents below them.
func (m *move) adoptAll(ctx context.Context, c *charter.Charter, add func([]charter.Tracked) ([]charter.Tracked, error)) error {
	for attempt := 1; ; attempt++ {
		if err := m.run(ctx, c, add); !errors.Is(err, errFileless) || attempt == trackAttempts {
			return err
		}
		if err := m.export(ctx); err != nil {
			return err
		}
	}
}

// trackAttempts bounds how often Track starts again for documents that have no file.
const trackAttempts = 4

// withTracked adds t, or lifts the exception that was made for it.
func withTracked(tracked []charter.Tracked, t charter.Tracked, kept []string) []charter.Tracked {
	for i, old := range tracked {
		if homeOf(old) == homeOf(t) && slices.Contains(old.Except, scopeOf(t)) {
			tracked[i].Except = slices.Concat(lo.Without(old.Except, scopeOf(t)), kept)
		}
	}
	if l, err := newLayout(tracked); err == nil && l.covers(t) {
		return tracked
	}
	t.Except = kept
	return append(tracked, t)
}

// surprises says where a path that is tracked already differs from what tracking it here would give.
func (l layout) surprises(t charter.Tracked) (notes []string) {
	for _, r := range l {
		if r.Path != t.Path && !r.overlaps(t) {
			continue
		}
		if r.Ref != t.Ref || r.Ref == "" && r.Location != t.Location {
			where := lo.Ternary(r.Ref == "", "in "+r.Location, "at "+r.Ref)
			notes = append(notes, fmt.Sprintf("%s keeps its home %s; to move it, untrack it first", r.Path, where))
		}
		if r.Path == t.Path && len(r.Except) > 0 {
			notes = append(notes, fmt.Sprintf("what was untracked from %s stays so until it is tracked by name: %s", r.Path, strings.Join(r.Except, ", ")))
		}
	}
	return notes
}

// review warns of faults that only the import finds, and of paths that gave nothing.
func (h *Home) review(ctx context.Context, c *charter.Charter, added []charter.Tracked) error {
	if h.opts.Warn == nil {
		return nil
	}
	l, err := newLayout(added)
	if err != nil || len(l) == 0 {
		return err
	}
	docs, err := c.Documents(ctx, charter.Listing{})
	if err != nil {
		return err
	}
	for _, doc := range docs {
		if doc.Fault != "" {
			h.warnFault(doc.ID, doc.Fault)
		}
	}
	for _, r := range l {
		if !slices.ContainsFunc(docs, func(doc charter.Document) bool { return r.matches(doc.ID) }) {
			h.warnf("%s is tracked, and holds no documents yet; in a folder, only Markdown files that git does not ignore count", r.Path)
		}
	}
	return nil
}

// Untrack gives the documents of these paths to the store, after a last import
// if their home is within reach. Their files stay. A path may be part of one
// that is tracked.
//
// c must have h as its home.
func (h *Home) Untrack(ctx context.Context, c *charter.Charter, dir string, paths ...string) error {
	p, err := newPlace(ctx, dir)
	if p.dir == "" { // Any other failure may be what makes the call necessary.
		return err
	}
	m := &move{home: h, releasing: true}
	return m.run(ctx, c, func(tracked []charter.Tracked) ([]charter.Tracked, error) {
		before, roots := slices.Clone(tracked), []string{p.root(tracked)}
		for _, t := range tracked {
			roots = append(roots, t.Location)
		}
		for _, typed := range paths {
			t, err := p.parseAtAny(roots, typed)
			if err != nil {
				return nil, err
			}
			if _, affected, _ := withoutTracked(before, t); !affected {
				return nil, errorf(charter.ErrNotFound, "%s is not tracked; name a tracked path, or a part of one", typed)
			}
			if tracked, _, err = withoutTracked(tracked, t); err != nil {
				return nil, err
			}
		}
		return tracked, nil
	})
}

func (p place) parseAtAny(roots []string, typed string) (t charter.Tracked, err error) {
	for _, root := range roots {
		if t, _, err = p.parse(root, typed); err == nil {
			break
		}
	}
	return t, err
}

// withoutTracked drops the records that lie within t, and excepts it from those that it overlaps.
func withoutTracked(tracked []charter.Tracked, t charter.Tracked) (rest []charter.Tracked, affected bool, err error) {
	l, err := newLayout(tracked)
	if err != nil {
		return nil, false, err
	}
	names, err := matcher(scopeOf(t))
	for _, r := range l {
		switch whole := t.Folder || isFile(t); {
		case r.Path == t.Path, whole && within(baseOf(r.Tracked), t.Path), isFile(r.Tracked) && names(r.Path):
			affected = true
			continue
		case r.overlaps(t):
			affected = true
			r.Except = append(slices.Clone(r.Except), scopeOf(t))
		}
		rest = append(rest, r.Tracked)
	}
	return rest, affected, err
}
