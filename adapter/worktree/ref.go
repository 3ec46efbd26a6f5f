package worktree

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
)

// A refHome is the paths that are tracked at one ref.
type refHome struct {
	charter.Tracked // the first of them
	key             string
	layout          layout
	trail           trail
}

// refHomes returns the homes that are refs.
func (l layout) refHomes() []refHome {
	homes := lo.FilterMap(l, func(r rule, _ int) (refHome, bool) {
		return refHome{Tracked: r.Tracked, key: r.home, layout: l, trail: trailOf(r.Tracked)}, r.Ref != ""
	})
	return lo.UniqBy(homes, func(home refHome) string { return home.key })
}

// A source is a clone that has a home's ref.
type source struct {
	*repository
	tip         string
	housesStore bool
	position    position
}

// sourceOf prefers the clone that the process works in to the one where the
// paths were tracked, which may be on another machine.
func (h *Home) sourceOf(ctx context.Context, home refHome) (s source, err error) {
	if home.trail.Name == "" {
		return s, fmt.Errorf("%w: the record of %s at %s cannot be read; untrack it, and track it again", charter.ErrDamaged, home.Path, home.Ref)
	}
	var here string
	if home.Commit != "" { // Before that, nothing could show that it is a clone of the same project.
		here = h.here(ctx)
	}
	var repos []*repository
	for _, dir := range lo.Uniq(lo.Compact([]string{here, home.Location})) {
		repo := repositoryAt(dir)
		if repo == nil || len(repos) > 0 && repos[0].common == repo.common {
			continue
		}
		repos = append(repos, repo)
		tip, err := repo.commitOf(ctx, home.trail.Name)
		if err != nil {
			return s, err
		}
		if tip == "" {
			continue
		}
		s = source{repository: repo, tip: tip, housesStore: h.opts.Root != "" && repo.location() == h.opts.Root}
		if s.position, err = home.trail.positionOf(ctx, s, home.Commit); err != nil || s.position != stranger {
			return s, err
		}
	}
	switch {
	case len(repos) == 0:
		err = missingf("%s is tracked at %s, and its repository %s is missing; work in a clone of it, or untrack its paths to keep their documents in the store",
			home.Path, home.Ref, home.Location)
	case s.tip == "":
		err = missingf("%s is tracked at %s, and %s has no such ref now; fetch it, or untrack its paths to keep their documents in the store",
			home.Path, home.Ref, repos[0].dir)
	}
	return s, err
}

// here returns the checkout that holds [Options.Dir], if there is one that git will work in.
func (h *Home) here(ctx context.Context) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.checkout == nil && h.opts.Dir != "" {
		if checkout, _, err := Locate(ctx, h.opts.Dir); err == nil {
			h.checkout = &checkout
		}
	}
	return lo.FromPtr(h.checkout).Root
}

// refNews is what a scan of a ref found. It has no commit if there is nothing to record.
type refNews struct {
	home, commit string
	trail        trail
	imports      []store.Import
}

func (n refNews) addTo(s *store.ScanResult, l layout) {
	s.Imports = append(s.Imports, n.imports...)
	for i, r := range l {
		if r.home != n.home || n.commit == "" {
			continue
		}
		t := l.amend(s, i)
		t.Commit, t.Memo = n.commit, lo.Must(json.Marshal(n.trail))
	}
}

// scanRef returns what has changed at a ref. With afresh it compares every
// file, as the paths have changed.
func (h *Home) scanRef(ctx context.Context, home refHome, r store.Reader, afresh bool) (none refNews, err error) {
	s, err := h.sourceOf(ctx, home)
	afresh = afresh || !home.trail.MDC && s.position >= level
	switch {
	case err != nil:
		return none, err
	case afresh && s.position < level:
		return none, invalidf("%s in %s has not reached %.12s, which the store has imported; fetch it first", home.Ref, s.dir, home.Commit)
	case s.position == stranger:
		h.warnf("nothing is imported from %s in %s, which lacks the history of the last import (%.12s); fetch it, with --unshallow in a shallow clone. "+
			"If the history was replaced, untrack the paths and track them again", home.Ref, s.dir, home.Commit)
		return none, nil
	case s.position != ahead && !afresh:
		return none, nil
	}

	sc := &refScan{comparison: comparison{home: h, reader: r}, at: home, source: s}
	if err := sc.run(ctx, lo.Ternary(afresh, "", home.Commit)); err != nil {
		return none, err
	}
	next, err := home.trail.extended(ctx, s, h.now().Unix())
	if err != nil {
		return none, err
	}
	return refNews{home.key, s.tip, next, sc.imports}, nil
}
