package receipt

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
)

// yieldsToAck reports whether a broken receipt only repeats what a person has
// accepted, with no work since. The hook stamps empty commits and merges too.
// That is put right here, since a hook cannot tell what an amended commit will hold.
func (p *pullRequest) yieldsToAck(s carried) bool {
	if s.ack {
		return false
	}
	accepted := slices.ContainsFunc(p.commits, func(c commit) bool {
		if !slices.ContainsFunc(p.trailers[c.id], func(t Trailer) bool { return t.ack && t.run == s.run && p.expanded(t).overlaps(s.statement) }) {
			return false
		}
		// Work counts even with no receipt: its run's may be on an empty commit beside it.
		since := p.descendants(c)
		return (s.by.id == c.id || lo.HasKey(since, s.by.id)) && !p.holdsWork(s.by) && !slices.ContainsFunc(lo.Values(since), p.holdsWork)
	})
	return accepted && !p.judge(s).Holds
}

func (s statement) overlaps(other statement) bool {
	return slices.ContainsFunc(s.extents, func(x charter.Extent) bool {
		return slices.ContainsFunc(other.extents, func(y charter.Extent) bool { return x.Contains(y) || y.Contains(x) })
	})
}

// descendants returns the commits that come after one, by id.
func (p *pullRequest) descendants(of commit) map[string]commit {
	found := map[string]commit{}
	for _, c := range slices.Backward(p.commits) {
		if slices.ContainsFunc(c.parents, func(parent string) bool { return parent == of.id || lo.HasKey(found, parent) }) {
			found[c.id] = c
		}
	}
	return found
}

// holdsWork reports whether a commit has changes of its own, to any file.
func (p *pullRequest) holdsWork(c commit) bool {
	if !lo.HasKey(p.worked, c.id) {
		p.worked[c.id] = !p.isEmpty(c) && !p.isPlainMerge(c)
	}
	return p.worked[c.id]
}

func (r *repo) isEmpty(c commit) bool {
	return len(c.parents) == 1 && r.run("rev-parse", c.id+"^{tree}") == r.run("rev-parse", c.parents[0]+"^{tree}")
}

// isPlainMerge reports whether git makes the same merge unaided. It is false
// where git cannot say, as before 2.36.
func (r *repo) isPlainMerge(c commit) bool {
	if len(c.parents) != 2 {
		return false
	}
	out, err := git.Run(r.ctx, r.dir, "", "show", "--remerge-diff", "--format=", "--name-only", "--no-show-signature", "--ignore-submodules=none", c.id, "--")
	return err == nil && strings.TrimSpace(out) == ""
}
