package charter

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text"
)

// A file that its home ignores may be private. The rules therefore know it only
// by an alias, as a path that is not tracked, and by the hash of its text. Nothing
// that they store can then hold its name or its text.

// aliasFolder is Charter's own, so no home holds it.
const aliasFolder = ".charter/ignored/"

func (f File) alias() File {
	return File{f.Worktree, aliasFolder + text.Hash(f.Worktree + "/" + f.Path)[:idLength]}
}

// ignoredFiles are those of one call.
type ignoredFiles []File

func (c *Charter) ignoredAmong(ctx context.Context, files []File) (ignoredFiles, error) {
	if c.home == nil || len(files) == 0 {
		return nil, nil
	}
	project, err := c.Project(ctx)
	if err != nil {
		return nil, err
	}
	return c.home.Ignored(ctx, project.Tracked, lo.Uniq(files))
}

// unreadHash stands for a file whose content could not be had.
const unreadHash = "unread"

// Redact returns the reads with a hash in place of the content of each file that
// the [Home] ignores. [Run.NoteReads] does that itself; this is for a caller
// that saves reads, to note them later.
func (c *Charter) Redact(ctx context.Context, reads []FileRead) ([]FileRead, error) {
	ignored, err := c.ignoredAmong(ctx, lo.FilterMap(reads, func(read FileRead, _ int) (File, bool) { return read.File, read.Hash == "" }))
	if err != nil {
		return nil, err
	}
	return lo.Map(reads, func(read FileRead, _ int) FileRead {
		if read.Hash == "" && slices.Contains(ignored, read.File) {
			read.Content, read.Hash = nil, cmp.Or(contentHash(read.Content), unreadHash)
		}
		return read
	}), nil
}

// named puts the names back into a verdict, for the runner that gave them.
func (ignored ignoredFiles) named(f RunFreshness) RunFreshness {
	if len(ignored) == 0 {
		return f
	}
	name := strings.NewReplacer(lo.FlatMap(ignored, func(file File, _ int) []string { return []string{file.alias().Path, file.Path} })...).Replace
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
func (v *viewpoint) noteIgnoredReads(run *RunState, reads []FileRead) {
	for _, read := range reads {
		alias, now := read.alias().Path, lo.Ternary(read.Hash == unreadHash, "", read.Hash)
		if had := v.known(alias).File.LeftSHA256; had != now && (had == "" || !read.Partial) {
			v.amendFile(alias, func(f *FileKnowledge) { f.LeftSHA256 = now })
			v.saveRun(run)
		}
	}
}

// intendIgnored lets the file be replaced only as the runner last had it.
func (v *viewpoint) intendIgnored(e FileEdit) intent {
	alias := e.alias()
	in := intent{effect: v.touch(v.document(e.Path)), reservation: Reservation{File: alias}}
	// Scopes and claims go by the name, and what other runs did by the alias.
	in.path, in.collision = alias.Path, v.touch(v.document(alias.Path)).collision
	in.reserved = v.reservedAgainst(v.run.ID, alias)

	content, readErr := e.Read()
	before, after := contentHash(content), ""
	if decoded, err := text.Decode(string(content)); err == nil && readErr == nil && e.Apply != nil && !e.Delete {
		if edited, known := e.Apply(decoded); known {
			after = contentHash(append([]byte{}, edited...))
		}
	}
	in.reservation.BeforeSHA256, in.reservation.AfterSHA256 = before, after

	had := v.known(alias.Path).File.LeftSHA256
	changed := had != "" && (readErr != nil || before != "" && before != had && before != after)
	if e.Whole && changed {
		in.collision = changedSinceRead
	}
	return in
}

// learnIgnoredEdit moves the runner's hash along with an edit whose whole result it knows.
func (v *viewpoint) learnIgnoredEdit(edit FileEdit, permit Reservation) {
	v.amendFile(permit.Path, func(f *FileKnowledge) {
		if edit.Delete || permit.AfterSHA256 != "" && (edit.Whole || f.LeftSHA256 == permit.BeforeSHA256) {
			f.LeftSHA256 = permit.AfterSHA256
		}
	})
}
