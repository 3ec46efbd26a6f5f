package model

import (
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

func sameVerdict(a, b charter.RunFreshness) bool {
	return a.CheckedAt.Equal(b.CheckedAt) && a.Status == b.Status && maps.Equal(a.Written, b.Written)
}

// checkProposal finds a call's verdict in the store and judges it, with those of
// any earlier tries whose answers were lost.
func (r *run) checkProposal(c *Call) {
	key := c.Proposal.Key
	if first, spent := r.spent[key]; spent {
		r.require(sameVerdict(first, *c.Verdict), Once, "%s repeats the key %s, and got another verdict", c.ID, key)
		return
	}
	tries := 1 + slices.IndexFunc(r.unjudged, func(v charter.Verdict) bool { return sameVerdict(v.Freshness, *c.Verdict) })
	if !r.require(tries > 0, Kept, "the verdict of %s (%s) is gone", c.ID, c.Verdict.Status) {
		return
	}
	for i, v := range r.unjudged[:tries] {
		_, spent := r.spent[key]
		r.require(i < c.Tries && !spent, Once, "%s was judged again", c.ID)
		r.judge(c, v)
		r.last = v
	}
	r.unjudged = r.unjudged[tries:]
}

// A ground is a reason to refuse a proposal.
type ground struct {
	status charter.Status
	path   string
	// remedies are those that overcome it.
	remedies []charter.Remedy
	// rule is the one that an acceptance breaks. It is unset where the history
	// leaves open whether the ground held.
	rule Rule
}

func (r *run) judge(c *Call, v charter.Verdict) {
	f := v.Freshness
	// The proposal was judged on the state before its own events.
	seq := v.Seq
	for seq > 0 && r.Store.Events[seq-1].RunID == r.id && r.Store.Events[seq-1].CreatedAt.Equal(f.CheckedAt) {
		seq--
	}
	if c.Kind == ApplyRebase {
		for _, m := range r.manifests[r.id] {
			if m.Via == charter.ViaRebase && m.CreatedAt.Equal(f.CheckedAt) {
				r.receive(m)
			}
		}
	}
	grounds := r.grounds(c, seq)
	if f.Status.Accepted() {
		for _, g := range grounds {
			r.require(g.rule == Rule{}, g.rule, "%s of run %s was accepted after event %d, but deserved %s over %q", c.ID, r.id, seq, g.status, g.path)
		}
		r.accept(c, v, seq)
		return
	}

	r.require(slices.Equal(v.Proposal.Writes, c.Proposal.Writes) && slices.Equal(v.Proposal.Touched, c.Proposal.Touched), Kept, "the refused proposal %s is not kept", c.ID)
	r.require(lo.FirstOrEmpty(f.Findings).Status == f.Status, Cause, "%s was refused as %s with no such finding", c.ID, f.Status)
	r.require(f.Next != "" && slices.ContainsFunc(f.Findings, func(found charter.Finding) bool { return found.Remedy == f.Remedy }), WayOut, "the refusal of %s names no way out", c.ID)
	for _, found := range f.Findings {
		causes := lo.Filter(grounds, func(g ground, _ int) bool { return g.status == found.Status && g.path == found.DocumentID })
		if !found.Status.Accepted() && r.require(len(causes) > 0, Cause, "%s of run %s was refused after event %d with no cause: %+v", c.ID, r.id, seq, found) {
			cures := slices.ContainsFunc(causes, func(g ground) bool { return slices.Contains(g.remedies, found.Remedy) })
			r.require(cures, WayOut, "the remedy would not help %s: %+v", c.ID, found)
		}
	}
}

// grounds returns every reason to refuse a call's proposal after an event.
func (r *run) grounds(c *Call, seq int64) (grounds []ground) {
	add := func(holds bool, status charter.Status, path string, rule Rule, remedies ...charter.Remedy) {
		if holds {
			grounds = append(grounds, ground{status, path, remedies, rule})
		}
	}
	outdated, catchUp := charter.RefreshRequired, charter.RemedyRefresh
	if !r.resumable {
		outdated, catchUp = charter.RebaseRequired, charter.RemedyRestart
	}
	edits := lo.KeyBy(c.Edits, func(e Edit) string { return e.Document })
	for _, path := range lo.Union(r.broken(seq), lo.Keys(r.doubtful)) {
		declared := r.behind(r.considered, path, r.declared[path], seq)
		certain := declared || r.behind(r.seen, path, r.acquired[path], seq)
		remedy := lo.Ternary(!declared && lo.HasKey(edits, path), charter.RemedyRebase, catchUp)
		add(certain || r.behind(r.seen, path, r.doubtful[path], seq), outdated, path, lo.Ternary(certain, Assumption, Rule{}), catchUp, remedy)
	}
	add(r.claim != "" && r.lost(r.id, r.claim, seq), charter.Rejected, "", Fence, charter.RemedyReclaim)
	for _, path := range append(lo.Keys(edits), c.Proposal.Touched...) {
		holder := lo.LastOrEmpty(r.tenuresUpTo(path, seq)).run
		add(holder != "" && holder != r.id, charter.Rejected, path, Rule{}, charter.RemedyWait)
	}
	for _, path := range c.Proposal.Touched {
		add(r.behind(r.seen, path, whole, seq), charter.Conflict, path, Assumption, catchUp)
	}
	for id, e := range edits {
		mine, theirs := differing(e.From, e.To), differing(e.From, r.tokens(id, r.versionAt(id, seq)))
		writable := lo.Ternary(len(r.writable) == 0, whole, r.writable[id])
		add(mine&^writable != 0, charter.Rejected, id, Exclusion, charter.RemedyNarrow)
		add(mine&theirs != 0, charter.Conflict, id, Overwrite, charter.RemedyRewrite)
		// A rebase merges. Its retry is the plain proposal, which does not.
		mergeable := mine&theirs == 0 && theirs&writable != 0 && (c.Kind == Submit || c.Tries > 1)
		add(mergeable, charter.RebaseRequired, id, lo.Ternary(c.Kind == Submit, Overwrite, Rule{}), charter.RemedyRebase)
	}
	return grounds
}

// accept checks that all of a proposal was applied, and counts its edits as seen.
func (r *run) accept(c *Call, v charter.Verdict, seq int64) {
	r.spent[c.Proposal.Key] = v.Freshness
	for _, e := range c.Edits {
		version := r.versionAt(e.Document, v.Seq)
		made := version > r.versionAt(e.Document, seq) && version == v.Freshness.Written[e.Document]
		r.require(made, Kept, "%s was accepted, and its write to %s is gone", c.ID, e.Document)
		r.see(e.Document, differing(e.From, e.To), version, true)
	}
	for _, path := range c.Proposal.Touched {
		r.require(lastUpTo(r.touches[path], v.Seq).Seq > seq, Kept, "%s was accepted, and its touch of %s is gone", c.ID, path)
	}
}
