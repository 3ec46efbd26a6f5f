package backup

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Prune implements charter.Charter.Prune.
func Prune(ctx context.Context, db *ledger.DB, olderThan time.Duration, approve func(plan record.Pruning) bool) (record.Pruning, error) {
	if olderThan < 0 {
		return record.Pruning{}, check.Errorf(record.ErrInvalid, "the age is %v; give one that is not negative", olderThan)
	}
	plan, err := ledger.Query(ctx, db, func(ctx context.Context, r store.Reader) (prunePlan, error) {
		return planPruning(ctx, db, r, olderThan)
	})
	if err != nil {
		return record.Pruning{}, err
	}
	if approve == nil || len(plan.runs)+len(plan.packets)+len(plan.texts.loose)+len(plan.texts.ignored) == 0 || !approve(plan.summary()) {
		return plan.summary(), nil
	}
	var removed prunePlan
	err = db.Measure(ctx, ledger.Operation{Name: "Prune"}, func(ctx context.Context) (err error) {
		removed, err = carryOut(ctx, db, plan)
		return err
	})
	summary := removed.summary()
	summary.Removed = true
	return summary, err
}

// One transaction of a pruning ends once it has this many records or bytes.
const (
	pruneRecords = 500
	pruneBytes   = 4 << 20
)

type prunePlan struct {
	before  time.Time
	runs    []*agedRun
	packets []agedPacket
	texts   textPlan
}

type agedRun struct {
	record.PrunedRun
	revision, latest int // latest is the furthest acknowledged step
	records          int
	bytes            int // of its refused proposals
	needed           bool
}

type agedPacket struct {
	store.StepKey
	bytes int
}

func (p prunePlan) summary() record.Pruning {
	s := record.Pruning{Before: p.before, Runs: []record.PrunedRun{}, Packets: len(p.packets), Texts: p.texts.count(), Bytes: int64(p.texts.bytes())}
	for _, run := range p.runs {
		s.Runs = append(s.Runs, run.PrunedRun)
		s.RefusedProposals, s.Keys, s.Bytes = s.RefusedProposals+run.RefusedProposals, s.Keys+run.Keys, s.Bytes+int64(run.bytes)
	}
	for _, packet := range p.packets {
		s.Bytes += int64(packet.bytes)
	}
	return s
}

// A pruneSurvey relies on the order of [store.Reader.Scan], as a verifier does.
type pruneSurvey struct {
	before  time.Time
	runs    map[string]*agedRun
	packets []agedPacket
	spare   map[store.StepKey]bool // packets that even a run which stays can do without
}

func planPruning(ctx context.Context, db *ledger.DB, r store.Reader, olderThan time.Duration) (prunePlan, error) {
	project, err := r.Project(ctx)
	if err != nil {
		return prunePlan{}, err
	}
	s := pruneSurvey{before: project.Now.Add(-olderThan), runs: map[string]*agedRun{}, spare: map[store.StepKey]bool{}}
	texts := newTextSurvey(project)
	if err := r.Scan(ctx, func(b store.Batch) error { s.note(b); texts.note(b); return nil }); err != nil {
		return prunePlan{}, err
	}
	plan := prunePlan{
		before:  s.before,
		runs:    lo.Reject(lo.Values(s.runs), func(run *agedRun, _ int) bool { return run.needed }),
		packets: lo.Filter(s.packets, func(p agedPacket, _ int) bool { return s.spare[p.StepKey] || !s.run(p.RunID).needed }),
	}
	slices.SortFunc(plan.runs, func(a, b *agedRun) int { return cmp.Or(a.EndedAt.Compare(b.EndedAt), cmp.Compare(a.ID, b.ID)) })
	plan.texts, err = planTexts(ctx, db, r, texts, olderThan == 0, func(runID string) bool { return !s.run(runID).needed })
	return plan, err
}

// run leaves alone the records of a run that is missing: they are for verify to report.
func (s *pruneSurvey) run(id string) *agedRun {
	if run := s.runs[id]; run != nil {
		return run
	}
	return &agedRun{needed: true}
}

func (s *pruneSurvey) note(b store.Batch) {
	for _, run := range b.Runs {
		s.runs[run.ID] = &agedRun{
			PrunedRun: record.PrunedRun{ID: run.ID, ConsumerID: run.ConsumerID, Phase: run.Phase, EndedAt: run.EndedAt},
			revision:  run.Progress.Revision, latest: run.Progress.Acknowledged,
			records: 1 + 2*run.Progress.Steps + run.Progress.Verdicts,
			needed:  run.Phase == record.Open || run.EndedAt.After(s.before),
		}
	}
	for _, k := range b.Knowledge {
		s.run(k.RunID).records++
	}
	for _, p := range b.Packets {
		s.packets = append(s.packets, agedPacket{store.StepKey{RunID: p.RunID, Step: p.Step}, len(p.Text)})
	}
	for _, d := range b.Deliveries {
		run := s.run(d.RunID)
		inUse := run.Phase == record.Open && (d.Step == 1 || d.Step == run.latest)
		if !inUse && !d.AcknowledgedAt.IsZero() && !d.AcknowledgedAt.After(s.before) {
			s.spare[store.StepKey{RunID: d.RunID, Step: d.Step}] = true
		}
	}
	for _, v := range b.Verdicts {
		// A run that has ended can still be handed a proposal, which is kept.
		run := s.run(v.RunID)
		run.needed = run.needed || v.Freshness.CheckedAt.After(s.before)
		if !v.Freshness.Status.Accepted() {
			run.RefusedProposals++
		}
		if v.Key != "" {
			run.Keys++
		}
		run.bytes += lo.SumBy(v.Proposal.Writes, func(w record.Write) int { return len(w.Text) })
	}
	for _, claim := range b.Claims {
		s.run(claim.TakenBy).needed = true // The fenced run's refusals name it.
	}
}

// carryOut returns the part of the plan that it removed. Packets go before runs, which
// keeps the removal of a long run short. None can have come to be needed since.
func carryOut(ctx context.Context, db *ledger.DB, plan prunePlan) (prunePlan, error) {
	removed := prunePlan{before: plan.before}
	if len(plan.texts.loose)+len(plan.texts.ignored) > 0 {
		if err := updateAndYield(ctx, db, plan.texts.carryOut); err != nil {
			return removed, err
		}
		removed.texts = textPlan{textSurvey: plan.texts.textSurvey, ignored: plan.texts.ignored}
		for _, run := range plan.runs {
			if slices.ContainsFunc(plan.texts.ignored, func(h keptText) bool { return h.runID == run.ID }) {
				run.revision++
			}
		}
	}
	for _, packets := range inPortions(plan.packets, func(p agedPacket) (int, int) { return 1, p.bytes }) {
		keys := lo.Map(packets, func(p agedPacket, _ int) store.StepKey { return p.StepKey })
		err := updateAndYield(ctx, db, func(ctx context.Context, tx store.Tx) error {
			return tx.Write(ctx, store.Batch{Remove: store.Removal{Packets: keys}})
		})
		if err != nil {
			return removed, err
		}
		removed.packets = append(removed.packets, packets...)
	}
	for _, runs := range inPortions(plan.runs, func(run *agedRun) (int, int) { return run.records, run.bytes }) {
		err := updateAndYield(ctx, db, func(ctx context.Context, tx store.Tx) (err error) {
			runs, err = removeUnchanged(ctx, tx, runs)
			return err
		})
		if err != nil {
			return removed, err
		}
		removed.runs = append(removed.runs, runs...)
	}
	if len(plan.texts.ofRuns) > 0 {
		// These go last, as a run may be spared. It has then changed, and so its texts are spared too.
		last := textPlan{textSurvey: plan.texts.textSurvey}
		last.loose = plan.texts.ofRuns
		if err := updateAndYield(ctx, db, last.carryOut); err != nil {
			return removed, err
		}
		removed.texts.ofRuns = last.loose
	}
	return removed, nil
}

// removeUnchanged spares a run that has been handed a proposal since the plan.
func removeUnchanged(ctx context.Context, tx store.Tx, planned []*agedRun) ([]*agedRun, error) {
	id := func(run *agedRun, _ int) string { return run.ID }
	current, err := tx.Runs(ctx, store.RunQuery{IDs: lo.Map(planned, id)})
	if err != nil {
		return nil, err
	}
	revisions := lo.SliceToMap(current, func(run record.RunState) (string, int) { return run.ID, run.Progress.Revision })
	unchanged := lo.Filter(planned, func(run *agedRun, _ int) bool { return revisions[run.ID] == run.revision })
	return unchanged, tx.Write(ctx, store.Batch{Remove: store.Removal{Runs: lo.Map(unchanged, id)}})
}

// updateAndYield afterwards leaves the lock alone for as long as it took: writers
// in other processes poll for it, and would never find it free.
func updateAndYield(ctx context.Context, db *ledger.DB, fn func(context.Context, store.Tx) error) error {
	start := time.Now()
	if err := db.Lock(ctx, fn); err != nil {
		return err
	}
	select {
	case <-time.After(time.Since(start)):
	case <-ctx.Done():
	}
	return nil
}

// inPortions divides items among transactions.
func inPortions[T any](items []T, weigh func(T) (records, bytes int)) (portions [][]T) {
	start, records, bytes := 0, 0, 0
	for i, item := range items {
		r, b := weigh(item)
		if records, bytes = records+r, bytes+b; records >= pruneRecords || bytes >= pruneBytes || i == len(items)-1 {
			portions = append(portions, items[start:i+1])
			start, records, bytes = i+1, 0, 0
		}
	}
	return portions
}
