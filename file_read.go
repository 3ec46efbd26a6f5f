package charter

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/pack"
)

// A FileRead is a read that the runner has made with its own tools.
type FileRead struct {
	File
	// Content is the whole file, and may be as it was saved.
	Content []byte
	// Partial says that the runner may not have been shown all of that.
	Partial bool
	// Hash stands for the Content of an ignored file. Only [Charter.Redact] sets it.
	Hash string
}

// NoteReads records reads of tracked files as pulled ones, so that the run relies
// on those documents from then on. A partial read does not move what the run has
// seen. The packet is empty, unless the runner has to be told that a file is
// behind its document, or that a document is superseded. Reads that add nothing,
// or are of files that are not tracked, deliver no packet. A file that cannot be a
// document is not relied on, and the runner is told so. Of a file that the [Home]
// ignores, only a hash is kept, for [Run.Permit] to compare.
func (r *Run) NoteReads(ctx context.Context, reads []FileRead, t Transport) error {
	caps, capsErr := capabilitiesOf(t)
	reads, err := lo.MapErr(reads, func(read FileRead, _ int) (_ FileRead, err error) {
		read.File, err = read.tidied()
		return read, err
	})
	if err := cmp.Or(capsErr, err, checkCount("reads", len(reads), MaxPaths)); err != nil {
		return err
	}
	if reads, err = r.c.Redact(ctx, reads); err != nil {
		return err
	}
	private, reads := lo.FilterReject(reads, func(read FileRead, _ int) bool { return read.Hash != "" })
	// Of two reads of one document, a whole one counts.
	partial, whole := lo.FilterReject(reads, func(read FileRead, _ int) bool { return read.Partial })
	reads = lo.UniqBy(append(whole, partial...), func(read FileRead) string { return read.Path })

	var p *Packet
	err = r.update(ctx, operation{}, func(l *ledger, run *RunState) error {
		if p = nil; run.Phase != Open {
			return run.checkOpen()
		}
		l.viewpoint(*run).of(r.runner).noteIgnoredReads(run, private)
		if next := l.viewpoint(*run).of(r.runner).through(caps).cutReads(reads); len(next.items)+len(next.news) > 0 {
			l.renew(*run)
			p = r.c.record(l, run, next, caps)
		}
		return nil
	})
	if err != nil || p == nil {
		return err
	}
	return r.handOver(ctx, p, t)
}

// A fileReading is a read, set against the document.
type fileReading struct {
	doc     Document
	text    body
	partial bool
	// from is the text that the runner has, if that is behind the document.
	from                    body
	atHome, behind, drafted bool
	// drafts are the drafted spans that the runner was shown, and that are not behind.
	drafts []string
}

// lagNote stands for the differences that did not fit a packet.
const lagNote = "%d of the files that you read are behind their documents; what they lack follows"

func (v *viewpoint) cutReads(reads []FileRead) *cut {
	reads = lo.Filter(reads, func(read FileRead, _ int) bool {
		tracked, _ := v.placeOf(read.File)
		return tracked && (!read.Partial || !v.pulledWhole(read.Path))
	})
	files := lo.Map(reads, func(read FileRead, _ int) File { return read.File })
	v.preload(v.documentsByID(lo.Map(files, func(f File, _ int) string { return f.Path })))
	copies := v.copiesOf(files...)

	c, untold := v.newCut(ViaPull, 0), 0
	c.pulled = map[string][]string{}
	room := v.transport.limit(v.run.Budget) - pack.Block{Title: fmt.Sprintf(lagNote, MaxPaths)}.Size()
	for _, read := range reads {
		r := v.reading(read, copies[read.File])
		if r.doc.Fault != "" && !r.text.exists() {
			// It had the fault when it was read, so relying on it could only stop the run.
			line := fmt.Sprintf("%s cannot be a document, so changes to it go unnoticed: %s", r.doc.ID, r.doc.Fault)
			v.tellOnce(c, room, line, derivedID(line))
			continue
		}
		if v.addsNothing(r) {
			continue
		}
		plain := v.readItem(r)
		it := v.withRemarks(plain, r)
		if c.size()+it.size() > room {
			if it = plain; r.behind {
				it, untold = v.postponeLag(plain, r), untold+1
			}
		}
		v.noteBase(r, it)
		c.add(it)
		c.pulled[r.doc.ID] = []string{""}
	}
	if untold > 0 {
		c.news = append(c.news, pack.Block{Title: fmt.Sprintf(lagNote, untold)})
	}
	c.bare = c.size() == pack.Overhead
	return c
}

func (v *viewpoint) pulledWhole(id string) bool { return slices.Contains(v.known(id).Pulled, "") }

func (v *viewpoint) reading(read FileRead, copied copyState) fileReading {
	r := fileReading{doc: v.document(read.Path), partial: read.Partial, from: copied.base, behind: len(copied.behind) > 0, drafted: copied.IsDraft()}
	r.text, _ = v.savedBody(read.Path, read.Content)
	if !r.partial {
		r.drafts = lo.Without(copied.Draft, copied.Behind...)
	}
	if _, r.atHome = v.placeOf(read.File); r.atHome {
		r.from, r.behind = r.text, r.doc.Exists() && r.text.exists() && r.text.sha256 != r.doc.SHA256
	}
	return r
}

func (v *viewpoint) addsNothing(r fileReading) bool {
	p := v.sighted(r.doc.ID, lo.Ternary[lens](r.drafted, v.recent, v.held))
	file := v.known(r.doc.ID).File
	hasFile := file.BaseSHA256 == r.text.sha256 && lo.Every(file.BaseDrafts, r.drafts)
	return v.pulledWhole(r.doc.ID) && !r.behind && hasFile && (p.whole && p.version == r.doc.Version || !r.doc.Exists())
}

func (v *viewpoint) readItem(r fileReading) item {
	doc := r.doc
	it := item{Entry: Entry{DocumentID: doc.ID, Version: doc.Version, Form: FormGlimpse, Role: cmp.Or(v.neverCut(doc.ID, doc.Kind), RoleReliedOn)}}
	switch partial := r.partial || doc.Fault != ""; {
	case !partial && !r.drafted:
		it.Form, it.via = FormFile, ViaPull
	case !partial:
		it.via = ViaGlimpse // It has read the draft, where the document says something else.
	case v.reliedOn(doc).empty() && !v.sighted(doc.ID, v.seen).whole:
		// The file may have changed after the tool read it, so changes count from
		// the version that the run was last told of.
		if told := v.picture(doc, v.told).version; !r.behind && v.version(doc.ID, told).exists() {
			it.Version = told
		}
		it.via = ViaGlimpse
	}
	return it
}

// withRemarks adds what the file itself does not show.
func (v *viewpoint) withRemarks(it item, r fileReading) item {
	var remarks []string
	if by := r.doc.SupersededBy(); len(by) > 0 && !v.pulledWhole(r.doc.ID) {
		remarks = append(remarks, fmt.Sprintf("%s is superseded by %s", r.doc.ID, listOf(by)))
	}
	switch {
	case r.behind && r.doc.Deleted:
		remarks = append(remarks, fmt.Sprintf("the file that you read is behind: %s was deleted, and no longer holds", r.doc.ID))
	case r.behind:
		lag, _ := v.lagOf(r.doc, r.from)
		remark := fmt.Sprintf("the file that you read is behind: %s is different in version %d, which is what holds", place(r.doc.ID, spanKeys(lag.Spans)), r.doc.Version)
		if r.atHome && v.isHeldBack(r.doc.ID) {
			remark = fmt.Sprintf("the checkout is in the middle of a merge or rebase; before that, %s was different as follows, which is no reason to drop either side", r.doc.ID)
		}
		remarks = append(remarks, remark)
		it.notice.Body = lag.history() + markdown.Terminated(v.diff(r.from.spans, v.current(r.doc)))
		it.eventIDs = lo.Map(lag.Events, func(e Event, _ int) int64 { return e.Seq })
	}
	it.notice.Title = strings.Join(remarks, "; ")
	return it
}

// postponeLag leaves it to refreshes to bring what a file lacks: as a diff, if the
// runner has a version to start from, and otherwise as the whole text.
func (v *viewpoint) postponeLag(it item, r fileReading) item {
	lag, dated := v.lagOf(r.doc, r.from)
	if it.Form, it.via = FormGlimpse, ""; dated {
		it.Version, it.via = lag.OldVersion, ViaGlimpse
	} else {
		v.oweText(r.doc)
	}
	return it
}

// noteBase records the text that a later write of the whole file starts from.
func (v *viewpoint) noteBase(r fileReading, it item) {
	if len(v.known(r.doc.ID).Pulled) == 0 {
		v.amendFile(r.doc.ID, func(f *FileKnowledge) { f.FirstRead = v.run.Progress.Steps + 1 })
	}
	number, base := it.Version, r.text
	switch _, had := v.fileBase(r.doc); {
	case r.partial && had.exists():
		return
	case r.partial && r.atHome && r.doc.Exists():
		// Whatever it knows of the rest may be as old as the run.
		if number = v.versionAtStart(r.doc); !v.version(r.doc.ID, number).exists() {
			number++
		}
		base = v.bodyAt(r.doc.ID, number)
	case base.sha256 != r.doc.SHA256:
		v.keep(base)
	}
	v.amendFile(r.doc.ID, func(f *FileKnowledge) {
		f.BaseSHA256, f.BaseVersion, f.BaseGone, f.BaseDrafts = base.sha256, number, false, r.drafts
	})
}
