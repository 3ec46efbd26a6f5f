package main

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/samber/lo"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/sqlitedialect"
)

// A bareDocument is all that a compare-and-swap needs.
type bareDocument struct {
	ID      string `bun:",pk"`
	Version int
	Body    string
}

type bareWrite struct {
	document bareDocument
	done     chan error
}

// bunWriters are the ceiling: the same driver and the same sync, with a check of
// version numbers, no history, and one commit for all who wait.
func bunWriters(ctx context.Context, path string, count int) (_ []writer, stop func(), err error) {
	pool, err := sql.Open("sqlite", path+"?_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)")
	if err != nil {
		return nil, nil, err
	}
	db := bun.NewDB(pool, sqlitedialect.New())
	guards := lo.Map(guardIDs(), func(id string, i int) bareDocument { return bareDocument{id, 1, prose(-i, documentSize)} })
	if _, err = db.NewCreateTable().Model(&guards).Exec(ctx); err == nil {
		_, err = db.NewInsert().Model(&guards).Exec(ctx)
	}
	if err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}

	waiting := make(chan bareWrite, count)
	go func() {
		for first := range waiting {
			writes := append([]bareWrite{first}, lo.Times(len(waiting), func(int) bareWrite { return <-waiting })...)
			err := db.RunInTx(ctx, nil, func(ctx context.Context, tx bun.Tx) error { return compareAndSwap(ctx, tx, writes) })
			for _, w := range writes {
				w.done <- err
			}
		}
	}()
	return lo.Times(count, func(number int) writer {
		next, version, done := drafts(number), 0, make(chan error, 1)
		return func(context.Context) error {
			version++
			waiting <- bareWrite{bareDocument{targetID(number), version, next()}, done}
			return <-done
		}
	}), func() { close(waiting); _ = db.Close() }, nil
}

func compareAndSwap(ctx context.Context, tx bun.Tx, writes []bareWrite) error {
	var versions []int
	err := tx.NewSelect().Model((*bareDocument)(nil)).Column("version").Where("id IN (?)", bun.List(guardIDs())).Scan(ctx, &versions)
	if err != nil {
		return err
	}
	if !slices.Equal(versions, slices.Repeat([]int{1}, guardCount)) {
		return errors.New("a guard has changed")
	}
	documents := lo.Map(writes, func(w bareWrite, _ int) bareDocument { return w.document })
	_, err = tx.NewInsert().Model(&documents).On("CONFLICT (id) DO UPDATE").Exec(ctx)
	return err
}
