package receipt

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/reliance"
)

// Stamp adds the trailers of a checkout's runs to a commit message, in place of
// any earlier ones of theirs. It is for a commit-msg hook, whose argument is
// messageFile and whose environment it reads. It leaves alone a message for
// which git would abort the commit.
//
// A session stamps a commit that holds an edit of its own, which no earlier commit
// of the branch holds. A run with no session stamps the commits of its checkout and
// branch while it is open, and the first after it has ended. A commit that amends or
// squashes others keeps their trailers.
//
// A subagent's edits count as its session's. A file remembers its last 32 edits, so an
// uncommitted edit from before those gets no trailer. A hook cannot see git commit -t, so
// that template is stamped though unedited, and git does not abort; commit.template is seen.
func Stamp(ctx context.Context, c *charter.Charter, dir, messageFile string) error {
	began := time.Now()
	content, err := os.ReadFile(messageFile)
	if err != nil {
		return err
	}
	b, err := openBranch(ctx, c, dir)
	if err != nil {
		return err
	}
	m := b.readMessage(string(content))
	if !m.aborts {
		b.stamp(&m, began)
	}
	if err := b.close(); err != nil || m.String() == string(content) {
		return err
	}
	return os.WriteFile(messageFile, []byte(m.String()), 0o666)
}

func (b *branch) stamp(m *message, began time.Time) {
	var last commit
	if b.tip != "" {
		last = lo.FirstOrEmpty(b.commits("--max-count=1", b.tip))
	}
	staged, existing := b.staged(b.tip), m.trailers()
	inherited, sources := b.inherited(last, staged, began)
	present, _ := trailersIn(m.String())
	// What the message says of a run is later than what those commits said.
	inherited = lo.Reject(inherited, func(old Trailer, _ int) bool {
		return slices.ContainsFunc(present, func(t Trailer) bool { return t.owner() == old.owner() && t.scope.Contains(old.scope) })
	})
	kept := lastOfEach(slices.Concat(inherited, existing))
	for _, t := range kept {
		b.want(t.scope)
	}

	fresh := b.statements(b.makers(last, b.stagedWork(staged, sources)))
	covered := coverageOf(fresh)
	// A person's word goes last, and so stands, if it was given for this very commit.
	acks, others := lo.FilterReject(kept, func(t Trailer, _ int) bool {
		return t.ack && covered[t.owner()] != nil && slices.ContainsFunc(existing, func(given Trailer) bool { return given.String() == t.String() })
	})
	others = lo.Reject(others, func(t Trailer, _ int) bool {
		return covered[t.owner()] != nil && covered[t.owner()].replaces(b.expand(t, b.trunk))
	})
	if len(fresh)+len(inherited) > 0 {
		m.setTrailers(slices.Concat(others, lastOfEach(trailersOf(fresh)), acks))
	}
}

// lastOfEach drops the trailers that a later one repeats, or replaces with the same scope.
func lastOfEach(trailers []Trailer) []Trailer {
	slices.Reverse(trailers)
	trailers = lo.UniqBy(trailers, func(t Trailer) string {
		return lo.Ternary(t.group == nil, t.owner()+" "+t.scope.String(), t.String())
	})
	slices.Reverse(trailers)
	return trailers
}

// statements returns what the makers say for themselves, and then in place of others.
func (b *branch) statements(makers []maker) []statement {
	if len(makers) == 0 {
		return nil
	}
	reliances := lo.Map(makers, func(m maker, _ int) reliance.Reliance {
		return b.relianceOf(b.c.RunOf(m.RunState), lo.Max(lo.Values(m.edited)) == committedItself)
	})
	b.readTrees("")
	var debts []debt
	if slices.ContainsFunc(makers, func(m maker) bool { return len(m.edited) > 0 }) {
		debts = b.debts()
	}
	var statements, mends []statement
	for i, relied := range reliances {
		own := append(b.statementsOf(relied), b.usesOf(relied, makers[i].names)...)
		statements, mends = append(statements, own...), append(mends, b.mends(debts, makers[i], relied, own)...)
	}
	// A run that has edited here speaks for itself.
	spoken := coverageOf(statements)
	return append(statements, lo.Reject(mends, func(s statement, _ int) bool { return spoken[s.owner()].replaces(s) })...)
}
