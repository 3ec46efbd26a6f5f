package httpapi

import (
	"context"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi/internal/param"
)

func (h *Handler) addProjectRoutes() {
	handle(h, route{id: "health", pattern: "GET /health", who: public, summary: "Say whether the store answers"}, h.health)
	handle(h, route{id: "get-token", pattern: "GET /token", who: anyToken, summary: "Say whom the caller's token belongs to"}, getToken)
	handle(h, route{id: "get-project", pattern: "GET /project", who: anyToken, summary: "Get the policy, and the number of the last event"}, h.getProject)
	handle(h, route{id: "set-policy", pattern: "PATCH /policy", who: admins, summary: "Change the fields given of the project's policy"}, h.setPolicy)
	handle(h, route{id: "list-mandatory", pattern: "GET /mandatory", who: anyToken, summary: "List the documents that every run gets"}, h.listMandatory)
	handle(h, route{id: "require", pattern: "PUT /mandatory/{document}", who: admins, summary: "Make a document mandatory"}, h.require)
	handle(h, route{id: "unrequire", pattern: "DELETE /mandatory/{document}", who: admins, summary: "Make a document optional again"}, h.unrequire)
}

type health struct {
	Status string `json:"status" enum:"ok"`
}

func (h *Handler) health(ctx context.Context, _ *none) (health, error) {
	_, err := h.c.Project(ctx)
	return health{"ok"}, err
}

func getToken(ctx context.Context, _ *none) (charter.Token, error) { return callerOf(ctx).Token, nil }

// project leaves out the tracked paths, which name the server's folders.
type project struct {
	Seq    int64          `json:"seq" doc:"The last event."`
	Policy charter.Policy `json:"policy"`
}

func (h *Handler) getProject(ctx context.Context, _ *none) (project, error) {
	p, err := h.c.Project(ctx)
	return project{p.Seq, p.Policy}, err
}

type policyChange struct {
	RefuseStale   *bool `json:"refuseStale,omitempty" doc:"Reject what would have been accepted as stale."`
	RequireScopes *bool `json:"requireScopes,omitempty" doc:"Reject the writes of a run with no declared write scope."`
}

func (c policyChange) apply(p *charter.Policy) {
	p.RefuseStale, p.RequireScopes = lo.FromPtrOr(c.RefuseStale, p.RefuseStale), lo.FromPtrOr(c.RequireScopes, p.RequireScopes)
}

func (h *Handler) setPolicy(ctx context.Context, in *body[policyChange]) (policy charter.Policy, err error) {
	err = h.c.SetPolicy(ctx, func(p *charter.Policy) {
		in.Body.apply(p)
		policy = *p
	})
	return policy, err
}

func (h *Handler) listMandatory(ctx context.Context, in *param.Page[string]) (page[string], error) {
	p, err := h.c.Project(ctx)
	return pageWithin(p.Mandatory, *in, func(id string) string { return id }), err
}

func (h *Handler) require(ctx context.Context, in *param.Document) (none, error) {
	return none{}, h.c.Require(ctx, in.DocumentID)
}

func (h *Handler) unrequire(ctx context.Context, in *param.Document) (none, error) {
	return none{}, h.c.Unrequire(ctx, in.DocumentID)
}
