package httpapi

import (
	"context"

	"github.com/charter/charter"
)

type impactPath struct {
	Scope string `path:"scope" doc:"A scope, or a kind as in kind:decision, percent-encoded. Its slashes may stay as they are."`
}

// impact leaves out the worktrees of drafts, which are the server's folders.
func (h *Handler) impact(ctx context.Context, in *impactPath) (charter.Impact, error) {
	impact, err := h.c.Impact(ctx, in.Scope)
	for i := range impact.Drafts {
		impact.Drafts[i].Worktree = ""
	}
	return impact, err
}
