package ledger

import (
	"context"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// runRecords are one run's own records. They hold for as long as the run's
// revision does.
type runRecords struct {
	knowledge  *Table[string, record.Knowledge]
	complete   bool // knowledge holds every record
	isNew      bool
	deliveries *Table[store.StepKey, record.Delivery]
	spent      *Table[string, record.Verdict] // by key
}

func (l *Ledger) recordsOf(runID string) *runRecords {
	if l.records[runID] == nil {
		l.records[runID] = &runRecords{
			knowledge:  newTable(l, func(k *record.Knowledge) string { return k.DocumentID }),
			deliveries: newTable(l, func(d *record.Delivery) store.StepKey { return store.StepKey{RunID: d.RunID, Step: d.Step} }),
			spent:      newTable(l, func(v *record.Verdict) string { return v.Key }),
		}
	}
	return l.records[runID]
}

// MarkNew says that the store has no records of a run, which spares asking it.
func (l *Ledger) MarkNew(runID string) {
	r := l.recordsOf(runID)
	r.isNew, r.complete, r.deliveries.stored[store.StepKey{RunID: runID, Step: 1}] = true, true, nil
}

// KnowledgeOf returns all that a run knows, by document.
func (l *Ledger) KnowledgeOf(runID string) *Table[string, record.Knowledge] {
	r := l.recordsOf(runID)
	if !r.complete {
		r.knowledge.absorb(fetch(l, runID, l.reader.Knowledge))
		r.complete = true
	}
	if r.knowledge.implied == nil {
		first, _ := l.findDelivery(runID, 1)
		r.knowledge.implied = impliedBy(first)
	}
	return r.knowledge
}

// impliedBy returns the knowledge that a delivery's Given stands for.
func impliedBy(d record.Delivery) func() map[string]*record.Knowledge {
	return sync.OnceValue(func() map[string]*record.Knowledge {
		implied := make(map[string]*record.Knowledge, len(d.Given))
		for id, version := range d.Given {
			s := record.Sighting{Step: d.Step, Via: record.ViaStart, Version: version, Pending: d.AcknowledgedAt.IsZero(), Runner: d.Runner}
			implied[id] = &record.Knowledge{RunID: d.RunID, DocumentID: id, Sightings: []record.Sighting{s}, InFirstPacket: true}
		}
		return implied
	})
}

// KnowledgeAbout returns what a run knows of one path, which may be nothing.
func (l *Ledger) KnowledgeAbout(runID, id string) record.Knowledge {
	k, _ := l.KnowledgeOf(runID).Get(id)
	k.RunID, k.DocumentID = runID, id
	return k
}

// Delivery returns the delivery of a step that the run has reached.
func (l *Ledger) Delivery(runID string, step int) record.Delivery {
	d, ok := l.findDelivery(runID, step)
	if !ok {
		l.Fail(check.Damaged("run %s lacks its delivery %d", runID, step))
	}
	return d
}

func (l *Ledger) findDelivery(runID string, step int) (record.Delivery, bool) {
	key, deliveries := store.StepKey{RunID: runID, Step: step}, l.recordsOf(runID).deliveries
	deliveries.load([]store.StepKey{key}, l.reader.Deliveries)
	return deliveries.Get(key)
}

// SaveDelivery stages a delivery.
func (l *Ledger) SaveDelivery(d record.Delivery) {
	r := l.recordsOf(d.RunID)
	r.deliveries.Put(d)
	if d.Step == 1 {
		r.knowledge.implied = impliedBy(d)
	}
}

// Manifest returns a stored manifest by its id or its packet's. With no id it is the first.
func (l *Ledger) Manifest(run record.RunState, id string) (m record.Manifest, err error) {
	step := 1
	if id != "" {
		if step, err = check.StepOf(run, ident.Manifest, id); err != nil {
			step, err = check.StepOf(run, ident.Packet, id)
		}
	}
	if err != nil {
		return m, err
	}
	found := fetch(l, []store.StepKey{{RunID: run.ID, Step: step}}, l.reader.Manifests)
	if len(found) == 0 {
		return m, check.Damaged("run %s lacks its manifest %d", run.ID, step)
	}
	return found[0], nil
}

// Verdicts returns a run's stored verdicts, oldest first, with their resolutions.
func (l *Ledger) Verdicts(run record.RunState, withProposals bool) []record.Verdict {
	verdicts := append([]record.Verdict{}, fetch(l, store.VerdictQuery{RunID: run.ID, WithProposal: withProposals}, l.reader.Verdicts)...)
	Resolve(verdicts, run.EndSeq)
	return verdicts
}

// Resolve gives each refusal the event that ended it: the next acceptance, or
// else the resolution that follows them all.
func Resolve(verdicts []record.Verdict, resolution int64) {
	for i, v := range slices.Backward(verdicts) {
		if v.Freshness.Status.Accepted() {
			resolution = v.Seq
		} else {
			verdicts[i].Freshness.ResolutionEventID = resolution
		}
	}
}

// LastVerdict returns a run's last stored verdict. It misses those of a shared commit that is under way.
func (l *Ledger) LastVerdict(run record.RunState, withProposal bool) record.Verdict {
	last := fetch(l, store.VerdictQuery{RunID: run.ID, From: run.Progress.Verdicts, WithProposal: withProposal}, l.reader.Verdicts)
	if len(last) == 0 {
		l.Fail(check.Damaged("run %s lacks its verdict %d", run.ID, run.Progress.Verdicts))
	}
	return lo.FirstOrEmpty(last)
}

// SaveVerdict stages a verdict. Its key counts as spent at once, for a repeat in the same commit.
func (l *Ledger) SaveVerdict(v record.Verdict) {
	l.appended.Verdicts = append(l.appended.Verdicts, v)
	if v.Key != "" {
		l.recordsOf(v.RunID).spent.Put(v)
	}
}

// SpentKey returns the verdict that spent a run's key.
func (l *Ledger) SpentKey(runID, key string) (record.Verdict, bool) {
	spent := l.recordsOf(runID).spent
	spent.load([]string{key}, func(ctx context.Context, _ []string) ([]record.Verdict, error) {
		return l.reader.Verdicts(ctx, store.VerdictQuery{RunID: runID, Key: key})
	})
	return spent.Get(key)
}
