package backup

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A textSurvey finds the texts that no record refers to, and the records that
// hold the text of an ignored file.
type textSurvey struct {
	project   record.Project
	loose     map[string]int    // sizes, by hash
	byKey     map[string]string // hashes, by their record.KeptKey
	revisions map[string]int    // by run
	worktrees map[string]string
	kept      []keptText
}

// A keptText is text that a run's record keeps of a file: by its hashes, or within itself.
type keptText struct {
	runID   string
	file    record.File
	sha256s []string
	bytes   int
}

func newTextSurvey(project record.Project) *textSurvey {
	return &textSurvey{project: project, loose: map[string]int{}, byKey: map[string]string{}, revisions: map[string]int{}, worktrees: map[string]string{}}
}

func (s *textSurvey) note(b store.Batch) {
	for _, t := range b.Texts {
		s.loose[t.SHA256], s.byKey[record.KeptKey(t.SHA256)] = len(t.Body), t.SHA256
	}
	for _, v := range b.Versions {
		delete(s.loose, v.SHA256)
	}
	for _, run := range b.Runs {
		s.revisions[run.ID], s.worktrees[run.ID] = run.Progress.Revision, run.Worktree
	}
	for _, k := range b.Knowledge {
		delete(s.loose, k.OwnSHA256)
		hashes := lo.Map(k.File.Kept, func(key string, _ int) string { return s.byKey[key] })
		if hashes = lo.Compact(append(hashes, k.File.Hashes()...)); len(hashes) > 0 {
			s.kept = append(s.kept, keptText{runID: k.RunID, file: record.File{Worktree: cmp.Or(k.File.Worktree, s.worktrees[k.RunID]), Path: k.DocumentID}, sha256s: hashes})
		}
	}
	for _, v := range b.Verdicts {
		if v.Freshness.Status.Accepted() {
			continue
		}
		for _, w := range v.Proposal.Writes {
			s.kept = append(s.kept, keptText{runID: v.RunID, file: record.File{Worktree: s.worktrees[v.RunID], Path: w.Target}, bytes: len(w.Text)})
		}
	}
	for _, c := range b.Claims {
		if r := c.Reservation; r != nil {
			s.kept = append(s.kept, keptText{runID: c.RunID, file: r.File, sha256s: []string{r.BeforeSHA256, r.AfterSHA256}})
		}
	}
}

// A textPlan is the part of a pruning that removes texts.
type textPlan struct {
	textSurvey
	// ignored are the kept texts to give up.
	ignored []keptText
	// ofRuns are the texts, with their sizes, that only the runs to be removed hold.
	ofRuns map[string]int
}

func (p textPlan) count() int {
	return len(p.loose) + len(p.ofRuns) + lo.CountBy(p.ignored, func(h keptText) bool { return h.bytes > 0 })
}

func (p textPlan) bytes() int {
	return lo.Sum(lo.Values(p.loose, p.ofRuns)) + lo.SumBy(p.ignored, func(h keptText) int { return h.bytes })
}

// planTexts takes the loose texts only if all is old, since they have no date, or
// if the store holds an ignored file, whose earlier texts are among them.
func planTexts(ctx context.Context, db *ledger.DB, r store.Reader, s *textSurvey, allIsOld bool, goes func(runID string) bool) (textPlan, error) {
	ignored, err := ignoredTexts(ctx, db, r, s)
	if err != nil {
		return textPlan{}, err
	}
	p, held := textPlan{textSurvey: *s, ofRuns: map[string]int{}}, map[string]bool{}
	for i, h := range s.kept {
		if ignored[i] {
			p.ignored = append(p.ignored, h)
			continue
		}
		for _, sha256 := range h.sha256s {
			if size, loose := s.loose[sha256]; loose {
				p.ofRuns[sha256] = size
			}
			delete(s.loose, sha256)
			held[sha256] = held[sha256] || !goes(h.runID)
		}
	}
	maps.DeleteFunc(p.ofRuns, func(sha256 string, _ int) bool { return held[sha256] })
	if !allIsOld && len(p.ignored) == 0 {
		clear(s.loose)
	}
	return p, nil
}

// ignoredTexts returns their places in the list. A run's worktree may be
// gone, so the folder that tracks a path is asked too.
func ignoredTexts(ctx context.Context, db *ledger.DB, r store.Reader, s *textSurvey) (map[int]bool, error) {
	if db.Home == nil {
		return nil, nil
	}
	docs, err := r.Documents(ctx, store.DocumentQuery{IDs: lo.UniqMap(s.kept, func(h keptText, _ int) string { return h.file.Path })})
	if err != nil {
		return nil, err
	}
	byID := lo.KeyBy(docs, func(d record.Document) string { return d.ID })
	suspects := map[record.File][]int{}
	for i, h := range s.kept {
		t, tracked, err := db.Home.Holder(s.project.Tracked, h.file.Path)
		if err != nil {
			return nil, err
		}
		if proposesDocument := h.sha256s == nil && byID[h.file.Path].Exists(); !tracked && h.sha256s == nil || proposesDocument {
			continue
		}
		for _, root := range lo.Compact([]string{h.file.Worktree, lo.Ternary(t.Ref == "", t.Location, "")}) {
			suspects[record.File{Worktree: root, Path: h.file.Path}] = append(suspects[record.File{Worktree: root, Path: h.file.Path}], i)
		}
	}
	files, err := db.Home.Ignored(ctx, s.project.Tracked, lo.Keys(suspects))
	return lo.SliceToMap(lo.FlatMap(files, func(f record.File, _ int) []int { return suspects[f] }), func(i int) (int, bool) { return i, true }), err
}

// carryOut is one transaction, as the records are the only sign of what the texts are.
func (p textPlan) carryOut(ctx context.Context, tx store.Tx) error {
	for runID, kept := range lo.GroupBy(p.ignored, func(h keptText) string { return h.runID }) {
		if err := giveUp(ctx, tx, runID, kept); err != nil {
			return err
		}
	}
	if err := p.spareTakenUp(ctx, tx); err != nil {
		return err
	}
	return tx.Write(ctx, store.Batch{Remove: store.Removal{Texts: lo.Keys(p.loose)}})
}

// giveUp takes the texts of some files out of a run's records.
func giveUp(ctx context.Context, tx store.Tx, runID string, kept []keptText) error {
	held := func(path string) bool {
		return slices.ContainsFunc(kept, func(h keptText) bool { return h.file.Path == path })
	}
	l := ledger.Over(ctx, tx)
	b := store.Batch{Runs: ledger.Fetch(l, store.RunQuery{IDs: []string{runID}}, store.Reader.Runs)}
	for i := range b.Runs {
		b.Runs[i].Progress.Revision++
	}
	for _, k := range ledger.Fetch(l, runID, store.Reader.Knowledge) {
		if k.File = (record.FileKnowledge{}); held(k.DocumentID) {
			b.Knowledge = append(b.Knowledge, k)
		}
	}
	for _, v := range ledger.Fetch(l, store.VerdictQuery{RunID: runID, WithProposal: true}, store.Reader.Verdicts) {
		dropped, rest := lo.FilterReject(v.Proposal.Writes, func(w record.Write, _ int) bool {
			return slices.ContainsFunc(kept, func(h keptText) bool { return h.sha256s == nil && h.file.Path == w.Target })
		})
		if v.Freshness.Status.Accepted() {
			continue
		}
		v.Proposal.Writes = rest
		v.Proposal.Touched = lo.Union(v.Proposal.Touched, lo.Map(dropped, func(w record.Write, _ int) string { return w.Target }))
		v.ProposalSHA256 = check.Fingerprint(v.Proposal)
		for i, c := range v.Freshness.ChangedRelevantDocuments {
			if held(c.DocumentID) {
				v.Freshness.ChangedRelevantDocuments[i].Diff = ""
			}
		}
		b.Verdicts = append(b.Verdicts, v)
	}
	if l.Err != nil {
		return l.Err
	}
	claims, err := tx.Claims(ctx, store.ClaimQuery{RunIDs: []string{runID}})
	if err != nil {
		return err
	}
	for _, c := range claims {
		if c.Reservation != nil && held(c.Reservation.Path) {
			b.Remove.Claims = append(b.Remove.Claims, c.Key())
		}
	}
	return tx.Write(ctx, b)
}

// spareTakenUp leaves out the texts that a record has come to refer to since the plan.
func (p textPlan) spareTakenUp(ctx context.Context, tx store.Tx) (err error) {
	var since store.Batch
	if since.Claims, err = tx.Claims(ctx, store.ClaimQuery{}); err != nil {
		return err
	}
	l := ledger.Over(ctx, tx)
	since.Versions = ledger.Fetch(l, lo.Map(ledger.Fetch(l, store.EventQuery{After: p.project.Seq}, store.Reader.Events), func(e record.Event, _ int) store.VersionKey {
		return store.VersionKey{DocumentID: e.DocumentID, Number: e.NewVersion}
	}), store.Reader.Versions)
	for _, run := range ledger.Fetch(l, store.RunQuery{}, store.Reader.Runs) {
		if run.Progress.Revision != p.revisions[run.ID] {
			since.Knowledge = append(since.Knowledge, ledger.Fetch(l, run.ID, store.Reader.Knowledge)...)
		}
	}
	later := textSurvey{loose: p.loose, byKey: p.byKey}
	later.note(since)
	for _, sha256 := range lo.FlatMap(later.kept, func(h keptText, _ int) []string { return h.sha256s }) {
		delete(p.loose, sha256)
	}
	return l.Err
}
