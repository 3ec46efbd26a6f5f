package charter

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"
)

// A snapshotPlan asks for a packet that stands alone: a run's first, or one for
// a runner that lost its context.
type snapshotPlan struct {
	via    Via
	budget int
	// changes are what the run has missed since an earlier packet. Those that
	// stop it come right after what is never cut or, with pinsFirst, after the
	// attachments too.
	changes   []change
	pinsFirst bool
	position  int64
	refusal   string
	rewrites  rewrites
}

// A candidate is a document that a snapshot should hold.
type candidate struct {
	doc      Document
	role     Role
	selector string
	// interest is the subscription that alone asks for it, if any.
	interest *interest
	// urgent is the change to it that the run cannot go on without, if any.
	urgent *change
}

// candidates returns the documents in order of priority, and the links that
// lead nowhere.
func (v *viewpoint) candidates(plan snapshotPlan) (list []candidate, dangling []string, err error) {
	taken := map[string]bool{}
	take := func(role Role, selector string, in *interest, docs ...Document) {
		for _, doc := range docs {
			if !taken[doc.ID] && (doc.Exists() || doc.Fault != "") {
				taken[doc.ID], list = true, append(list, candidate{doc: doc, role: role, selector: selector, interest: in})
			}
		}
	}
	need := func(role Role, ids []string) {
		for _, doc := range v.documentsByID(ids) {
			// An open run is told of the deletion instead.
			if _, missing := v.readable(doc.ID); missing != nil && (plan.via == ViaStart || !doc.Deleted) {
				err = cmp.Or(err, fmt.Errorf("the run needs %s (%s): %w", doc.ID, role, missing))
			}
			take(role, "", nil, doc)
		}
	}

	need(RolePrompt, v.consumer.Prompts)
	need(RoleMandatory, v.project.Mandatory)
	for _, in := range v.interests {
		if in.Required {
			need(RoleMandatory, documentIDs(v.selected(in.selector)))
		}
	}
	need(RoleWorkItem, lo.Compact([]string{v.run.WorkItemID}))
	need(RoleAttached, v.run.Attach)
	for _, s := range slices.Concat(v.read, v.write) {
		take(RoleInScope, s.String(), nil, v.selected(s)...)
	}
	pulled := lo.FilterMap(slices.Collect(v.knowledge.all()), func(k Knowledge, _ int) (string, bool) { return k.DocumentID, len(k.Pulled) > 0 })
	take(RoleInScope, "", nil, v.documentsByID(sortedUnion(pulled))...)

	dependencies, dangling := v.dependencies(lo.Map(list, func(c candidate, _ int) Document { return c.doc }))
	take(RoleDependency, "", nil, dependencies...)

	subscribed := len(list)
	for i, in := range v.interests {
		take(RoleSubscribed, in.DocumentSelector, &v.interests[i], v.selected(in.selector)...)
	}
	slices.SortFunc(list[subscribed:], func(a, b candidate) int { return cmp.Compare(b.doc.Seq, a.doc.Seq) })

	urgent := map[string]*change{}
	for i, c := range plan.changes {
		if c.role == RoleReliedOn || c.role == RoleInScope {
			urgent[c.DocumentID] = &plan.changes[i]
			take(RoleReliedOn, "", nil, c.doc)
		}
	}
	for i, c := range list {
		if urgent[c.doc.ID] != nil {
			list[i].urgent, list[i].interest = urgent[c.doc.ID], nil
		}
		if c.doc.Fault != "" && !v.read.in(c.doc.ID, c.doc.Kind).empty() {
			err = cmp.Or(err, unreadable(c.doc))
		}
	}
	ahead, behind := lo.FilterReject(list, func(c candidate, _ int) bool { return c.role.neverCut() || plan.pinsFirst && c.role == RoleAttached })
	next, behind := lo.FilterReject(behind, func(c candidate, _ int) bool { return c.urgent != nil })
	return slices.Concat(ahead, next, behind), dangling, err
}

// noteRoom is kept free for the two notes that say what a packet left out.
const noteRoom = 240

func (v *viewpoint) cutSnapshot(plan snapshotPlan) (*cut, error) {
	candidates, dangling, err := v.candidates(plan)
	if err != nil {
		return nil, err
	}
	sources := v.eventsAt(v.run.SourceEventIDs)
	if missing := lo.Without(v.run.SourceEventIDs, lo.Map(sources, func(e Event, _ int) int64 { return e.Seq })...); len(missing) > 0 {
		return nil, errorf(ErrNotFound, "there is no event %d; the log runs from 1 to %d", missing[0], v.project.Seq)
	}
	var c *cut
	if v.transport.ReadsFiles {
		c, err = v.packIndexed(plan, candidates, sources)
	} else {
		c, err = v.packTexts(plan, candidates, sources)
	}
	if err != nil {
		return nil, err
	}
	c.position = plan.position
	v.tellHolds(c, plan.budget)
	for _, link := range dangling {
		c.omit(Document{ID: link}, reasonMissing, "", false)
	}
	return c, nil
}

func (v *viewpoint) packTexts(plan snapshotPlan, candidates []candidate, sources []Event) (*cut, error) {
	v.preloadTexts(candidates, plan.budget)
	news := v.gatherNews(plan.budget)

	// Only a packet that leaves something out needs room to say so.
	var p *packer
	for _, reserve := range []int{0, noteRoom} {
		p = v.newPacker(plan)
		if err := p.pack(candidates, sources, news, reserve); err != nil {
			return nil, err
		}
		if !p.short {
			break
		}
	}
	return p.cut, nil
}

// preloadTexts reads in one query the texts that are likely to be needed.
func (l *ledger) preloadTexts(candidates []candidate, budget int) {
	var hashes []string
	for _, c := range candidates {
		if c.interest == nil || c.interest.form != FormNotice {
			if budget -= c.doc.Size + len(c.doc.ID); budget < 0 {
				break
			}
			hashes = append(hashes, c.doc.SHA256)
		}
	}
	l.loadTexts(hashes)
}
