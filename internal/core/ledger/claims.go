package ledger

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/store/record"
)

// ClaimsOf returns a run's claims, lapsed and lost ones too.
func (l *Ledger) ClaimsOf(runID string) []record.Claim {
	l.LoadClaims([]string{runID}, l.Project.Now)
	return l.CachedClaims(func(c record.Claim) bool { return c.RunID == runID })
}

// RivalClaims returns the live claims of all runs but these.
func (l *Ledger) RivalClaims(runIDs ...string) []record.Claim {
	l.LoadClaims(nil, l.Project.Now)
	return l.CachedClaims(func(c record.Claim) bool { return !slices.Contains(runIDs, c.RunID) && c.LiveAt(l.Project.Now) })
}

// LoadClaims caches the claims of these runs, and all others that expire after a time.
func (l *Ledger) LoadClaims(runIDs []string, expiringAfter time.Time) {
	unknown := lo.Uniq(lo.Reject(runIDs, func(id string, _ int) bool { return l.claimants[id] }))
	covered := l.claimsAfter != nil && !l.claimsAfter.After(expiringAfter)
	if covered && len(unknown) == 0 {
		return
	}
	l.Claims.absorb(fetch(l, unknown, func(ctx context.Context, runIDs []string) ([]record.Claim, error) {
		return l.reader.Claims(ctx, runIDs, expiringAfter)
	}))
	if !covered {
		l.claimsAfter = &expiringAfter
	}
	for _, id := range unknown {
		l.claimants[id] = true
	}
}

// LoadOwnClaims reads the claims of these runs, and none from then on. It is for a
// ledger that will judge no proposal.
func (l *Ledger) LoadOwnClaims(runs []record.RunState) {
	const never = 1000 // years
	l.LoadClaims(lo.Map(runs, func(r record.RunState, _ int) string { return r.ID }), l.Project.Now.AddDate(never, 0, 0))
	l.claimsAfter = new(time.Time)
}

// CachedClaims returns the matches among the claims that are loaded, by scope.
func (l *Ledger) CachedClaims(matches func(record.Claim) bool) []record.Claim {
	claims := lo.Filter(slices.Collect(l.Claims.All()), func(c record.Claim, _ int) bool { return c.Reservation == nil && matches(c) })
	slices.SortFunc(claims, func(a, b record.Claim) int {
		return cmp.Or(cmp.Compare(a.Scope, b.Scope), cmp.Compare(a.RunID, b.RunID))
	})
	return claims
}

// ScopeOf returns a claim's scope, parsed.
func (l *Ledger) ScopeOf(c record.Claim) scope.Scope {
	if c.WorkItem {
		return scope.Literal(c.Scope)
	}
	return l.StoredScope(c.Scope)
}

// Release ends a claim, and announces that unless it was lost already.
func (l *Ledger) Release(run record.RunState, claim record.Claim) {
	l.Claims.Remove(claim.Key())
	if claim.TakenBy == "" {
		l.Emit(l.ClaimEvent(record.EventReleased, run, claim))
	}
}

// Renew extends a run's claims, and revives those that lapsed and that nobody took.
func (l *Ledger) Renew(run record.RunState) {
	if run.Phase != record.Open {
		return
	}
	for _, claim := range l.ClaimsOf(run.ID) {
		if claim.TakenBy == "" {
			claim.ExpiresAt = l.Project.Now.Add(run.Lease)
			l.Claims.Put(claim)
		}
	}
}

// ClaimEvent returns the event for a claim that is taken or released.
func (l *Ledger) ClaimEvent(eventType string, run record.RunState, claim record.Claim) record.Event {
	e := record.Event{Type: eventType, Scope: claim.Scope, Provenance: Provenance(run, "")}
	if id, single := l.ScopeOf(claim).Path(); single && l.Document(id).Exists() {
		e.DocumentID = id
	}
	return e
}

// Guards are claims with their scopes.
type Guards []Guard

// A Guard is a claim with its scope parsed.
type Guard struct {
	record.Claim
	Parsed scope.Scope
}

// Guards parses the scopes of claims.
func (l *Ledger) Guards(claims []record.Claim) Guards {
	return lo.Map(claims, func(c record.Claim, _ int) Guard { return Guard{c, l.ScopeOf(c)} })
}

// Over returns the claims that cover an edit of these spans. With no versions
// it is about a touch, which any claim in the path covers.
func (gs Guards) Over(path string, edit []markdown.Key, versions ...*markdown.Doc) (claims []record.Claim) {
	for _, g := range gs {
		if r := (region.Scopes{g.Parsed}).In(path); !r.Empty() && (r.Whole || len(versions) == 0 || len(r.Among(edit, versions...)) > 0) {
			claims = append(claims, g.Claim)
		}
	}
	return claims
}
