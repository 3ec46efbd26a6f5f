// Package claims takes, renews and releases the claims of runs. The judge decides
// whether one may be taken.
package claims

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/judge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// Take implements charter.Run.Claim.
func Take(ctx context.Context, r *ledger.Handle, claimed string) (grant record.Grant, err error) {
	s, err := check.ParsePathScope(claimed)
	if err != nil {
		return grant, err
	}
	var claim record.Claim
	err = r.Update(ctx, ledger.Operation{Name: "Claim"}, func(l *ledger.Ledger, run *record.RunState) error {
		if err := l.CheckHeading(s, true); err != nil {
			return err
		}
		if err := check.Count("claims", len(l.ClaimsOf(run.ID))+1, record.MaxScopes); err != nil {
			return err
		}
		claim = NewClaim(l, *run, s.String())
		if err := GrantAll(l, *run, []record.Claim{claim}); err != nil {
			return err
		}
		l.Renew(*run)
		if !l.Locked {
			grant = grantOf(l, claim)
		}
		return nil
	})
	grant.Claim = claim
	return grant, err
}

// GrantAll grants all of wanted or none, and fences the runs whose lapsed claims
// it overlaps.
func GrantAll(l *ledger.Ledger, run record.RunState, wanted []record.Claim) error {
	if len(wanted) == 0 {
		return nil
	}
	// This brings those of them that the run has already, too.
	l.LoadClaimsNear(lo.FlatMap(wanted, func(c record.Claim, _ int) []scope.Ends { return l.ScopeOf(c).Ends() })...)
	parent, _ := l.LatestOf(run.Parent)
	others := l.Guards(l.CachedClaims(func(c record.Claim) bool {
		// A work item that has lapsed is anybody's, and the parent has to be fenced like any other run.
		shared := c.RunID == parent.ID && (!c.WorkItem || c.LiveAt(l.Project.Now))
		return c.RunID != run.ID && !shared && c.TakenBy == ""
	}))

	e := judge.Evidence{Phase: run.Phase}
	var lapsed []record.Claim
	for _, claim := range l.Guards(wanted) {
		overlapping := lo.FilterMap(others, func(other ledger.Guard, _ int) (record.Claim, bool) {
			return other.Claim, l.Overlap(claim.Parsed, other.Parsed)
		})
		live, dead := lo.FilterReject(overlapping, func(c record.Claim, _ int) bool { return c.LiveAt(l.Project.Now) })
		e.Effects, lapsed = append(e.Effects, judge.Effect{Path: claim.Scope, Claimed: live}), append(lapsed, dead...)
	}
	if f := judge.Verdict(l, e, nil); !f.Status.Accepted() {
		if _, started := l.Runs.Get(run.ID); started {
			f.RequestID = run.ID
		}
		return &record.RefusalError{Freshness: f}
	}

	for _, claim := range lapsed {
		claim.TakenBy = run.ID
		l.Claims.Put(claim)
	}
	for _, claim := range wanted {
		if old, held := l.Claims.Get(claim.Key()); !held || old.TakenBy != "" {
			l.Emit(l.ClaimEvent(record.EventClaimed, run, claim))
		}
		l.Claims.Put(claim)
	}
	return nil
}

// NewClaim returns the claim that a run would have from now. It stages nothing.
func NewClaim(l *ledger.Ledger, run record.RunState, claimed string) record.Claim {
	return record.Claim{RunID: run.ID, ConsumerID: run.ConsumerID, Scope: claimed, WorkItem: claimed == run.WorkItemID, ExpiresAt: l.Project.Now.Add(run.Lease)}
}

// Release implements charter.Run.Release.
func Release(ctx context.Context, r *ledger.Handle, claimed string) error {
	s, err := check.ParsePathScope(claimed)
	if err != nil {
		return err
	}
	return r.Update(ctx, ledger.Operation{Name: "Release", SkipsHome: true}, func(l *ledger.Ledger, run *record.RunState) error {
		claims := l.ClaimsOf(run.ID)
		claim, ok := lo.Find(claims, func(c record.Claim) bool { return c.Scope == s.String() || c.Scope == claimed })
		if !ok {
			claim, ok = lo.Find(claims, func(c record.Claim) bool { return sameScope(l, l.ScopeOf(c), s) })
		}
		if !ok {
			held := lo.Map(claims, func(c record.Claim, _ int) string { return c.Scope })
			return check.Errorf(record.ErrNotFound, "run %s has no claim of %s; its claims are %s", run.ID, s, words.List(held))
		}
		if claim.WorkItem && run.Progress.TookItem {
			l.LeaveItem(run)
			l.SaveRun(run)
		} else {
			l.Release(*run, claim)
		}
		l.Renew(*run)
		return nil
	})
}

// Renew implements charter.Run.Renew.
func Renew(ctx context.Context, r *ledger.Handle) error {
	return r.Update(ctx, ledger.Operation{Name: "Renew", SkipsHome: true}, func(l *ledger.Ledger, run *record.RunState) error {
		l.Renew(*run)
		return check.Open(*run)
	})
}

// Keep implements charter.Run.KeepClaims.
func Keep(ctx context.Context, r *ledger.Handle) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		// After any other error the next try may do, and the verdict tells of a lost claim.
		for err := error(nil); !errors.Is(err, record.ErrEnded); err = Renew(ctx, r) {
			select {
			case <-time.After(r.Lease / 3):
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		renewing.Wait()
	}
}

// OfRun implements charter.Run.Claims.
func OfRun(ctx context.Context, r *ledger.Handle) (grants []record.Grant, err error) {
	err = r.Read(ctx, func(l *ledger.Ledger, run record.RunState) error {
		grants = lo.Map(l.ClaimsOf(run.ID), func(c record.Claim, _ int) record.Grant { return grantOf(l, c) })
		return nil
	})
	return grants, err
}

// Live implements charter.Charter.Claims.
func Live(ctx context.Context, db *ledger.DB) (claims []record.Claim, err error) {
	err = db.Read(ctx, func(l *ledger.Ledger) error {
		claims = l.LiveClaims()
		return nil
	})
	return claims, err
}

func grantOf(l *ledger.Ledger, c record.Claim) record.Grant {
	matches, first := l.CountSelected(l.ScopeOf(c), words.MaxListed)
	return record.Grant{Claim: c, Matches: matches, Documents: first}
}

// sameScope reports whether a and b are two spellings of one folder or section.
func sameScope(l *ledger.Ledger, a, b scope.Scope) bool {
	id, single := a.Path()
	if other, _ := b.Path(); single && id == other && a.Span() != "" && b.Span() != "" {
		doc := l.SpansOf(id)
		keys := doc.Covered(a.Span())
		return len(keys) > 0 && slices.Equal(keys, doc.Covered(b.Span()))
	}
	return strings.TrimSuffix(a.String(), "/") == strings.TrimSuffix(b.String(), "/")
}
