package taskboundary

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// afterExit restates a refusal's way out, if that needs the program.
func afterExit(f charter.RunFreshness) charter.RunFreshness {
	if !lo.Contains([]charter.Remedy{charter.RemedyNarrow, charter.RemedyWait, charter.RemedyOtherWork, charter.RemedyRebase, charter.RemedyCommit}, f.Remedy) {
		f.Remedy, f.Next = charter.RemedyRestart, "Run the command again, which will get the current text."
	}
	return f
}

// nextRewrites adds the targets of the refused writes that have to be redone on
// the current text.
func (a *attempt) nextRewrites(ctx context.Context, c *charter.Charter, writes []charter.Write) []string {
	targets := slices.Clone(a.toRewrite)
	for _, w := range writes {
		id := documentOf(w.Target)
		for _, found := range a.refusal.Findings {
			if found.DocumentID == id && found.Remedy == charter.RemedyRewrite {
				// The span was given, and the write still replaced more, such as the order of the sections.
				tooLittle := found.Status == charter.RebaseRequired && slices.Contains(a.Request.Rewrites, w.Target)
				targets = append(targets, lo.Ternary(tooLittle, id, w.Target))
			}
		}
	}
	// If a span of the program's own choice is gone, it may choose another.
	return lo.Uniq(lo.Map(targets, func(target string, _ int) string {
		return lo.Ternary(target == a.Out || exists(ctx, c, target), target, documentOf(target))
	}))
}

// withWayOut returns an attempt's refusal. It advises running the task again only
// if that could start now, and says what the request lacks.
func (t Task) withWayOut(ctx context.Context, c *charter.Charter, refused attempt) charter.RunFreshness {
	f := refused.refusal
	if f.Remedy != charter.RemedyRestart {
		return f
	}
	req, err := t.rerunRequest(ctx, c, refused)
	if refusal, ok := errors.AsType[*charter.RefusalError](err); ok {
		held := refusal.Freshness
		f.Remedy, f.Next = held.Remedy, fmt.Sprintf("No new run can start yet. %s %s", lo.FirstOrEmpty(held.Findings).Message, held.Next)
		return f
	}
	if err != nil {
		// If the store cannot tell, the refusal is still worth having.
		f.Next = lo.Ternary(isRequestAtFault(err), fmt.Sprintf("Change the request, which can no longer start a run: %v.", err), f.Next)
		return f
	}
	var lacks []string
	if len(req.Write) > len(t.Request.Write) {
		lacks = append(lacks, "the write scopes that policy demands")
	}
	if req.Budget != t.Request.Budget {
		lacks = append(lacks, fmt.Sprintf("a budget of %d, to hold the text that it needs", req.Budget))
	}
	if len(lacks) > 0 {
		f.Next = "Run the command again with " + strings.Join(lacks, " and ") + "."
	}
	if t.OnRerunnable != nil {
		t.OnRerunnable(req)
	}
	return f
}

// rerunRequest is the task's request with what the refused attempt lacked. It
// fails if that could not start a run now.
func (t Task) rerunRequest(ctx context.Context, c *charter.Charter, refused attempt) (charter.Request, error) {
	req := t.Request
	run, err := c.Run(ctx, refused.refusal.RequestID)
	if err != nil {
		return req, err
	}
	e, err := run.Explain(ctx)
	if err != nil {
		return req, err
	}
	if e.Policy.RequireScopes && len(req.Write) == 0 {
		req.Write = lo.Map(refused.written, func(id string, _ int) string { return charter.ScopeOf(id) })
	}

	own := cmp.Or(req.Budget, charter.DefaultBudget)
	needed := lo.Filter(documentsOf(lo.Without(refused.toRewrite, t.Out)), func(id string, _ int) bool { return exists(ctx, c, id) })
	if len(needed) > 0 {
		if req.Budget, err = run.BudgetFor(ctx, needed); err != nil {
			return req, err
		}
		req.Attach = lo.Union(req.Attach, needed)
	}
	enough, err := c.BudgetToStart(ctx, t.completed(req), NewTransport(io.Discard))
	req.Budget = lo.Ternary(enough > own, enough, t.Request.Budget)
	return req, err
}

func exists(ctx context.Context, c *charter.Charter, target string) bool {
	_, err := c.Get(ctx, charter.Lookup{Target: target})
	return !errors.Is(err, charter.ErrNotFound) && !errors.Is(err, charter.ErrInvalid)
}

func documentOf(target string) string {
	id, _, _ := charter.SplitTarget(target) // It was judged, so it is valid.
	return id
}

func documentsOf(targets []string) []string {
	return lo.Uniq(lo.Map(targets, func(target string, _ int) string { return documentOf(target) }))
}
