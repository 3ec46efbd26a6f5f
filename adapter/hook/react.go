package hook

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/abspath"
	"github.com/charter/charter/adapter/internal/toolcall"
)

// react is the one behaviour that all the programs get.
func (s *session) react(ctx context.Context) (answer, error) {
	if s.state.Phase != charter.Open && s.event.kind != willEdit {
		return answer{}, nil // A run that was taken over has ended, and allows no edit.
	}
	var err error
	if s.dialect.editsReadFirst && s.state.Phase == charter.Open {
		if s.event.mayBeOfEdit {
			return s.holdReads(ctx)
		}
		if err = s.releaseReads(ctx); err != nil {
			return answer{}, err
		}
	}
	switch s.event.kind {
	case starts:
		err = s.sendSnapshot(ctx)
	case prompted:
		if err = s.sendNews(ctx); err == nil && s.dialect.promptLimit > 0 {
			err = s.sendSnapshot(ctx)
		}
	case willEdit:
		return s.guard(ctx)
	case willCallCharter:
		// No news goes out here: the call was written without it.
		s.outbox.packets = nil
		return answer{input: lo.Assign(s.event.input, map[string]json.RawMessage{toolcall.RunArgument: []byte(strconv.Quote(s.run.ID()))})}, nil
	case usedTool:
		if err = errors.Join(s.settle(ctx), s.noteReads(ctx)); err == nil {
			err = s.sendNews(ctx)
		}
	case willAskModel:
		if !s.state.NotesTurns() || s.state.TurnManifestID() != "" {
			err = s.run.NoteTurn(ctx)
		}
	case willCompact:
		err = s.run.Forget(ctx)
	case compacted:
		// The start that follows a compaction may have come first.
		if !s.state.JustReminded() {
			err = s.run.Forget(ctx)
		}
	case stops, subagentStops:
		return s.stop(ctx)
	case ends:
		err = s.endAll(ctx)
	}
	return answer{text: s.outbox.text()}, err
}

func (s *session) sendSnapshot(ctx context.Context) error {
	sent := slices.ContainsFunc(s.outbox.packets, func(p charter.Packet) bool { return p.Manifest.Via != charter.ViaRefresh })
	if sent {
		return nil
	}
	_, err := s.run.Refresh(ctx, &s.outbox, &charter.RefreshOptions{Full: true})
	return err
}

// sendNews waits for the next event if the answer has a packet already, as that
// has yet to count as seen and would be told twice.
func (s *session) sendNews(ctx context.Context) error {
	if len(s.outbox.packets) > 0 {
		return nil
	}
	_, err := s.run.Refresh(ctx, &s.outbox, nil)
	return err
}

func (s *session) noteReads(ctx context.Context) error {
	noted, err := s.fileReads(ctx)
	if err != nil || len(noted) == 0 {
		return err
	}
	return s.run.NoteReads(ctx, lo.Slice(noted, 0, charter.MaxPaths), &s.outbox)
}

// fileReads leaves out the files that are neither tracked nor ignored.
func (s *session) fileReads(ctx context.Context) ([]charter.FileRead, error) {
	var noted, others []charter.FileRead
	for _, r := range s.event.reads {
		info, err := os.Stat(abspath.Under(s.place.dir, r.path))
		if err != nil || info.IsDir() {
			continue // The word named no file.
		}
		file, inProject := s.place.file(ctx, r.path)
		if !inProject {
			continue
		}
		_, tracked, err := s.c.Holder(ctx, file.Path)
		if err != nil {
			return nil, err
		}
		content, _ := s.place.content(r.path) // The core deals with one that cannot be read.
		if tracked {
			noted = append(noted, r.of(file, content))
		} else {
			others = append(others, r.of(file, content))
		}
	}
	others, err := s.c.Redact(ctx, others)
	return append(noted, lo.Filter(others, func(r charter.FileRead, _ int) bool { return r.Hash != "" })...), err
}

// of judges a read by what the tool showed, since the file may have changed
// since, and a program may have cut the output.
func (r read) of(file charter.File, content []byte) charter.FileRead {
	noted := charter.FileRead{File: file, Content: content, Partial: r.partial}
	if r.partial || r.output == nil {
		return noted
	}
	text, err := charter.Decode(content)
	if err != nil {
		return noted // What the tool made of such a file is not the file.
	}
	shown, _ := charter.Decode([]byte(*r.output))
	if !r.exact {
		noted.Partial = !strings.Contains(shown, strings.TrimSpace(text))
	} else if strings.TrimSpace(shown) != strings.TrimSpace(text) {
		noted.Content = []byte(*r.output)
	}
	return noted
}

// fileEdits leaves out the files that are not the project's.
func (s *session) fileEdits(ctx context.Context) []charter.FileEdit {
	return lo.FilterMap(s.event.edits, func(e edit, _ int) (charter.FileEdit, bool) {
		file, inProject := s.place.file(ctx, e.path)
		fe := charter.FileEdit{File: file, Whole: e.whole, Delete: e.delete, Apply: e.apply, Read: func() ([]byte, error) { return s.place.content(e.path) }}
		if e.from != "" {
			fe.Apply = func(string) (string, bool) {
				content, readErr := s.place.content(e.from)
				source, err := charter.Decode(content)
				moved, known := e.apply(source)
				return moved, known && readErr == nil && err == nil
			}
		}
		return fe, inProject
	})
}

func (s *session) settle(ctx context.Context) error {
	if len(s.event.edits) == 0 {
		return nil
	}
	return s.run.Settle(ctx, s.fileEdits(ctx), !s.event.failed)
}

// How long, and how often, an edit asks for a file that another agent is editing.
const (
	reservationWait  = 3 * time.Second
	reservationRetry = 50 * time.Millisecond
)

func (s *session) guard(ctx context.Context) (answer, error) {
	edits := s.fileEdits(ctx)
	f, err := s.run.Permit(ctx, edits)
	for deadline := time.Now().Add(reservationWait); f.Remedy == charter.RemedyRetry && time.Now().Before(deadline); {
		time.Sleep(reservationRetry)
		f, err = s.run.Permit(ctx, edits)
	}
	if _, refused := errors.AsType[*charter.RefusalError](err); !refused {
		if err == nil && s.dialect.editsReadFirst && s.outbox.remarks() {
			// Only a denial reaches the model here, and a read is remarked on but once.
			return answer{text: readFirst + s.outbox.text(), refuses: true}, s.run.Settle(ctx, edits, false)
		}
		return answer{text: s.outbox.text()}, err
	}

	d := newDenial(f, s.outbox.room)
	d.late = s.state.TurnManifestID() != ""
	s.outbox.room -= d.size()
	curable := slices.ContainsFunc(f.Findings, func(found charter.Finding) bool { return found.Remedy == charter.RemedyRefresh })
	if curable && s.state.Phase == charter.Open && s.outbox.room >= minRoom {
		if err := s.sendNews(ctx); err != nil {
			return answer{}, err
		}
	}
	return answer{text: d.with(s.outbox.packets) + s.outbox.text(), refuses: true}, nil
}

// stop sends an agent back to work if it has changed something on an assumption
// that no longer holds. The packet makes the change seen, so that happens once.
func (s *session) stop(ctx context.Context) (answer, error) {
	if s.state.Progress.Edited {
		e, err := s.run.Explain(ctx)
		if err != nil {
			return answer{}, err
		}
		if slices.ContainsFunc(e.Freshness.ChangedRelevantDocuments, func(c charter.Change) bool { return c.Assumption && c.Type != "" }) {
			s.outbox.room -= len(sentBack)
			err := s.sendNews(ctx)
			return answer{text: sentBack + s.outbox.text(), refuses: true}, err
		}
	}
	if s.event.kind == subagentStops && s.event.agent != "" {
		return answer{}, end(ctx, s.run)
	}
	return answer{}, nil
}
