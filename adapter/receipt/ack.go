package receipt

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/internal/core/reliance"
)

// yieldsToAck reports whether a broken receipt only repeats what a person has
// accepted, with no work since. The hook stamps empty commits and merges too.
// That is put right here, since a hook cannot tell what an amended commit will hold.
func (p *pullRequest) yieldsToAck(s carried) bool {
	if s.ack || len(s.uses) > 0 {
		return false
	}
	accepted := coverage{}
	for _, c := range p.commits {
		acks := lo.Filter(p.trailers[c.id], func(t Trailer, _ int) bool { return t.ack && t.owner() == s.owner() })
		if len(acks) > 0 && p.followsWithoutWork(s.in, c) {
			for _, t := range acks {
				accepted.add(p.expanded(t))
			}
		}
	}
	if len(accepted) == 0 {
		return false
	}
	holds, saw, _ := p.verdict(s.statement)
	if holds {
		return false
	}
	if saw != nil { // Of a line for many files, only those that have changed need a person's word.
		s.scopes = lo.Filter(s.scopes, func(x reliance.PathScope, _ int) bool {
			return x.Digest(saw.readings(x)) != x.Digest(p.base.readings(x))
		})
	}
	return len(s.scopes) > 0 && accepted.replaces(s.statement)
}

// followsWithoutWork reports whether c is ack or comes after it, and the branch has no work since ack.
func (p *pullRequest) followsWithoutWork(c, ack commit) bool {
	// Work counts even with no receipt: its run's may be on an empty commit beside it.
	since := p.descendants(ack)
	return (c.id == ack.id || lo.HasKey(since, c.id)) && !p.holdsWork(c) && !slices.ContainsFunc(lo.Values(since), p.holdsWork)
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
