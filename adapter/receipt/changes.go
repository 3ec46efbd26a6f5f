package receipt

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/internal/core/reliance"
)

// changes returns, by id, how the wanted files differ between two commits. from is "" for none.
func (r *repo) changes(from, to string, wanted func(id string) bool) map[string]reliance.Change {
	return r.textsOf(git.RawChanges(r.run(slices.Concat([]string{"diff-tree", "-r"}, git.Raw, []string{r.orEmptyTree(from), to})...)), wanted)
}

// staged returns how the commit that is being made differs from another.
func (r *repo) staged(from string) []git.Change {
	cmd := git.Command(r.ctx, r.dir, slices.Concat([]string{"diff-index", "--cached"}, git.Raw, []string{r.orEmptyTree(from), "--"})...)
	// With -a or a path, git commits from an index of its own.
	if index := os.Getenv("GIT_INDEX_FILE"); index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+index)
	}
	out, err := cmd.Output()
	if err != nil {
		r.fail(fmt.Errorf("git cannot list what is staged in %s: %w", r.dir, err))
	}
	return git.RawChanges(string(out))
}

func (r *repo) orEmptyTree(commit string) string {
	if commit != "" {
		return commit
	}
	return r.run("hash-object", "-t", "tree", "--stdin")
}

func anyFile(string) bool { return true }

func (r *repo) textsOf(changes []git.Change, wanted func(id string) bool) map[string]reliance.Change {
	byID := lo.FilterSliceToMap(changes, func(c git.Change) (string, git.Change, bool) {
		id, err := charter.CleanID(c.Name)
		return id, c, err == nil && wanted(id)
	})
	texts := r.read(lo.FlatMap(lo.Values(byID), func(c git.Change, _ int) []string { return []string{c.Old.Object, c.New.Object} }))
	return lo.MapValues(byID, func(c git.Change, _ string) reliance.Change {
		return reliance.Change{Old: texts[c.Old.Object], New: texts[c.New.Object]}
	})
}

// read returns the texts of some objects. One that is no text stands as its name, and one that is missing as "".
func (r *repo) read(objects []string) map[string]string {
	texts := map[string]string{}
	if objects = lo.Uniq(lo.Compact(objects)); r.err != nil {
		return texts
	}
	r.fail(r.files.Read(objects, func(i int, f git.File) {
		if text, err := charter.Decode(f.Content); f.Outcome == git.Found && err == nil {
			texts[objects[i]] = text
		} else if f.Outcome != git.Missing {
			texts[objects[i]] = objects[i]
		}
	}))
	return texts
}

// gitFile returns where this worktree's git keeps a file of its own.
func (r *repo) gitFile(name string) string {
	if r.gitDir == "" {
		r.gitDir = r.run("rev-parse", "--absolute-git-dir")
	}
	return r.gitDir + "/" + name
}

// stagedWork returns the changes of the commit that is being made, less those that came
// as they are from other commits: the other side of a merge, and those given.
func (b *branch) stagedWork(staged []git.Change, others []string) map[string]reliance.Change {
	for _, name := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD"} {
		commits, _ := os.ReadFile(b.gitFile(name)) // Mostly there is none.
		others = append(others, strings.Fields(string(commits))...)
	}
	for _, other := range others {
		differing := lo.KeyBy(b.staged(other), func(c git.Change) string { return c.Name })
		staged = lo.Filter(staged, func(c git.Change, _ int) bool { return lo.HasKey(differing, c.Name) })
	}
	return b.textsOf(staged, anyFile)
}
