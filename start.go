package charter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"
)

// A Request says what a run is for. Only Consumer is needed, which must exist:
// [Charter.Subscribe] or [Charter.SetConsumer] makes one.
type Request struct {
	Consumer string
	// WorkItem is a document of kind "work". The run claims it and relies on it.
	WorkItem string
	// SourceEvents are the events that the run responds to.
	SourceEvents []int64
	// Attach are further documents for the packet.
	Attach []string
	// Rewrites are the targets, ID or ID#SPAN, that the runner is going to replace.
	// Those that exist are attached, and of one that does not fit the spans go
	// alone. If not even they fit, no run starts and the error is [ErrBudget].
	// Nor does one start if a span is not there to replace, unless it is a field.
	Rewrites []string

	// Read are the scopes that the run relies on. With none, it relies on all
	// that its first packet gives: safe, but more changes will stop it.
	Read []string
	// Write are the scopes that it may write. Others' changes outside them are
	// joined with its own. With none, it may write whatever its consumer may.
	Write []string
	// Claim are the scopes to reserve, for Lease ([DefaultLease] if 0).
	Claim []string
	Lease time.Duration

	// Budget bounds the whole packet, in bytes ([DefaultBudget] if 0).
	Budget int
	// Instructions end the packet, and are never cut.
	Instructions string
	// Replaces is a refused run that this one repeats. The packet holds the refusal.
	Replaces string

	// Worktree is the absolute root of the checkout that the runner works in, and
	// Branch what is checked out there. Runs in different worktrees that touch
	// one path are told of each other, and do not conflict.
	Worktree, Branch string
	// Session names the runner's conversation, so that [RunQuery] finds its run
	// again. A session has one open run at most. A subagent's name is its
	// parent's, a slash, and one of its own.
	Session string
	// Parent is the run that delegated this work. The two do not stand in each
	// other's way with the paths that they touch, nor the parent with its claims.
	Parent string
	// Runner names the runner for [Run.As]. By default it is the transport's adapter.
	Runner string
}

func (req Request) runner(caps Capabilities) runner {
	return runner{name: cmp.Or(req.Runner, caps.Adapter, "host"), lasting: true}
}

// Start opens a run and delivers its first packet, which is cut from one
// snapshot. If a claim is held elsewhere, the error is a [*RefusalError] and no
// run starts. If the delivery fails, the run ends.
func (c *Charter) Start(ctx context.Context, req Request, t Transport) (*Run, error) {
	caps, err := capabilitiesOf(t)
	if err != nil {
		return nil, err
	}
	planned, claims, err := req.plan(caps)
	if err != nil {
		return nil, err
	}

	var first *cut
	err = c.view(ctx, func(l *ledger) (err error) {
		if first, err = l.cutFirstPacket(&planned, req, claims, caps); err == nil {
			first.packet(c.countTokens)
		}
		return err
	})
	if err != nil {
		return nil, err
	}

	var p *Packet
	err = c.update(ctx, operation{blind: true, apply: func(l *ledger) error {
		run := planned
		run.CreatedAt = l.project.Now
		l.recordsOf(run.ID).complete = true
		if err := l.admit(run, claims); err != nil {
			return err
		}
		p = c.record(l, &run, first, caps)
		return nil
	}})
	if err != nil {
		return nil, err
	}

	r := &Run{c, planned.ID, planned.ConsumerID, planned.Lease, req.runner(caps)}
	if err := r.handOver(ctx, p, t); err != nil {
		return nil, errors.Join(err, r.Fail(context.WithoutCancel(ctx), err.Error()))
	}
	return r, nil
}

// admit gives a new run its session and its claims.
func (l *ledger) admit(run RunState, claims []string) error {
	if err := l.checkSessionFree(run); err != nil {
		return err
	}
	if run.Parent != "" {
		if _, err := l.run(run.Parent); err != nil {
			return errorf(ErrNotFound, "there is no run %.60q to be the parent; give the whole id of the run that delegates", run.Parent)
		}
	}
	return l.take(run, lo.Map(claims, func(s string, _ int) Claim { return l.newClaim(run, s) }))
}

// rehearseStart fails as a start would. It is for a snapshot, which commits nothing.
func (l *ledger) rehearseStart(req Request, caps Capabilities) error {
	run, claims, err := req.plan(caps)
	if err != nil {
		return err
	}
	consumer, err := l.consumerOrNew(req.Consumer)
	if err != nil {
		return err
	}
	l.consumers.put(consumer)
	if _, err := l.cutFirstPacket(&run, req, claims, caps); err != nil {
		return err
	}
	return l.admit(run, claims)
}

// plan checks all that can be checked without the store.
func (req Request) plan(caps Capabilities) (run RunState, claims []string, err error) {
	run = RunState{
		ID: newRunID(), ConsumerID: req.Consumer, Adapter: caps.Adapter, Mode: caps.Mode, Phase: Open,
		Worktree: req.Worktree, Branch: req.Branch, Session: req.Session, Parent: req.Parent,
		SourceEventIDs: slices.Compact(slices.Sorted(slices.Values(req.SourceEvents))),
		Lease:          cmp.Or(req.Lease, DefaultLease), Budget: cmp.Or(req.Budget, DefaultBudget),
	}
	var errs [5]error
	run.Attach, errs[0] = cleanIDs(req.Attach)
	run.Read, errs[1] = tidyScopes(req.Read, parseSelector)
	run.Write, errs[2] = tidyScopes(req.Write, parsePathScope)
	claims, errs[3] = tidyScopes(req.Claim, parsePathScope)
	if req.WorkItem != "" {
		run.WorkItemID, errs[4] = CleanID(req.WorkItem)
		claims = lo.Union(claims, []string{run.WorkItemID})
	}
	if run.Lease < time.Millisecond {
		return run, nil, errorf(ErrInvalid, "the lease is %v; give a duration such as 30m", run.Lease)
	}
	if run.Mode == TaskBoundary || run.Mode == PromptResident {
		// No later delivery could add the rest of a packet that was split.
		run.Budget = caps.limit(run.Budget)
	}
	return run, claims, cmp.Or(cmp.Or(errs[:]...), checkRemark("the instructions", req.Instructions), checkBudget(req.Budget), checkName("the run", req.Replaces),
		checkName("the session", req.Session), checkName("the runner", req.Runner), checkName("the parent run", req.Parent), checkPlace(req.Worktree, req.Branch),
		checkCount("attachments", len(run.Attach)+len(req.Rewrites), MaxPaths), checkCount("source events", len(run.SourceEventIDs), MaxScopes))
}

func newRunID() string { return randomHex(idLength / 2) }

func checkBudget(budget int) error {
	if budget < 0 {
		return errorf(ErrInvalid, "the budget is %d; give a number of bytes", budget)
	}
	return nil
}

// cutFirstPacket also sets where the run starts.
func (l *ledger) cutFirstPacket(run *RunState, req Request, claims []string, caps Capabilities) (*cut, error) {
	consumer, err := l.consumer(run.ConsumerID)
	if err != nil {
		return nil, err
	}
	err = cmp.Or(l.checkPromptsAndMandatory(consumer), l.checkHeadings(run.Read, true), l.checkHeadings(run.Write, false), l.checkHeadings(lo.Without(claims, run.WorkItemID), true))
	if err := cmp.Or(err, l.checkWorkItem(run.WorkItemID)); err != nil {
		return nil, err
	}
	subs := l.subscriptionsOf(run.ConsumerID)
	run.StartSeq = l.project.Seq
	run.Progress = Progress{
		Position: l.project.Seq,
		Cursors:  lo.SliceToMap(subs, func(s Subscription) (string, int64) { return s.ID, s.Cursor }),
		Required: requiredSelectors(subs),

		Instructions: req.Instructions,
	}
	l.recordsOf(run.ID).complete = true

	plan := snapshotPlan{via: ViaStart, budget: run.Budget}
	if plan.rewrites, err = parseRewrites(req.Rewrites); err != nil {
		return nil, err
	}
	if err := plan.rewrites.check(l); err != nil {
		return nil, err
	}
	run.Attach = append(run.Attach, lo.Without(plan.rewrites.present(l), run.Attach...)...)
	v := l.viewpoint(*run).of(req.runner(caps)).through(caps)
	if req.Replaces != "" {
		replaced, err := l.run(req.Replaces)
		if err != nil {
			return nil, err
		}
		if replaced.Progress.Refusals > 0 {
			plan.refusal = l.lastVerdict(replaced, false).Freshness.Report()
		}
	}
	c, err := v.cutSnapshot(plan)
	if err != nil {
		return nil, err
	}
	c.firstTexts = c.owed
	for _, in := range v.interests {
		if in.DeliveryMode != TaskBoundary && in.DeliveryMode != caps.Mode {
			c.notes = append(c.notes, fmt.Sprintf("the transport lacks the mode %s of the subscription to %s, which went in the packet instead", in.DeliveryMode, in.DocumentSelector))
		}
	}
	return c, c.split(caps.limit(run.Budget))
}

func requiredSelectors(subs []Subscription) []string {
	return lo.FilterMap(subs, func(s Subscription, _ int) (string, bool) { return s.DocumentSelector, s.Required })
}

// checkPromptsAndMandatory joins an error for each such document that cannot be
// given. No change to a request helps, so each names the setting that asks for it.
func (l *ledger) checkPromptsAndMandatory(consumer Consumer) error {
	var errs []error
	check := func(ids []string, code ErrorCode, role, release string) {
		for _, doc := range l.documentsByID(ids) {
			if doc.Fault != "" {
				cause := fmt.Errorf("%s cannot be a document (%s), and is %s", doc.ID, doc.Fault, role)
				errs = append(errs, &Error{Kind: ErrUnreadable, Code: code, Cause: cause, Next: "mend it, or " + release})
			} else if !doc.Exists() {
				cause := fmt.Errorf("%s (%s) is missing", doc.ID, role)
				errs = append(errs, &Error{Kind: ErrNotFound, Code: code, Cause: cause, Next: "restore it, or " + release})
			}
		}
	}
	check(consumer.Prompts, CodePromptUnusable, "a prompt of "+consumer.ID, "change the consumer's prompts")
	check(l.project.Mandatory, CodeMandatoryUnusable, "mandatory", "stop requiring it")
	return errors.Join(errs...)
}

func (l *ledger) checkWorkItem(id string) error {
	if id == "" {
		return nil
	}
	doc, err := l.readable(id)
	if err == nil && doc.Kind != "work" {
		return errorf(ErrInvalid, `%s is not a work item; give it the front matter "kind: work", or attach it instead`, id)
	}
	return err
}
