package receipt

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/reliance"
)

// Options adjust [For]. The zero value is ready to use.
type Options struct {
	// Base is the branch that the work is to be merged into. The default is the
	// tracked ref, or else the first of origin/HEAD, origin/main, origin/master,
	// main and master that exists.
	Base string
}

// For returns the trailers that say what a run relies on, for a commit in the
// checkout that holds dir. For a run that has edited files, they say what it had seen
// at its last edit. It returns none if the run relies on nothing in git.
// opts may be nil.
//
// A declared folder or pattern stands for all the Markdown that it matches in git, and
// for each other tracked file by name. A kind stands for the documents that have it
// now. These get no trailer: a file of instructions such as CLAUDE.md, unless it is
// mandatory; a work scope; a document in the store; whatever git ignores; and a
// declaration that the branch below a stacked one adds.
func For(ctx context.Context, c *charter.Charter, run *charter.Run, dir string, opts *Options) ([]Trailer, error) {
	b, err := openBranch(ctx, c, dir)
	if err != nil {
		return nil, err
	}
	relied := b.relianceOf(run, false)
	b.readTrees(lo.FromPtr(opts).Base)
	statements := append(b.statementsOf(relied), b.usesOf(relied, relied.Used)...)
	if err := b.close(); err != nil {
		return nil, err
	}
	return joined(trailersOf(statements)), nil
}

func trailersOf(statements []statement) []Trailer {
	return lo.Map(statements, func(s statement, _ int) Trailer { return s.Trailer })
}

// relianceOf must be called before the trees are read.
func (b *branch) relianceOf(run *charter.Run, now bool) reliance.Reliance {
	relied, err := reliance.Of(b.ctx, bridge.Handle(run), now)
	b.fail(err)
	for _, x := range relied.Scopes {
		b.want(x)
	}
	for _, code := range relied.Code {
		b.extensions[path.Ext(code.Path)] = true
	}
	return relied
}

func (b *branch) statementsOf(relied reliance.Reliance) []statement {
	outside := b.neverInGit(relied)
	atStart := b.trunkAt(relied.Since)
	seen, lessOwn := view{b, atStart, map[string]reliance.Reading{}}, view{b, atStart, map[string]reliance.Reading{}}
	unsettled := map[string]bool{}
	for _, known := range relied.Seen {
		if known.Working && !b.standsForTrunk(known) {
			outside[known.DocumentID] = true
		}
		if id := known.DocumentID; !outside[id] {
			seen.byID[id] = seen.completed(known, outside)
			var settled bool
			lessOwn.byID[id], settled = b.lessOwn(known, seen.byID[id])
			unsettled[id] = !settled
		}
	}
	seen.addDrafts(relied.Drafts, outside)
	scopes := lo.Reject(relied.Scopes, func(x reliance.PathScope, _ int) bool {
		id, _ := x.Path()
		// Among many, a file that the branch adds can go: git reports one that the base adds too.
		return outside[id] || outside[folderOf(x)] && len(b.trunk.covered(x)) == 0 || len(relied.Scopes) > readable && lessOwn.byID[id].Text == nil && b.adds(id)
	})

	statements := b.trunk.condense(relied.Origin, scopes)
	for i := range statements {
		s := &statements[i]
		s.hash = s.hashOver(lessOwn.readings)
		inDoubt := slices.ContainsFunc(s.scopes, func(x reliance.PathScope) bool {
			return slices.ContainsFunc(seen.covered(x), func(id string) bool { return unsettled[id] })
		})
		if asSeen := s.hashOver(seen.readings); inDoubt || asSeen != s.hash {
			s.seen = asSeen
		}
	}
	return statements
}

// standsForTrunk is false for a working file that only a branch has, or no commit at
// all, and for another worktree's draft.
func (b *branch) standsForTrunk(known reliance.SeenText) bool {
	id := known.DocumentID
	own := known.Home.Location == b.dir && (b.trunk.has(id) || b.fork.has(id))
	return own || known.Text.Same(b.trunk.get(id)) || b.trunkHad(id, known.Text)
}

// A view is the repository as a run takes it to be. Of Markdown that is not
// tracked a run is never told, so the trunk's at its start stands in.
type view struct {
	*branch
	atStart *tree
	byID    map[string]reliance.Reading
}

func (v view) covered(x reliance.PathScope) []string {
	if id, _ := x.Path(); lo.HasKey(v.byID, id) {
		return []string{id}
	}
	return lo.Union(lo.Filter(lo.Keys(v.byID), func(id string, _ int) bool { return x.Covers(id) }), v.atStart.covered(x))
}

func (v view) readings(x reliance.PathScope) []reliance.Reading {
	return lo.Map(v.covered(x), func(id string, _ int) reliance.Reading {
		if reading, ok := v.byID[id]; ok || v.tracks(id) {
			return reading
		}
		return v.atStart.reading(id)
	})
}

// completed returns a seen text with the superseders that a check will find: none
// from the store, and those in Markdown that is not tracked.
func (v view) completed(known reliance.SeenText, outside map[string]bool) reliance.Reading {
	by := slices.Concat(
		lo.Filter(known.SupersededBy, func(id string, _ int) bool { return v.tracks(id) && !outside[id] }),
		lo.Reject(v.atStart.reading(known.DocumentID).SupersededBy, func(id string, _ int) bool { return v.tracks(id) && !known.Working }),
	)
	slices.Sort(by)
	return reliance.Reading{Text: known.Text, SupersededBy: by}
}

// folderOf returns the innermost folder that a scope spells, with its slash, or "".
func folderOf(x reliance.PathScope) string {
	spelled := strings.TrimPrefix(x.String(), "./")
	if i := strings.IndexAny(spelled, "*?{#"); i >= 0 {
		spelled = spelled[:i]
	}
	folder, _ := path.Split(spelled)
	return folder
}

// neverInGit picks the files and folders that no commit will hold: those that git
// ignores, and those behind a link or in a submodule. A scope may name one that
// is no document, and so was never seen.
func (b *branch) neverInGit(relied reliance.Reliance) map[string]bool {
	var names, atRef []string
	for _, known := range relied.Seen {
		if known.Home.Ref == "" {
			names = append(append(names, known.DocumentID), known.SupersededBy...)
		} else {
			atRef = append(atRef, known.DocumentID)
		}
	}
	for _, x := range relied.Scopes {
		names = append(names, pathOf(x), folderOf(x))
	}
	outside := map[string]bool{}
	var asked strings.Builder
	for _, name := range lo.Uniq(lo.Without(lo.Compact(names), atRef...)) {
		if b.trunk.has(name) {
			continue
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			outside[name] = outside[name] || b.head.closed[dir]
		}
		if !outside[name] {
			asked.WriteString("./" + name + "\x00") // "./" keeps a leading colon literal.
		}
	}
	if asked.Len() > 0 {
		for _, name := range git.Records(b.ask(asked.String(), "check-ignore", "--stdin", "-z")) {
			outside[strings.TrimPrefix(name, "./")] = true
		}
	}
	return outside
}
