package receipt

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// Stamp adds the trailers of a checkout's runs to a commit message, in place of
// any earlier ones of theirs. It is for a commit-msg hook, whose argument is
// messageFile and whose environment it reads. It leaves alone a message for
// which git would abort the commit.
//
// The runs are those of the checkout and its branch that are open, or have ended
// since the branch's last commit. Work goes with the checkout, so a commit also
// gets the runs that have been in none yet, and those of a branch that this one
// was just cut from.
func Stamp(ctx context.Context, c *charter.Charter, dir, messageFile string) error {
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
		b.stamp(&m)
	}
	if err := b.close(); err != nil || m.String() == string(content) {
		return err
	}
	return os.WriteFile(messageFile, []byte(m.String()), 0o666)
}

func (b *branch) stamp(m *message) {
	var last commit
	if b.tip != "" {
		last = lo.FirstOrEmpty(b.commits("--max-count=1", b.tip))
	}
	lastTrailers, _ := trailersIn(last.message) // The check reports those that are malformed.
	existing := m.trailers()
	kept := existing
	// An amended commit keeps its author's date, and git gives a hook no other sign.
	if seconds, _ := cutWord(strings.TrimPrefix(os.Getenv("GIT_AUTHOR_DATE"), "@")); unixTime(seconds).Equal(last.authored) {
		kept = append(lo.Reject(lastTrailers, func(old Trailer, _ int) bool { return anyOf(existing, old.run) }), existing...)
	}
	for _, t := range kept {
		b.want(t.scope)
	}

	var fresh []statement
	if runs := b.runs(last); len(runs) > 0 {
		fresh = b.statements(runs, "")
	}
	covered := map[string]coverage{}
	for _, s := range fresh {
		covered[s.run] = lo.CoalesceMapOrEmpty(covered[s.run])
		covered[s.run].add(s)
	}
	// A person's word goes last, and so stands, if it was given for this very commit.
	acks, others := lo.FilterReject(kept, func(t Trailer, _ int) bool { return t.ack && covered[t.run] != nil && anyOf(existing, t.run) })
	others = lo.Reject(others, func(t Trailer, _ int) bool {
		return covered[t.run] != nil && covered[t.run].replaces(b.expand(t, b.trunk))
	})
	if len(fresh) > 0 || len(kept) > len(existing) {
		m.setTrailers(slices.Concat(others, trailersOf(fresh), acks))
	}
}
