package ledger

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// ClaimsOf returns the claims of some runs, lapsed and lost ones too.
func (l *Ledger) ClaimsOf(runIDs ...string) []record.Claim {
	l.LoadClaimsOf(runIDs...)
	asked := lo.Keyify(runIDs)
	return l.CachedClaims(func(c record.Claim) bool { return lo.HasKey(asked, c.RunID) })
}

// LiveClaims returns the live claims of all runs.
func (l *Ledger) LiveClaims() []record.Claim {
	l.Claims.absorb(fetch(l, store.ClaimQuery{ExpiringAfter: l.Project.Now}, l.reader.Claims))
	return l.CachedClaims(func(c record.Claim) bool { return c.LiveAt(l.Project.Now) })
}

// ClaimsOn returns the live claims that match a path, of all runs but these.
func (l *Ledger) ClaimsOn(path string, runIDs ...string) Guards {
	l.LoadClaimsOn(path)
	return l.Guards(l.CachedClaims(func(c record.Claim) bool {
		return !slices.Contains(runIDs, c.RunID) && c.LiveAt(l.Project.Now) && (c.WorkItem && c.Scope == path || !c.WorkItem && l.ScopeOf(c).Match(path, ""))
	}))
}

// LoadClaimsOf reads in one query the claims of those of the runs for which they are not cached.
func (l *Ledger) LoadClaimsOf(runIDs ...string) {
	unknown := lo.Reject(runIDs, func(id string, _ int) bool { return l.claimants[id] })
	if len(unknown) > 0 {
		l.Claims.absorb(fetch(l, store.ClaimQuery{RunIDs: unknown}, l.reader.Claims))
	}
	for _, id := range unknown {
		l.claimants[id] = true
	}
}

// LoadClaimsOn caches the claims and reservations that may match these paths.
func (l *Ledger) LoadClaimsOn(paths ...string) {
	l.LoadClaimsNear(lo.FlatMap(paths, func(path string, _ int) []scope.Ends { return scope.Literal(path).Ends() })...)
}

// manyEnds is how many are looked up singly. More cost less as one that covers them all.
const manyEnds = 64

// LoadClaimsNear caches the claims whose ends meet one of these, lapsed and lost ones too.
func (l *Ledger) LoadClaimsNear(ends ...scope.Ends) {
	unknown := lo.Reject(lo.Uniq(ends), func(e scope.Ends, _ int) bool {
		return slices.ContainsFunc(l.claimedNear, func(known scope.Ends) bool { return known.Cover(e) })
	})
	if len(unknown) == 0 {
		return
	}
	if l.claimedNear = append(l.claimedNear, unknown...); len(l.claimedNear) > manyEnds {
		unknown = []scope.Ends{scope.Common(l.claimedNear)}
		l.claimedNear = unknown
	}
	l.Claims.absorb(fetch(l, store.ClaimQuery{Near: unknown}, l.reader.Claims))
}

// CachedClaims returns the matches among the claims that are loaded, by scope.
func (l *Ledger) CachedClaims(matches func(record.Claim) bool) []record.Claim {
	claims := []record.Claim{}
	for c := range l.Claims.All() {
		if c.Reservation == nil && matches(c) {
			claims = append(claims, c)
		}
	}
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
