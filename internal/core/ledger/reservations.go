package ledger

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/store/record"
)

const (
	// ReservationTime is how long an edit that is never settled holds its file.
	ReservationTime = 30 * time.Second
	// ApprovalTime is how long an edit may wait for a person's approval, and
	// still be credited to its run.
	ApprovalTime = time.Hour
)

// ReservationScope is no valid scope, so it differs from that of every claim.
func ReservationScope(r record.Reservation) string {
	return strings.TrimSuffix("/"+r.Path+" in "+r.Worktree+" for "+r.Call, " for ")
}

func (l *Ledger) cachedReservations(matches func(record.Claim) bool) []record.Claim {
	found := lo.Filter(slices.Collect(l.Claims.All()), func(c record.Claim, _ int) bool { return c.Reservation != nil && matches(c) })
	slices.SortFunc(found, func(a, b record.Claim) int {
		return cmp.Or(b.ExpiresAt.Compare(a.ExpiresAt), cmp.Compare(a.Scope, b.Scope))
	})
	return found
}

// ReservationsOf returns the files that a run holds for an edit, the latest first.
func (l *Ledger) ReservationsOf(runID string) []record.Claim {
	l.LoadClaimsOf(runID)
	return l.cachedReservations(func(c record.Claim) bool { return c.RunID == runID })
}

// ReservedAgainst returns the reservations that keep a run from a file. One
// that names no worktree is the file at the document's home. A script, which
// may run for long and not write at all, keeps nobody from anything.
func (l *Ledger) ReservedAgainst(runID string, f record.File) []record.Claim {
	l.LoadClaimsOn(f.Path)
	return l.cachedReservations(func(c record.Claim) bool {
		sameFile := c.Reservation.File == f || f.Worktree == "" && c.Reservation.AtHome && c.Reservation.Path == f.Path
		return sameFile && c.Reservation.Means != record.ByScript && c.RunID != runID && c.LiveAt(l.Project.Now)
	})
}

// credited gives an import to the run whose permitted edit it is. Any process
// may be the first to scan the file, so this cannot wait for charter.Run.Settle.
func (l *Ledger) credited(r Revision) Revision {
	l.LoadClaimsOn(r.ID)
	permitted := l.cachedReservations(func(c record.Claim) bool {
		return c.Reservation.AtHome && c.Reservation.Path == r.ID && c.LiveAt(l.Project.Now.Add(-ApprovalTime))
	})
	// A text that one run was foreseen to write is never another's.
	unforeseen, foreseen := lo.FilterReject(permitted, func(c record.Claim, _ int) bool { return c.Reservation.Unforeseen })
	for _, c := range slices.Concat(foreseen, unforeseen) {
		if (c.Reservation.BeforeSHA256 == l.Document(r.ID).SHA256 || c.Reservation.Whole && !c.Reservation.Unforeseen) && l.MadeBy(c, r.Body) {
			r.By = record.Provenance{Actor: c.ConsumerID, Authority: record.ByAgent, RunID: c.RunID, Stale: c.Reservation.Status == record.Stale}
			break
		}
	}
	return r
}

// MadeBy reports whether a text is what a permitted edit led to. Tools tidy white
// space in ways of their own, and only its tool can vouch for an edit whose result was not foreseen.
func (l *Ledger) MadeBy(reserved record.Claim, result Body) bool {
	if reserved.Reservation.Unforeseen {
		return reserved.Reservation.Made
	}
	foreseen := l.Body(reserved.Reservation.Path, reserved.Reservation.AfterSHA256)
	return foreseen.Exists() == result.Exists() && slices.Equal(strings.Fields(foreseen.Text), strings.Fields(result.Text))
}
