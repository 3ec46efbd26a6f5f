//go:build linux

package robustness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"
	"golang.org/x/sys/unix"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/e2e/robustness/model"
)

// now is the same in all processes, and never steps.
func now() int64 {
	var ts unix.Timespec
	lo.Must0(unix.ClockGettime(unix.CLOCK_MONOTONIC, &ts))
	return ts.Nano()
}

// A client makes calls one after another, and reports each as it begins, as its
// packet is handed over, and as it ends.
type client struct {
	c      *charter.Charter
	name   string
	report func(model.Call)
	named  int
	run    *charter.Run
}

const retryPause = 20 * time.Millisecond

// repeatable are the calls that are tried until they get an answer.
var repeatable = []model.Kind{model.Acknowledge, model.Submit, model.ApplyRebase, model.Claim, model.Release, model.Cancel}

var errLost = errors.New("the transport dropped the packet")

func (cl *client) unique() string {
	cl.named++
	return fmt.Sprintf("%s.%d", cl.name, cl.named)
}

// do makes a call, or takes up one that a killed process had begun.
func (cl *client) do(ctx context.Context, call model.Call) model.Call {
	if call.ID == "" {
		call.ID, call.Begin = cl.unique(), now()
	}
	for {
		call.Tries++
		cl.report(call)
		err := cl.try(ctx, &call)
		conclude(&call, err)
		if call.Outcome != model.Unknown && call.Outcome != model.Failed {
			break
		}
		if !errors.Is(err, errLost) {
			time.Sleep(retryPause)
		}
		if !slices.Contains(repeatable, call.Kind) || ctx.Err() != nil {
			break
		}
	}
	call.End = now()
	ended := call
	ended.Packet = nil // It is on record already.
	cl.report(ended)
	return call
}

func conclude(call *model.Call, err error) {
	is := func(kinds ...error) bool {
		return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
	}
	refusal, refused := errors.AsType[*charter.RefusalError](err)
	switch {
	case err == nil, call.Kind == model.Release && call.Tries > 1 && is(charter.ErrNotFound):
		call.Outcome = model.Done
	case refused:
		call.Outcome, call.Verdict = model.Refused, &refusal.Freshness
	case is(charter.ErrUnknownOutcome):
		call.Outcome, call.Error = model.Unknown, err.Error()
	case is(charter.ErrDamaged, charter.ErrInvalid, charter.ErrNotFound, charter.ErrEnded, charter.ErrUnreadable, charter.ErrBudget):
		call.Outcome, call.Error = model.Wrong, err.Error()
	default:
		call.Outcome, call.Error = model.Failed, err.Error()
	}
	if call.Verdict != nil {
		call.Verdict.ChangedRelevantDocuments, call.Verdict.CurrentDocumentVersions = nil, nil // The model needs neither.
	}
}

func (cl *client) transport(call *model.Call) charter.Transport {
	caps := charter.Capabilities{Adapter: "robustness", Mode: lo.CoalesceOrEmpty(call.Mode, charter.Pull)}
	return charter.NewTransport(caps, func(_ context.Context, p charter.Packet) error {
		call.Run, call.Packet = p.Manifest.RequestID, &p
		cl.report(*call)
		return map[model.Fate]error{model.Late: charter.ErrAcknowledgeLater, model.Lost: errLost}[call.Fate]
	})
}

func (cl *client) try(ctx context.Context, call *model.Call) (err error) {
	if call.Run != "" && (cl.run == nil || cl.run.ID() != call.Run) {
		if cl.run, err = cl.c.Run(ctx, call.Run); err != nil {
			return err
		}
	}
	var excerpt charter.Excerpt
	switch call.Kind {
	case model.Start:
		cl.run, err = cl.c.Start(ctx, *call.Request, cl.transport(call))
	case model.Refresh:
		_, err = cl.run.Refresh(ctx, cl.transport(call), &charter.RefreshOptions{Budget: call.Budget})
	case model.Pull:
		excerpt, err = cl.run.Pull(ctx, charter.Lookup{Target: call.Target}, cl.transport(call))
		call.Version = excerpt.Version
	case model.Rebase:
		_, err = cl.run.Rebase(ctx, cl.transport(call))
	case model.Acknowledge:
		err = cl.run.Acknowledge(ctx, call.Target)
	case model.Submit, model.ApplyRebase:
		err = cl.propose(ctx, call)
	case model.Claim:
		_, err = cl.run.Claim(ctx, call.Target)
	case model.Release:
		err = cl.run.Release(ctx, call.Target)
	case model.Cancel:
		err = cl.run.Cancel(ctx)
	case model.Get:
		excerpt, err = cl.c.Get(ctx, charter.Lookup{Target: call.Target, Version: call.Base})
		call.Version, call.Text = excerpt.Version, excerpt.Text
	case model.Put:
		var v charter.Version
		v, err = cl.c.Put(ctx, charter.Edit{DocumentID: call.Target, Text: call.Text, Base: call.Base, Actor: "person", Summary: call.Summary()})
		call.Version = v.Number
	}
	return err
}

// propose settles a lost answer by the proposal's key, that of a rebase too.
func (cl *client) propose(ctx context.Context, call *model.Call) (err error) {
	var f charter.RunFreshness
	if call.Kind == model.ApplyRebase && call.Tries == 1 {
		f, err = cl.run.ApplyRebase(ctx, nil)
	} else {
		f, err = cl.run.Submit(ctx, *call.Proposal)
	}
	if err == nil {
		call.Verdict = &f
	}
	return err
}

// watch follows the log until ctx ends, and reports it in stretches.
func (cl *client) watch(ctx context.Context, after int64) {
	const stretch = 50
	var events []charter.Event
	for ; ctx.Err() == nil; time.Sleep(retryPause) {
		for e, err := range cl.c.Watch(ctx, after+int64(len(events))) {
			if err != nil {
				break
			}
			if events = append(events, e); len(events) == stretch {
				cl.report(model.Call{ID: cl.unique(), Kind: model.Watch, After: after, Events: events, Outcome: model.Done, End: now()})
				after, events = e.Seq, nil
			}
		}
	}
}
