package charter

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/samber/lo"
)

// A Pruning is what [Charter.Prune] would remove, or has removed.
type Pruning struct {
	// Before is the time, by the store's clock, up to which a record is old.
	Before time.Time `json:"before"`
	// Runs go whole, oldest first: with their manifests, packets and verdicts.
	Runs []PrunedRun `json:"runs"`
	// RefusedProposals and Keys are those of Runs. A proposal that is repeated
	// under such a key finds no run, and applies nothing.
	RefusedProposals int `json:"refusedProposals"`
	Keys             int `json:"keys"`
	// Packets counts those of Runs, and the old ones of runs that stay.
	Packets int `json:"packets"`
	// Texts counts those of ignored files, and those that no record refers to.
	Texts int `json:"texts"`
	// Bytes is the size of those, and of the text in the packets and the refused proposals.
	Bytes int64 `json:"bytes"`
	// Removed is false of a plan.
	Removed bool `json:"removed"`
}

// A PrunedRun is one of the runs of a [Pruning].
type PrunedRun struct {
	ID               string    `json:"requestId"`
	ConsumerID       string    `json:"consumerId"`
	Phase            Phase     `json:"phase"`
	EndedAt          time.Time `json:"endedAt"`
	RefusedProposals int       `json:"refusedProposals"`
	Keys             int       `json:"keys"`
}

// One transaction of a pruning ends once it has this many records or bytes.
const (
	pruneRecords = 500
	pruneBytes   = 4 << 20
)

// Prune works out what is at least olderThan old and can go, and passes that
// plan to approve, outside any transaction. Only if approve returns true does it
// remove anything, and never more than the plan. With a nil approve, or nothing
// to remove, it just returns the plan.
//
// A run goes once its end and its last proposal are that old, unless an open
// run is fenced by a claim that it took. Of a run that stays, the packets go that
// were acknowledged that long ago, though an open run keeps its first and the
// latest. Events, and versions with their texts, never go.
//
// What an earlier release kept of the text of a file that the [Home] ignores goes
// at any age. Texts that no record refers to have no date. They go with it, or if
// olderThan is 0, and include those of [Charter.Kept].
//
// It works in small transactions, and lets other writers in between. With an
// error it returns what it had removed, and can simply be called again.
func (c *Charter) Prune(ctx context.Context, olderThan time.Duration, approve func(plan Pruning) bool) (Pruning, error) {
	if olderThan < 0 {
		return Pruning{}, errorf(ErrInvalid, "the age is %v; give one that is not negative", olderThan)
	}
	plan, err := read(ctx, c, func(ctx context.Context, r Reader) (prunePlan, error) { return c.planPruning(ctx, r, olderThan) })
	if err != nil {
		return Pruning{}, err
	}
	if approve == nil || len(plan.runs)+len(plan.packets)+len(plan.texts.loose)+len(plan.texts.ignored) == 0 || !approve(plan.summary()) {
		return plan.summary(), nil
	}
	removed, err := c.carryOut(ctx, plan)
	summary := removed.summary()
	summary.Removed = true
	return summary, err
}

type prunePlan struct {
	before  time.Time
	runs    []*agedRun
	packets []agedPacket
	texts   textPlan
}

type agedRun struct {
	PrunedRun
	revision, latest int // latest is the furthest acknowledged step
	records          int
	bytes            int // of its refused proposals
	needed           bool
}

type agedPacket struct {
	StepKey
	bytes int
}

func (p prunePlan) summary() Pruning {
	s := Pruning{Before: p.before, Runs: []PrunedRun{}, Packets: len(p.packets), Texts: p.texts.count(), Bytes: int64(p.texts.bytes())}
	for _, run := range p.runs {
		s.Runs = append(s.Runs, run.PrunedRun)
		s.RefusedProposals, s.Keys, s.Bytes = s.RefusedProposals+run.RefusedProposals, s.Keys+run.Keys, s.Bytes+int64(run.bytes)
	}
	for _, packet := range p.packets {
		s.Bytes += int64(packet.bytes)
	}
	return s
}

// A pruneSurvey relies on the order of [Reader.Scan], as a verifier does.
type pruneSurvey struct {
	before  time.Time
	runs    map[string]*agedRun
	packets []agedPacket
	spare   map[StepKey]bool // packets that even a run which stays can do without
}

func (c *Charter) planPruning(ctx context.Context, r Reader, olderThan time.Duration) (prunePlan, error) {
	project, err := r.Project(ctx)
	if err != nil {
		return prunePlan{}, err
	}
	s := pruneSurvey{before: project.Now.Add(-olderThan), runs: map[string]*agedRun{}, spare: map[StepKey]bool{}}
	texts := newTextSurvey(project)
	if err := r.Scan(ctx, func(b Batch) error { s.note(b); texts.note(b); return nil }); err != nil {
		return prunePlan{}, err
	}
	plan := prunePlan{
		before:  s.before,
		runs:    lo.Reject(lo.Values(s.runs), func(run *agedRun, _ int) bool { return run.needed }),
		packets: lo.Filter(s.packets, func(p agedPacket, _ int) bool { return s.spare[p.StepKey] || !s.run(p.RunID).needed }),
	}
	slices.SortFunc(plan.runs, func(a, b *agedRun) int { return cmp.Or(a.EndedAt.Compare(b.EndedAt), cmp.Compare(a.ID, b.ID)) })
	plan.texts, err = c.planTexts(ctx, r, texts, olderThan == 0)
	return plan, err
}

// run leaves alone the records of a run that is missing: they are for verify to report.
func (s *pruneSurvey) run(id string) *agedRun {
	if run := s.runs[id]; run != nil {
		return run
	}
	return &agedRun{needed: true}
}

func (s *pruneSurvey) note(b Batch) {
	for _, run := range b.Runs {
		s.runs[run.ID] = &agedRun{
			PrunedRun: PrunedRun{ID: run.ID, ConsumerID: run.ConsumerID, Phase: run.Phase, EndedAt: run.EndedAt},
			revision:  run.Progress.Revision, latest: run.Progress.Acknowledged,
			records: 1 + 2*run.Progress.Steps + run.Progress.Verdicts,
			needed:  run.Phase == Open || run.EndedAt.After(s.before),
		}
	}
	for _, k := range b.Knowledge {
		s.run(k.RunID).records++
	}
	for _, p := range b.Packets {
		s.packets = append(s.packets, agedPacket{StepKey{p.RunID, p.Step}, len(p.Text)})
	}
	for _, d := range b.Deliveries {
		run := s.run(d.RunID)
		inUse := run.Phase == Open && (d.Step == 1 || d.Step == run.latest)
		if !inUse && !d.AcknowledgedAt.IsZero() && !d.AcknowledgedAt.After(s.before) {
			s.spare[StepKey{d.RunID, d.Step}] = true
		}
	}
	for _, v := range b.Verdicts {
		// A run that has ended can still be handed a proposal, which is kept.
		run := s.run(v.RunID)
		run.needed = run.needed || v.Freshness.CheckedAt.After(s.before)
		run.RefusedProposals += lo.Ternary(v.Freshness.Status.Accepted(), 0, 1)
		run.Keys += lo.Ternary(v.Key == "", 0, 1)
		run.bytes += lo.SumBy(v.Proposal.Writes, func(w Write) int { return len(w.Text) })
	}
	for _, claim := range b.Claims {
		s.run(claim.TakenBy).needed = true // The fenced run's refusals name it.
	}
}

// carryOut returns the part of the plan that it removed. Packets go before runs, which
// keeps the removal of a long run short. None can have come to be needed since.
func (c *Charter) carryOut(ctx context.Context, plan prunePlan) (prunePlan, error) {
	removed := prunePlan{before: plan.before}
	if len(plan.texts.loose)+len(plan.texts.ignored) > 0 {
		if err := c.updateAndYield(ctx, plan.texts.carryOut); err != nil {
			return removed, err
		}
		removed.texts = plan.texts
		for _, run := range plan.runs {
			if slices.ContainsFunc(plan.texts.ignored, func(h holding) bool { return h.runID == run.ID }) {
				run.revision++
			}
		}
	}
	for _, packets := range inPortions(plan.packets, func(p agedPacket) (int, int) { return 1, p.bytes }) {
		keys := lo.Map(packets, func(p agedPacket, _ int) StepKey { return p.StepKey })
		err := c.updateAndYield(ctx, func(ctx context.Context, tx Tx) error { return tx.Write(ctx, Batch{Remove: Removal{Packets: keys}}) })
		if err != nil {
			return removed, err
		}
		removed.packets = append(removed.packets, packets...)
	}
	for _, runs := range inPortions(plan.runs, func(run *agedRun) (int, int) { return run.records, run.bytes }) {
		err := c.updateAndYield(ctx, func(ctx context.Context, tx Tx) (err error) {
			runs, err = removeUnchanged(ctx, tx, runs)
			return err
		})
		if err != nil {
			return removed, err
		}
		removed.runs = append(removed.runs, runs...)
	}
	return removed, nil
}

// removeUnchanged spares a run that has been handed a proposal since the plan.
func removeUnchanged(ctx context.Context, tx Tx, planned []*agedRun) ([]*agedRun, error) {
	id := func(run *agedRun, _ int) string { return run.ID }
	current, err := tx.Runs(ctx, RunQuery{IDs: lo.Map(planned, id)})
	if err != nil {
		return nil, err
	}
	revisions := lo.SliceToMap(current, func(run RunState) (string, int) { return run.ID, run.Progress.Revision })
	unchanged := lo.Filter(planned, func(run *agedRun, _ int) bool { return revisions[run.ID] == run.revision })
	return unchanged, tx.Write(ctx, Batch{Remove: Removal{Runs: lo.Map(unchanged, id)}})
}

// updateAndYield afterwards leaves the lock alone for as long as it took: writers
// in other processes poll for it, and would never find it free.
func (c *Charter) updateAndYield(ctx context.Context, fn func(context.Context, Tx) error) error {
	start := time.Now()
	if err := c.store.Update(ctx, fn); err != nil {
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
