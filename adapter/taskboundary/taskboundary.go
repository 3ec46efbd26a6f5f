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
	t.Request.Instructions = strings.TrimLeft(t.Request.Instructions+"\n\n"+t.instructions(), "\n")
	t.Request.Rewrites = lo.Union(t.Request.Rewrites, lo.Compact([]string{t.Out}))
	var last attempt
	for retries := t.Retries; ; retries-- {
		a := attempt{Task: t, replaces: last.refused, earlier: last.refusal}
		f, err := a.run(ctx, c)
		if last.refused != nil && !a.started && isRequestAtFault(err) {
			// What caused the refusal has also undone the request.
			last.refusal.Next = fmt.Sprintf("Change the request, which can no longer start a run: %v.", err)
			return last.refusal, &charter.RefusalError{Freshness: last.refusal}
		}
		if retries == 0 || a.refused == nil || !f.Curable() {
			return f, err
		}
		last = a
		t.Request.Replaces, t.Request.Rewrites = f.RequestID, lo.Union(t.Request.Rewrites, a.toRewrite)
	}
}

func isRequestAtFault(err error) bool {
	return errors.Is(err, charter.ErrInvalid) || errors.Is(err, charter.ErrNotFound) || errors.Is(err, charter.ErrBudget)
}

// toRewrite returns the targets of the refused writes that have to be redone on
// the current text.
func toRewrite(writes []charter.Write, f charter.RunFreshness) []string {
	ids := lo.SliceToMap(lo.Filter(f.Findings, func(found charter.Finding, _ int) bool { return found.Remedy == charter.RemedyRewrite }),
		func(found charter.Finding) (string, bool) { return found.DocumentID, true })
	return lo.FilterMap(writes, func(w charter.Write, _ int) (string, bool) {
		id, _, _ := charter.SplitTarget(w.Target) // It was judged, so it is valid.
		return w.Target, ids[id]
	})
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

// afterExit restates a refusal's way out, if that needs the program.
func afterExit(f charter.RunFreshness) charter.RunFreshness {
	if !lo.Contains([]charter.Remedy{charter.RemedyNarrow, charter.RemedyWait, charter.RemedyRebase}, f.Remedy) {
		f.Remedy, f.Next = charter.RemedyRestart, "Run the command again, which will get the current text."
	}
	return f
}
