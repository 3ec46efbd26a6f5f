// Package guard protects an agent whose host has file tools of its own, or a shell.
// The host describes each tool call as a [Call], asks [Guard.Before] whether it may
// run, reports it to [Guard.After], and gives the model the text of each [Answer].
//
// The package only finds out which files a call reads and writes. The rules are those
// of [charter.Run.NoteReads], [charter.Run.Permit] and [charter.Run.PermitStop].
//
// The work on one call is bounded. Beside [MaxFiles] and [MaxBytes], names are sought
// in the first MiB of its text and of its output, its patterns list at most 200,000
// entries, and at most 10,000 of the files that it writes are judged. In a folder
// that it removes, moves or copies, ignored files are passed over.
package guard

import (
	"context"
	"errors"
	"time"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/onecall"
)

// Bounds on what one call is matched against. The files that it names come first,
// then those that its output names, and then the documents of its folders.
const (
	// MaxFiles and MaxBytes bound the files that may have been read, or that a script names.
	MaxFiles = 2000
	MaxBytes = 64 << 20
)

// A Guard watches over the tool calls of one run. All but Outbox must be set.
type Guard struct {
	Charter *charter.Charter
	Run     *charter.Run
	// Root is the absolute root of the checkout in which the run works. Outside git it is
	// the folder that document ids start from.
	Root string
	// Outbox, if set, gathers the packets of one answer, for the caller to acknowledge.
	// Otherwise an answer has at most [DefaultRoom] bytes and counts as seen once it is
	// returned, and the guard is safe for concurrent use.
	Outbox *Outbox
}

// An Answer is what Charter has to say at one moment of an agent's work.
type Answer struct {
	// Text is for the model, and often empty.
	Text string
	// Denied says that the call must not run, or that the agent must not stop yet.
	Denied bool
}

// How long, and how often, an edit asks for a file that another agent is editing.
const (
	reservationWait  = 3 * time.Second
	reservationRetry = 50 * time.Millisecond
)

// Before judges a call that is about to run. With an error, the answer is that of [Unchecked].
func (g Guard) Before(ctx context.Context, call Call) (Answer, error) {
	a, err := g.answer(ctx, func(g Guard) (Answer, error) {
		edits, err := g.edits(ctx, call)
		if err != nil || len(edits) == 0 {
			return Answer{}, err
		}
		f, err := g.Run.Permit(ctx, edits)
		for deadline := time.Now().Add(reservationWait); f.Remedy == charter.RemedyRetry && time.Now().Before(deadline); {
			time.Sleep(reservationRetry)
			f, err = g.Run.Permit(ctx, edits)
		}
		return g.refusal(ctx, denied, f, err)
	})
	if err != nil {
		return Unchecked(ctx, call, err), err
	}
	return a, nil
}

// After records what a call has changed and shown, even if it failed, and brings the news.
func (g Guard) After(ctx context.Context, call Call) (Answer, error) {
	return g.answer(ctx, func(g Guard) (Answer, error) {
		ctx := onecall.Begin(ctx)
		if err := errors.Join(g.settle(ctx, call), g.noteReads(ctx, call)); err != nil {
			return Answer{}, err
		}
		return Answer{}, g.sendNews(ctx)
	})
}

// Prompt takes the [Mentions] in a user's prompt for reads, and brings the news.
func (g Guard) Prompt(ctx context.Context, dir, prompt string) (Answer, error) {
	return g.After(ctx, Call{Dir: dir, Reads: Mentions(dir, prompt)})
}

// Stop judges an agent that is about to stop. A denial sends it back to work.
func (g Guard) Stop(ctx context.Context) (Answer, error) {
	return g.answer(ctx, func(g Guard) (Answer, error) {
		f, err := g.Run.PermitStop(ctx)
		return g.refusal(ctx, sentBack, f, err)
	})
}

// answer adds the packets to what a step has to say.
func (g Guard) answer(ctx context.Context, step func(Guard) (Answer, error)) (Answer, error) {
	own := g.Outbox == nil
	if own {
		g.Outbox = &Outbox{Adapter: "guard", Room: DefaultRoom}
	}
	a, err := step(g)
	if err == nil && own {
		err = g.Outbox.Acknowledge(ctx, g.Run)
	}
	if err != nil {
		return Answer{}, err
	}
	a.Text += g.Outbox.Text()
	return a, nil
}

// refusal puts a verdict into words, if it is a refusal, and sends the changes behind it.
func (g Guard) refusal(ctx context.Context, heading string, f charter.RunFreshness, err error) (Answer, error) {
	if _, refused := errors.AsType[*charter.RefusalError](err); !refused {
		return Answer{}, err
	}
	state, err := g.Run.State(ctx)
	if err != nil {
		return Answer{}, err
	}
	d := newDenial(heading, f, g.Root, g.Outbox.Room)
	d.late = heading == denied && state.TurnManifestID() != ""
	g.Outbox.Room -= d.size()
	if state.Phase == charter.Open && g.Outbox.Room >= minRoom {
		err = g.sendNews(ctx)
	}
	return Answer{Text: d.with(g.Outbox.Packets), Denied: true}, err
}

// sendNews waits for the next answer if this one has a packet already, as that has yet
// to count as seen and would be told twice.
func (g Guard) sendNews(ctx context.Context) error {
	if len(g.Outbox.Packets) > 0 {
		return nil
	}
	_, err := g.Run.Refresh(ctx, g.Outbox, nil)
	return err
}

func (g Guard) noteReads(ctx context.Context, call Call) error {
	c, err := g.candidates(ctx, call)
	if err != nil || len(c.reads) == 0 {
		return err
	}
	// The documents must be no older than these texts, or the files would seem to be behind.
	return g.Run.NoteReads(onecall.BegunAt(ctx, c.lastRead), c.reads, g.Outbox)
}

func (g Guard) settle(ctx context.Context, call Call) (err error) {
	if len(call.Edits) > 0 {
		p := newPlan(g.project(ctx), call)
		for _, e := range call.Edits {
			p.edit(e)
		}
		if edits := p.fileEdits(ctx); len(edits) > 0 {
			err = g.Run.Settle(ctx, edits, !call.Failed || call.Command != "")
		}
	}
	// A command that failed may have written all the same.
	if command := call.command(); command.Opaque || len(command.Writes) > 0 {
		err = errors.Join(err, g.Run.SettleCall(ctx, call.id(), true))
	}
	return err
}
