package charter

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
)

// A Reservation holds a file from [Run.Permit] until [Run.Settle]. A store keeps
// it as a [Claim], but it is neither announced nor renewed, and fences nobody.
type Reservation struct {
	File
	// AtHome says that the file is the document's truth, and no copy of it.
	AtHome bool `json:"atHome,omitempty"`
	// Version is the document's when the edit was allowed.
	Version int `json:"version,omitempty"`
	// BeforeSHA256 and AfterSHA256 are the texts around the edit, "" for no file.
	// Blind says that the second is not known, and Made that the tool has since succeeded.
	BeforeSHA256 string `json:"beforeSha256,omitempty"`
	AfterSHA256  string `json:"afterSha256,omitempty"`
	Blind        bool   `json:"blind,omitempty"`
	Made         bool   `json:"made,omitempty"`
	// Status is the verdict that allowed the edit.
	Status Status `json:"status"`
}

const (
	// reservationTime is how long an edit that is never settled holds its file.
	reservationTime = 30 * time.Second
	// approvalTime is how long an edit may wait for a person's approval, and
	// still be credited to its run.
	approvalTime = time.Hour
)

// reservationScope is no valid scope, so it differs from that of every claim.
func reservationScope(f File) string { return "/" + f.Path + " in " + f.Worktree }

func (l *ledger) cachedReservations(matches func(Claim) bool) []Claim {
	found := lo.Filter(slices.Collect(l.claims.all()), func(c Claim, _ int) bool { return c.Reservation != nil && matches(c) })
	slices.SortFunc(found, func(a, b Claim) int { return cmp.Or(b.ExpiresAt.Compare(a.ExpiresAt), cmp.Compare(a.Scope, b.Scope)) })
	return found
}

func (l *ledger) reservationsOf(runID string) []Claim {
	l.loadClaims([]string{runID}, l.project.Now)
	return l.cachedReservations(func(c Claim) bool { return c.RunID == runID })
}

// reservedAgainst returns the reservations that keep a run from a file. One
// that names no worktree is the file at the document's home.
func (l *ledger) reservedAgainst(runID string, f File) []Claim {
	l.loadClaims(nil, l.project.Now)
	return l.cachedReservations(func(c Claim) bool {
		sameFile := c.Reservation.File == f || f.Worktree == "" && c.Reservation.AtHome && c.Reservation.Path == f.Path
		return sameFile && c.RunID != runID && c.liveAt(l.project.Now)
	})
}

// credited gives an import to the run whose permitted edit it is. Any process
// may be the first to look at the file, so this cannot wait for [Run.Settle].
func (l *ledger) credited(r revision) revision {
	l.loadClaims(nil, l.project.Now.Add(-approvalTime))
	for _, c := range l.cachedReservations(func(c Claim) bool { return c.Reservation.AtHome && c.Reservation.Path == r.id }) {
		if c.Reservation.BeforeSHA256 == l.document(r.id).SHA256 && l.madeBy(c, r.body) {
			r.by = Provenance{Actor: c.ConsumerID, Authority: ByAgent, RunID: c.RunID, Stale: c.Reservation.Status == Stale}
			break
		}
	}
	return r
}

// madeBy reports whether a text is what a permitted edit led to. Tools tidy white
// space in ways of their own, and only its tool can vouch for a blind edit.
func (l *ledger) madeBy(reserved Claim, result body) bool {
	if reserved.Reservation.Blind {
		return reserved.Reservation.Made
	}
	foreseen := l.body(reserved.Reservation.Path, reserved.Reservation.AfterSHA256)
	return foreseen.exists() == result.exists() && slices.Equal(strings.Fields(foreseen.text), strings.Fields(result.text))
}
