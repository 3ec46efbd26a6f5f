package receipt

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/reliance"
)

// A pullRequest is the commits that a base lacks, each before its parents.
type pullRequest struct {
	*repo
	base     *tree
	commits  []commit
	trailers map[string][]Trailer // by commit
	// edited are those of commits that change documents, less the merges.
	edited []commit
	// statements and worked remember the answers of expanded and holdsWork.
	statements map[string]statement
	worked     map[string]bool
}

// A carried statement is one in a commit.
type carried struct {
	statement
	by commit
}

// inForce returns the statements that no later one of the same run replaces,
// oldest first. Of two commits, neither is later unless it descends from the other.
func (p *pullRequest) inForce() []carried {
	var inForce []carried
	laterThan := map[string]map[string]coverage{} // by commit, then run
	for _, c := range p.commits {
		later := lo.CoalesceMapOrEmpty(laterThan[c.id])
		delete(laterThan, c.id)
		for _, t := range slices.Backward(p.trailers[c.id]) {
			s := p.expanded(t)
			later[t.run] = lo.CoalesceMapOrEmpty(later[t.run])
			if !later[t.run].replaces(s) && !p.yieldsToAck(carried{s, c}) {
				inForce = append(inForce, carried{s, c})
				later[t.run].add(s)
			}
		}
		for _, parent := range c.parents {
			laterThan[parent] = lo.CoalesceMapOrEmpty(laterThan[parent])
			for run, covered := range later {
				laterThan[parent][run] = lo.Assign(laterThan[parent][run], covered)
			}
		}
	}
	slices.Reverse(inForce)
	return inForce
}

func (p *pullRequest) expanded(t Trailer) statement {
	s, known := p.statements[t.String()]
	if !known {
		if s = p.expand(t, p.base); s.lost { // The branch may still have a trunk that was rewritten.
			s = p.expand(t, p.treeOf(p.commits[0].id))
		}
		p.statements[t.String()] = s
	}
	return s
}

// coverage is what the later trailers of one run speak of.
type coverage map[string]reliance.PathScope

func (c coverage) add(s statement) {
	for _, x := range s.scopes {
		c[x.String()] = x
	}
}

// replaces reports whether nothing of s is left.
func (c coverage) replaces(s statement) bool {
	return lo.EveryBy(s.scopes, func(x reliance.PathScope) bool {
		return lo.HasKey(c, x.String()) || slices.ContainsFunc(lo.Values(c), func(later reliance.PathScope) bool { return later.Contains(x) })
	})
}
