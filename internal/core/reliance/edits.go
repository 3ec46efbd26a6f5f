package reliance

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/store/record"
)

// A Change takes a file from one text to another, where "" is no file.
type Change struct{ Old, New string }

// Holds reports whether c makes some of an edit, which its old text lacks. It goes by
// the words of lines, so it finds an edit that was formatted, or committed among others.
func (c Change) Holds(edit Change) bool {
	if edit.New == c.New || edit.New == c.Old {
		return edit.New != c.Old && edit.New != edit.Old
	}
	return c.holdsLines(edit)
}

// MadeIn reports whether a text has all of the change.
func (c Change) MadeIn(text string) bool {
	return text == c.New || text != c.Old && !Change{text, c.New}.holdsLines(c)
}

func (c Change) holdsLines(edit Change) bool {
	before, left, old, now := lineCounts(edit.Old), lineCounts(edit.New), lineCounts(c.Old), lineCounts(c.New)
	return lo.SomeBy(lo.Union(lo.Keys(before), lo.Keys(left)), func(line string) bool {
		return before[line] < left[line] && old[line] < min(left[line], now[line]) ||
			before[line] > left[line] && old[line] > max(left[line], now[line])
	})
}

// lineCounts leaves out white space, and the lines that are mere punctuation.
func lineCounts(text string) map[string]int {
	counts := map[string]int{}
	for line := range strings.Lines(text) {
		if strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			counts[strings.Join(strings.Fields(line), "")]++
		}
	}
	return counts
}

// An Edit is what a run did to a file.
type Edit struct {
	Change
	// Unknown says that Charter has no text of it, as for a binary file.
	Unknown bool
	Path    string
	// Run answers for it. That is the parent, for a subagent that has ended.
	Run record.RunState
	Seq int64
	At  time.Time
}

// Edits returns the edits in a worktree that some changes, by path, hold. An edit of which
// there is no text counts as held. It reads the records only of runs that edited those paths.
func Edits(ctx context.Context, db *ledger.DB, worktree string, changes map[string]Change) (edits []Edit, err error) {
	err = db.ReadCurrent(ctx, func(l *ledger.Ledger) error {
		var all []Edit
		for _, doc := range l.DocumentsByID(lo.Keys(changes)) {
			all = append(append(all, touchesOf(l, doc, worktree)...), writesOf(l, doc, worktree, changes[doc.ID])...)
		}
		edits = lo.FilterMap(all, func(e Edit, _ int) (Edit, bool) {
			if !e.Unknown && !changes[e.Path].Holds(e.Change) {
				return e, false
			}
			e.Run, e.At = answerable(l, e.Run), lo.FirstOrEmpty(l.EventsAt([]int64{e.Seq})).CreatedAt
			return e, true
		})
		return nil
	})
	return edits, err
}

// touchesOf returns, for each run, its last series of edits to a file.
func touchesOf(l *ledger.Ledger, doc record.Document, worktree string) []Edit {
	touches := lo.Filter(doc.Touches, func(t record.Touch, _ int) bool { return t.Worktree == worktree })
	slices.Reverse(touches)
	touches = lo.UniqBy(touches, func(t record.Touch) string { return t.RunID })
	l.LoadRuns(lo.Map(touches, func(t record.Touch, _ int) string { return t.RunID }))
	return lo.FilterMap(touches, func(t record.Touch, _ int) (Edit, bool) {
		run, err := l.Run(t.RunID)
		if err != nil { // It was pruned, with its texts.
			return Edit{}, false
		}
		f := l.KnowledgeAbout(run.ID, doc.ID).File
		change := Change{l.Text(f.BeforeSHA256), l.Text(t.SHA256)}
		return Edit{Change: change, Unknown: !t.Settled || t.SHA256 == "" && f.Hash != "", Path: doc.ID, Run: run, Seq: t.Seq}, true
	})
}

// maxWrites is how many of a document's versions are searched for the authors of a change.
const maxWrites = 100

// writesOf returns the versions that runs made since a change's old text, if the worktree is the document's home.
func writesOf(l *ledger.Ledger, doc record.Document, worktree string, c Change) (edits []Edit) {
	if _, atHome := l.PlaceOf(record.File{Worktree: worktree, Path: doc.ID}); !atHome {
		return nil
	}
	old := l.Unparsed(c.Old).SHA256
	for n := doc.Version; n > max(0, doc.Version-maxWrites) && l.Version(doc.ID, n).SHA256 != old; n-- {
		v := l.Version(doc.ID, n)
		if v.RunID == "" {
			continue
		}
		if run, err := l.Run(v.RunID); err == nil {
			edits = append(edits, Edit{Change: Change{l.Text(l.Version(doc.ID, n-1).SHA256), l.Text(v.SHA256)}, Path: doc.ID, Run: run, Seq: v.Seq})
		}
	}
	return edits
}

func answerable(l *ledger.Ledger, run record.RunState) record.RunState {
	if run.Parent == "" || run.Phase == record.Open {
		return run
	}
	// Of a parent's runs, the one that took the edit on has edited since.
	for id := run.Parent; id != ""; {
		parent, _ := l.Run(id)
		if parent.Progress.LastEdit > 0 && !parent.EditedAt.Before(run.EditedAt) {
			return parent
		}
		id = parent.Progress.Successor
	}
	return run
}
