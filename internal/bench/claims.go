package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/sqlite"
)

// claimShapes give scopes that overlap no other. The runs of a project take them in turn.
var claimShapes = []string{
	"src/%d.go", "lib/%d", "pkg/%d/", "cmd/%d/**/*.go", "tools/%d-*.sh", "{app,test}/%d/**", "gen/**/*.v%d", "notes/%d.md#Section 1",
}

// measureClaims sets calls among many claims of other runs against the same among few.
func measureClaims(ctx context.Context, b *bench, dir string) ([]row, error) {
	var projects []*charter.Charter
	for _, others := range []int{1000, 10} {
		st, err := sqlite.Open(ctx, filepath.Join(dir, fmt.Sprint(others)))
		if err != nil {
			return nil, err
		}
		defer st.Close() //nolint:errcheck // the store is thrown away
		c, err := claimedProject(ctx, st, others)
		if err != nil {
			return nil, err
		}
		projects = append(projects, c)
	}
	var rows []row
	for _, call := range []struct {
		name string
		by   func(*charter.Charter, *charter.Run) writer
	}{
		{"check", func(_ *charter.Charter, run *charter.Run) writer { return checking(run) }},
		{"refresh", func(_ *charter.Charter, run *charter.Run) writer { return refreshing(run) }},
		{"submit", func(_ *charter.Charter, run *charter.Run) writer { return submitting(run, 0) }},
		{"claim", func(_ *charter.Charter, run *charter.Run) writer { return claiming(run, "gen/**/*.go") }},
		{"start", func(c *charter.Charter, _ *charter.Run) writer { return startingWithClaim(c, "src/new.go") }},
	} {
		sides, err := lo.MapErr(projects, func(c *charter.Charter, i int) (side, error) {
			run, err := startRun(ctx, c)
			return timing(call.name+[]string{"ManyClaims", "FewClaims"}[i], call.by(c, run)), err
		})
		if err != nil {
			return nil, err
		}
		s, err := takeTurns(ctx, b.turns*callsPerTurn/4, sides...)
		if err != nil {
			return nil, err
		}
		rows = append(rows, row{call.name + "With1000Claims", s[0], s[1], "ms", atMost(1.5, 1.1)})
	}
	return rows, nil
}

// claimedProject returns a project in which so many runs hold a claim each.
func claimedProject(ctx context.Context, st charter.Store, runs int) (*charter.Charter, error) {
	c, err := newProject(ctx, st, guardCount)
	if err == nil {
		err = importAll(ctx, st, lo.Times(1000, func(i int) store.Import {
			return store.Import{DocumentID: fmt.Sprintf("notes/%d.md", i), Content: []byte(prose(i, 256))}
		}))
	}
	for i := 0; i < runs && err == nil; i++ {
		_, err = c.Start(ctx, charter.Request{Consumer: consumer, Claim: []string{fmt.Sprintf(claimShapes[i%len(claimShapes)], i)}}, discard)
	}
	return c, err
}

// claiming takes a claim, and gives it up for the next call.
func claiming(run *charter.Run, scope string) writer {
	return func(ctx context.Context) error {
		_, err := run.Claim(ctx, scope)
		return errors.Join(err, run.Release(ctx, scope))
	}
}

func startingWithClaim(c *charter.Charter, scope string) writer {
	return func(ctx context.Context) error {
		run, err := c.Start(ctx, charter.Request{Consumer: consumer, Read: guardIDs(), Claim: []string{scope}}, discard)
		if err != nil {
			return err
		}
		return run.Cancel(ctx)
	}
}

// measureGlobs claims patterns that match none, a tenth and most of a project's documents.
func measureGlobs(ctx context.Context, b *bench, dir string) ([]row, error) {
	var runs []*charter.Run
	for _, documents := range []int{19_400, 194} {
		st, err := sqlite.Open(ctx, filepath.Join(dir, fmt.Sprint(documents)))
		if err != nil {
			return nil, err
		}
		defer st.Close() //nolint:errcheck // the store is thrown away
		c, err := newProject(ctx, st, guardCount)
		for batch := range slices.Chunk(lo.Range(documents-guardCount), 10_000) {
			err = errors.Join(err, importAll(ctx, st, lo.Map(batch, func(i, _ int) store.Import {
				id := fmt.Sprintf("area%d/part%d/%d.%s", i/194, i%7, i, lo.Ternary(i%10 == 0, "txt", "md"))
				return store.Import{DocumentID: id, Content: []byte(prose(i, 64))}
			})))
		}
		if err != nil {
			return nil, err
		}
		run, err := startRun(ctx, c)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	var rows []row
	for _, glob := range []struct{ name, scope string }{{"None", "**/*.go"}, {"ATenth", "**/*.txt"}, {"Most", "**/*.md"}} {
		name := "globMatching" + glob.name
		sides := lo.Map(runs, func(run *charter.Run, i int) side {
			claim := timing(name, func(ctx context.Context) error { return lo.T2(run.Claim(ctx, glob.scope)).B })
			return side{name + []string{"Large", "Small"}[i], func(ctx context.Context) (float64, error) {
				took, err := claim.take(ctx)
				return took, errors.Join(err, run.Release(ctx, glob.scope))
			}}
		})
		s, err := takeTurns(ctx, b.turns*callsPerTurn/4, sides...)
		if err != nil {
			return nil, err
		}
		rows = append(rows, row{name, s[0], s[1], "ms", atMost(3, 1.5)})
	}
	return rows, nil
}
