package letta

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// A Reply is how a turn ended.
type Reply struct {
	// Text is what the model said last.
	Text string
	// Done says that it called finish, and that Charter completed the run.
	Done bool
}

// Turn gives the agent a message, and serves it until the model stops. It mends
// a dropped connection. After an error or a cancellation the agent has stopped
// and the run is still open, so another turn can go on from there.
//
// News and reads count as seen once the model has replied to them. News cannot be added
// to a request that Letta repeats after an error, or that follows calls which Letta itself
// rejected, and then comes a step later. After a step that calls only Letta's tools, the
// changes up to its last approval come as a new snapshot.
//
// When the connection drops, calls that were not yet served are dropped too. The model is
// then told what it may have missed, and an edit that it repeats is not applied twice.
// A call that is incomplete, or whose stream broke, is not served. One that was whole before
// the model ran out of tokens is, since Letta reports that reply like any other.
// After a compaction, the next reply is judged as if the model had seen only its memory.
func (r *Runner) Turn(ctx context.Context, message string) (Reply, error) {
	if strings.TrimSpace(message) == "" {
		return Reply{}, invalid("a turn needs a message that says what to do")
	}
	t := &turn{Runner: r, message: message}
	var deadline time.Time
	for pause := time.Duration(0); ; pause = min(2*pause+100*time.Millisecond, 2*time.Second) {
		err := t.attempt(ctx)
		if err == nil {
			return t.reply, nil
		}
		r.agent.disconnect()
		r.window.interrupted()
		if t.begun || deadline.IsZero() {
			deadline, pause = time.Now().Add(r.opts.Patience), 0
		}
		switch {
		case t.reply.Done:
			return t.reply, nil // Only the model's last words are missing.
		case ctx.Err() != nil || !errors.Is(err, errDropped) || time.Now().After(deadline):
			return t.reply, cmp.Or(ctx.Err(), err)
		}
		select {
		case <-ctx.Done():
			return t.reply, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// A turn is the work on one message, over as many connections as that takes.
type turn struct {
	*Runner
	message string
	reply   Reply
	steps   int
	// answered says that the model has replied to the message.
	answered bool
	progress
}

// progress is how far a turn has come on one connection.
type progress struct {
	// messageID names what was said last, and begun says that Letta has taken
	// that up. All that comes before is left over from an interrupted turn.
	messageID    string
	begun, ended bool
	draft        draft
	batch        batch
	// whole says that the last reply was to all that had been sent.
	whole bool
}

// A draft is a reply of the model's while it streams in.
type draft struct {
	text      string
	tools     map[string]string // by call
	compacted bool
	failure   string
}

// A handover is what Letta waits for before it calls the model.
type handover struct {
	send func(ctx context.Context, news string) error
	// mute says that it has no place for news.
	mute bool
}

func (t *turn) attempt(ctx context.Context) error {
	t.progress = progress{}
	// Attaching would stop the turn of a runner that has taken over.
	if err := t.window.projection.Run.CheckRunner(ctx); err != nil {
		return err
	}
	err := t.agent.attach(ctx)
	for next := (&handover{send: t.say}); err == nil && !t.ended; {
		if next != nil {
			next, err = nil, t.step(ctx, next)
		} else {
			next, err = t.listen(ctx)
		}
	}
	if err == nil && !t.whole && !t.reply.Done {
		// The record must not wait for another turn to learn of the compaction.
		err = t.window.update(ctx)
	}
	return err
}

func (t *turn) say(ctx context.Context, news string) error {
	var outcomes string
	if len(t.untold) > 0 {
		outcomes = "You were interrupted, and may have missed these results of your last calls. Do not repeat one that was accepted.\n\n" + strings.Join(t.untold, "\n\n")
	}
	request := lo.Ternary(t.answered, "The connection dropped, and is back. Go on with your task.", t.message)
	t.messageID = rand.Text()
	return t.agent.say(ctx, t.messageID, strings.Join(lo.Compact([]string{news, outcomes, request}), "\n\n"))
}

// errUnseen keeps the loop from acknowledging news that the model did not get.
var errUnseen = errors.New("the news did not reach the model")

// step brings the model up to date, lets Letta call it, and waits for its reply.
func (t *turn) step(ctx context.Context, h *handover) error {
	if t.steps >= t.opts.MaxSteps {
		return t.tooLong()
	}
	if t.reply.Done {
		return h.send(ctx, "")
	}
	// News that is cut now would make a runner that has taken over stop as well.
	if err := t.window.projection.Run.CheckRunner(ctx); err != nil {
		return err
	}
	_, err := t.loop.StepPacket(ctx, func(ctx context.Context, news *charter.Packet) error {
		if news != nil {
			t.window.heard(news.Manifest)
			t.window.outdated = t.window.outdated || h.mute
		}
		if err := t.window.update(ctx); err != nil {
			return err
		}
		if news != nil && !h.mute {
			t.window.send(*news)
		}
		if err := h.send(ctx, lo.FromPtr(news).Text); err != nil {
			return err
		}
		if _, err := t.listen(ctx); err != nil {
			return err
		}
		return lo.Ternary(t.whole && !h.mute, nil, errUnseen)
	})
	return lo.Ternary(errors.Is(err, errUnseen), nil, err)
}

func (t *turn) tooLong() error {
	return fmt.Errorf("%w (%d); take another turn, or raise Options.MaxSteps", ErrSteps, t.steps)
}

// listen serves Letta until the model has replied, or until Letta needs one more
// answer to call it: that is then returned, unsent.
func (t *turn) listen(ctx context.Context) (*handover, error) {
	for {
		f, err := t.agent.next(ctx)
		var next *handover
		switch {
		case err != nil:
		case !t.begun:
			err = t.dismiss(ctx, f)
		case f.Type == approvalRequest:
			next, err = t.approve(ctx, f)
		case f.Type == toolRequest:
			next, err = t.serve(ctx, f)
		case f.Type == turnFinished && f.StopReason != "end_turn":
			err = fmt.Errorf("the Letta server ended the turn (%s): %s", f.StopReason, cmp.Or(t.draft.failure, f.Error, "it gave no reason"))
		case f.Type == turnFinished || f.Delta.Kind == "approval_classification_end":
			return nil, t.replied(ctx, f)
		default:
			t.draft.add(f.Delta)
		}
		if next != nil || err != nil {
			return next, err
		}
	}
}

// dismiss turns away the calls of an interrupted turn, since what the model had
// when it made them is unknown.
func (t *turn) dismiss(ctx context.Context, f frame) error {
	const reason = "nothing was done, because the turn was interrupted"
	switch f.Type {
	case approvalRequest:
		return t.agent.decide(ctx, f, errors.New(reason))
	case toolRequest:
		return t.agent.answer(ctx, f, reason, true)
	}
	t.begun = f.Delta.EchoOf == t.messageID
	for _, removed := range f.Removed {
		t.begun = t.begun || removed.ID == t.messageID && removed.Disposition == "dequeued"
	}
	return nil
}

func (d *draft) add(piece delta) {
	switch piece.Kind {
	case "assistant_message":
		for _, p := range piece.Content {
			d.text += p.Text
		}
	case "approval_request_message":
		if call := piece.ToolCall; call.Name != "" {
			d.tools = lo.Assign(d.tools, map[string]string{call.ID: call.Name})
		}
	case "summary_message":
		d.compacted = true
	case "retry":
		d.text, d.failure = "", ""
	case "error_message":
		d.failure = piece.Message
	case "loop_error":
		d.failure = cmp.Or(d.failure, piece.Message) // The same, wrapped in JSON.
	}
}

// replied takes in a reply that is complete, before any of its calls is served.
func (t *turn) replied(ctx context.Context, f frame) (err error) {
	t.steps++
	t.answered, t.ended, t.reply.Text = true, f.Type == turnFinished, t.draft.text
	if t.whole, err = t.window.replied(ctx, t.draft.compacted); err != nil {
		return err
	}
	t.batch, t.draft, t.untold = newBatch(f.Delta, t.draft.tools), draft{}, nil
	if t.steps > t.opts.MaxSteps {
		return t.tooLong() // Letta itself denied the calls, so no step was taken.
	}
	return nil
}
