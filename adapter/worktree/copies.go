package worktree

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/abspath"
	"github.com/charter/charter/store"
)

// Copies implements [charter.Home]. They only inform, so what git cannot tell of
// them is a warning and never an error.
func (h *Home) Copies(ctx context.Context, tracked []charter.Tracked, r store.Reader, q charter.CopyQuery) (copies []store.HomeCopy, err error) {
	l, err := h.layout(tracked)
	if err != nil {
		return nil, err
	}
	searches := append(
		lo.Map(l.locations(), func(location string, _ int) *search { return searchBesideFolder(ctx, l, location) }),
		lo.Map(l.refHomes(), func(home refHome, _ int) *search { return h.searchBesideRef(ctx, home) })...,
	)
	for _, s := range lo.Compact(searches) {
		s.home, s.draftsOnly = h, q.DraftsOnly
		found, err := s.run(ctx, r, q)
		if err != nil {
			return nil, err
		}
		copies = append(copies, found...)
	}
	return copies, ctx.Err()
}

// A search looks through a repository's worktrees for the copies of one home's documents.
type search struct {
	*repository
	layout layout
	key    string // the home's
	tip    string // the home's commit
	// truth returns the files, by name, that are known to hold what the store does.
	truth func() map[string]blob
	home  *Home

	draftsOnly bool
	ids        []string // nil for all
	docs       map[string]charter.Document
	// staged has the files that were read, by their blobs, as worktrees share most.
	staged sync.Map
}

// searchBesideFolder returns nil outside git.
func searchBesideFolder(ctx context.Context, l layout, location string) *search {
	f, err := openFolder(l, location)
	if err != nil {
		return nil
	}
	defer f.close()
	repo := repositoryAt(location)
	if repo == nil || f.gitDir == "" {
		return nil
	}
	tip, _ := repo.headOf(ctx, f)
	busy := f.checkIdle() != nil
	return &search{repository: repo, layout: l, key: location, tip: tip, truth: sync.OnceValue(func() map[string]blob {
		x, err := indexOf(ctx, location, l.tops(location))
		return lo.Ternary(busy || err != nil, nil, x.blobs)
	})}
}

// searchBesideRef returns nil if no clone is at hand.
func (h *Home) searchBesideRef(ctx context.Context, home refHome) *search {
	s, err := h.sourceOf(ctx, home)
	if err != nil || s.position == stranger {
		return nil
	}
	return &search{repository: s.repository, layout: home.layout, key: home.key, tip: s.tip, truth: sync.OnceValue(func() map[string]blob {
		tree, _ := treeOf(ctx, s.dir, home.Commit, home.layout.tops(home.key)) // A clone that is behind lacks it.
		return tree
	})}
}

// A find is a copy that differs from the home, before its base is known.
type find struct {
	store.HomeCopy
	suspect
	head string
}

func (s *search) run(ctx context.Context, r store.Reader, q charter.CopyQuery) (_ []store.HomeCopy, err error) {
	roots := lo.Without(s.worktrees(), s.key)
	if q.Worktree != "" {
		roots = lo.Intersect(roots, []string{abspath.Resolve(q.Worktree)})
	}
	if q.DocumentIDs != nil {
		s.ids = lo.Filter(lo.Uniq(q.DocumentIDs), func(id string, _ int) bool { return s.layout.home(id) == s.key })
	}
	if len(roots) == 0 || q.DocumentIDs != nil && len(s.ids) == 0 {
		return nil, nil
	}
	if s.docs, err = s.documents(ctx, r); err != nil {
		return nil, err
	}

	finds := make([][]find, len(roots))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, root := range roots {
		group.Go(func() error {
			found, err := s.searchIn(ctx, root)
			if _, held := errors.AsType[*holdError](err); err == nil {
				finds[i] = found
			} else if !held && ctx.Err() == nil {
				s.home.warnf("the drafts in %s are not shown: %v", root, err)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	slices.SortStableFunc(finds, func(a, b []find) int { return len(a) - len(b) }) // The least behind first.
	copies, err := s.withBases(ctx, slices.Concat(finds...))
	if err != nil && ctx.Err() == nil {
		s.home.warnf("drafts are not shown: %v", err)
	}
	return copies, nil
}

func (s *search) documents(ctx context.Context, r store.Reader) (map[string]charter.Document, error) {
	if s.ids == nil {
		return documentsAt(ctx, r, s.layout, s.key)
	}
	docs, err := r.Documents(ctx, store.DocumentQuery{IDs: s.ids})
	return lo.KeyBy(docs, func(d charter.Document) string { return d.ID }), err
}

// withBases takes three processes at most, however many worktrees and files there are.
func (s *search) withBases(ctx context.Context, finds []find) ([]store.HomeCopy, error) {
	if len(finds) == 0 {
		return nil, nil
	}
	bases, err := s.mergeBases(ctx, lo.Map(finds, func(f find, _ int) string { return f.head }), s.tip)
	if err != nil {
		return nil, err
	}
	// Most copies that git has listed are only behind, and their bases need no reading.
	listed := lo.FilterMap(finds, func(f find, _ int) (string, bool) { return bases[f.head], f.listed })
	changed, err := s.changedSince(ctx, listed, s.tip, s.layout.tops(s.key))
	if err != nil {
		return nil, err
	}
	asAtBase := func(f find) bool {
		b, ok := changed[bases[f.head]][f.name]
		return ok && lo.Ternary(f.File == nil, b == blob{}, b.holdsSameAs(f.blob))
	}
	files, err := s.filesAt(ctx, lo.FilterMap(finds, func(f find, _ int) (revision, bool) { return revision{bases[f.head], f.name}, !asAtBase(f) }))
	if err != nil {
		return nil, err
	}
	return lo.FilterMap(finds, func(f find, _ int) (store.HomeCopy, bool) {
		f.Base = lo.Ternary(asAtBase(f), f.File, files[revision{bases[f.head], f.name}])
		return f.HomeCopy, !s.draftsOnly || !sameText(f.File, f.Base)
	}), nil
}
