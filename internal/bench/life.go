package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync/atomic"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store/sqlite"
)

// librarySize is how many documents a run chooses its read scope from.
const librarySize = 400

func libraryID(i int) string { return fmt.Sprintf("specs/%d.md", i) }

// A task is what one run reads and writes.
type task struct {
	read         []string
	target, text string
}

// tasks returns a function that gives a new task at each call, from any goroutine.
func tasks() func() task {
	const ending = "\nResult %09d.\n"
	texts := lo.Times(64, func(i int) string { return prose(i, documentSize-len(fmt.Sprintf(ending, 0))) })
	ids := lo.Times(librarySize, libraryID)
	var made atomic.Int64
	return func() task {
		n := made.Add(1)
		return task{
			read:   lo.SamplesBy(ids, guardCount, rand.IntN),
			target: fmt.Sprintf("results/%d.md", n), text: texts[n%64] + fmt.Sprintf(ending, n),
		}
	}
}

// charterLife fills a new project, and returns the whole life of one run in it.
func charterLife(ctx context.Context, st charter.Store) (writer, error) {
	c, err := newProject(ctx, st, librarySize)
	next := tasks()
	return func(ctx context.Context) error {
		t := next()
		run, err := c.Start(ctx, charter.Request{Consumer: consumer, Read: t.read}, discard)
		if err != nil {
			return err
		}
		f, err := run.Submit(ctx, charter.Proposal{Writes: []charter.Write{{Target: t.target, Text: t.text}}, Done: true})
		if err == nil && (f.Status != charter.Fresh || len(f.CurrentDocumentVersions) != guardCount+1) {
			return fmt.Errorf("the verdict is %s, on %d documents", f.Status, len(f.CurrentDocumentVersions))
		}
		return err
	}, err
}

func measureLife(ctx context.Context, b *bench, dir string) ([]row, error) {
	st, err := sqlite.Open(ctx, filepath.Join(dir, "charter.db"))
	if err != nil {
		return nil, err
	}
	defer st.Close() //nolint:errcheck // the store is thrown away
	ours, err := charterLife(ctx, st)
	if err != nil {
		return nil, err
	}
	node, err := startEtcd(ctx, filepath.Join(dir, "etcd"))
	if err != nil {
		return nil, err
	}
	defer node.stop()
	theirs := node.life()

	var rows []row
	for _, workers := range []int{16, 1} {
		s, err := takeTurns(ctx, b.turns, rate("charter", workers, ours), rate("etcd", workers, theirs))
		if err != nil {
			return nil, err
		}
		rows = append(rows, row{fmt.Sprint("life", workers, "VsEtcd"), s[0], s[1], "a second", atLeast(1, 2)})
	}
	return rows, nil
}
