package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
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
}

// A handover is the transport of one request. A reply can be lost on its way,
// so it leaves the acknowledgement to the client.
type handover struct {
	mode   charter.Mode
	packet *charter.Packet
}

func (t *handover) Capabilities() charter.Capabilities {
	return charter.Capabilities{Adapter: "http", Mode: t.mode}
}

func (t *handover) Deliver(_ context.Context, p charter.Packet) error {
	t.packet = &p
	return charter.ErrAcknowledgeLater
}

// deliver returns the packet that send delivers to a run, if it delivers one.
func deliver(ctx context.Context, run *charter.Run, send func(charter.Transport) error) (*charter.Packet, error) {
	state, err := run.State(ctx)
	if err != nil {
		return nil, err
	}
	t := &handover{mode: state.Mode}
	err = send(t)
	return t.packet, err
}

type delivery struct {
	RequestID string            `json:"requestId"`
	Packet    string            `json:"packet,omitempty" doc:"The text for the model. A refresh with no news has none."`
	Manifest  *charter.Manifest `json:"manifest,omitempty" doc:"Acknowledge its packetId once the runner has the packet."`
	Documents []charter.Merged  `json:"documents,omitempty" doc:"What a rebase merged."`
}

func deliveryOf(run *charter.Run, p *charter.Packet) delivery {
	if p == nil {
		return delivery{RequestID: run.ID()}
	}
	return delivery{run.ID(), p.Text, &p.Manifest, p.Merged}
}

type startRequest struct {
	Consumer     string       `json:"consumer,omitempty" doc:"By default, the token's own."`
	Mode         charter.Mode `json:"mode,omitempty" enum:"task-boundary,pull,between-step,prompt-resident" doc:"By default, pull."`
	WorkItem     string       `json:"workItem,omitempty" doc:"The work item that the run claims and relies on."`
	Next         bool         `json:"next,omitempty" doc:"Take the first ready work item that the consumer subscribes to. The manifest names it."`
	Wait         string       `json:"wait,omitempty" doc:"With next, how long to wait for one. The server may stop sooner." example:"30s"`
	SourceEvents []int64      `json:"sourceEvents,omitempty" doc:"The events that the run responds to."`
	Attach       []string     `json:"attach,omitempty" doc:"Further documents for the packet."`
	Read         []string     `json:"read,omitempty" doc:"The scopes that the run relies on; by default, all that its first packet gives."`
	Write        []string     `json:"write,omitempty" doc:"The scopes that it may write; by default, whatever its consumer may."`
	Claim        []string     `json:"claim,omitempty" doc:"The scopes to reserve."`
	Lease        string       `json:"lease,omitempty" doc:"How long claims last without a call." example:"30m"`
	Budget       int          `json:"budget,omitempty" doc:"The most bytes in a packet."`
	Instructions string       `json:"instructions,omitempty" doc:"Text that ends the packet, and is never cut."`
	Replaces     string       `json:"replaces,omitempty" doc:"A refused run that this one repeats. The packet holds the refusal."`
}

func (h *Handler) start(ctx context.Context, in *optional[startRequest]) (delivery, error) {
	who, q := callerOf(ctx), lo.FromPtr(in.Body)
	req := charter.Request{
		Consumer: cmp.Or(q.Consumer, who.ConsumerID), WorkItem: q.WorkItem, Next: q.Next, SourceEvents: q.SourceEvents, Attach: q.Attach,
		Read: q.Read, Write: q.Write, Claim: q.Claim, Budget: q.Budget, Instructions: q.Instructions, Runner: who.runner(),
	}
	err := who.reach(req.Consumer)
	if err != nil {
		return delivery{}, err
	}
	if req.Lease, err = time.ParseDuration(cmp.Or(q.Lease, "0")); err != nil {
		return delivery{}, newProblem(http.StatusUnprocessableEntity, "the lease %.60q is not a duration; give one such as 30m", q.Lease)
	}
	wait, err := time.ParseDuration(cmp.Or(q.Wait, "0"))
	if err != nil || wait < 0 {
		return delivery{}, newProblem(http.StatusUnprocessableEntity, "the wait %.60q is not a duration; give one such as 30s", q.Wait)
	}
	if q.Replaces != "" {
		replaced, err := h.runFor(ctx, who, q.Replaces)
		if err != nil {
			return delivery{}, err
		}
		req.Replaces = replaced.ID()
	}
	t := &handover{mode: cmp.Or(q.Mode, charter.Pull)}
	run, err := h.startWithin(ctx, wait, req, t)
	if err != nil {
		return delivery{}, err
	}
	return deliveryOf(run, t.packet), nil
}

type acknowledgement struct {
	PacketID string `json:"packetId" doc:"From the packet's manifest."`
}

func acknowledge(ctx context.Context, run *charter.Run, in *body[acknowledgement]) (none, error) {
	return none{}, run.Acknowledge(ctx, in.Body.PacketID)
}

type refreshRequest struct {
	Full   bool     `json:"full,omitempty" doc:"Send a snapshot, for a runner that has lost its context."`
	Read   []string `json:"read,omitempty" doc:"Replaces the run's declared read scopes."`
	Attach []string `json:"attach,omitempty" doc:"Documents to send unless the run holds them. That adds no assumption."`
	Budget int      `json:"budget,omitempty" doc:"The most bytes in this packet."`
	Pushed bool     `json:"pushed,omitempty" doc:"The runner did not ask, so its claims are not renewed."`
}

func refresh(ctx context.Context, run *charter.Run, in *optional[refreshRequest]) (delivery, error) {
	q := lo.FromPtr(in.Body)
	p, err := deliver(ctx, run, func(t charter.Transport) error {
		_, err := run.Refresh(ctx, t, &charter.RefreshOptions{Full: q.Full, Read: q.Read, Attach: q.Attach, Budget: q.Budget, Pushed: q.Pushed})
		return err
	})
	return deliveryOf(run, p), err
}

type pullRequest struct {
	Target  string `json:"target" doc:"ID or ID#SPAN."`
	Version int    `json:"version,omitempty" doc:"By default, the current one."`
	Outline bool   `json:"outline,omitempty" doc:"Only the fields and headings, or the declarations."`
}

type pulled struct {
	charter.Excerpt
	Manifest charter.Manifest `json:"manifest" doc:"Acknowledge its packetId once the runner has the text."`
}

func pull(ctx context.Context, run *charter.Run, in *body[pullRequest]) (out pulled, err error) {
	p, err := deliver(ctx, run, func(t charter.Transport) (err error) {
		out.Excerpt, err = run.Pull(ctx, charter.Lookup{Target: in.Body.Target, Version: in.Body.Version, Outline: in.Body.Outline}, t)
		return err
	})
	out.Manifest = lo.FromPtr(p).Manifest
	return out, err
}

func rebase(ctx context.Context, run *charter.Run, _ *none) (delivery, error) {
	p, err := deliver(ctx, run, func(t charter.Transport) error {
		_, err := run.Rebase(ctx, t)
		return err
	})
	return deliveryOf(run, p), err
}

type claimRequest struct {
	Scope string `json:"scope"`
}

func claim(ctx context.Context, run *charter.Run, in *body[claimRequest]) (charter.Grant, error) {
	return run.Claim(ctx, in.Body.Scope)
}

func release(ctx context.Context, run *charter.Run, in *body[claimRequest]) (none, error) {
	return none{}, run.Release(ctx, in.Body.Scope)
}

func renew(ctx context.Context, run *charter.Run, _ *none) (none, error) {
	return none{}, run.Renew(ctx)
}

func cancel(ctx context.Context, run *charter.Run, _ *none) (none, error) {
	return none{}, run.Cancel(ctx)
}

func check(ctx context.Context, run *charter.Run, _ *none) (charter.RunFreshness, error) {
	return run.Check(ctx)
}

type rebaseRequest struct {
	ManifestID string `json:"manifestId,omitempty" doc:"Replaces the manifest that the refused proposal named, once the runner has taken in later packets."`
}

func applyRebase(ctx context.Context, run *charter.Run, in *optional[rebaseRequest]) (charter.RunFreshness, error) {
	return run.ApplyRebase(ctx, &charter.RebaseOptions{ManifestID: lo.FromPtr(in.Body).ManifestID})
}

type submission struct {
	Writes     []submittedWrite `json:"writes,omitempty"`
	Touched    []string         `json:"touched,omitempty" doc:"Paths that the run changed outside Charter."`
	Done       bool             `json:"done,omitempty" doc:"Also complete the run, with the summary as its report."`
	ItemDone   bool             `json:"itemDone,omitempty" doc:"Also complete the run's work item, and leave the run open for another."`
	Summary    string           `json:"summary,omitempty"`
	ManifestID string           `json:"manifestId,omitempty" doc:"The manifest that the proposal was made under. Later packets count as unseen."`
	Key        string           `json:"key,omitempty" doc:"Makes a retry safe: a repeat of an accepted proposal returns the first verdict."`
}

// A submittedWrite tells a text that was forgotten from an empty one.
type submittedWrite struct {
	Target string  `json:"target" doc:"ID or ID#SPAN."`
	Text   *string `json:"text,omitempty" doc:"Needed unless it deletes."`
	Delete bool    `json:"delete,omitempty"`
	Base   int     `json:"base,omitempty" doc:"The version that the text was made from. By default, the run's own last text, or else the version that it first had."`
}

func submit(ctx context.Context, run *charter.Run, in *body[submission]) (charter.RunFreshness, error) {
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
