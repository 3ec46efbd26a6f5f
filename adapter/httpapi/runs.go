package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi/internal/wire"
)

// addRunRoutes adds the routes by which a run acts.
func (h *Handler) addRunRoutes() {
	handle(h, route{id: "start", pattern: "POST /runs", who: agents, status: http.StatusCreated, summary: "Start a run, and get its first packet"}, h.start)
	step := func(name, summary string) route {
		return route{id: name, pattern: "POST /runs/{run}/" + name, who: agents, summary: summary, carriesText: name == "submit"}
	}
	handleRun(h, step("acknowledge", "Say that a packet reached the runner; only then is it seen"), acknowledge)
	handleRun(h, step("refresh", "Get a packet of what has changed, or none if nothing has"), refresh)
	handleRun(h, step("pull", "Read a document or a span, which the run then relies on"), pull)
	handleRun(h, step("claim", "Reserve a scope"), claim)
	handleRun(h, step("release", "Give up a claim"), release)
	handleRun(h, step("renew", "Extend the lease of the run's claims"), renew)
	handleRun(h, step("check", "Get the verdict with nothing to write, and renew the claims"), check)
	handleRun(h, step("submit", "Check a proposal and apply it, in one transaction"), submit)
	handleRun(h, step("rebase", "Get the last refused proposal, merged onto the current text"), rebase)
	handleRun(h, step("apply-rebase", "Merge the last refused proposal, and submit the result"), applyRebase)
	handleRun(h, step("cancel", "End the run and its claims"), cancel)
	handleRun(h, step("fail", "End the run and its claims, since its runner broke down"), fail)
	handleRun(h, step("forget", "Say that the runner has lost its context, so that the next refresh is a snapshot"), forget)
	handleRun(h, step("note-turn", "Say that the model is about to be asked, with all that has been delivered"), noteTurn)
}

// A handover is the transport of one request. A reply can be lost on its way,
// so it leaves the acknowledgement to the client.
type handover struct {
	wire.Carrier
	packet *charter.Packet
}

func (t *handover) Capabilities() charter.Capabilities {
	return charter.Capabilities{Adapter: cmp.Or(t.Adapter, "http"), Mode: t.Mode, MaxBytes: t.MaxBytes}
}

func (t *handover) Deliver(_ context.Context, p charter.Packet) error {
	if t.packet = &p; !t.Texts {
		p.Texts = nil
	}
	return charter.ErrAcknowledgeLater
}

// deliver returns the packet that send delivers to a run, if it delivers one.
func deliver(ctx context.Context, run *charter.Run, by wire.Carrier, send func(charter.Transport) error) (*charter.Packet, error) {
	state, err := run.State(ctx)
	if err != nil {
		return nil, err
	}
	by.Mode = cmp.Or(by.Mode, state.Mode)
	t := &handover{Carrier: by}
	err = send(t)
	return t.packet, err
}

func deliveryOf(run *charter.Run, p *charter.Packet) wire.Delivery {
	if p == nil {
		return wire.Delivery{RequestID: run.ID()}
	}
	return wire.Delivery{RequestID: run.ID(), Packet: p.Text, Manifest: &p.Manifest, Texts: p.Texts, Documents: p.Merged}
}

// reachSession keeps a token out of another consumer's session, whose next run would carry on from its own.
func (h *Handler) reachSession(ctx context.Context, who caller, session string) error {
	if session == "" {
		return nil
	}
	runs, err := h.c.Runs(ctx, charter.RunQuery{Session: session, Limit: 1})
	if err != nil || len(runs) == 0 {
		return err
	}
	return who.reach(runs[0].ConsumerID)
}

func (h *Handler) start(ctx context.Context, in *optional[wire.StartRequest]) (wire.Delivery, error) {
	who, q := callerOf(ctx), lo.FromPtr(in.Body)
	req := charter.Request{
		Consumer: cmp.Or(q.Consumer, who.ConsumerID), WorkItem: q.WorkItem, Next: q.Next, SourceEvents: q.SourceEvents, Attach: q.Attach,
		Read: q.Read, Write: q.Write, Claim: q.Claim, Budget: q.Budget, Instructions: q.Instructions, Runner: who.runner(),
		Rewrites: q.Rewrites, Session: q.Session, EndsWhenIdle: q.EndsWhenIdle, Key: q.Key,
	}
	err := cmp.Or(who.reach(req.Consumer), h.reachSession(ctx, who, q.Session))
	if err != nil {
		return wire.Delivery{}, err
	}
	if req.Lease, err = time.ParseDuration(cmp.Or(q.Lease, "0")); err != nil {
		return wire.Delivery{}, newProblem(http.StatusUnprocessableEntity, "the lease %.60q is not a duration; give one such as 30m", q.Lease)
	}
	wait, err := parseWait(cmp.Or(q.Wait, "0"))
	if err != nil {
		return wire.Delivery{}, err
	}
	if req.Replaces, err = h.runIDFor(ctx, who, q.Replaces); err != nil {
		return wire.Delivery{}, err
	}
	if req.Parent, err = h.runIDFor(ctx, who, q.Parent); err != nil {
		return wire.Delivery{}, err
	}
	q.Mode = cmp.Or(q.Mode, charter.Pull)
	t := &handover{Carrier: q.Carrier}
	run, err := h.startWithin(ctx, wait, req, t)
	if err != nil {
		return wire.Delivery{}, err
	}
	return deliveryOf(run, t.packet), nil
}

// runIDFor returns the whole id of a run that a request may name, and that the caller must reach.
func (h *Handler) runIDFor(ctx context.Context, who caller, id string) (string, error) {
	if id == "" {
		return "", nil
	}
	run, err := h.runFor(ctx, who, id)
	if err != nil {
		return "", err
	}
	return run.ID(), nil
}

func acknowledge(ctx context.Context, run *charter.Run, in *body[wire.Acknowledgement]) (none, error) {
	return none{}, run.Acknowledge(ctx, in.Body.PacketID)
}

func refresh(ctx context.Context, run *charter.Run, in *optional[wire.RefreshRequest]) (wire.Delivery, error) {
	q := lo.FromPtr(in.Body)
	p, err := deliver(ctx, run, q.Carrier, func(t charter.Transport) error {
		_, err := run.Refresh(ctx, t, &charter.RefreshOptions{Full: q.Full, Read: q.Read, Attach: q.Attach, Budget: q.Budget, Pushed: q.Pushed})
		return err
	})
	return deliveryOf(run, p), err
}

func pull(ctx context.Context, run *charter.Run, in *body[wire.PullRequest]) (out wire.Pulled, err error) {
	p, err := deliver(ctx, run, in.Body.Carrier, func(t charter.Transport) (err error) {
		out.Excerpt, err = run.Pull(ctx, charter.Lookup{Target: in.Body.Target, Version: in.Body.Version, Outline: in.Body.Outline}, t)
		return err
	})
	out.Manifest = lo.FromPtr(p).Manifest
	return out, err
}

func rebase(ctx context.Context, run *charter.Run, in *optional[wire.Carrier]) (wire.Delivery, error) {
	p, err := deliver(ctx, run, lo.FromPtr(in.Body), func(t charter.Transport) error {
		_, err := run.Rebase(ctx, t)
		return err
	})
	return deliveryOf(run, p), err
}

func claim(ctx context.Context, run *charter.Run, in *body[wire.ClaimRequest]) (charter.Grant, error) {
	return run.Claim(ctx, in.Body.Scope)
}

func release(ctx context.Context, run *charter.Run, in *body[wire.ClaimRequest]) (none, error) {
	return none{}, run.Release(ctx, in.Body.Scope)
}

func renew(ctx context.Context, run *charter.Run, _ *none) (none, error) {
	return none{}, run.Renew(ctx)
}

func cancel(ctx context.Context, run *charter.Run, _ *none) (none, error) {
	return none{}, run.Cancel(ctx)
}

func fail(ctx context.Context, run *charter.Run, in *optional[wire.Failure]) (none, error) {
	return none{}, run.Fail(ctx, lo.FromPtr(in.Body).Reason)
}

func forget(ctx context.Context, run *charter.Run, _ *none) (none, error) {
	return none{}, run.Forget(ctx)
}

func noteTurn(ctx context.Context, run *charter.Run, _ *none) (none, error) {
	return none{}, run.NoteTurn(ctx)
}

func check(ctx context.Context, run *charter.Run, _ *none) (charter.RunFreshness, error) {
	return run.Check(ctx)
}

func applyRebase(ctx context.Context, run *charter.Run, in *optional[wire.RebaseRequest]) (charter.RunFreshness, error) {
	return run.ApplyRebase(ctx, &charter.RebaseOptions{ManifestID: lo.FromPtr(in.Body).ManifestID})
}

func submit(ctx context.Context, run *charter.Run, in *body[wire.Submission]) (charter.RunFreshness, error) {
	q := in.Body
	p := charter.Proposal{Touched: q.Touched, Done: q.Done, ItemDone: q.ItemDone, Summary: q.Summary, ManifestID: q.ManifestID, Key: q.Key}
	for _, w := range q.Writes {
		if w.Text == nil && !w.Delete {
			return charter.RunFreshness{}, newProblem(http.StatusUnprocessableEntity, "the write to %.200q has no text; give one, or set delete", w.Target)
		}
		p.Writes = append(p.Writes, charter.Write{Target: w.Target, Text: lo.FromPtr(w.Text), Delete: w.Delete, Base: w.Base})
	}
	return run.Submit(ctx, p)
}
