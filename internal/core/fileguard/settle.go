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
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Settle implements charter.Run.Settle.
func Settle(ctx context.Context, r *ledger.Handle, edits []record.FileEdit, made bool) error {
	edits, err := tidyEdits(edits)
	if err != nil {
		return err
	}
	byFile := map[record.File]record.FileEdit{}
	for _, e := range edits {
		byFile[e.File], byFile[alias(e.File)] = e, e
	}
	if made {
		if err := vouch(ctx, r, byFile); err != nil {
			return err
		}
	}
	return r.Update(ctx, ledger.Operation{SkipsHome: !made}, func(l *ledger.Ledger, run *record.RunState) error {
		var settled []record.Claim
		for _, c := range l.ReservationsOf(run.ID) {
			named, abandoned := lo.HasKey(byFile, c.Reservation.File), l.Project.Now.Sub(c.ExpiresAt) > ledger.ApprovalTime
			if named || abandoned {
				l.Claims.Remove(c.Key())
			}
			if named && made {
				settled = append(settled, c)
			}
		}
		if len(settled) > 0 {
			recordEdits(runview.Of(l, *run).ForRunner(r.Runner), run, settled, byFile)
		}
		return nil
	})
}

// vouch marks blind edits of tracked files as made, before the look that imports them.
func vouch(ctx context.Context, r *ledger.Handle, edits map[record.File]record.FileEdit) error {
	return r.Update(ctx, ledger.Operation{SkipsHome: true}, func(l *ledger.Ledger, run *record.RunState) error {
		for _, c := range l.ReservationsOf(run.ID) {
			if edit := *c.Reservation; edit.Unforeseen && lo.HasKey(edits, edit.File) {
				edit.Made, c.Reservation = true, &edit
				l.Claims.Put(c)
			}
		}
		return nil
	})
}

func recordEdits(v *runview.View, run *record.RunState, reservations []record.Claim, edits map[record.File]record.FileEdit) {
	f := judge.Verdict(v.Ledger, judge.Evidence{}, nil)
	f.RequestID, f.BaseManifestID, f.Written = run.ID, v.BaseManifestID(), map[string]int{}
	s := submit.Submission{Worktrees: map[string]string{}}
	for _, reserved := range reservations {
		file := reserved.Reservation.File
		edit := edits[file]
		f.Status = lo.Ternary(reserved.Reservation.Status == record.Stale, record.Stale, f.Status)
		ignored := file != edit.File
		if ignored {
			learnIgnoredEdit(v, edit, *reserved.Reservation)
		}
		if tracked, _ := v.PlaceOf(file); ignored || !tracked {
			s.Touched, s.Worktrees[file.Path] = lo.Union(s.Touched, []string{file.Path}), file.Worktree
			// With a record of the path, the run is told when others touch it.
			v.AmendFile(file.Path, func(*record.FileKnowledge) {})
			continue
		}
		s.Writes = append(s.Writes, record.Write{Target: edit.Path, Delete: edit.Delete})
		if version, made := learnEdit(v, edit, reserved); made {
			f.Written[edit.Path] = version
		}
	}
	s.SHA256 = check.Fingerprint(s.Proposal)
	submit.Conclude(v, run, s, submit.Assessment{Freshness: f})
}

// learnEdit takes an edit of a tracked file as seen, and returns the version
// that holds it, if it made one.
func learnEdit(v *runview.View, edit record.FileEdit, reserved record.Claim) (version int, made bool) {
	doc, permit := v.Document(edit.Path), reserved.Reservation
	before, after := v.Body(doc.ID, permit.BeforeSHA256), v.Body(doc.ID, permit.AfterSHA256)
	version, credited := versionOf(v, doc, *permit)
	if credited {
		after = v.BodyAt(doc.ID, version)
	} else if left, readable := present(edit, v.Ledger); readable && !permit.AtHome && v.MadeBy(reserved, left) {
		after = left
		v.Keep(after)
	} else if permit.Unforeseen {
		return 0, false // The change comes to the run as anybody's would.
	}

	number, base := v.FileBase(doc)
	if edit.Whole || base.SHA256 == before.SHA256 {
		number, base = version, after
	} else if merged := v.MergeLines(before, after, base); base.Exists() && merged.Clean {
		base, _ = v.NewBody(doc.ID, merged.Text) // With none, the file has to be read again.
		v.Keep(base)
	}

	edited := markdown.Changed(before.Spans, after.Spans)
	if !permit.AtHome {
		v.Emit(record.Event{Type: record.EventDrafted, DocumentID: doc.ID, Spans: words.SpanNames(edited), Provenance: ledger.Provenance(v.Run, "")})
	} else if made = version > permit.Version; made {
		// If another change came in with it, only the spans that are as the runner left them are seen.
		result := v.BodyAt(doc.ID, version)
		edited = lo.Filter(edited, func(key markdown.Key, _ int) bool { return markdown.Same(after.Spans, result.Spans, key) })
		submit.Learn(v, submit.Reconciliation{
			Effect: judge.Effect{Path: doc.ID}, Now: before, Mine: after, Result: result,
			AsWritten: lo.Ternary(base.Exists(), base, after), WholeText: edit.Whole, Edit: edited,
		}, version)
	}
	drafts := v.StandingDrafts(doc.ID)
	v.AmendFile(doc.ID, func(f *record.FileKnowledge) {
		f.BaseSHA256, f.BaseVersion, f.BaseGone, f.LeftSHA256 = base.SHA256, number, !after.Exists(), after.SHA256
		if !permit.AtHome {
			f.Drafted = lo.Union(f.Drafted, markdown.Strings(edited))
			f.BaseDrafts = markdown.Strings(lo.Union(drafts, edited))
		}
	})
	return version, made
}

// versionOf returns the version that was credited to an edit, or else the current one.
func versionOf(v *runview.View, doc record.Document, permit record.Reservation) (number int, credited bool) {
	since := ledger.RecentVersions(doc, permit.Version, ledger.MaxChangeEvents)
	v.LoadVersions(since)
	i := slices.IndexFunc(since, func(k store.VersionKey) bool { return v.Version(doc.ID, k.Number).RunID == v.Run.ID })
	if i < 0 || !permit.AtHome {
		return doc.Version, false
	}
	return since[i].Number, true
}
