package fileguard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/packet"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/pack"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// NoteReads implements charter.Run.NoteReads.
func NoteReads(ctx context.Context, r *ledger.Handle, reads []record.FileRead, t check.Transport) error {
	caps, capsErr := check.CapabilitiesOf(t)
	reads, err := lo.MapErr(reads, func(read record.FileRead, _ int) (_ record.FileRead, err error) {
		read.File, err = check.TidyFile(read.File)
		return read, err
	})
	if err := cmp.Or(capsErr, err, check.Count("reads", len(reads), record.MaxPaths)); err != nil {
		return err
	}
	if reads, err = Redact(ctx, r.DB, reads); err != nil {
		return err
	}
	private, reads := lo.FilterReject(reads, func(read record.FileRead, _ int) bool { return read.Hash != "" })
	// Of two reads of one document, a whole one counts.
	partial, whole := lo.FilterReject(reads, func(read record.FileRead, _ int) bool { return read.Partial })
	reads = lo.UniqBy(append(whole, partial...), func(read record.FileRead) string { return read.Path })

	var p *record.Packet
	err = r.Update(ctx, ledger.Operation{}, func(l *ledger.Ledger, run *record.RunState) error {
		if p = nil; run.Phase != record.Open {
			return check.Open(*run)
		}
		noteIgnoredReads(runview.Of(l, *run).ForRunner(r.Runner), run, private)
		if next := buildReads(runview.Of(l, *run).ForRunner(r.Runner).Through(caps), reads); len(next.Items)+len(next.News) > 0 {
			l.Renew(*run)
			p = packet.Record(r.DB, l, run, next, caps)
		}
		return nil
	})
	if err != nil || p == nil {
		return err
	}
	return packet.HandOver(ctx, r, p, t)
}

// A fileReading is a read, set against the document.
type fileReading struct {
	doc     record.Document
	text    ledger.Body
	partial bool
	// from is the text that the runner has, if that is behind the document.
	from                    ledger.Body
	atHome, behind, drafted bool
	// drafts are the drafted spans that the runner was shown, and that are not behind.
	drafts []string
}

// lagNote stands for the differences that did not fit a packet.
const lagNote = "%d of the files that you read are behind their documents; what they lack follows"

func buildReads(v *runview.View, reads []record.FileRead) *packet.Builder {
	reads = lo.Filter(reads, func(read record.FileRead, _ int) bool {
		tracked, _ := v.PlaceOf(read.File)
		return tracked && (!read.Partial || !pulledWhole(v, read.Path))
	})
	files := lo.Map(reads, func(read record.FileRead, _ int) record.File { return read.File })
	v.Preload(v.DocumentsByID(lo.Map(files, func(f record.File, _ int) string { return f.Path })))
	copies := v.CopiesOf(files...)

	c, untold := packet.NewBuilder(v, record.ViaPull, 0), 0
	c.Pulled = map[string][]string{}
	room := v.Transport.Limit(v.Run.Budget) - pack.Block{Title: fmt.Sprintf(lagNote, record.MaxPaths)}.Size()
	for _, read := range reads {
		r := reading(v, read, copies[read.File])
		if r.doc.Fault != "" && !r.text.Exists() {
			// It had the fault when it was read, so relying on it could only stop the run.
			line := fmt.Sprintf("%s cannot be a document, so changes to it go unnoticed: %s", r.doc.ID, r.doc.Fault)
			packet.TellOnce(v, c, room, line, ident.Derive(line))
			continue
		}
		if addsNothing(v, r) {
			continue
		}
		plain := readItem(v, r)
		it := withRemarks(v, plain, r)
		if c.Size()+it.Size() > room {
			if it = plain; r.behind {
				it, untold = postponeLag(v, plain, r), untold+1
			}
		}
		noteBase(v, r, it)
		c.Add(it)
		c.Pulled[r.doc.ID] = []string{""}
	}
	if untold > 0 {
		c.News = append(c.News, pack.Block{Title: fmt.Sprintf(lagNote, untold)})
	}
	c.Bare = c.Size() == pack.Overhead
	return c
}

func pulledWhole(v *runview.View, id string) bool { return slices.Contains(v.Known(id).Pulled, "") }

func reading(v *runview.View, read record.FileRead, copied ledger.CopyState) fileReading {
	r := fileReading{doc: v.Document(read.Path), partial: read.Partial, from: copied.Base, behind: len(copied.BehindKeys) > 0, drafted: copied.IsDraft()}
	r.text, _ = v.SavedBody(read.Path, read.Content)
	if !r.partial {
		r.drafts = lo.Without(copied.Draft, copied.Behind...)
	}
	if _, r.atHome = v.PlaceOf(read.File); r.atHome {
		r.from, r.behind = r.text, r.doc.Exists() && r.text.Exists() && r.text.SHA256 != r.doc.SHA256
	}
	return r
}

func addsNothing(v *runview.View, r fileReading) bool {
	p := v.Sighted(r.doc.ID, lo.Ternary[runview.Filter](r.drafted, func(s record.Sighting) bool { return v.Seen(s) && !v.Lost(s) }, v.InContext))
	file := v.Known(r.doc.ID).File
	hasFile := file.BaseSHA256 == r.text.SHA256 && lo.Every(file.BaseDrafts, r.drafts)
	return pulledWhole(v, r.doc.ID) && !r.behind && hasFile && (p.Whole && p.Version == r.doc.Version || !r.doc.Exists())
}

func readItem(v *runview.View, r fileReading) packet.Item {
	doc := r.doc
	it := packet.Item{Entry: record.Entry{DocumentID: doc.ID, Version: doc.Version, Form: record.FormGlimpse, Role: cmp.Or(v.NeverCut(doc.ID, doc.Kind), record.RoleReliedOn)}}
	switch partial := r.partial || doc.Fault != ""; {
	case !partial && !r.drafted:
		it.Form, it.Via = record.FormFile, record.ViaPull
	case !partial:
		it.Via = record.ViaGlimpse // It has read the draft, where the document says something else.
	case v.ReliedOn(doc).Empty() && !v.Sighted(doc.ID, v.Seen).Whole:
		// The file may have changed after the tool read it, so changes count from
		// the version that the run was last told of.
		if told := v.KnownVersion(doc, v.Told).Version; !r.behind && v.Version(doc.ID, told).Exists() {
			it.Version = told
		}
		it.Via = record.ViaGlimpse
	}
	return it
}

// withRemarks adds what the file itself does not show.
func withRemarks(v *runview.View, it packet.Item, r fileReading) packet.Item {
	var remarks []string
	if by := r.doc.SupersededBy(); len(by) > 0 && !pulledWhole(v, r.doc.ID) {
		remarks = append(remarks, fmt.Sprintf("%s is superseded by %s", r.doc.ID, words.List(by)))
	}
	switch {
	case r.behind && r.doc.Deleted:
		remarks = append(remarks, fmt.Sprintf("the file that you read is behind: %s was deleted, and no longer holds", r.doc.ID))
	case r.behind:
		lag, _ := v.LagOf(r.doc, r.from)
		remark := fmt.Sprintf("the file that you read is behind: %s is different in version %d, which is what holds", words.Place(r.doc.ID, markdown.Keys(lag.Spans)), r.doc.Version)
		if r.atHome && v.IsHeldBack(r.doc.ID) {
			remark = fmt.Sprintf("the checkout is in the middle of a merge or rebase; before that, %s was different as follows, which is no reason to drop either side", r.doc.ID)
		}
		remarks = append(remarks, remark)
		it.Notice.Body = lag.History() + markdown.Terminated(v.Diff(r.from.Spans, v.Current(r.doc)))
		it.EventIDs = lo.Map(lag.Events, func(e record.Event, _ int) int64 { return e.Seq })
	}
	it.Notice.Title = strings.Join(remarks, "; ")
	return it
}

// postponeLag leaves it to refreshes to bring what a file lacks: as a diff, if the
// runner has a version to start from, and otherwise as the whole text.
func postponeLag(v *runview.View, it packet.Item, r fileReading) packet.Item {
	lag, dated := v.LagOf(r.doc, r.from)
	if it.Form, it.Via = record.FormGlimpse, ""; dated {
		it.Version, it.Via = lag.OldVersion, record.ViaGlimpse
	} else {
		v.OweText(r.doc)
	}
	return it
}

// noteBase records the text that a later write of the whole file starts from.
func noteBase(v *runview.View, r fileReading, it packet.Item) {
	if len(v.Known(r.doc.ID).Pulled) == 0 {
		v.AmendFile(r.doc.ID, func(f *record.FileKnowledge) { f.FirstRead = v.Run.Progress.Steps + 1 })
	}
	number, base := it.Version, r.text
	switch _, had := v.FileBase(r.doc); {
	case r.partial && had.Exists():
		return
	case r.partial && r.atHome && r.doc.Exists():
		// Whatever it knows of the rest may be as old as the run.
		if number = v.VersionAtStart(r.doc); !v.Version(r.doc.ID, number).Exists() {
			number++
		}
		base = v.BodyAt(r.doc.ID, number)
	case base.SHA256 != r.doc.SHA256:
		v.Keep(base)
	}
	v.AmendFile(r.doc.ID, func(f *record.FileKnowledge) {
		f.BaseSHA256, f.BaseVersion, f.BaseGone, f.BaseDrafts = base.SHA256, number, false, r.drafts
	})
}
