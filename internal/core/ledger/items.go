package ledger

import (
	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/work"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Items returns every work item, ordered by id.
func (l *Ledger) Items() []record.Document {
	return l.find(store.DocumentQuery{Work: store.Items}, work.IsItem)
}

// SelectedApartFromItems is [Ledger.Selected] less the work items, which it does not read.
func (l *Ledger) SelectedApartFromItems(s scope.Scope) []record.Document {
	if s.Kind() == work.Kind {
		return nil
	}
	return l.selected(s, store.NoItems, func(d record.Document) bool { return !work.IsItem(d) })
}

// Blockers returns, for each of the items, those that it has to wait for.
func (l *Ledger) Blockers(items ...record.Document) map[string][]string {
	direct, _ := l.DependsOn(items...)
	return lo.SliceToMap(items, func(item record.Document) (string, []string) { return item.ID, work.Blockers(item, direct[item.ID]) })
}

// SaveItem stages what the last event did to a work item, and to those that depend on it.
func (l *Ledger) SaveItem(item record.Document) {
	old := l.Document(item.ID)
	item.Seq = l.Project.Seq
	l.Documents.Put(item)
	l.updateBlocked([]relink{{old: old, now: item}})
}

// updateBlocked settles the open items that changed, and those for which a link may now
// name another document, or one in another state. So the next item is found through an index.
func (l *Ledger) updateBlocked(relinks []relink) {
	var ids []string
	var targets []record.Document
	for _, r := range relinks {
		ids = append(ids, r.now.ID)
		if work.IsOpen(r.old) != work.IsOpen(r.now) || r.old.Exists() != r.now.Exists() || r.old.Name != r.now.Name {
			targets = append(targets, r.old, r.now)
		}
	}
	items := lo.Filter(distinct(l.DocumentsByID(ids), l.MayDependOn(targets...)), func(d record.Document, _ int) bool { return work.IsOpen(d) })
	blockers := l.Blockers(items...)
	for _, item := range items {
		if settled := work.Settled(item, blockers[item.ID]); settled.Work != item.Work {
			settled.Seq = l.Project.Seq
			l.Documents.Put(settled)
		}
	}
}

// CompleteItem stages that a run has completed its work item.
func (l *Ledger) CompleteItem(run record.RunState, by record.Provenance) {
	seq := l.Emit(record.Event{Type: record.EventWorkCompleted, DocumentID: run.WorkItemID, Provenance: by})
	l.SaveItem(work.Completed(l.Document(run.WorkItemID), run.ID, seq))
}

// LeaveItem parts a run that goes on from its work item, and from the claim of that.
func (l *Ledger) LeaveItem(run *record.RunState) {
	for _, claim := range l.ClaimsOf(run.ID) {
		if claim.WorkItem {
			l.Release(*run, claim)
		}
	}
	run.WorkItemID, run.Progress.TookItem = "", false
}
