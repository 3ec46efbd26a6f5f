package fileguard

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/judge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/core/settings"
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/store/record"
)

// A file that is no text, or that its home ignores, is guarded by its hash alone. An
// ignored one may be private, so the rules know it only by an alias. Nothing that they
// store can then hold its name or its text.

// aliasFolder is Charter's own, so no home holds it.
const aliasFolder = ".charter/ignored/"

func alias(f record.File) record.File {
	return record.File{Worktree: f.Worktree, Path: aliasFolder + text.Hash(f.Worktree + "/" + f.Path)[:ident.Length]}
}

// ignoredFiles are those of one call.
type ignoredFiles []record.File

func ignoredAmong(ctx context.Context, db *ledger.DB, files []record.File) (ignoredFiles, error) {
	if db.Home == nil || len(files) == 0 {
		return nil, nil
	}
	project, err := settings.Project(ctx, db)
	if err != nil {
		return nil, err
	}
	return db.Home.Ignored(ctx, project.Tracked, lo.Uniq(files))
}

// mayComeToBeIgnored returns the files that a call creates, if it also changes what git ignores.
func mayComeToBeIgnored(l *ledger.Ledger, edits []record.FileEdit) []record.File {
	rules, others := lo.FilterReject(edits, func(e record.FileEdit, _ int) bool { return path.Base(e.Path) == ".gitignore" })
	return lo.FilterMap(others, func(e record.FileEdit, _ int) (record.File, bool) {
		return e.File, len(rules) > 0 && e.Means == "" && !l.IsTracked(e.Path) && present(l, e) == ledger.Saved{}
	})
}

// unreadHash stands for a file whose content could not be had.
const unreadHash = "unread"

// Redact implements charter.Charter.Redact.
func Redact(ctx context.Context, db *ledger.DB, reads []record.FileRead) ([]record.FileRead, error) {
	readings, err := redacted(ctx, db, readingsOf(reads))
	return lo.Map(readings, func(r reading, _ int) record.FileRead { return r.FileRead }), err
}

func redacted(ctx context.Context, db *ledger.DB, readings []reading) ([]reading, error) {
	ignored, err := ignoredAmong(ctx, db, lo.FilterMap(readings, func(r reading, _ int) (record.File, bool) { return r.File, r.Hash == "" }))
	if err != nil {
		return nil, err
	}
	for i, r := range readings {
		if r.Hash == "" && slices.Contains(ignored, r.File) {
			readings[i].FileRead = record.FileRead{File: r.File, Partial: !r.whole, Again: r.Again, Hash: cmp.Or(r.saved.SHA256, unreadHash)}
		}
	}
	return readings, nil
}

// named puts the names back into a verdict, for the runner that gave them.
func (ignored ignoredFiles) named(f record.RunFreshness) record.RunFreshness {
	if len(ignored) == 0 {
		return f
	}
	name := strings.NewReplacer(lo.FlatMap(ignored, func(file record.File, _ int) []string { return []string{alias(file).Path, file.Path} })...).Replace
	f.Next, f.Findings, f.ChangedRelevantDocuments = name(f.Next), slices.Clone(f.Findings), slices.Clone(f.ChangedRelevantDocuments)
	for i, found := range f.Findings {
		f.Findings[i].DocumentID, f.Findings[i].Message = name(found.DocumentID), name(found.Message)
	}
	for i, c := range f.ChangedRelevantDocuments {
		f.ChangedRelevantDocuments[i].DocumentID = name(c.DocumentID)
	}
	return f
}

// noteHash records the hash that a later write of the whole file starts from, and reports whether that is new.
func noteHash(v *runview.View, id, hash string, r reading) bool {
	had, now := v.Known(id).File.Hash, lo.Ternary(hash == unreadHash, "", hash)
	moves := had != now && (had == "" || r.whole && !r.Again)
	if moves {
		v.AmendFile(id, func(f *record.FileKnowledge) { f.Hash = now })
	}
	return moves
}

// checkHash lets a file be replaced only as the runner last had it.
func checkHash(v *runview.View, in *intent, before ledger.Saved) {
	f := v.Known(in.Path).File
	had, unknown := cmp.Or(f.Hash, f.BaseSHA256), before.NoText && before.SHA256 == ""
	changed := had != "" && (unknown || before.SHA256 != "" && before.SHA256 != had && before.SHA256 != in.reservation.AfterSHA256)
	switch {
	case in.edit.Means == record.ByRevert && in.Path == in.edit.Path && before.SHA256 != "" && before.SHA256 != had && before.SHA256 != f.MayDiscard:
		in.Collision, in.Authors = judge.Discards, authorsOf(v.EditedByOthers(in.edit.File, 0))
	case !in.edit.Whole || in.edit.Means != "":
	case changed:
		// It may be a log, too long to read and still growing. Only a text can come from an old copy.
		in.Collision, in.Once = judge.ChangedSinceRead, unknown || in.edit.Delete || in.edit.Apply == nil
	case had == "" && before.SHA256 != "" && !in.edit.Delete && len(v.EditedByOthers(in.reservation.File, v.Run.StartSeq)) > 0:
		in.Collision = judge.NeverRead
	}
}

// learnHash moves the runner's hash along with an edit, if it knew all that was there or replaced it.
func learnHash(v *runview.View, permit record.Reservation, now ledger.Saved) {
	v.AmendFile(permit.Path, func(f *record.FileKnowledge) {
		switch f.Worktree = permit.Worktree; {
		case !permit.Whole && f.Hash != permit.BeforeSHA256:
		case !permit.Unforeseen:
			f.Hash = permit.AfterSHA256
		case permit.Whole || now.SHA256 != "":
			f.Hash = now.SHA256
		}
	})
}
