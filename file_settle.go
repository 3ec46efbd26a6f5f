package charter

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
)

// Settle ends the reservations that [Run.Permit] made for these edits. If they
// were made, it records each as the run's own: a version at a document's home, a
// draft in a copy, and otherwise a touched path. It judges nothing, since the
// files have changed already, and passes over an edit that was never permitted.
func (r *Run) Settle(ctx context.Context, edits []FileEdit, made bool) error {
	edits, err := tidyEdits(edits)
	if err != nil {
		return err
	}
	byFile := map[File]FileEdit{}
	for _, e := range edits {
		byFile[e.File], byFile[e.alias()] = e, e
	}
	if made {
		if err := r.vouch(ctx, byFile); err != nil {
			return err
		}
	}
	return r.update(ctx, operation{blind: !made}, func(l *ledger, run *RunState) error {
		var settled []Claim
		for _, c := range l.reservationsOf(run.ID) {
			named, abandoned := lo.HasKey(byFile, c.Reservation.File), l.project.Now.Sub(c.ExpiresAt) > approvalTime
			if named || abandoned {
				l.claims.remove(c.key())
			}
			if named && made {
				settled = append(settled, c)
			}
		}
		if len(settled) > 0 {
			l.viewpoint(*run).of(r.runner).settle(run, settled, byFile)
		}
		return nil
	})
}

// vouch marks blind edits of tracked files as made, before the look that imports them.
func (r *Run) vouch(ctx context.Context, edits map[File]FileEdit) error {
	return r.update(ctx, operation{blind: true}, func(l *ledger, run *RunState) error {
		for _, c := range l.reservationsOf(run.ID) {
			if edit := *c.Reservation; edit.Blind && lo.HasKey(edits, edit.File) {
				edit.Made, c.Reservation = true, &edit
				l.claims.put(c)
			}
		}
		return nil
	})
}

func (v *viewpoint) settle(run *RunState, reservations []Claim, edits map[File]FileEdit) {
	f := v.verdict(evidence{}, nil)
	f.RequestID, f.BaseManifestID, f.Written = run.ID, v.baseManifestID(), map[string]int{}
	s := submission{worktrees: map[string]string{}}
	for _, reserved := range reservations {
		file := reserved.Reservation.File
		edit := edits[file]
		f.Status = lo.Ternary(reserved.Reservation.Status == Stale, Stale, f.Status)
		ignored := file != edit.File
		if ignored {
			v.learnIgnoredEdit(edit, *reserved.Reservation)
		}
		if tracked, _ := v.placeOf(file); ignored || !tracked {
			s.Touched, s.worktrees[file.Path] = lo.Union(s.Touched, []string{file.Path}), file.Worktree
			// With a record of the path, the run is told when others touch it.
			v.amendFile(file.Path, func(*FileKnowledge) {})
			continue
		}
		s.Writes = append(s.Writes, Write{Target: edit.Path, Delete: edit.Delete})
		if version, made := v.learnEdit(edit, reserved); made {
			f.Written[edit.Path] = version
		}
	}
	s.sha256 = s.fingerprint()
	v.conclude(run, s, assessment{freshness: f})
}

// learnEdit takes an edit of a tracked file as seen, and returns the version
// that holds it, if it made one.
func (v *viewpoint) learnEdit(edit FileEdit, reserved Claim) (version int, made bool) {
	doc, permit := v.document(edit.Path), reserved.Reservation
	before, after := v.body(doc.ID, permit.BeforeSHA256), v.body(doc.ID, permit.AfterSHA256)
	version, credited := v.versionOf(doc, *permit)
	if credited {
		after = v.bodyAt(doc.ID, version)
	} else if left, readable := edit.present(v.ledger); readable && !permit.AtHome && v.madeBy(reserved, left) {
		after = left
		v.keep(after)
	} else if permit.Blind {
		return 0, false // The change comes to the run as anybody's would.
	}

	number, base := v.fileBase(doc)
	if edit.Whole || base.sha256 == before.sha256 {
		number, base = version, after
	} else if merged := v.mergeLines(before, after, base); base.exists() && merged.clean {
		base, _ = v.newBody(doc.ID, merged.text) // With none, the file has to be read again.
		v.keep(base)
	}

	edited := markdown.Changed(before.spans, after.spans)
	if !permit.AtHome {
		v.emit(Event{Type: EventDrafted, DocumentID: doc.ID, Spans: spanNames(edited), Provenance: v.run.provenance("")})
	} else if made = version > permit.Version; made {
		// If another change came in with it, only the spans that are as the runner left them are seen.
		result := v.bodyAt(doc.ID, version)
		edited = lo.Filter(edited, func(key markdown.Key, _ int) bool { return markdown.Same(after.spans, result.spans, key) })
		v.learn(reconciliation{
			effect: effect{path: doc.ID}, now: before, mine: after, result: result,
			asWritten: lo.Ternary(base.exists(), base, after), wholeText: edit.Whole, edit: edited,
		}, version)
	}
	drafts := v.standingDrafts(doc.ID)
	v.amendFile(doc.ID, func(f *FileKnowledge) {
		f.BaseSHA256, f.BaseVersion, f.BaseGone, f.LeftSHA256 = base.sha256, number, !after.exists(), after.sha256
		if !permit.AtHome {
			f.Drafted = lo.Union(f.Drafted, keyStrings(edited))
			f.BaseDrafts = keyStrings(lo.Union(drafts, edited))
		}
	})
	return version, made
}

// versionOf returns the version that was credited to an edit, or else the current one.
func (v *viewpoint) versionOf(doc Document, permit Reservation) (number int, credited bool) {
	since := recentVersions(doc, permit.Version, maxChangeEvents)
	v.loadVersions(since)
	i := slices.IndexFunc(since, func(k VersionKey) bool { return v.version(doc.ID, k.Number).RunID == v.run.ID })
	if i < 0 || !permit.AtHome {
		return doc.Version, false
	}
	return since[i].Number, true
}
