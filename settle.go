package charter

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
)

const draftEventType = "work.drafted"

// Settle ends the reservations that [Run.Permit] made. If the edits were made,
// it records each as the run's own: a version at a document's home, a draft in a
// copy, and otherwise a touched path. It judges nothing, as the files have changed.
func (r *Run) Settle(ctx context.Context, files []File, made bool) error {
	files, err := lo.MapErr(files, func(f File, _ int) (File, error) { return f.tidied() })
	if err != nil {
		return err
	}
	return r.update(ctx, operation{blind: !made}, func(l *ledger, run *RunState) error {
		reservations := lo.Filter(l.reservationsOf(run.ID), func(c Claim, _ int) bool {
			return slices.Contains(files, c.Reservation.File) || l.project.Now.Sub(c.ExpiresAt) > approvalTime
		})
		for _, c := range reservations {
			l.claims.remove(l, c.key())
		}
		if made && run.Phase == Open {
			l.viewpoint(*run).settle(run, lo.Uniq(files), lo.SliceToMap(reservations, func(c Claim) (File, Reservation) { return c.Reservation.File, *c.Reservation }))
		}
		return nil
	})
}

func (v *viewpoint) settle(run *RunState, files []File, reservations map[File]Reservation) {
	f := v.verdict(evidence{}, nil)
	f.RequestID, f.Written = run.ID, map[string]int{}
	if step := run.Progress.Acknowledged; step > 0 {
		f.BaseManifestID = manifestID(run.ID, step)
	}
	s := submission{worktrees: map[string]string{}}
	for _, file := range files {
		edit, permitted := reservations[file]
		if edit.Status == Stale {
			f.Status = Stale
		}
		switch tracked, _ := v.standing(file); {
		case !tracked:
			s.Touched, s.worktrees[file.Path] = lo.Union(s.Touched, []string{file.Path}), file.Worktree
			// With a record of the path, the run is told when others touch it.
			v.amendFile(file.Path, func(*FileKnowledge) {})
		case permitted:
			s.Writes = append(s.Writes, Write{Target: file.Path, Delete: !edit.Blind && edit.AfterSHA256 == ""})
			if version := v.learnEdit(edit); version > edit.Version {
				f.Written[file.Path] = version
			}
		}
	}
	if len(s.Writes)+len(s.Touched) > 0 {
		s.sha256 = s.fingerprint()
		v.conclude(run, s, assessment{freshness: f})
	}
}

// learnEdit takes an edit of a tracked file as seen, and returns the version
// that holds it, if any.
func (v *viewpoint) learnEdit(edit Reservation) (version int) {
	doc := v.document(edit.Path)
	before, after := v.body(doc.ID, edit.BeforeSHA256), v.body(doc.ID, edit.AfterSHA256)
	if edit.AtHome {
		if version = v.versionOf(doc, edit); edit.Blind {
			before, after = v.bodyAt(doc.ID, edit.Version), v.bodyAt(doc.ID, version)
		}
	}
	edited := markdown.Changed(before.spans, after.spans)
	if !edit.AtHome {
		v.emit(Event{Type: draftEventType, DocumentID: doc.ID, Spans: spanNames(edited), Provenance: v.run.provenance("")})
		if edit.Blind {
			return 0
		}
	}

	number, base := v.fileBase(doc)
	if edit.Whole || base.sha256 == before.sha256 {
		number, base = max(version, edit.Version), after
	} else if merged := v.mergeLines(before, after, base); base.exists() && merged.clean {
		base, _ = v.newBody(doc.ID, merged.text) // With none, the file has to be read again.
		v.keep(base)
	}
	if version > edit.Version {
		// If another change came in with it, only the spans that are as the runner left them are seen.
		result := v.bodyAt(doc.ID, version)
		edited = lo.Filter(edited, func(key markdown.Key, _ int) bool { return markdown.Same(after.spans, result.spans, key) })
		v.learn(reconciliation{
			effect: effect{path: doc.ID}, now: before, mine: after, result: result,
			asWritten: lo.Ternary(base.exists(), base, after), wholeText: edit.Whole, edit: edited,
		}, version)
	}
	v.amendFile(doc.ID, func(f *FileKnowledge) {
		f.BaseSHA256, f.BaseVersion, f.BaseGone, f.LeftSHA256 = base.sha256, number, !after.exists(), after.sha256
	})
	return version
}

// versionOf returns the version that was credited to an edit, or else the current one.
func (v *viewpoint) versionOf(doc Document, edit Reservation) int {
	since := recentVersions(doc, edit.Version, maxChangeEvents)
	v.loadVersions(since)
	own, found := lo.Find(since, func(k VersionKey) bool { return v.version(doc.ID, k.Number).RunID == v.run.ID })
	return lo.Ternary(found, own.Number, lo.Ternary(edit.Blind, edit.Version, doc.Version))
}
