package receipt

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter"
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
	// changed and added remember those of filesOf and addedNames.
	changed map[string][]string
	added   reliance.Names
}

// pullRequest reads the commits of head that base lacks.
func (r *repo) pullRequest(head, base string) *pullRequest {
	p := &pullRequest{
		repo: r, commits: r.commits("--topo-order", head, "^"+base),
		trailers: map[string][]Trailer{}, statements: map[string]statement{}, worked: map[string]bool{}, changed: map[string][]string{},
	}
	for _, c := range p.commits {
		trailers, err := trailersIn(c.message)
		if err != nil {
			r.fail(errorf(charter.ErrInvalid, "commit %.12s has a receipt that cannot be checked: %v; mend or remove that line of its message", c.id, err))
		}
		for _, t := range trailers {
			p.trailers[c.id] = append(p.trailers[c.id], t)
			r.want(t.scope)
		}
	}
	if len(p.trailers) > 0 {
		p.base = r.treeOf(base)
	}
	return p
}

// A carried statement is one in a commit.
type carried struct {
	statement
	in commit
}

// inForce returns the statements that no later one of the same run replaces,
// oldest first. Of two commits, neither is later unless it descends from the other.
func (p *pullRequest) inForce() []carried {
	var inForce []carried
	laterThan := map[string]map[string]coverage{} // by commit, then owner
	for _, c := range p.commits {
		later := lo.CoalesceMapOrEmpty(laterThan[c.id])
		delete(laterThan, c.id)
		for _, t := range slices.Backward(p.trailers[c.id]) {
			s := p.expanded(t)
			later[t.owner()] = lo.CoalesceMapOrEmpty(later[t.owner()])
			if !later[t.owner()].replaces(s) && !p.yieldsToAck(carried{s, c}) {
				inForce = append(inForce, carried{s, c})
				later[t.owner()].add(s)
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

// coverageOf returns that of some statements, by owner.
func coverageOf(statements []statement) map[string]coverage {
	covered := map[string]coverage{}
	for _, s := range statements {
		covered[s.owner()] = lo.CoalesceMapOrEmpty(covered[s.owner()])
		covered[s.owner()].add(s)
	}
	return covered
}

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
