package charter

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
)

// A Stake is an open run's hold on a document.
type Stake struct {
	RunID      string
	ConsumerID string
	// Status is the run's present verdict.
	Status Status
	// Tie is [TieRelies], [TieWrites] or [TieClaims].
	Tie Tie
	// Spans limits the stake; with none it is in the whole document.
	Spans []string
}

// Stakes says which of the board's runs claim a document, rely on it or may
// write it, in that order, and in which spans of its current version.
func (b *Board) Stakes(ctx context.Context, id string) ([]Stake, error) {
	var doc Document
	var now *markdown.Doc
	err := b.c.snapshot(ctx, func(l *ledger) (err error) {
		doc, err = l.everWritten(id)
		now = l.current(doc).spans
		return err
	})
	if err != nil {
		return nil, err
	}

	claimed := map[string]region{}
	for _, g := range b.guards {
		if r := (scopes{g.scope}).in(doc.ID); !r.empty() {
			claimed[g.RunID] = claimed[g.RunID].union(r)
		}
	}
	// Many runs name the same few spans, and finding one takes a search.
	covered := map[spanRef][]markdown.Key{}
	keysOf := func(ref spanRef, _ int) []markdown.Key {
		return remember(covered, ref, func() []markdown.Key { return now.Covered(ref.ref) })
	}
	var claims, reliance, writes []Stake
	for i := range b.Standings {
		s := &b.Standings[i]
		add := func(to *[]Stake, tie Tie, r region) {
			if keys := lo.FlatMap(r.spans, keysOf); r.whole || len(keys) > 0 {
				*to = append(*to, Stake{s.Run.ID, s.Run.ConsumerID, s.Freshness.Status, tie, lo.Ternary(r.whole, nil, lo.Uniq(keyStrings(keys)))})
			}
		}
		v := b.viewpoints[s.Run.ID]
		relied := v.reliedOn(doc)
		if slices.ContainsFunc(relied.spans, func(ref spanRef) bool { return len(keysOf(ref, 0)) == 0 }) {
			relied = relied.widened(now)
		}
		add(&claims, TieClaims, claimed[s.Run.ID])
		add(&reliance, TieRelies, relied)
		add(&writes, TieWrites, v.write.in(doc.ID))
	}
	return slices.Concat(claims, reliance, writes), nil
}
