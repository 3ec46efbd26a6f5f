package fileguard

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/judge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/core/settings"
	"github.com/charter/charter/internal/core/submit"
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/store/record"
)

// A file that its home ignores may be private. The rules therefore know it only
// by an alias, as a path that is not tracked, and by the hash of its text. Nothing
// that they store can then hold its name or its text.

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

// unreadHash stands for a file whose content could not be had.
const unreadHash = "unread"

// Redact implements charter.Charter.Redact.
func Redact(ctx context.Context, db *ledger.DB, reads []record.FileRead) ([]record.FileRead, error) {
	ignored, err := ignoredAmong(ctx, db, lo.FilterMap(reads, func(read record.FileRead, _ int) (record.File, bool) { return read.File, read.Hash == "" }))
	if err != nil {
		return nil, err
	}
	return lo.Map(reads, func(read record.FileRead, _ int) record.FileRead {
		if read.Hash == "" && slices.Contains(ignored, read.File) {
			read.Content, read.Hash = nil, cmp.Or(contentHash(read.Content), unreadHash)
		}
		return read
	}), nil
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

// contentHash is "" for no file. As for a document, line ends make no difference.
func contentHash(content []byte) string {
	if content == nil {
		return ""
	}
	decoded, err := text.Decode(string(content))
	return text.Hash(lo.Ternary(err == nil, decoded, string(content)))
}

// noteIgnoredReads records the hashes that a later write of the whole file starts from.
func noteIgnoredReads(v *runview.View, run *record.RunState, reads []record.FileRead) {
	for _, read := range reads {
		alias, now := alias(read.File).Path, lo.Ternary(read.Hash == unreadHash, "", read.Hash)
		if had := v.Known(alias).File.LeftSHA256; had != now && (had == "" || !read.Partial) {
			v.AmendFile(alias, func(f *record.FileKnowledge) { f.LeftSHA256 = now })
			v.SaveRun(run)
		}
	}
}

// intendIgnored lets the file be replaced only as the runner last had it.
func intendIgnored(v *runview.View, e record.FileEdit) intent {
	alias := alias(e.File)
	in := intent{Effect: submit.Touch(v, v.Document(e.Path)), reservation: record.Reservation{File: alias}}
	// Scopes and claims go by the name, and what other runs did by the alias.
	in.Path, in.Collision = alias.Path, submit.Touch(v, v.Document(alias.Path)).Collision
	in.Reserved = v.ReservedAgainst(v.Run.ID, alias)

	content, readErr := e.Read()
	before, after := contentHash(content), ""
	if decoded, err := text.Decode(string(content)); err == nil && readErr == nil && e.Apply != nil && !e.Delete {
		if edited, known := e.Apply(decoded); known {
			after = contentHash(append([]byte{}, edited...))
		}
	}
	in.reservation.BeforeSHA256, in.reservation.AfterSHA256 = before, after

	had := v.Known(alias.Path).File.LeftSHA256
	changed := had != "" && (readErr != nil || before != "" && before != had && before != after)
	if e.Whole && changed {
		in.Collision = judge.ChangedSinceRead
	}
	return in
}

// learnIgnoredEdit moves the runner's hash along with an edit whose whole result it knows.
func learnIgnoredEdit(v *runview.View, edit record.FileEdit, permit record.Reservation) {
	v.AmendFile(permit.Path, func(f *record.FileKnowledge) {
		if edit.Delete || permit.AfterSHA256 != "" && (edit.Whole || f.LeftSHA256 == permit.BeforeSHA256) {
			f.LeftSHA256 = permit.AfterSHA256
		}
	})
}
