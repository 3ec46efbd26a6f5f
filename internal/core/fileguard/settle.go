package fileguard

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/judge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/core/submit"
	"github.com/charter/charter/store/record"
)

// Settle implements charter.Run.Settle.
func Settle(ctx context.Context, r *ledger.Handle, edits []record.FileEdit, made bool) error {
	edits, err := tidyEdits(r.DB, edits)
	if err != nil {
		return err
	}
	byScope := map[string]record.FileEdit{}
	for _, e := range edits {
		for _, f := range []record.File{e.File, alias(e.File)} {
			byScope[ledger.ReservationScope(record.Reservation{File: f, Call: e.Call})] = e
		}
	}
	return settle(ctx, r, made, func(c record.Claim) (record.FileEdit, bool) {
		e, named := byScope[c.Scope]
		return e, named
	})
}

// SettleCall implements charter.Run.SettleCall.
func SettleCall(ctx context.Context, r *ledger.Handle, call string, made bool) error {
	return settle(ctx, r, made, func(c record.Claim) (record.FileEdit, bool) {
		return record.FileEdit{File: c.Reservation.File}, c.Reservation.Call == call
	})
}

// settle ends the reservations for which editOf has an edit.
func settle(ctx context.Context, r *ledger.Handle, made bool, editOf func(record.Claim) (record.FileEdit, bool)) error {
	if made {
		if reserved, err := vouch(ctx, r, editOf); err != nil || !reserved {
			return err
		}
	}
	return r.Update(ctx, ledger.Operation{Name: "Settle", SkipsHome: !made}, func(l *ledger.Ledger, run *record.RunState) error {
		var outcomes []outcome
		for _, c := range l.ReservationsOf(run.ID) {
			edit, named := editOf(c)
			if named || l.Project.Now.Sub(c.ExpiresAt) > ledger.ApprovalTime {
				l.Claims.Remove(c.Key())
			}
			if named && made {
				outcomes = append(outcomes, outcome{Reservation: *c.Reservation, claim: c, edit: edit})
			}
		}
		if len(outcomes) > 0 {
			recordEdits(runview.Of(l, *run).ForRunner(r.Runner), run, outcomes)
		}
		return nil
	})
}

// vouch marks unforeseen edits of documents as made, before the scan that imports them.
// It reports whether the run has any reservation.
func vouch(ctx context.Context, r *ledger.Handle, editOf func(record.Claim) (record.FileEdit, bool)) (reserved bool, err error) {
	err = r.Update(ctx, ledger.Operation{Name: "Settle", SkipsHome: true}, func(l *ledger.Ledger, run *record.RunState) error {
		reserved = len(l.ReservationsOf(run.ID)) > 0
		for _, c := range l.ReservationsOf(run.ID) {
			if _, named := editOf(c); named && c.Reservation.Unforeseen && c.Reservation.AtHome {
				edit := *c.Reservation
				edit.Made, c.Reservation = true, &edit
				l.Claims.Put(c)
			}
		}
		return nil
	})
	return reserved, err
}

func recordEdits(v *runview.View, run *record.RunState, outcomes []outcome) {
	f := judge.Verdict(v.Ledger, judge.Evidence{}, nil)
	f.RequestID, f.BaseManifestID, f.Written = run.ID, v.BaseManifestID(), map[string]int{}
	var p record.Proposal
	// A rename has to take what the run knew of a file, before that file's deletion is learned.
	slices.SortStableFunc(outcomes, func(a, b outcome) int { return len(b.MovedFrom) - len(a.MovedFrom) })
	// The call may itself have made git ignore a file.
	ignored := v.Ignored(lo.FilterMap(outcomes, func(o outcome, _ int) (record.File, bool) {
		return o.File, o.Unforeseen && !o.HashOnly && v.Working(o.File).SHA256 != o.BeforeSHA256
	}))
	for _, o := range outcomes {
		if slices.Contains(ignored, o.File) {
			continue
		}
		in := v.In(o.Worktree)
		if !o.findResult(in) {
			continue
		}
		f.Status = lo.Ternary(o.Status == record.Stale, record.Stale, f.Status)
		summary := ""
		if o.HashOnly {
			learnHash(in, o.Reservation, o.now)
		} else {
			summary = o.recordLosses(in)
			o.learn(in)
		}
		if !v.IsTracked(o.Path) || o.Path != o.edit.Path {
			by := ledger.Provenance(*run, summary)
			by.Stale = o.Status == record.Stale
			in.RecordEdit(v.Document(o.Path), by, o.before.SHA256, o.after.SHA256)
			p.Touched = lo.Union(p.Touched, []string{o.Path})
			continue
		}
		if o.Means != record.ByRevert && o.MovedFrom == "" && !o.HashOnly {
			in.NoteBasis(o.Path, o.before, o.after)
		}
		p.Writes = append(p.Writes, record.Write{Target: o.Path, Delete: !o.after.Exists() && !o.HashOnly})
		if o.AtHome && o.version > o.Version {
			f.Written[o.Path] = o.version
		}
	}
	if len(p.Writes)+len(p.Touched) == 0 {
		v.SaveRun(run)
		return
	}
	p.Writes = lo.Uniq(p.Writes)
	run.Progress.LastEdit = min(v.AsOfTurn().UpTo, run.Progress.Steps)
	submit.Conclude(v, run, submit.Submission{Proposal: p, SHA256: check.Fingerprint(p), Made: true}, submit.Assessment{Freshness: f})
}
