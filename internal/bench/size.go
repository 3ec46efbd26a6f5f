package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store/sqlite"
)

const (
	storedRuns = 1000
	smallEdits = 300
	kibibyte   = 1 << 10
)

// measureSize needs no turns: a size is the same every time.
func measureSize(ctx context.Context, b *bench, dir string) ([]row, error) {
	before, err := sizeAfter(ctx, filepath.Join(dir, "idle.db"), func(st charter.Store) error { return live(ctx, st, 0) })
	if err != nil {
		return nil, err
	}
	after, err := sizeAfter(ctx, filepath.Join(dir, "busy.db"), func(st charter.Store) error { return live(ctx, st, storedRuns) })
	if err != nil {
		return nil, err
	}
	files, err := b.documents()
	if err != nil {
		return nil, err
	}
	var versions int
	largest := lo.MaxBy(lo.Values(files), func(a, b string) bool { return len(a) > len(b) })
	edited, err := sizeAfter(ctx, filepath.Join(dir, "edited.db"), func(st charter.Store) (err error) {
		versions, err = editOften(ctx, charter.New(st, nil), largest)
		return err
	})
	return []row{
		{"kibPerRun", series{(after - before) / kibibyte}, series{storedRuns}, "KiB, runs", atMost(16, 8)},
		{"storePercentOfVersions", series{edited}, series{float64(versions) / 100}, "bytes", atMost(5, 2)},
	}, err
}

// sizeAfter returns the bytes of a new store once it has been used and closed.
func sizeAfter(ctx context.Context, path string, use func(charter.Store) error) (float64, error) {
	st, err := sqlite.Open(ctx, path)
	if err != nil {
		return 0, err
	}
	if err := errors.Join(use(st), st.Close()); err != nil {
		return 0, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return float64(info.Size()), nil
}

func live(ctx context.Context, st charter.Store, runs int) error {
	life, err := charterLife(ctx, st)
	for i := 0; i < runs && err == nil; i++ {
		err = life(ctx)
	}
	return err
}

// editOften adds a sentence to a random line, over and over, and returns the bytes of all the versions.
func editOften(ctx context.Context, c *charter.Charter, text string) (total int, err error) {
	random, lines := rand.New(rand.NewPCG(1, 0)), strings.Split(text, "\n")
	for version := 0; version <= smallEdits && err == nil; version++ {
		total += len(text)
		_, err = c.Put(ctx, charter.Edit{DocumentID: "large.md", Text: text, Base: version})
		lines[random.IntN(len(lines))] += fmt.Sprintf(" This is edit %d.", version)
		text = strings.Join(lines, "\n")
	}
	return total, err
}
