package taskboundary

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// An attempt is one run of a task.
type attempt struct {
	Task
	folder folder
	// refused is the run, if its result was refused while it was still open.
	refused *charter.Run
	refusal charter.RunFreshness
	// written are the documents of the refused result.
	written []string
	// toRewrite are the targets whose text the refusals so far call for.
	toRewrite []string
	// replaces is the refused run of the attempt before, and earlier its refusal.
	replaces *charter.Run
	earlier  charter.RunFreshness
	started  bool
	// item is the run's work item, if it has one.
	item string
}

func (a *attempt) run(ctx context.Context, c *charter.Charter) (f charter.RunFreshness, err error) {
	if a.folder, err = newFolder(); err != nil {
		return f, err
	}
	defer func() {
		if _, keep := errors.AsType[*OutputError](err); !keep {
			_ = os.RemoveAll(string(a.folder)) // It is a temporary folder, so the system will.
		}
	}()

	var manifest charter.Manifest
	run, err := c.Start(ctx, a.Request, charter.NewTransport(capabilities, func(_ context.Context, p charter.Packet) error {
		manifest, a.item = p.Manifest, p.Manifest.WorkItemID
		return a.folder.hold(p)
	}))
	if err != nil {
		return f, err
	}

	// From here the claims must be released, even if the caller has given up.
	lasting := context.WithoutCancel(ctx)
	stopRenewing := run.KeepClaims(lasting)
	defer stopRenewing()
	if a.started = true; a.replaces != nil {
		// It holds no claim, so no harm is done if it stays open.
		_ = a.replaces.Fail(lasting, "its result was refused, and run "+run.ID()+" replaces it")
		if a.OnRetry != nil {
			a.OnRetry(a.earlier)
		}
	}
	if a.OnStart != nil {
		a.OnStart(manifest)
	}
	if err = a.execute(ctx, run.ID()); ctx.Err() != nil {
		return f, errors.Join(fmt.Errorf("run %s was cancelled: %w", run.ID(), ctx.Err()), run.Cancel(lasting))
	}
	var reason string
	if err != nil {
		reason = fmt.Sprintf("%s: %v", a.Command[0], err)
		err = fmt.Errorf("%s failed (%w), so run %s has ended and its output was not applied", a.Command[0], err, run.ID())
	} else if f, err = a.handIn(lasting, c, run); err == nil {
		return f, nil
	} else if a.refused != nil {
		return f, errors.Join(err, releaseClaims(lasting, run))
	} else {
		reason = err.Error()
	}
	if endErr := run.Fail(lasting, reason); endErr != nil {
		err = errors.Join(err, fmt.Errorf("end run %s: %w", run.ID(), endErr))
	}
	return f, err
}

// releaseClaims keeps those that the run has lost, which go on fencing it.
func releaseClaims(ctx context.Context, run *charter.Run) error {
	grants, err := run.Claims(ctx)
	for _, grant := range grants {
		if grant.TakenBy == "" {
			err = errors.Join(err, run.Release(ctx, grant.Scope))
		}
	}
	return err
}

func (a *attempt) execute(ctx context.Context, runID string) error {
	// As a file rather than a pipe, a packet of any size may be left unread.
	packet, err := os.Open(a.folder.path(packetFile))
	if err != nil {
		return err
	}
	defer func() { _ = packet.Close() }()

	cmd := exec.Command(a.Command[0], a.Command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = a.Dir, a.Env, packet, a.Stdout, a.Stderr
	cmd.Env = append(cmd.Environ(), "CHARTER_RUN="+runID, "CHARTER_PACKET="+packet.Name(),
		"CHARTER_MANIFEST="+a.folder.path(manifestFile), "CHARTER_OUT="+a.folder.path(outFolder))
	if a.Store != "" {
		cmd.Env = append(cmd.Env, "CHARTER_STORE="+a.Store)
	}
	if a.Out == "" {
		return supervise(ctx, cmd)
	}

	file, err := os.Create(a.folder.path(stdoutFile))
	if err != nil {
		return err
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	cmd.Stdout = &capture{file: file, room: charter.MaxFileSize, abort: abort}
	err = supervise(ctx, cmd)
	return cmp.Or(context.Cause(ctx), err, file.Close())
}

// submitTries bounds the repeats of a submit whose commit got no answer.
const submitTries = 3

func (a *attempt) handIn(ctx context.Context, c *charter.Charter, run *charter.Run) (f charter.RunFreshness, err error) {
	unsubmitted := func(err error) error { return &OutputError{Dir: string(a.folder), Err: err} }
	writes, err := a.folder.writes(a.Out)
	if err != nil {
		return f, unsubmitted(err)
	}
	state, err := run.State(ctx)
	if err != nil {
		return f, unsubmitted(err)
	}
	if state.Phase == charter.Completed && lo.EveryBy(writes, func(w charter.Write) bool { return w.Target == a.Out && w.Text == "" }) {
		return completion(ctx, run)
	}
	if state.Phase == charter.Open && a.Out != "" {
		files := len(writes) - 1
		if writes, err = heedSilence(ctx, c, writes); err != nil {
			// With no file and nothing printed, there is no output to keep.
			return f, lo.Ternary(files == 0 && errors.Is(err, charter.ErrInvalid), err, unsubmitted(err))
		}
	}

	// The result is the program's, however that has reached the run.
	run = c.RunOf(state)
	for range submitTries {
		f, err = run.Submit(ctx, charter.Proposal{Writes: writes, Done: true, Key: "taskboundary-" + run.ID()})
		if !errors.Is(err, charter.ErrUnknownOutcome) {
			break
		}
	}
	if refusal, ok := errors.AsType[*charter.RefusalError](err); ok {
		a.refused, refusal.Freshness = lo.Ternary(state.Phase == charter.Open, run, nil), afterExit(refusal.Freshness)
		a.refusal, a.written = refusal.Freshness, documentsOf(lo.Map(writes, func(w charter.Write, _ int) string { return w.Target }))
		a.toRewrite = a.nextRewrites(ctx, c, writes)
		return a.refusal, refusal
	} else if err != nil {
		return f, unsubmitted(err)
	}
	return f, nil
}

// completion returns the verdict with which the program itself completed the run.
func completion(ctx context.Context, run *charter.Run) (charter.RunFreshness, error) {
	verdicts, err := run.Verdicts(ctx)
	last, _, _ := lo.FindLastIndexOf(verdicts, func(v charter.Verdict) bool { return v.Freshness.Status.Accepted() })
	return last.Freshness, err
}
