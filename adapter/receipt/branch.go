package receipt

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/core/reliance"
)

// A branch is the checkout in which a commit is being made.
type branch struct {
	*repo
	c        *charter.Charter
	checkout worktree.Checkout
	// name is empty if HEAD is detached, and tip before the first commit.
	name, tip string

	// fork is where the branch left the trunk. With no trunk to be found, all
	// three are HEAD.
	head, fork, trunk *tree
	hasTrunk, isTrunk bool

	tracked map[string]bool
}

func openBranch(ctx context.Context, c *charter.Charter, dir string) (*branch, error) {
	r, checkout, err := openRepo(ctx, dir)
	if err != nil {
		return nil, err
	}
	if checkout.Root == "" {
		return nil, errorf(charter.ErrInvalid, "a receipt is for a commit, and this is no git checkout; ask for it in the one that the work is in")
	}
	b := &branch{repo: r, c: c, checkout: checkout, tip: r.resolve("HEAD"), tracked: map[string]bool{}}
	b.name, err = checkout.Branch(ctx)
	return b, cmp.Or(r.err, err)
}

func (b *branch) tracks(id string) bool {
	if !lo.HasKey(b.tracked, id) {
		_, held, err := b.c.Holder(b.ctx, id)
		b.tracked[id] = held
		b.fail(err)
	}
	return b.tracked[id]
}

func (b *branch) readTrees(base string) {
	b.head = b.treeOf(b.tip)
	b.trunk, b.fork = b.head, b.head
	name, commit := b.findTrunk(base)
	if commit == "" {
		return
	}
	b.trunk = b.treeOf(commit)
	if b.tip == "" {
		return
	}
	if fork := b.ask("", "merge-base", commit, b.tip); fork != "" {
		b.fork, b.hasTrunk = b.treeOf(fork), true
		b.isTrunk = b.name != "" && strings.HasSuffix("/"+name, "/"+b.name)
	}
}

func (b *branch) findTrunk(base string) (name, commit string) {
	if base != "" {
		return base, b.resolveBase(base)
	}
	project, err := b.c.Project(b.ctx)
	b.fail(err)
	if name, commit = git.MainBranch(project.Tracked, b.resolve); name == git.OriginHead {
		name = b.ask("", "symbolic-ref", "--quiet", name)
	}
	return name, commit
}

func (b *branch) trunkAt(moment time.Time) *tree {
	if b.trunk.commit == "" {
		return b.trunk
	}
	then := b.run("rev-list", "--first-parent", "--max-count=1", fmt.Sprintf("--min-age=%d", moment.Unix()), b.trunk.commit, "--")
	if then == "" || then == b.trunk.commit {
		return b.trunk
	}
	return b.treeOf(then)
}

// lessOwn takes the branch's own edits out of what a run saw. Only a folder
// home in this checkout can have shown it any. settled says that the result is
// known to be text from the trunk.
func (b *branch) lessOwn(known reliance.SeenText, seen reliance.Reading) (less reliance.Reading, settled bool) {
	id := known.DocumentID
	if known.Home.Ref != "" {
		return seen, true
	}
	if !b.hasTrunk {
		return seen, false
	}
	if known.Home.Location != b.dir {
		return seen, seen.Text.Same(b.trunk.get(id)) && slices.Equal(seen.SupersededBy, b.trunk.reading(id).SupersededBy)
	}
	less.Text, settled = b.unedited(known)
	if known.Main != nil { // It may have been told what the trunk has changed since the fork.
		less.Text = less.Text.Taking(known.Main, func(same func(a, b *reliance.ParsedText) bool) bool { return same(known.Main, b.trunk.get(id)) })
	}
	less.SupersededBy = lo.Reject(seen.SupersededBy, func(by string, _ int) bool {
		onTrunk := slices.Contains(slices.Concat(b.trunk.reading(id).SupersededBy, b.fork.reading(id).SupersededBy), by)
		return !onTrunk && b.working(by).Supersedes(known.Text) && (!b.working(by).Supersedes(less.Text) && known.Text.NamesSuccessor() || !b.trunkHad(by, b.working(by)))
	})
	return less, settled
}

func (b *branch) unedited(known reliance.SeenText) (e *reliance.ParsedText, settled bool) {
	id := known.DocumentID
	fork, trunk := b.fork.get(id), b.trunk.get(id)
	texts := append([]*reliance.ParsedText{known.Text}, known.Unedited...)
	if e, ok := lo.Find(texts, func(e *reliance.ParsedText) bool { return e.Same(trunk) || e.Same(fork) }); ok {
		return e, true
	}
	// A text that the trunk has had is no edit, even if the branch puts it back.
	given := texts[len(texts)-1]
	if given == nil && (!known.Deleted || len(texts) > 1) || given != nil && b.trunkHad(id, given) {
		return given, true
	}
	if b.isTrunk {
		return known.Text, false
	}
	// The run saw edits that others made on the branch. A span that the branch
	// still has as the run saw it stands for the one that it was made from.
	head, working := b.head.get(id), b.working(id)
	e = given.Taking(fork, func(same func(a, b *reliance.ParsedText) bool) bool {
		return !same(given, trunk) && (same(given, head) || same(given, working) || !same(given, known.Text) && same(known.Text, working))
	})
	return e, e.Same(fork)
}

func (b *branch) adds(id string) bool {
	return !b.trunk.has(id) && !b.fork.has(id) && b.working(id) != nil
}

// trunkHad reports whether a document was ever like this on the trunk.
func (b *branch) trunkHad(id string, e *reliance.ParsedText) bool {
	return slices.ContainsFunc(b.past(b.trunk), func(c commit) bool {
		old := c.edits[id].old
		return old != (git.Entry{}) && e.Same(b.textAt(c.parents[0], id, old))
	})
}

// working returns the checkout's own file, and follows no link out of it.
func (b *branch) working(id string) *reliance.ParsedText {
	root, err := os.OpenRoot(b.dir)
	if err != nil {
		return nil
	}
	defer func() { _ = root.Close() }()
	name := filepath.FromSlash(cmp.Or(b.head.files[id].Name, id))
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > int64(charter.MaxFileSize) {
		return nil
	}
	content, err := root.ReadFile(name)
	if err != nil {
		return nil
	}
	return reliance.Parse(id, content)
}
