// Package taskboundary lets any program take part in a project: it gets one
// packet when it starts, and its result is checked when it exits.
//
// [Run] gives the program the packet on standard input, and sets
//
//	CHARTER_RUN       the run's id
//	CHARTER_PACKET    the packet, as a file
//	CHARTER_MANIFEST  its manifest, as a JSON file
//	CHARTER_OUT       an empty folder
//	CHARTER_STORE     the store, if the [Task] names it
//
// The files that it leaves in CHARTER_OUT, named by document id, are its
// proposal, which completes the run if the program exits 0.
package taskboundary

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

var capabilities = charter.Capabilities{Adapter: "taskboundary", Mode: charter.TaskBoundary}

// NewTransport returns a transport that writes the packet to w, for a host that
// starts its runner itself. The packet is delivered once all of it is written.
func NewTransport(w io.Writer) charter.Transport {
	return charter.NewTransport(capabilities, func(_ context.Context, p charter.Packet) error {
		_, err := io.Copy(w, strings.NewReader(p.Text))
		return err
	})
}

// A Task is a program, and the run that it does. Request and Command are needed.
type Task struct {
	// Request starts the run. How to hand in a result is added to its Instructions.
	Request charter.Request

	// Command is the program and its arguments. No shell reads them.
	Command []string
	// Dir and Env are as for [exec.Cmd]: this process's own by default.
	Dir string
	Env []string
	// Stdout and Stderr take the program's output, which is otherwise discarded.
	Stdout, Stderr io.Writer
	// Store becomes CHARTER_STORE, for a program that calls the charter command.
	Store string

	// Out, if set, is the ID or ID#SPAN that the program's standard output is
	// written to, in place of Stdout. The packet holds its present text: see
	// [charter.Request.Rewrites].
	// A blank output is an error if it would replace text, unless the program
	// leaves a file of this name in CHARTER_OUT, which is then taken instead.
	Out string
	// Retries is how many replacement runs may follow a refusal that a fresh look
	// could cure: see [charter.RunFreshness.Curable]. Each runs the program again.
	// Its packet holds the refusal, and the texts that have to be rewritten. If
	// those do not fit the budget, none follows.
	Retries int

	// OnStart is called before each start of the program, and OnRetry with each
	// refusal that is about to be retried. Either may be nil.
	OnStart func(charter.Manifest)
	OnRetry func(charter.RunFreshness)
	// OnRerunnable, if set, is called when the way out of the last refusal is to run
	// the task again, and that could start now. It gets Request with the write
	// scopes, attachments and budget that the new run needs.
	OnRerunnable func(charter.Request)
}

// Run takes a task from its packet to its verdict. It renews the run's claims
// while the program lives. Whatever happens, they are released when Run
// returns, unless the store is out of reach.
//
// A refusal is a [*charter.RefusalError]. The proposal is kept and the run stays
// open, to be rebased or cancelled; any other outcome ends it. If the program
// fails, nothing is applied and the error wraps its [*exec.ExitError].
// If its output cannot be submitted at all, the error is an
// [*OutputError]. When ctx ends, so do the program and its children.
func Run(ctx context.Context, c *charter.Charter, t Task) (charter.RunFreshness, error) {
	if err := t.check(); err != nil {
		return charter.RunFreshness{}, err
	}
	var last attempt
	for retries := t.Retries; ; retries-- {
		a := attempt{Task: t, replaces: last.refused, earlier: last.refusal, toRewrite: last.toRewrite}
		if a.Request = t.completed(t.Request); last.refused != nil {
			a.Request.Replaces, a.Request.Rewrites = last.refused.ID(), lo.Union(a.Request.Rewrites, last.toRewrite)
		}
		f, err := a.run(ctx, c)
		switch {
		case last.refused != nil && !a.started && isRequestAtFault(err):
			// What caused the refusal has also undone the request.
			if last.refusal.Remedy != charter.RemedyRestart {
				last.refusal.Next += fmt.Sprintf(" No retry could start: %v.", err)
			}
			f = t.withWayOut(ctx, c, last)
			return f, &charter.RefusalError{Freshness: f}
		case retries > 0 && a.refused != nil && f.Curable():
			// A retry is for the same item, not for whichever is next by then.
			last, t.Request.WorkItem, t.Request.Next, t.Request.Wait = a, a.item, false, false
			continue
		}
		if refusal, ok := errors.AsType[*charter.RefusalError](err); ok && a.started {
			f = t.withWayOut(ctx, c, a)
			refusal.Freshness = f
		}
		return f, err
	}
}

// completed adds to req what every run of the task needs.
func (t Task) completed(req charter.Request) charter.Request {
	req.Instructions = strings.TrimLeft(req.Instructions+"\n\n"+t.instructions(), "\n")
	req.Rewrites = lo.Union(req.Rewrites, lo.Compact([]string{t.Out}))
	return req
}

func isRequestAtFault(err error) bool {
	return errors.Is(err, charter.ErrInvalid) || errors.Is(err, charter.ErrNotFound) || errors.Is(err, charter.ErrBudget) ||
		errors.Is(err, charter.ErrUnreadable)
}

// check finds what it can before a run starts, as that moves cursors.
func (t Task) check() error {
	if len(t.Command) == 0 {
		return fmt.Errorf("%w: the task has no command; name a program", charter.ErrInvalid)
	}
	if t.Retries < 0 {
		return fmt.Errorf("%w: %d retries; give 0 or more", charter.ErrInvalid, t.Retries)
	}
	return exec.Command(t.Command[0]).Err
}

func (t Task) instructions() string {
	const files = "leave its whole new text in the folder $CHARTER_OUT, at a path that is the document's id."
	const closing = "\nWhen you exit with status 0, this is submitted as your result and completes the run. " +
		"It is applied only if what you relied on still holds. If you exit with any other status, nothing is applied.\n"
	if t.Out == "" {
		return "To write a document, " + files + closing
	}
	return "All that you print on standard output becomes the text of " + t.Out + ", so print nothing else. To write any other document, " + files + closing
}
