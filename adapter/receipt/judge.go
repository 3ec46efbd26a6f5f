package receipt

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// describes reports whether the run saw what t holds.
func (s statement) describes(t *tree) bool {
	hash := s.hashOver(t.readings)
	return !s.lost && (hash == s.hash || hash == s.seen)
}

func (p *pullRequest) judge(s carried) Receipt {
	r := Receipt{RunID: s.run, Scope: s.extent.String(), Commit: s.by.id, Acknowledged: s.ack}
	if s.group != nil {
		r.Files = s.group.size
	}
	holds, saw, cause := p.verdict(s.statement)
	if r.Holds = holds; holds {
		return r
	}
	if saw != nil {
		subject, _, _ := strings.Cut(strings.TrimSpace(cause.message), "\n")
		r.BrokenBy = &Cause{Commit: cause.id, Author: cause.author, Subject: strings.TrimSpace(subject)}
	} else {
		first, _, _ := lo.FindLastIndexOf(p.commits, func(c commit) bool { return anyOf(p.trailers[c.id], s.run) })
		saw = p.base.without(func(c commit) bool { return !c.committed.Before(first.authored) })
	}
	r.Changes = lo.FlatMap(s.extents, func(x charter.Extent, _ int) []charter.Difference {
		return x.Compare(saw.readings(x), p.base.readings(x))
	})
	return r
}

// verdict reports whether s holds. If not, saw is the base as it was when s last
// held, or nil if it never did, and cause is the commit that ended that.
func (p *pullRequest) verdict(s statement) (holds bool, saw *tree, cause commit) {
	if p.undidDrafts(s) {
		s = s.asSeen()
	}
	if s.describes(p.base) || p.holdsLessLanded(s) {
		return true, nil, commit{}
	}
	saw, cause = p.lastHeld(s)
	return s.seen != "" && p.holdsWithOwnEdits(s, saw), saw, cause
}

// asSeen returns s with only the hash that has the edits in.
func (s statement) asSeen() statement {
	s.hash = s.seen
	return s
}

// undidDrafts reports whether the edits that the first hash leaves out were
// the base's and not the branch's, and the base has since taken them back.
func (p *pullRequest) undidDrafts(s statement) bool {
	if s.seen == "" || s.seen == s.hash || s.hashOver(p.base.readings) != s.hash || p.holdsWithOwnEdits(s.asSeen(), nil) {
		return false
	}
	had, _ := p.lastHeld(s.asSeen())
	return had != nil
}

// lastHeld returns the base as it was when s last held, and the commit that ended that.
func (p *pullRequest) lastHeld(s statement) (*tree, commit) {
	for past, end := range p.history(p.base) {
		if s.describes(past) {
			return past, end
		}
	}
	return nil, commit{}
}

// ownEdits are newest first. What a merge brings is none.
func (p *pullRequest) ownEdits() []commit {
	if p.edited == nil {
		p.edited = append([]commit{}, p.withEdits(lo.Filter(p.commits, func(c commit, _ int) bool { return len(c.parents) == 1 }))...)
	}
	return p.edited
}

// holdsLessLanded sets aside the run's own edits that have reached the base, as
// by a cherry-pick. An edit that the base had first was copied from there.
func (p *pullRequest) holdsLessLanded(s statement) bool {
	t := p.base
	for _, c := range p.ownEdits() {
		if !anyOf(p.trailers[c.id], s.run) {
			continue
		}
		// Within one second, only the trailer that it took along shows which came first.
		then := p.base.without(func(landed commit) bool {
			return landed.committed.After(c.committed) || landed.committed.Equal(c.committed) && namesRun(landed.message, s.run)
		})
		t = t.with(lo.MapValues(c.edits, func(e edit, id string) *charter.Edition {
			current, old, now := t.get(id), p.editionAt(c.parents[0], id, e.old), p.editionAt(c.id, id, e.now)
			return current.Taking(old, func(same func(a, b *charter.Edition) bool) bool {
				return same(current, now) && !same(then.get(id), now)
			})
		}))
		if s.describes(t) {
			return true
		}
	}
	return false
}

// holdsWithOwnEdits is for a hash from which the branch's edits could not all be
// taken out. It puts them on the base instead, one commit at a time, wherever
// the base still has the text that they were made from. If s once held at saw,
// they may not cover what has changed since, which the run must then have seen.
func (p *pullRequest) holdsWithOwnEdits(s statement, saw *tree) bool {
	t := p.base
	for _, c := range slices.Backward(p.ownEdits()) {
		t = t.with(lo.MapValues(c.edits, func(e edit, id string) *charter.Edition {
			current, old := t.get(id), p.editionAt(c.parents[0], id, e.old)
			return current.Taking(p.editionAt(c.id, id, e.now), func(same func(a, b *charter.Edition) bool) bool {
				return same(current, old) && (saw == nil || same(saw.get(id), p.base.get(id)))
			})
		}))
		if s.describes(t) {
			return true
		}
	}
	return false
}
