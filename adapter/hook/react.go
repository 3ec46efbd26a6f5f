package hook

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/guard"
	"github.com/charter/charter/adapter/internal/toolcall"
	"github.com/charter/charter/adapter/receipt"
)

// react is the one behaviour that all the programs get.
func (s *session) react(ctx context.Context) (a answer, err error) {
	e := s.event
	if s.state.Phase != charter.Open && (e.kind != willEdit || e.call.Effect(ctx) != guard.Writes) {
		return a, nil // A run that was taken over has ended, and allows no edit.
	}
	if s.dialect.editsReadFirst && s.state.Phase == charter.Open {
		if e.mayBeOfEdit {
			return s.holdReads(ctx)
		}
		if err = s.releaseReads(ctx); err != nil {
			return a, err
		}
	}
	switch e.kind {
	case starts:
		if err = s.sendSnapshot(ctx); err == nil {
			err = s.tellReceipts(ctx)
		}
		if err == nil {
			a.Answer, err = s.guard().After(ctx, guard.Call{Dir: e.dir, Reads: s.dialect.instructions.reads(s.place, e.resumed)})
		}
	case prompted:
		if err = s.prompt(ctx); err == nil && s.dialect.promptLimit > 0 {
			err = s.sendSnapshot(ctx)
		}
		if err == nil {
			err = s.tellReceipts(ctx)
		}
		a.Text = s.outbox.Text()
	case mentioned:
		err = s.prompt(ctx)
	case willEdit:
		a.Answer, err = s.before(ctx)
	case willCallCharter:
		// No news goes out here: the call was written without it.
		s.outbox.Packets = nil
		a.input = lo.Assign(e.input, map[string]json.RawMessage{toolcall.RunArgument: []byte(strconv.Quote(s.run.ID()))})
	case usedTool:
		a.Answer, err = s.guard().After(ctx, e.call)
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
		a.Answer, err = s.stop(ctx)
	case ends:
		err = s.endAll(ctx)
	}
	if err != nil {
		return a, err
	}
	return a, s.noteCommand(ctx, a)
}

func (s *session) guard() guard.Guard {
	return guard.Guard{Charter: s.c, Run: s.run, Root: s.place.root, Outbox: &s.outbox}
}

// tellReceipts says which receipts of the branch no longer hold.
func (s *session) tellReceipts(ctx context.Context) error {
	if s.event.agent != "" {
		return nil
	}
	return receipt.Tell(ctx, s.c, s.run, s.place.root, s.event.kind == starts, &s.outbox)
}

// noteCommand lets the commit hook know which session is committing.
func (s *session) noteCommand(ctx context.Context, a answer) error {
	switch {
	case s.event.kind == willEdit && !a.Denied && s.event.call.Command != "":
		return receipt.NoteCommand(ctx, s.run, s.place.root, s.event.call.Command)
	case s.event.kind == usedTool && s.event.call.Command != "", slices.Contains([]kind{prompted, willAskModel, stops}, s.event.kind):
		return receipt.NoteCommand(ctx, s.run, s.place.root, "")
	}
	return nil
}

func (s *session) sendSnapshot(ctx context.Context) error {
	sent := slices.ContainsFunc(s.outbox.Packets, func(p charter.Packet) bool {
		return p.Manifest.Via != charter.ViaRefresh && p.Manifest.Via != charter.ViaPull
	})
	if sent {
		return nil
	}
	_, err := s.run.Refresh(ctx, &s.outbox, &charter.RefreshOptions{Full: true})
	return err
}

func (s *session) prompt(ctx context.Context) error {
	reads := guard.Mentions(s.event.dir, s.event.prompt)
	for i := range reads {
		// Where the model gets only the name, a mention must not make a change seen.
		reads[i].Again = !s.dialect.showsMentions
	}
	_, err := s.guard().After(ctx, guard.Call{Dir: s.event.dir, Reads: reads})
	return err
}

func (s *session) before(ctx context.Context) (guard.Answer, error) {
	call := s.event.call
	a, err := s.guard().Before(ctx, call)
	remarks := slices.ContainsFunc(s.outbox.Packets, func(p charter.Packet) bool { return p.Manifest.Via == charter.ViaPull })
	if err != nil || a.Denied || !s.dialect.editsReadFirst || !remarks {
		return a, err
	}
	// Only a denial reaches the model here, and a read is remarked on but once.
	call.Failed = true
	a, err = s.guard().After(ctx, call)
	return guard.Answer{Text: readFirst + a.Text, Denied: true}, err
}

func (s *session) stop(ctx context.Context) (guard.Answer, error) {
	a, err := s.guard().Stop(ctx)
	switch {
	case err != nil || a.Denied:
		return a, err
	case s.event.kind == subagentStops && s.event.agent != "":
		err = end(ctx, s.run)
	}
	return guard.Answer{}, err
}
