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

// callsPerTurn is how many single calls stand for one of the longer turns.
const callsPerTurn = 40

// measureCrowd opens other runs that rely on the very document that is written.
func measureCrowd(ctx context.Context, b *bench, dir string) ([]row, error) {
	var sides []side
	for _, others := range []int{1000, 0} {
		st, err := sqlite.Open(ctx, filepath.Join(dir, fmt.Sprint(others)))
		if err != nil {
			return nil, err
		}
		defer st.Close() //nolint:errcheck // the store is thrown away
		submit, err := crowdedWriter(ctx, st, others)
		if err != nil {
			return nil, err
		}
		sides = append(sides, timing(fmt.Sprint("crowd", others), submit))
	}
	s, err := takeTurns(ctx, b.turns*callsPerTurn, sides...)
	if err != nil {
		return nil, err
	}
	return []row{{"submitWith1000Runs", s[0], s[1], "ms", atMost(1.2, 1)}}, nil
}

func crowdedWriter(ctx context.Context, st charter.Store, others int) (writer, error) {
	c, err := newProject(ctx, st, guardCount)
	if err != nil {
		return nil, err
	}
	run, err := startRun(ctx, c)
	if err != nil {
		return nil, err
	}
	submit := submitting(run, 0)
	err = submit(ctx)
	for i := 0; i < others && err == nil; i++ {
		_, err = c.Start(ctx, charter.Request{Consumer: consumer, Read: []string{targetID(0), libraryID(i % guardCount)}}, discard)
	}
	return submit, err
}

func measureScale(ctx context.Context, b *bench, dir string) ([]row, error) {
	var runs []*charter.Run
	for _, size := range []struct{ documents, events int }{{100_000, 1_000_000}, {1000, 1000}} {
		st, err := sqlite.Open(ctx, filepath.Join(dir, fmt.Sprint(size.documents)))
		if err != nil {
			return nil, err
		}
		defer st.Close() //nolint:errcheck // the store is thrown away
		run, err := grownProject(ctx, st, size.documents, size.events)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	var rows []row
	for _, call := range []struct {
		name string
		by   func(*charter.Run) writer
	}{{"check", checking}, {"refresh", refreshing}, {"submit", func(run *charter.Run) writer { return submitting(run, 0) }}} {
		s, err := takeTurns(ctx, b.turns*callsPerTurn, timing(call.name+"Large", call.by(runs[0])), timing(call.name+"Small", call.by(runs[1])))
		if err != nil {
			return nil, err
		}
		rows = append(rows, row{call.name + "AtScale", s[0], s[1], "ms", atMost(1.5, 1.1)})
	}
	return rows, nil
}

func checking(run *charter.Run) writer {
	return func(ctx context.Context) error { return lo.T2(run.Check(ctx)).B }
}

func refreshing(run *charter.Run) writer {
	return func(ctx context.Context) error {
		packet, err := run.Refresh(ctx, discard, nil)
		if packet != nil {
			return errors.New("the refresh had news")
		}
		return err
	}
}

// grownProject returns a run in a project of this size. Since it started, ten
// documents that do not concern it have changed.
func grownProject(ctx context.Context, st charter.Store, documents, events int) (*charter.Run, error) {
	filler := func(i int) string { return fmt.Sprintf("%s/%03d/%d.md", []string{"notes", "specs"}[i%2], i%1000, i) }
	c, err := newProject(ctx, st, guardCount)
	if err != nil {
		return nil, err
	}
	for batch := range slices.Chunk(lo.Range(documents-guardCount), 10_000) {
		err := importAll(ctx, st, lo.Map(batch, func(i, _ int) store.Import {
			return store.Import{DocumentID: filler(i), Content: []byte(prose(i, 256))}
		}))
		if err != nil {
			return nil, err
		}
	}
	if err := padLog(ctx, st, int64(events)); err != nil {
		return nil, err
	}
	run, err := startRun(ctx, c)
	for i := 0; i < 10 && err == nil; i++ {
		_, err = c.Put(ctx, charter.Edit{DocumentID: filler(i * 97), Text: prose(i, 512), Base: 1})
	}
	return run, err
}

// onceHome has documents for one import, after which they live in the store.
type onceHome struct {
	charter.Home
	imports []store.Import
}

func (h onceHome) Scan(context.Context, []charter.Tracked, store.Reader, bool) (store.ScanResult, error) {
	return store.ScanResult{Imports: h.imports, Tracked: []charter.Tracked{}}, nil
}

func (onceHome) Holder([]charter.Tracked, string) (charter.Tracked, bool, error) {
	return charter.Tracked{}, false, nil
}

func importAll(ctx context.Context, st charter.Store, imports []store.Import) error {
	return charter.New(st, &charter.Options{Home: onceHome{imports: imports}}).Track(ctx, func([]charter.Tracked) ([]charter.Tracked, error) {
		return []charter.Tracked{{Path: "."}}, nil
	})
}

// padLog writes events straight to the store, as a million commits would take too long.
func padLog(ctx context.Context, st charter.Store, events int64) error {
	return st.Update(ctx, func(ctx context.Context, tx store.Tx) error {
		p, err := tx.Project(ctx)
		for err == nil && p.Seq < events {
			err = tx.Write(ctx, charter.Batch{Events: lo.Times(int(min(events-p.Seq, 10_000)), func(int) charter.Event {
				p.Seq++
				return charter.Event{Seq: p.Seq, Type: "build.finished", CreatedAt: p.Now, Provenance: charter.Provenance{Summary: "All tests passed."}}
			})})
		}
		return err
	})
}
