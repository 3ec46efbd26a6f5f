package fileguard

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/packet"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/internal/text/lines"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/pack"
	"github.com/charter/charter/internal/text/set"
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
	readings, err := redacted(ctx, r.DB, readingsOf(reads))
	if err != nil || len(readings) == 0 {
		return err
	}
	var p *record.Packet
	err = r.Update(ctx, ledger.Operation{Name: "NoteReads"}, func(l *ledger.Ledger, run *record.RunState) error {
		if p = nil; run.Phase != record.Open {
			return check.Open(*run)
		}
		b := buildReads(runview.Of(l, *run).ForRunner(r.Runner).Through(caps), run, readings)
		if len(b.Items)+len(b.News) == 0 {
			return nil
		}
		l.Renew(*run)
		// With nothing to add, all that the packet records has reached the runner already.
		if p = packet.Record(r.DB, l, run, b, caps); p.Text == "" {
			packet.MarkArrived(l, run, p.Manifest.Step)
			p = nil
		}
		return nil
	})
	if err != nil || p == nil {
		return err
	}
	return packet.HandOver(ctx, r, p, t)
}

// A reading is a read, with the lines that it showed.
type reading struct {
	record.FileRead
	saved ledger.Saved
	// shown is nil if an unknown part was shown.
	shown []bool
	whole bool
}

// readingsOf leaves out the reads that showed nothing. Of several of one file, it keeps
// the first of those that showed the most.
func readingsOf(reads []record.FileRead) []reading {
	outputs := map[*string]*lines.Output{}
	var readings []reading
	for _, read := range reads {
		if read.Output != nil && outputs[read.Output] == nil {
			outputs[read.Output] = lines.NewOutput(*read.Output)
		}
		if read.Output != nil && read.Hash == "" && read.Last == 0 && !outputs[read.Output].MayShow(read.Content) {
			continue
		}
		r := reading{FileRead: read, saved: ledger.NewSaved(read.Content, nil)}
		all := lines.Split(r.saved.Text)
		switch {
		case read.Hash != "" || r.saved.NoText && read.Output == nil:
			r.whole = !read.Partial && read.Last == 0
		case read.Last > 0:
			r.shown = lo.Times(len(all), func(i int) bool { return read.First <= i+1 && i+1 <= read.Last })
		case read.Output != nil:
			if r.shown = outputs[read.Output].Shows(r.saved.Text); !slices.Contains(r.shown, true) {
				continue
			}
		case !read.Partial:
			r.shown = slices.Repeat([]bool{true}, len(all)+1)[:len(all)]
		}
		r.whole = r.whole || r.shown != nil && lines.All(all, r.shown, 0, len(all))
		readings = append(readings, r)
	}
	amount := func(r reading) int { return lo.Ternary(r.whole, record.MaxDocumentSize, lo.Count(r.shown, true)) }
	slices.SortStableFunc(readings, func(a, b reading) int { return amount(b) - amount(a) })
	return lo.UniqBy(readings, func(r reading) string { return r.Path })
}

// A fileReading is a reading, set against the file's spans and against what the run knew.
type fileReading struct {
	reading
	text ledger.Body
	// relied is what the run relied on before.
	relied region.Region
	// seen are the spans that were shown whole, and glimpsed those that were shown in part.
	seen, glimpsed []markdown.Key
}

func buildReads(v *runview.View, run *record.RunState, readings []reading) *packet.Builder {
	files := lo.FilterMap(readings, func(r reading, _ int) (record.File, bool) { return r.File, r.Hash == "" })
	v.Preload(v.DocumentsByID(lo.Map(files, func(f record.File, _ int) string { return f.Path })))
	docs := documentReads{View: v, out: packet.NewBuilder(v, record.ViaPull, 0), copies: v.CopiesOf(files...)}
	docs.room = v.Transport.Limit(v.Run.Budget) - pack.Block{Title: fmt.Sprintf(lagNote, record.MaxPaths)}.Size()
	b := docs.out
	for _, read := range readings {
		text, isText := v.Parse(read.Path, read.saved)
		doc, hashed := v.Document(read.Path), false
		switch {
		case read.Hash != "":
			hashed = noteHash(v, alias(read.File).Path, read.Hash, read)
		case doc.Fault != "" && !text.Exists():
			// It had the fault when it was read, so relying on it could only stop the run.
			line := fmt.Sprintf("%s cannot be a document, so changes to it go unnoticed: %s", doc.ID, doc.Fault)
			packet.TellOnce(v, b, docs.room, line, ident.Derive(line))
		case !isText:
			hashed = noteHash(v, read.Path, read.saved.SHA256, read)
		case text.Exists():
			if r := spansRead(v, read, text); !addsNothing(v, r, docs.copies[read.File]) {
				noteRead(v, &docs, r)
			}
			packet.TellOfPlan(v, b, docs.room, read.Path)
		}
		if hashed {
			v.SaveRun(run)
		}
	}
	if docs.untold > 0 {
		b.News = append(b.News, pack.Block{Title: fmt.Sprintf(lagNote, docs.untold)})
	}
	b.Bare = b.Size() == pack.Overhead
	return b
}

func spansRead(v *runview.View, read reading, text ledger.Body) fileReading {
	r := fileReading{reading: read, text: text, relied: v.FileRegion(read.Path).Union(v.ReliedOn(v.Document(read.Path)))}
	if read.shown == nil {
		r.glimpsed = text.Spans.Keys()
		return r
	}
	all := lines.Split(text.Text)
	for _, key := range text.Spans.Keys() {
		start, end := text.Spans.Lines(key)
		switch none := lines.All(all[start:end], lo.Map(read.shown[start:end], func(shown bool, _ int) bool { return !shown }), 0, end-start); {
		case none && !read.whole:
		case lines.All(all, read.shown, start, end):
			r.seen = append(r.seen, key)
		default:
			r.glimpsed = append(r.glimpsed, key)
		}
	}
	return r
}

// addsNothing reports whether the run knows all that a read showed, or something later.
func addsNothing(v *runview.View, r fileReading, copied ledger.CopyState) bool {
	f, doc := v.Known(r.Path).File, v.Document(r.Path)
	switch {
	case r.Again && f.Whole, len(r.seen)+len(r.glimpsed) == 0:
		return true
	case !f.Whole || f.Worktree != r.Worktree || len(f.Unread) > 0:
		return false
	case f.BaseSHA256 != r.text.SHA256:
		return f.BaseSHA256 == v.Working(r.File).SHA256 && f.BaseSHA256 != "" // It has looked at an old text.
	}
	if seen, _ := v.SeenText(r.Path, false); !v.ByVersions(r.File) && seen != r.text.SHA256 {
		return false
	}
	return !v.IsTracked(r.Path) || !r.whole || hasDocument(v, doc, r, copied)
}

// noteRead stages the reliance and the base, and adds to the packet what has been seen.
func noteRead(v *runview.View, docs *documentReads, r fileReading) {
	doc, old := v.Document(r.Path), v.Known(r.Path).File
	tracked, atHome := v.PlaceOf(r.File)
	if atHome && r.whole {
		v.AmendFile(r.Path, func(f *record.FileKnowledge) { // From here on, versions serve.
			f.Texts = lo.Filter(f.Texts, func(s record.Sighting, _ int) bool { return s.Main })
		})
	}
	base, withOwn := basesOf(v, doc, r.text)
	if r.shown != nil {
		base, withOwn = base.AfterRead(r.text.Text, r.shown), withOwn.AfterRead(r.text.Text, r.shown)
	}
	if tracked {
		docs.add(doc, r)
	}
	if !v.ByVersions(r.File) {
		it := packet.FileItem(r.Path, runview.FileText{Worktree: r.Worktree, Body: textAfterRead(v, r)}, record.ViaPull)
		if r.whole {
			it.Form = record.FormFile
		} else {
			it.Spans = markdown.Strings(slices.Concat(r.seen, r.glimpsed))
		}
		docs.out.Add(it)
	}
	if !old.Whole && len(old.Spans) == 0 {
		v.AmendFile(r.Path, func(f *record.FileKnowledge) { f.FirstRead, f.Instructions = v.Run.Progress.Steps+1, r.Instructions })
	}
	rely(v, r.File, base, withOwn, slices.Concat(r.seen, r.glimpsed), r.shown == nil)
	v.AmendFile(r.Path, func(f *record.FileKnowledge) {
		if turn := v.Run.Progress.Turn; old.BaseSHA256 != "" && old.BaseSHA256 != f.BaseSHA256 && old.BaseStep <= turn {
			f.EarlierBaseSHA256, f.BaseStep = old.BaseSHA256, v.Run.Progress.Steps+1
		}
	})
}

// basesOf returns what the runner knows of a file's text: by reads and foreseen edits
// alone, and with all its own edits. If it knows nothing, both are text, unread.
func basesOf(v *runview.View, doc record.Document, text ledger.Body) (base, withOwn lines.Base) {
	f := v.Known(doc.ID).File
	_, had := v.FileBase(doc)
	if base = (lines.Base{Text: had.Text, Unread: f.Unread}); !had.Exists() {
		base = lines.Unread(text.Text)
	}
	if f.BaseWithOwnSHA256 == "" || !had.Exists() {
		return base, base
	}
	return base, lines.Base{Text: v.Text(f.BaseWithOwnSHA256)}
}

// rely stages a file's new base, and adds spans to what the run relies on there.
func rely(v *runview.View, file record.File, base, withOwn lines.Base, keys []markdown.Key, whole bool) {
	kept, keptWithOwn := v.KeepText(file.Path, base.Text), v.KeepText(file.Path, withOwn.Text)
	v.AmendFile(file.Path, func(f *record.FileKnowledge) {
		f.Worktree, f.BaseSHA256, f.Unread, f.BaseGone, f.Hash = file.Worktree, kept, base.Unread, false, ""
		f.BaseWithOwnSHA256 = lo.Ternary(keptWithOwn == kept, "", keptWithOwn)
		if f.Whole = f.Whole || whole || len(base.Unread) == 0; f.Whole {
			f.Spans = nil
		} else {
			f.Spans = set.Sorted(f.Spans, markdown.Strings(keys))
		}
	})
}

// textAfterRead is what the run has seen of a file. It moves in the spans that were shown
// whole, and in those that the run did not rely on until now.
func textAfterRead(v *runview.View, r fileReading) ledger.Body {
	sha256, _ := v.SeenText(r.Path, false)
	if sha256 == "" || r.whole || sha256 == r.text.SHA256 {
		return r.text
	}
	return v.CaughtUp(r.Path, v.Body(r.Path, sha256), r.text, r.relied, r.seen)
}
