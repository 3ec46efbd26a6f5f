package packet

import (
	"fmt"
	"strconv"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/pack"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// An Item is what a packet holds of one document.
type Item struct {
	record.Entry
	// Notice, if it has a title, tells of a change ahead of the text.
	Notice   pack.Block
	EventIDs []int64
	Text     string
	// remark goes in the text's title.
	remark string
	// Via and seq make the item a sighting, if Via is set.
	Via record.Via
	seq int64
	// File makes it a sighting of a file's text, and not of a version.
	File *runview.FileText
}

func documentItem(doc record.Document, role record.Role, form record.Form, text string) Item {
	it := Item{Entry: record.Entry{DocumentID: doc.ID, Version: doc.Version, Form: form, Role: role}, Text: text}
	if warning := doc.Warning(); warning != "" {
		it.remark = ", " + warning
	}
	return it
}

// notice tells of a change and gives no text. Of a deletion, that is all there is to see.
func notice(v *runview.View, ch runview.Difference) Item {
	it := Item{Entry: record.Entry{DocumentID: ch.DocumentID, Version: ch.Doc.Version, Form: record.FormNotice, Role: ch.Role}, Via: record.ViaNotice, seq: v.Project.Seq}
	if ch.Doc.Deleted {
		it.Via = record.ViaRefresh
	}
	return it.Announcing(ch.Change)
}

// Announcing returns it with a notice of the change.
func (it Item) Announcing(c record.Change) Item {
	it.Notice = pack.Block{Title: c.Type + ": " + c.Phrase(), Body: c.History()}
	it.EventIDs = lo.Map(c.Events, func(e record.Event, _ int) int64 { return e.Seq })
	return it
}

// isWholeAtStart reports whether it is a whole version in a run's first packet, and tells of nothing else.
func (it Item) isWholeAtStart() bool {
	return it.Via == record.ViaStart && it.File == nil && len(it.Spans) == 0 && it.Part == nil && it.seq == 0
}

// Size returns the bytes that the item takes, with its frame.
func (it Item) Size() int { return sizeOf(it.blocks()) }

func (it Item) blocks() []pack.Block {
	var blocks []pack.Block
	if it.Notice.Title != "" {
		blocks = append(blocks, it.Notice)
	}
	if it.Form != record.FormNotice && it.Form != record.FormFile && it.Form != record.FormGlimpse {
		blocks = append(blocks, pack.Block{Title: it.title(), Body: it.Text})
	}
	return blocks
}

func (it Item) title() string {
	title := "document " + it.DocumentID + ", version " + strconv.Itoa(it.Version) + " (" + string(it.Role) + ")"
	switch {
	case it.Form == record.FormDiff && it.File != nil:
		title = "diff of " + it.DocumentID
	case it.Form == record.FormDiff:
		title = fmt.Sprintf("diff to version %d", it.Version)
		if it.Notice.Title == "" {
			title = fmt.Sprintf("diff of %s to version %d", it.DocumentID, it.Version)
		}
	case it.Form == record.FormOutline:
		title = fmt.Sprintf("outline of %s, version %d (%s)", it.DocumentID, it.Version, it.Role)
	case len(it.Spans) > 0:
		title += ", only " + words.List(it.Spans)
	}
	if p := it.Part; p != nil {
		title += fmt.Sprintf(", bytes %d to %d of %d", p.Start, p.End, p.Size)
	}
	return title + it.remark
}

// partFrom returns the part of the item's text that begins at start and fits
// room. It ends at a line's end, unless mayBreakLine and no line fits.
func (it Item) partFrom(start, room int, mayBreakLine bool) (Item, bool) {
	whole := it.Text
	it.Part = &record.Part{Form: it.Form, Start: start, End: len(whole), Size: len(whole), SHA256: text.Hash(whole)}
	if it.Text = whole[start:]; it.Size() <= room {
		return it, true
	}
	// Measured with the longest title, and with the remark on a missing newline.
	it.Text = "x"
	it.Text = whole[start : start+pack.Cut(whole[start:], max(room-it.Size()+len("x"), 0))]
	it.Part.End = start + len(it.Text)
	return it, it.Text != "" && (mayBreakLine || it.Text[len(it.Text)-1] == '\n')
}
