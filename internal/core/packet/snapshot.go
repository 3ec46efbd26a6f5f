package packet

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/core/work"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/store/record"
)

// A SnapshotPlan asks for a packet that stands alone: a run's first, or one for
// a runner that lost its context.
type SnapshotPlan struct {
	Via    record.Via
	Budget int
	// changes are what the run has missed since an earlier packet. Those that
	// stop it come right after what is never cut or, with pinsFirst, after the
	// attachments too.
	changes   []runview.Difference
	pinsFirst bool
	position  int64
	Refusal   string
	Rewrites  Rewrites
}

// BuildSnapshot fills a packet that stands alone, in order of priority, until the budget is spent.
func BuildSnapshot(v *runview.View, plan SnapshotPlan) (*Builder, error) {
	candidates, dangling, err := candidates(v, plan)
	if err != nil {
		return nil, err
	}
	sources := v.EventsAt(v.Run.SourceEventIDs)
	if missing := lo.Without(v.Run.SourceEventIDs, lo.Map(sources, func(e record.Event, _ int) int64 { return e.Seq })...); len(missing) > 0 {
		return nil, check.Errorf(record.ErrNotFound, "there is no event %d; the log runs from 1 to %d", missing[0], v.Project.Seq)
	}
	var b *Builder
	if v.Transport.ReadsFiles {
		b, err = packIndexed(v, plan, candidates, sources)
	} else {
		b, err = packTexts(v, plan, candidates, sources)
	}
	if err != nil {
		return nil, err
	}
	b.position = plan.position
	if v.Run.Progress.FromQueue {
		b.Notes = append(b.Notes, "the run took the next work item, so its subscriptions brought no other")
	}
	tellHolds(v, b, plan.Budget)
	for _, it := range b.Items {
		if it.Form == record.FormText {
			TellOfPlan(v, b, plan.Budget, it.DocumentID)
		}
	}
	for _, link := range dangling {
		b.omit(record.Document{ID: link}, record.ReasonMissing, "", false)
	}
	return b, nil
}

// A candidate is a document that a snapshot should hold.
type candidate struct {
	doc      *record.Document
	role     record.Role
	selector string
	// subscription is the one that alone asks for it, if any.
	subscription *runview.ActiveSubscription
	// urgent is the change to it that the run cannot go on without, if any.
	urgent *runview.Difference
}

// candidates returns the documents in order of priority, and the links that
// lead nowhere.
func candidates(v *runview.View, plan SnapshotPlan) (list []candidate, dangling []string, err error) {
	taken := map[string]bool{}
	take := func(role record.Role, selector string, sub *runview.ActiveSubscription, docs ...record.Document) {
		for i, doc := range docs {
			if !taken[doc.ID] && (doc.Exists() || doc.Fault != "") {
				taken[doc.ID], list = true, append(list, candidate{doc: &docs[i], role: role, selector: selector, subscription: sub})
			}
		}
	}
	need := func(role record.Role, ids []string) {
		for _, doc := range v.DocumentsByID(ids) {
			// An open run is told of the deletion instead.
			if _, missing := v.Readable(doc.ID); missing != nil && (plan.Via == record.ViaStart || !doc.Deleted) {
				err = cmp.Or(err, fmt.Errorf("the run needs %s (%s): %w", doc.ID, role, missing))
			}
			take(role, "", nil, doc)
		}
	}

	need(record.RolePrompt, v.Consumer.Prompts)
	need(record.RoleMandatory, v.Project.Mandatory)
	for _, sub := range v.Subscribed {
		if sub.Required {
			need(record.RoleMandatory, ledger.DocumentIDs(v.Selected(sub.Selector)))
		}
	}
	need(record.RoleWorkItem, lo.Compact([]string{v.Run.WorkItemID}))
	need(record.RoleAttached, v.Run.Attach)
	scopes := slices.Concat(v.Read, v.Write)
	for i, docs := range v.SelectedByEach(scopes) {
		take(record.RoleInScope, scopes[i].String(), nil, docs...)
	}
	pulled := lo.FilterMap(slices.Collect(v.Knowledge.All()), func(k record.Knowledge, _ int) (string, bool) {
		return k.DocumentID, len(k.Pulled) > 0 || !v.FileRegion(k.DocumentID).Empty()
	})
	take(record.RoleInScope, "", nil, v.DocumentsByID(set.Sorted(pulled))...)

	dependencies, dangling := v.Dependencies(lo.Map(list, func(c candidate, _ int) record.Document { return *c.doc }), func(d record.Document) bool {
		return v.Run.Progress.FromQueue && work.IsItem(d) // Or a long chain of finished items would all come along.
	})
	take(record.RoleDependency, "", nil, dependencies...)

	subscribed, selected := len(list), v.Selected
	if v.Run.Progress.FromQueue {
		// The other items are other runs' work, which should neither cost this one nor stop it.
		selected = v.SelectedApartFromItems
	}
	for i, sub := range v.Subscribed {
		take(record.RoleSubscribed, sub.DocumentSelector, &v.Subscribed[i], selected(sub.Selector)...)
	}
	slices.SortFunc(list[subscribed:], func(a, b candidate) int { return cmp.Compare(b.doc.Seq, a.doc.Seq) })

	urgent := map[string]*runview.Difference{}
	for i, c := range plan.changes {
		if c.Role == record.RoleReliedOn || c.Role == record.RoleInScope {
			urgent[c.DocumentID] = &plan.changes[i]
			take(record.RoleReliedOn, "", nil, c.Doc)
		}
	}
	for i, c := range list {
		if urgent[c.doc.ID] != nil {
			list[i].urgent, list[i].subscription = urgent[c.doc.ID], nil
		}
		if c.doc.Fault != "" && !v.Read.In(c.doc.ID, c.doc.Kind).Empty() {
			err = cmp.Or(err, ledger.Unreadable(*c.doc))
		}
	}
	ahead, behind := lo.FilterReject(list, func(c candidate, _ int) bool {
		return c.role.NeverCut() || plan.pinsFirst && c.role == record.RoleAttached
	})
	next, behind := lo.FilterReject(behind, func(c candidate, _ int) bool { return c.urgent != nil })
	return slices.Concat(ahead, next, behind), dangling, err
}

func packTexts(v *runview.View, plan SnapshotPlan, candidates []candidate, sources []record.Event) (*Builder, error) {
	preloadTexts(v.Ledger, candidates, plan.Budget)
	news := gatherNews(v, plan.Budget)

	// Only a packet that leaves something out needs room to say so.
	var p *packer
	for _, reserve := range []int{0, noteRoom} {
		p = newPacker(v, plan)
		if err := p.pack(candidates, sources, news, reserve); err != nil {
			return nil, err
		}
		if !p.short {
			break
		}
	}
	return p.out, nil
}

// preloadTexts reads in one query the texts that are likely to be needed.
func preloadTexts(l *ledger.Ledger, candidates []candidate, budget int) {
	var hashes []string
	for _, c := range candidates {
		if c.subscription == nil || c.subscription.Form != record.FormNotice {
			if budget -= c.doc.Size + len(c.doc.ID); budget < 0 {
				break
			}
			hashes = append(hashes, c.doc.SHA256)
		}
	}
	l.LoadTexts(hashes)
}
