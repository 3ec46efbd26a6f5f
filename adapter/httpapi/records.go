package httpapi

import (
	"cmp"
	"context"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi/internal/param"
	"github.com/charter/charter/adapter/httpapi/internal/wire"
	"github.com/charter/charter/store/record"
)

// addRecordRoutes adds the routes that look at runs. None renews a claim.
func (h *Handler) addRecordRoutes() {
	get := func(id, path, summary string) route {
		return route{id: id, pattern: "GET " + path, who: anyToken, summary: summary}
	}
	handle(h, get("list-runs", "/runs", "List runs, newest first"), h.listRuns)
	handleRun(h, get("get-run", "/runs/{run}", "Get a run's record"), getRun)
	handleRun(h, get("get-freshness", "/runs/{run}/freshness", "Get the verdict that a check would give, as a 200 whatever it is"), getFreshness)
	handleRun(h, get("explain", "/runs/{run}/explain", "Say what a run knows, what has changed since, and whether its result is safe"), explain)
	handleRun(h, get("get-claims", "/runs/{run}/claims", "Get all of a run's claims, lapsed and lost ones too"), getClaims)
	handleRun(h, get("list-verdicts", "/runs/{run}/verdicts", "List a run's verdicts, with the proposals that were refused"), listVerdicts)
	handleRun(h, get("list-manifests", "/runs/{run}/manifests", "List a run's manifests, oldest first"), listManifests)
	handleRun(h, get("get-manifest", "/runs/{run}/manifests/{manifest}", "Get a manifest"), getManifest)
	handleRun(h, get("get-packet", "/runs/{run}/manifests/{manifest}/packet", "Get a recorded packet again"), getPacket)
	handleRun(h, get("list-omissions", "/runs/{run}/manifests/{manifest}/omissions", "List all that a packet left out"), listOmissions)
	handle(h, get("get-board", "/board", "Get every open run with its freshness and its latest step, or wait for a change to them"), h.getBoard)
	handle(h, get("list-claims", "/claims", "List the live claims of all runs"), h.listClaims)
}

type runFilter struct {
	param.Page[string]
	Consumer string        `query:"consumer" doc:"With a consumer's token, its own."`
	Phase    charter.Phase `query:"phase" enum:"open,completed,cancelled,failed,abandoned"`
	Session  string        `query:"session"`
	Key      string        `query:"key" doc:"The key of its start."`
}

func (h *Handler) listRuns(ctx context.Context, in *runFilter) (page[charter.RunState], error) {
	who := callerOf(ctx)
	q := charter.RunQuery{ConsumerID: cmp.Or(in.Consumer, who.ConsumerID), Phase: in.Phase, Session: in.Session, Key: in.Key, After: in.After, Limit: in.Limit + 1}
	if err := who.reach(q.ConsumerID); err != nil {
		return page[charter.RunState]{}, err
	}
	runs, err := h.c.Runs(ctx, q)
	for i := range runs {
		runs[i].Progress = record.Progress{}
	}
	return pageOf(runs, in.Limit, func(r charter.RunState) string { return r.ID }), err
}

type runDetail struct {
	Progress bool `query:"progress" doc:"Include how far the run has come."`
}

func getRun(ctx context.Context, run *charter.Run, in *runDetail) (charter.RunState, error) {
	state, err := run.State(ctx)
	if !in.Progress {
		state.Progress = record.Progress{}
	}
	return state, err
}

func getClaims(ctx context.Context, run *charter.Run, _ *none) (page[charter.Grant], error) {
	grants, err := run.Claims(ctx)
	return page[charter.Grant]{Items: grants}, err
}

func explain(ctx context.Context, run *charter.Run, _ *none) (charter.Explanation, error) {
	return run.Explain(ctx)
}

func getFreshness(ctx context.Context, run *charter.Run, _ *none) (charter.RunFreshness, error) {
	explanation, err := run.Explain(ctx)
	return explanation.Freshness, err
}

func listVerdicts(ctx context.Context, run *charter.Run, in *param.Page[int]) (page[charter.Verdict], error) {
	verdicts, err := run.Verdicts(ctx)
	return pageWithin(verdicts, *in, func(v charter.Verdict) int { return v.Number }), err
}

func listManifests(ctx context.Context, run *charter.Run, in *param.Page[int]) (page[charter.Manifest], error) {
	chain, err := run.Manifests(ctx, in.After, in.Limit+1)
	return pageOf(chain, in.Limit, func(m charter.Manifest) int { return m.Step }), err
}

func getManifest(ctx context.Context, run *charter.Run, in *param.Manifest) (charter.Manifest, error) {
	return run.Manifest(ctx, in.ManifestID)
}

func getPacket(ctx context.Context, run *charter.Run, in *param.Manifest) (wire.Delivery, error) {
	p, err := run.Packet(ctx, in.ManifestID)
	return deliveryOf(run, &p), err
}

type omissionsPage struct {
	param.Manifest
	param.Page[string]
}

func listOmissions(ctx context.Context, run *charter.Run, in *omissionsPage) (page[charter.Omission], error) {
	omissions, err := run.Omissions(ctx, in.ManifestID)
	return pageWithin(omissions, in.Page, func(o charter.Omission) string { return o.DocumentID }), err
}

func (h *Handler) listClaims(ctx context.Context, in *param.Page[string]) (page[charter.Claim], error) {
	claims, err := h.c.Claims(ctx)
	return pageWithin(claims, *in, func(c charter.Claim) string { return c.RunID + ":" + c.Scope }), err
}
