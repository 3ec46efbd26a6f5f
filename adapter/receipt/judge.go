package receipt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/reliance"
)

// describes reports whether the run saw what t holds.
func (s statement) describes(t *tree) bool {
	return !s.lost && s.isOf(t, s.hash, s.seen)
}

// judge reports false for a receipt that has lapsed.
func (p *pullRequest) judge(s carried) (Receipt, bool) {
	r := Receipt{RunID: cmp.Or(s.by, s.run), Scope: s.scope.String(), Commit: s.in.id, Acknowledged: s.ack}
	if s.ack {
		r.AcknowledgedBy = s.in.author
	}
	if len(s.uses) > 0 {
		stands := p.judgeUse(s, &r)
		return r, stands
	}
	if s.group != nil {
		r.Files = s.group.size
	}
	holds, saw, cause := p.verdict(s.statement)
	if r.Holds = holds; holds {
		return r, true
	}
	if saw != nil {
		r.BrokenBy = causeOf(cause)
	} else {
		first, _, _ := lo.FindLastIndexOf(p.commits, func(c commit) bool { return anyOf(p.trailers[c.id], s.run) })
		saw = p.base.without(func(c commit) bool { return !c.committed.Before(first.authored) })
	}
	r.Changes = p.changesSince(s.statement, saw)
	return r, true
}

func causeOf(c commit) *Cause {
	subject, _, _ := strings.Cut(strings.TrimSpace(c.message), "\n")
	return &Cause{Commit: c.id, Author: c.author, Subject: strings.TrimSpace(subject)}
}

func (p *pullRequest) changesSince(s statement, saw *tree) []reliance.Difference {
	return lo.FlatMap(s.scopes, func(x reliance.PathScope, _ int) []reliance.Difference {
		return x.Compare(saw.readings(x), p.base.readings(x))
	})
}

// verdict reports whether s holds. If not, saw is the base as it was when s last
// held, or nil if it never did, and cause is the commit that ended that.
func (p *pullRequest) verdict(s statement) (holds bool, saw *tree, cause commit) {
	if saw, cause = p.beforeUndoneDrafts(s); saw != nil {
		s = s.asSeen()
	}
	if s.describes(p.base) || p.holdsLessLanded(s) {
		return true, nil, commit{}
	}
	if saw == nil {
		saw, cause = p.lastHeld(s)
		if saw != nil && len(p.changesSince(s, saw)) == 0 {
			return true, nil, commit{} // Only the blank lines between declarations differ.
		}
	}
	return s.seen != "" && p.holdsWithOwnEdits(s, p.base, saw), saw, cause
}

// asSeen returns s with only the hash that has the edits in.
func (s statement) asSeen() statement {
	s.hash = s.seen
	return s
}

// beforeUndoneDrafts is for edits that the first hash leaves out, that were the
// base's and not the branch's, and that the base has since taken back. It returns
// the base as it was with them, and the commit that ended that; or else nil.
func (p *pullRequest) beforeUndoneDrafts(s statement) (*tree, commit) {
	if s.seen == "" || s.seen == s.hash || !s.isOf(p.base, s.hash) {
		return nil, commit{}
	}
	s = s.asSeen()
	tried := map[string]bool{} // Most commits leave the scope as it was.
	for past, end := range p.history(p.base) {
		hash := s.hashOver(past.readings)
		if !tried[hash] && (s.isOf(past, s.seen) || p.holdsWithOwnEdits(s, past, nil)) {
			if past == p.base || p.wasOwnChange(s) {
				break
			}
			return past, end
		}
		tried[hash] = true
	}
	return nil, commit{}
}

// wasOwnChange reports whether s describes the base with all that the branch had
// changed, in merges too, when it first carried s. HEAD would not do: a later
// merge may have kept what the base took back.
func (p *pullRequest) wasOwnChange(s statement) bool {
	first, _, _ := lo.FindLastIndexOf(p.commits, func(c commit) bool {
		return slices.ContainsFunc(p.trailers[c.id], func(t Trailer) bool { return t.run == s.run && t.seen == s.seen })
	})
	first.parents = strings.Fields(p.ask("", "merge-base", p.base.commit, first.id))
	return slices.ContainsFunc(p.withEdits([]commit{first}), func(c commit) bool {
		return s.describes(p.base.with(lo.MapValues(c.edits, func(e edit, id string) *reliance.ParsedText {
			old, now := p.textAt(c.parents[0], id, e.old), p.textAt(c.id, id, e.now)
			return p.base.get(id).Taking(now, func(same func(a, b *reliance.ParsedText) bool) bool { return !same(old, now) })
		})))
	})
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
		t = t.with(lo.MapValues(c.edits, func(e edit, id string) *reliance.ParsedText {
			current, old, now := t.get(id), p.textAt(c.parents[0], id, e.old), p.textAt(c.id, id, e.now)
			return current.Taking(old, func(same func(a, b *reliance.ParsedText) bool) bool {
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
// taken out. It puts them on a base instead, one commit at a time, wherever
// that base still has the text that they were made from. If s once held at saw,
// they may not cover what has changed since, which the run must then have seen.
func (p *pullRequest) holdsWithOwnEdits(s statement, base, saw *tree) bool {
	t := base
	for _, c := range slices.Backward(p.ownEdits()) {
		t = t.with(lo.MapValues(c.edits, func(e edit, id string) *reliance.ParsedText {
			current, old := t.get(id), p.textAt(c.parents[0], id, e.old)
			return current.Taking(p.textAt(c.id, id, e.now), func(same func(a, b *reliance.ParsedText) bool) bool {
				return same(current, old) && (saw == nil || same(saw.get(id), base.get(id)))
			})
		}))
		if s.describes(t) {
			return true
		}
	}
	return false
}
