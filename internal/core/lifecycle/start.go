package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/claims"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/packet"
	"github.com/charter/charter/internal/core/queue"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/store/record"
)

// Start implements charter.Charter.Start.
func Start(ctx context.Context, db *ledger.DB, req Request, t check.Transport) (*ledger.Handle, error) {
	caps, err := check.CapabilitiesOf(t)
	if err != nil {
		return nil, err
	}
	o, err := newOpening(db, req, caps)
	if err != nil {
		return nil, err
	}
	if req.EndsWhenIdle {
		if err := EndIdle(ctx, db); err != nil {
			return nil, err
		}
	}
	p, err := o.commit(ctx)
	for req.Wait && (queue.IsEmpty(err) || errors.Is(err, record.ErrUnavailable)) {
		if err = queue.Await(ctx, db, o.looked); err == nil {
			p, err = o.commit(ctx)
		}
	}
	if err != nil {
		return nil, err
	}

	r := &ledger.Handle{DB: db, ID: o.run.ID, ConsumerID: o.run.ConsumerID, Lease: o.run.Lease, Runner: req.runner(caps)}
	r.Runner.Since = o.run.Progress.Steps // A repeat brings the first packet, whoever had it before.
	if err := packet.HandOver(ctx, r, p, t); err != nil {
		if o.run.Progress.Acknowledged == 0 {
			err = errors.Join(err, Fail(context.WithoutCancel(ctx), r, err.Error()))
		}
		return nil, err
	}
	return r, nil
}

// Request is charter.Request, which has the comments.
type Request struct {
	Consumer         string
	WorkItem         string
	Next, Wait       bool
	SourceEvents     []int64
	Attach           []string
	Rewrites         []string
	Read             []string
	Write            []string
	Claim            []string
	Lease            time.Duration
	Budget           int
	Instructions     string
	Replaces         string
	Worktree, Branch string
	Session          string
	Parent           string
	EndsWhenIdle     bool
	Runner           string
	Key              string
}

func (req Request) runner(caps record.Capabilities) ledger.Runner {
	return ledger.Runner{Name: cmp.Or(req.Runner, caps.Adapter, "host"), Lasting: true}
}

// admit gives a new run its session, its work item and its claims.
func admit(l *ledger.Ledger, run record.RunState, claimed []string) error {
	if err := checkSessionFree(l, run); err != nil {
		return err
	}
	if run.Parent != "" {
		if _, err := l.Run(run.Parent); err != nil {
			return check.Errorf(record.ErrNotFound, "there is no run %.60q to be the parent; give the whole id of the run that delegates", run.Parent)
		}
	}
	others := lo.Map(lo.Without(claimed, run.WorkItemID), func(s string, _ int) record.Claim { return claims.NewClaim(l, run, s) })
	return queue.Grant(l, run, others...)
}

// rehearseStart fails as a start would. It is for a read transaction, which commits nothing.
func rehearseStart(db *ledger.DB, l *ledger.Ledger, req Request, caps record.Capabilities) error {
	o, err := newOpening(db, req, caps)
	if err != nil {
		return err
	}
	consumer, err := l.ConsumerOrNew(req.Consumer)
	if err != nil {
		return err
	}
	l.Consumers.Put(consumer)
	if err := o.prepare(l); err != nil {
		return err
	}
	return admit(l, o.run, o.claimed)
}

// plan checks all that can be checked without the store.
func (req Request) plan(db *ledger.DB, caps record.Capabilities) (run record.RunState, claimed []string, err error) {
	run = record.RunState{
		ID: ident.New(), ConsumerID: req.Consumer, Adapter: caps.Adapter, Mode: caps.Mode, Phase: record.Open,
		Worktree: req.Worktree, Branch: req.Branch, Session: req.Session, Parent: req.Parent, Key: req.Key, EndsWhenIdle: req.EndsWhenIdle,
		SourceEventIDs: slices.Compact(slices.Sorted(slices.Values(req.SourceEvents))),
		Lease:          cmp.Or(req.Lease, record.DefaultLease), Budget: cmp.Or(req.Budget, record.DefaultBudget),
	}
	var errs [5]error
	run.Attach, errs[0] = check.CleanIDs(req.Attach)
	run.Read, errs[1] = check.TidyScopes(req.Read, db.ParseSelector)
	run.Write, errs[2] = check.TidyScopes(req.Write, check.ParsePathScope)
	claimed, errs[3] = check.TidyScopes(req.Claim, check.ParsePathScope)
	if req.WorkItem != "" {
		run.WorkItemID, errs[4] = check.CleanID(req.WorkItem)
	}
	if req.Next && req.WorkItem != "" {
		return run, nil, check.Errorf(record.ErrInvalid, "the request names a work item and also asks for the next; leave one out")
	}
	if req.Wait && !req.Next {
		return run, nil, check.Errorf(record.ErrInvalid, "only a request for the next work item can wait; ask for that too")
	}
	if run.Lease < time.Millisecond {
		return run, nil, check.Errorf(record.ErrInvalid, "the lease is %v; give a duration such as 30m", run.Lease)
	}
	if run.Mode == record.TaskBoundary || run.Mode == record.PromptResident {
		// No later delivery could add the rest of a packet that was split.
		run.Budget = caps.Limit(run.Budget)
	}
	return run, claimed, cmp.Or(cmp.Or(errs[:]...), check.Remark("the instructions", req.Instructions), check.Budget(req.Budget), check.Name("the run", req.Replaces), check.Name("the key", req.Key),
		check.Name("the session", req.Session), check.Name("the runner", req.Runner), check.Name("the parent run", req.Parent), check.Place(req.Worktree, req.Branch),
		check.Count("attachments", len(run.Attach)+len(req.Rewrites), record.MaxPaths), check.Count("source events", len(run.SourceEventIDs), record.MaxScopes))
}

// buildFirstPacket also sets where the run starts.
func buildFirstPacket(l *ledger.Ledger, run *record.RunState, req Request, claimed []string, caps record.Capabilities) (*packet.Builder, error) {
	consumer, err := l.Consumer(run.ConsumerID)
	if err != nil {
		return nil, err
	}
	l.Worktree = run.Worktree
	err = cmp.Or(checkPromptsAndMandatory(l, consumer), l.CheckHeadings(run.Read, true), l.CheckHeadings(run.Write, false), l.CheckHeadings(lo.Without(claimed, run.WorkItemID), true))
	if err == nil && run.WorkItemID != "" {
		_, err = queue.Item(l, run.WorkItemID)
	}
	if err != nil {
		return nil, err
	}
	subs := l.SubscriptionsOf(run.ConsumerID)
	run.StartSeq = l.Project.Seq
	run.Progress = record.Progress{
		Position: l.Project.Seq,
		Cursors:  lo.SliceToMap(subs, func(s record.Subscription) (string, int64) { return s.ID, s.Cursor }),
		Required: runview.RequiredSelectors(subs),

		RequestSHA256: req.fingerprint(caps),
		Instructions:  req.Instructions,
		FromQueue:     req.Next,
	}
	l.MarkNew(run.ID)

	plan := packet.SnapshotPlan{Via: record.ViaStart, Budget: run.Budget}
	if plan.Rewrites, err = packet.ParseRewrites(req.Rewrites); err != nil {
		return nil, err
	}
	if err := plan.Rewrites.Check(l); err != nil {
		return nil, err
	}
	run.Attach = append(run.Attach, lo.Without(plan.Rewrites.Present(l), run.Attach...)...)
	if req.Replaces != "" {
		replaced, err := l.Run(req.Replaces)
		if err != nil {
			return nil, err
		}
		run.Progress.FromQueue = req.Next || replaced.Progress.FromQueue && replaced.WorkItemID == run.WorkItemID
		if replaced.Progress.Refusals > 0 {
			plan.Refusal = l.LastVerdict(replaced, false).Freshness.Report()
		}
	}
	v := runview.Of(l, *run).ForRunner(req.runner(caps)).Through(caps)
	b, err := packet.BuildSnapshot(v, plan)
	if err != nil {
		return nil, err
	}
	b.FirstTexts = b.Owed
	packet.WatchScopes(v, b)
	for _, sub := range v.Subscribed {
		if sub.DeliveryMode != record.TaskBoundary && sub.DeliveryMode != caps.Mode {
			b.Notes = append(b.Notes, fmt.Sprintf("the transport lacks the mode %s of the subscription to %s, which went in the packet instead", sub.DeliveryMode, sub.DocumentSelector))
		}
	}
	return b, b.Split(caps.Limit(run.Budget))
}

// checkPromptsAndMandatory joins an error for each such document that cannot be
// given. No change to a request helps, so each names the setting that asks for it.
func checkPromptsAndMandatory(l *ledger.Ledger, consumer record.Consumer) error {
	var errs []error
	need := func(ids []string, code record.ErrorCode, role, release string) {
		for _, doc := range l.DocumentsByID(ids) {
			if doc.Fault != "" {
				cause := fmt.Errorf("%s cannot be a document (%s), and is %s", doc.ID, doc.Fault, role)
				errs = append(errs, &record.Error{Kind: record.ErrUnreadable, Code: code, Cause: cause, Next: "mend it, or " + release})
			} else if !doc.Exists() {
				cause := fmt.Errorf("%s (%s) is missing", doc.ID, role)
				errs = append(errs, &record.Error{Kind: record.ErrNotFound, Code: code, Cause: cause, Next: "restore it, or " + release})
			}
		}
	}
	need(consumer.Prompts, record.CodePromptUnusable, "a prompt of "+consumer.ID, "change the consumer's prompts")
	need(l.Project.Mandatory, record.CodeMandatoryUnusable, "mandatory", "stop requiring it")
	return errors.Join(errs...)
}

// BudgetToStart implements charter.Charter.BudgetToStart.
func BudgetToStart(ctx context.Context, db *ledger.DB, req Request, t check.Transport) (int, error) {
	caps, err := check.CapabilitiesOf(t)
	if err != nil {
		return 0, err
	}
	for req.Budget = cmp.Or(req.Budget, record.DefaultBudget); ; {
		err := db.ReadCurrent(ctx, func(l *ledger.Ledger) error { return rehearseStart(db, l, req, caps) })
		short, isShort := errors.AsType[packet.ShortfallError](err)
		switch {
		case err == nil:
			return req.Budget, nil
		case !isShort || short.Enough <= req.Budget: // The transport sets the limit.
			return 0, err
		}
		req.Budget = short.Enough
	}
}
