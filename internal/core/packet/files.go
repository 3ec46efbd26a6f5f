package packet

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/pack"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// MaxDenials is how many edits in a row are denied for what a runner has read. With the
// last, whatever does not fit is named, and from then on counts as seen.
const MaxDenials = 3

// FileItem records that the runner has a text of a file. It takes no room.
func FileItem(id string, text runview.FileText, via record.Via) Item {
	return Item{Entry: record.Entry{DocumentID: id, Form: record.FormGlimpse, Role: record.RoleReliedOn, SHA256: text.Body.SHA256}, Via: via, File: &text}
}

// addFileChange gives the diff of a working file whole, or else names what has changed.
func (d *delta) addFileChange(ch runview.Difference) bool {
	it := FileItem(ch.DocumentID, *ch.File, record.ViaRefresh).Announcing(ch.Change)
	it.Form, it.Role = record.FormNotice, ch.Role
	if diffed := it; ch.File.Body.Exists() {
		diffed.Form, diffed.Text = record.FormDiff, d.Diff(ch.Drift.Before, ch.File.Body)
		if it.Notice.Title += "; that is too much to show, so read it again"; diffed.Size() <= d.capacity() {
			it = diffed
		}
	}
	fits := it.Size() <= d.room()
	if fits {
		d.out.Add(it)
	}
	return fits
}

const namedTitle = "these changes do not fit; read them again before you build on them"

func nameOf(ch runview.Difference) string { return ch.Phrase() + "\n" }

// roomForNames is what a packet keeps free, once its run has been denied often enough.
func roomForNames(v *runview.View, changes []runview.Difference, limit int) int {
	size := lo.SumBy(changes, func(ch runview.Difference) int { return lo.Ternary(ch.OnlyRead, len(nameOf(ch)), 0) })
	if v.Run.Progress.Denials < MaxDenials || size == 0 {
		return 0
	}
	return min(pack.Block{Title: namedTitle}.Size()+len(andMore(len(changes)))+size, limit*2/3)
}

func (d *delta) mayName(ch runview.Difference) bool {
	return d.reserved > 0 && ch.OnlyRead && !ch.Missing && !ch.Owed
}

func andMore(count int) string { return fmt.Sprintf("and %d more files that you have read\n", count) }

// addNames names the changes that were left over, and takes them as seen.
func (d *delta) addNames() {
	if len(d.named) == 0 {
		return
	}
	block := pack.Block{Title: namedTitle}
	listed := 0
	for i, ch := range d.named {
		if listed == i && block.Size()+len(nameOf(ch))+len(andMore(len(d.named))) <= d.room() {
			block.Body, listed = block.Body+nameOf(ch), listed+1
		}
		it := Item{Entry: record.Entry{DocumentID: ch.DocumentID, Version: ch.Doc.Version, Form: record.FormGlimpse, Role: ch.Role}, Via: record.ViaGlimpse}
		if ch.File != nil {
			it = FileItem(ch.DocumentID, *ch.File, record.ViaRefresh)
		}
		d.out.Add(it)
	}
	if listed < len(d.named) {
		block.Body += andMore(len(d.named) - listed)
	}
	d.out.News = append(d.out.News, block)
}

// WatchScopes makes the run rely on the working files that its read scopes name.
func WatchScopes(v *runview.View, b *Builder) {
	var files []record.File
	for _, s := range v.Read {
		id, spelled := s.Path()
		if _, seen := v.SeenText(id, false); spelled && !seen && v.Run.Worktree != "" && !v.IsTracked(id) && !v.Document(id).Exists() {
			if f := (record.File{Worktree: v.Run.Worktree, Path: id}); v.Working(f).SHA256 != "" {
				files = append(files, f)
			}
		}
	}
	for _, f := range lo.Without(lo.Uniq(files), v.Ignored(files)...) {
		if body, isText := v.Parse(f.Path, v.Working(f)); isText {
			b.Add(FileItem(f.Path, runview.FileText{Worktree: f.Worktree, Body: body}, record.ViaStart))
		}
	}
}

// maxLossSize bounds the lines that a notice of a loss quotes.
const maxLossSize = 3000

// tellLosses comes before any other news, since it asks for an edit.
func tellLosses(v *runview.View, b *Builder, limit int) {
	for _, loss := range v.Losses() {
		block := pack.Block{Title: loss.Phrase(), Body: loss.Diff[:pack.Cut(loss.Diff, min(maxLossSize, limit/3))]}
		TellBlockOnce(v, b, limit, block, ident.Derive("lost", loss.Path, loss.KeptAs))
	}
}

// tellMoves tells of renamed files, and of work in another place than before.
func tellMoves(v *runview.View, b *Builder, limit int) {
	if moved := v.Run.Progress.Moved; moved != "" {
		TellOnce(v, b, limit, moved, ident.Derive("moved", v.Run.ID))
	}
	var remarks []string
	for k := range v.Knowledge.All() {
		if f := k.File; f.LeftSHA256 != "" && !f.Delegated && f.Worktree != v.Run.Worktree && f.Worktree != "" && v.Run.Worktree != "" {
			remarks = append(remarks, fmt.Sprintf("you have edited %s in another worktree than your own, %s; that counts for the commits made there", k.DocumentID, f.Worktree))
		}
		if k.File.RenamedFrom != "" {
			remarks = append(remarks, fmt.Sprintf("%s was renamed to %s", k.File.RenamedFrom, k.DocumentID))
		}
	}
	slices.Sort(remarks)
	for _, line := range remarks {
		TellOnce(v, b, limit, line, ident.Derive(line))
	}
}

// addWorkingDrafts tells of other worktrees' changes to the working files that the run relies on.
func (d *delta) addWorkingDrafts() {
	watched := d.WatchedFiles()
	for _, worktree := range slices.Sorted(maps.Keys(watched)) {
		bound := func(id string) bool {
			binds, _ := d.PlaceOf(record.File{Worktree: worktree, Path: id})
			return binds
		}
		if paths := slices.DeleteFunc(watched[worktree], bound); len(paths) > 0 {
			for _, c := range d.WorkingDrafts(worktree, paths) {
				if c.Narrow(d.ReliedOn(record.Document{ID: c.DocumentID})); len(c.DraftKeys) > 0 {
					d.addDraft(c)
				}
			}
		}
	}
}

// remindOfReads names what a runner that has lost its context still relies on.
func remindOfReads(v *runview.View, room int) (block pack.Block, fits bool) {
	var names []string
	for _, paths := range v.WatchedFiles() {
		for _, id := range paths {
			names = append(names, words.Place(id, lo.Ternary(v.FileRegion(id).Whole, nil, markdown.Keys(v.Known(id).File.Spans)))+"\n")
		}
	}
	slices.Sort(names)
	block = pack.Block{Title: fmt.Sprintf("your work relies on %d files that you have read; read again what you need of them", len(names))}
	body := strings.Join(names, "")
	block.Body = body[:strings.LastIndexByte(body[:min(len(body), max(room-block.Size(), 0))], '\n')+1]
	return block, len(names) > 0 && block.Size() <= room
}
