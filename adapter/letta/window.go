package letta

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/toolcall"
	"github.com/charter/charter/adapter/resident"
)

// A window keeps Charter's record true to what the model has before it: the
// memory, and a conversation that Letta may compact ahead of any step.
type window struct {
	projection *resident.Projection
	memory     *memory

	// shown is the snapshot in the memory, and outdated says that it is due for another.
	shown    charter.Manifest
	outdated bool
	// sent are the packets in the conversation that no reply has followed yet.
	sent []charter.Manifest
	// had is the last delivery that the model had when it last replied.
	had charter.Manifest
	// quoted names the documents with text in the conversation, and coming those
	// with text in what was sent.
	quoted, coming []string
	// oldest is the message with which the conversation then started.
	oldest string
}

// changed notes that documents are no longer as they were.
func (w *window) changed(ids ...string) {
	w.outdated = w.outdated || slices.ContainsFunc(w.shown.Entries, func(e charter.Entry) bool {
		return e.Form != charter.FormNotice && slices.Contains(ids, e.DocumentID)
	})
}

// heard notes the changes that news tells, or has no room for.
func (w *window) heard(news charter.Manifest) {
	ids := lo.Map(news.Omissions, func(o charter.Omission, _ int) string { return o.DocumentID })
	for _, e := range news.Entries {
		ids = append(ids, e.DocumentID)
		// The memory knows of this version, and a snapshot would make its parts start again.
		if e.Part != nil && slices.ContainsFunc(w.shown.Entries, func(s charter.Entry) bool { return s.DocumentID == e.DocumentID && s.Version == e.Version }) {
			ids = lo.Without(ids, e.DocumentID)
		}
		w.outdated = w.outdated || e.Role == charter.RolePrompt
	}
	w.changed(ids...)
	w.outdated = w.outdated || len(news.MandatoryDocuments)+len(news.OmissionGroups) > 0
}

// send notes a packet that goes into the conversation.
func (w *window) send(p charter.Packet) {
	w.sent, w.coming = append(w.sent, p.Manifest), append(w.coming, toolcall.Quoted(p)...)
}

func (w *window) hasText(id string) bool {
	return slices.Contains(w.quoted, id) || slices.Contains(toolcall.Quoted(charter.Packet{Manifest: w.shown}), id)
}

// update puts a new snapshot in the memory, if the last is outdated or was
// tampered with. Charter then counts on nothing that came before it.
func (w *window) update(ctx context.Context) error {
	if err := w.projection.Run.CheckRunner(ctx); err != nil {
		return err
	}
	if !w.outdated {
		if held, err := w.memory.Load(ctx); err != nil || held != "" {
			return err
		}
	}
	w.outdated = true // It stays so if this fails halfway.
	p, err := w.projection.Refresh(ctx, &charter.RefreshOptions{Full: true})
	if err != nil {
		return explainBudget(err)
	}
	w.shown, w.outdated = p.Manifest, false
	return nil
}

// replied records what the model had for the reply that has just come, and
// reports whether that is all that was sent. compacted says that Letta announced
// a compaction; one that another client asked for shows only in the messages.
func (w *window) replied(ctx context.Context, compacted bool) (whole bool, err error) {
	oldest, err := w.memory.agent.oldestMessage(ctx)
	if err != nil {
		return false, err
	}
	compacted = compacted || w.oldest != "" && oldest != w.oldest
	sent := w.sent
	w.oldest, w.quoted, w.sent, w.coming = oldest, lo.Union(w.quoted, w.coming), nil, nil
	if compacted {
		// Even the last tool result may have gone into the summary unread.
		w.had, w.quoted, w.outdated = w.shown, nil, true
		return false, nil
	}
	for _, m := range sent {
		if err := w.projection.Acknowledge(ctx, m.PacketID); err != nil {
			return false, err
		}
	}
	w.had = lo.MaxBy(append(sent, w.had, w.shown), func(a, b charter.Manifest) bool { return a.Step > b.Step })
	return true, nil
}

// interrupted notes that a turn broke off, and that anything may have happened
// to the conversation since.
func (w *window) interrupted() { w.sent, w.coming, w.outdated = nil, nil, true }
