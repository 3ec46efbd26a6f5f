package httpapi

import (
	"context"

	"github.com/charter/charter"
)

type impactQuery struct {
	Scope string `query:"scope" required:"true" doc:"A scope, or a kind as in kind:decision."`
}

// impact leaves out the worktrees of drafts, which are the server's folders.
func (h *Handler) impact(ctx context.Context, in *impactQuery) (charter.Impact, error) {
	impact, err := h.c.Impact(ctx, in.Scope)
	for i := range impact.Drafts {
		impact.Drafts[i].Worktree = ""
	}
	return impact, err
}
