package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"testing"

	"github.com/charter/charter/internal/testkit/pgtest"
	"github.com/charter/charter/store/postgres"
)

func measurePostgres(ctx context.Context, b *bench, dir string) ([]row, error) {
	var owner serverOwner
	defer owner.cleanUp()
	server := pgtest.Start(&owner, pgtest.DataIn(dir))
	if owner.err != nil {
		log.Println("Postgres is left out:", owner.err)
		return nil, nil
	}
	// Each side has a project, so that the one worker has no others' changes to pass over.
	var sides []side
	for _, count := range []int{64, 1} {
		st, err := postgres.Open(ctx, server.URL(), postgres.WithSchema(fmt.Sprint("writers", count)))
		if err != nil {
			return nil, err
		}
		defer st.Close() //nolint:errcheck // the store is thrown away
		life, err := charterLife(ctx, st)
		if err != nil {
			return nil, err
		}
		sides = append(sides, rate("postgres", count, life))
	}
	s, err := takeTurns(ctx, b.turns, sides...)
	if err != nil {
		return nil, err
	}
	return []row{{"postgres64Vs1", s[0], s[1], "a second", atLeast(4, 6)}}, nil
}

// A serverOwner is as much of a test as it takes to be given a throwaway server.
type serverOwner struct {
	testing.TB
	err      error
	cleanups []func()
}

func (*serverOwner) Helper()                             {}
func (o *serverOwner) Cleanup(fn func())                 { o.cleanups = append(o.cleanups, fn) }
func (o *serverOwner) Skipf(format string, args ...any)  { o.Fatalf(format, args...) }
func (o *serverOwner) Fatalf(format string, args ...any) { o.err = fmt.Errorf(format, args...) }

func (o *serverOwner) cleanUp() {
	for _, fn := range slices.Backward(o.cleanups) {
		if o.err == nil {
			fn()
		}
	}
}
