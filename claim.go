package charter

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/scope"
)

// A Claim reserves a scope for one run, until its lease runs out.
type Claim struct {
	RunID      string `json:"requestId"`
	ConsumerID string `json:"consumerId"`
	Scope      string `json:"scope"`
	// WorkItem says that Scope is the id of the run's work item, not a pattern.
	WorkItem  bool      `json:"workItem,omitempty"`
	ExpiresAt time.Time `json:"expiresAt"`
	// TakenBy is the run that took the scope after this claim lapsed. Such a
	// claim fences its own run, until that releases or retakes it.
	TakenBy string `json:"takenBy,omitempty"`
	// Reservation is set, in a store's records only, if it holds a file for an edit.
	Reservation *Reservation `json:"reservation,omitempty"`
}

func (c Claim) key() ClaimKey { return ClaimKey{c.RunID, c.Scope} }

func (c Claim) liveAt(now time.Time) bool { return c.TakenBy == "" && c.ExpiresAt.After(now) }

// A Grant is a claim with what it matches now, so that a mistyped scope shows.
type Grant struct {
	Claim
	// Matches counts the documents in the scope, and Documents names the first few.
	Matches   int      `json:"matches"`
	Documents []string `json:"documents"`
}

// Claim reserves a scope for the run. If another run holds any of it, the error
// is a [*RefusalError] that names the holder. The run's calls renew the lease;
// the claim ends with the run, or lapses with no daemon's help.
func (r *Run) Claim(ctx context.Context, claimed string) (grant Grant, err error) {
	s, err := parsePathScope(claimed)
	if err != nil {
		return grant, err
	}
	var claim Claim
	err = r.update(ctx, operation{}, func(l *ledger, run *RunState) error {
		if err := l.checkHeading(s, true); err != nil {
			return err
		}
		if err := checkCount("claims", len(l.claimsOf(run.ID))+1, MaxScopes); err != nil {
			return err
		}
		claim = l.newClaim(*run, s.String())
		if err := l.take(*run, []Claim{claim}); err != nil {
			return err
		}
		l.renew(*run)
		if !l.locked {
			grant = l.grant(claim)
		}
		return nil
	})
	grant.Claim = claim
	return grant, err
}

// Release gives up one of the run's claims, a lost one too.
func (r *Run) Release(ctx context.Context, claimed string) error {
	s, err := parsePathScope(claimed)
	if err != nil {
		return err
	}
	return r.update(ctx, operation{blind: true}, func(l *ledger, run *RunState) error {
		claims := l.claimsOf(run.ID)
		claim, ok := lo.Find(claims, func(c Claim) bool { return c.Scope == s.String() || c.Scope == claimed })
		if !ok {
			claim, ok = lo.Find(claims, func(c Claim) bool { return l.sameScope(l.scopeOf(c), s) })
		}
		if !ok {
			held := lo.Map(claims, func(c Claim, _ int) string { return c.Scope })
			return errorf(ErrNotFound, "run %s has no claim of %s; its claims are %s", run.ID, s, listOf(held))
		}
		l.release(*run, claim)
		l.renew(*run)
		return nil
	})
}

// Renew extends the lease of the run's claims. A host calls it for a runner
// that is alive but silent.
func (r *Run) Renew(ctx context.Context) error {
	return r.update(ctx, operation{blind: true}, func(l *ledger, run *RunState) error {
		l.renew(*run)
		return run.checkOpen()
	})
}

// KeepClaims renews the run's claims in the background, until stop is called or the
// run ends. A host wraps it around work that may take longer than the lease.
func (r *Run) KeepClaims(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		// After any other error the next try may do, and the verdict tells of a lost claim.
		for err := error(nil); !errors.Is(err, ErrEnded); err = r.Renew(ctx) {
			select {
			case <-time.After(r.lease / 3):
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

// Claims returns the run's claims, lapsed and lost ones too.
func (r *Run) Claims(ctx context.Context) (grants []Grant, err error) {
	err = r.snapshot(ctx, func(l *ledger, run RunState) error {
		grants = lo.Map(l.claimsOf(run.ID), func(c Claim, _ int) Grant { return l.grant(c) })
		return nil
	})
	return grants, err
}

// Claims returns the live claims of all runs.
func (c *Charter) Claims(ctx context.Context) (claims []Claim, err error) {
	err = c.snapshot(ctx, func(l *ledger) error {
		claims = l.rivalClaims()
		return nil
	})
	return claims, err
}

func (l *ledger) newClaim(run RunState, claimed string) Claim {
	return Claim{RunID: run.ID, ConsumerID: run.ConsumerID, Scope: claimed, WorkItem: claimed == run.WorkItemID, ExpiresAt: l.project.Now.Add(run.Lease)}
}

func (l *ledger) grant(c Claim) Grant {
	docs := l.selected(l.scopeOf(c))
	return Grant{c, len(docs), lo.Map(lo.Slice(docs, 0, maxListed), func(d Document, _ int) string { return d.ID })}
}

func (l *ledger) scopeOf(c Claim) scope.Scope {
	if c.WorkItem {
		return scope.Literal(c.Scope)
	}
	return l.storedScope(c.Scope)
}

func (l *ledger) cachedClaims(matches func(Claim) bool) []Claim {
	claims := lo.Filter(slices.Collect(l.claims.all()), func(c Claim, _ int) bool { return c.Reservation == nil && matches(c) })
	slices.SortFunc(claims, func(a, b Claim) int { return cmp.Or(cmp.Compare(a.Scope, b.Scope), cmp.Compare(a.RunID, b.RunID)) })
	return claims
}

func (l *ledger) claimsOf(runID string) []Claim {
	l.loadClaims([]string{runID}, l.project.Now)
	return l.cachedClaims(func(c Claim) bool { return c.RunID == runID })
}

// rivalClaims returns the live claims of all runs but these.
func (l *ledger) rivalClaims(runIDs ...string) []Claim {
	l.loadClaims(nil, l.project.Now)
	return l.cachedClaims(func(c Claim) bool { return !slices.Contains(runIDs, c.RunID) && c.liveAt(l.project.Now) })
}

// take grants all of wanted or none, and fences the runs whose lapsed claims
// it overlaps.
func (l *ledger) take(run RunState, wanted []Claim) error {
	if len(wanted) == 0 {
		return nil
	}
	l.loadClaims([]string{run.ID}, time.Time{})
	others := l.guards(l.cachedClaims(func(c Claim) bool { return c.RunID != run.ID && c.RunID != run.Parent && c.TakenBy == "" }))

	e := evidence{phase: run.Phase}
	var lapsed []Claim
	for _, claim := range l.guards(wanted) {
		overlapping := lo.FilterMap(others, func(other guard, _ int) (Claim, bool) { return other.Claim, l.overlap(claim.scope, other.scope) })
		live, dead := lo.FilterReject(overlapping, func(c Claim, _ int) bool { return c.liveAt(l.project.Now) })
		e.effects, lapsed = append(e.effects, effect{path: claim.Scope, claimed: live}), append(lapsed, dead...)
	}
	if f := l.verdict(e, nil); !f.Status.Accepted() {
		if _, started := l.runs.get(run.ID); started {
			f.RequestID = run.ID
		}
		return &RefusalError{f}
	}

	for _, claim := range lapsed {
		claim.TakenBy = run.ID
		l.claims.put(claim)
	}
	for _, claim := range wanted {
		if old, held := l.claims.get(claim.key()); !held || old.TakenBy != "" {
			l.emit(l.claimEvent(EventClaimed, run, claim))
		}
		l.claims.put(claim)
	}
	return nil
}

func (l *ledger) release(run RunState, claim Claim) {
	l.claims.remove(claim.key())
	if claim.TakenBy == "" {
		l.emit(l.claimEvent(EventReleased, run, claim))
	}
}

// renew also revives the claims that lapsed and that nobody took.
func (l *ledger) renew(run RunState) {
	for _, claim := range l.claimsOf(run.ID) {
		if claim.TakenBy == "" {
			claim.ExpiresAt = l.project.Now.Add(run.Lease)
			l.claims.put(claim)
		}
	}
}

func (l *ledger) claimEvent(eventType string, run RunState, claim Claim) Event {
	e := Event{Type: eventType, Scope: claim.Scope, Provenance: run.provenance("")}
	if id, single := l.scopeOf(claim).Path(); single && l.document(id).Exists() {
		e.DocumentID = id
	}
	return e
}

// sameScope reports whether a and b are two spellings of one folder or section.
func (l *ledger) sameScope(a, b scope.Scope) bool {
	id, single := a.Path()
	if other, _ := b.Path(); single && id == other && a.Span() != "" && b.Span() != "" {
		doc := l.current(l.document(id)).spans
		keys := doc.Covered(a.Span())
		return len(keys) > 0 && slices.Equal(keys, doc.Covered(b.Span()))
	}
	return strings.TrimSuffix(a.String(), "/") == strings.TrimSuffix(b.String(), "/")
}

// overlap reports whether some path, and some span of it, could lie in both scopes.
func (l *ledger) overlap(a, b scope.Scope) bool {
	switch {
	case !scope.Overlap(a, b):
		return false
	case a.Span() == "" || b.Span() == "" || strings.EqualFold(a.Span(), b.Span()):
		return true
	}
	id, single := a.Path()
	if !single {
		id, single = b.Path()
	}
	if single {
		doc := l.current(l.document(id)).spans
		return len(intersect(doc.Covered(a.Span()), doc.Covered(b.Span()))) > 0
	}
	// In a document yet to be written, either heading could hold the other.
	return !markdown.IsField(a.Span()) && !markdown.IsField(b.Span())
}

// guards are claims with their scopes.
type guards []guard

type guard struct {
	Claim
	scope scope.Scope
}

func (l *ledger) guards(claims []Claim) guards {
	return lo.Map(claims, func(c Claim, _ int) guard { return guard{c, l.scopeOf(c)} })
}

// over returns the claims that cover an edit of these spans. With no versions
// it is about a touch, which any claim in the path covers.
func (gs guards) over(path string, edit []markdown.Key, versions ...*markdown.Doc) (claims []Claim) {
	for _, g := range gs {
		if r := (scopes{g.scope}).in(path); !r.empty() && (r.whole || len(versions) == 0 || len(r.among(edit, versions...)) > 0) {
			claims = append(claims, g.Claim)
		}
	}
	return claims
}
