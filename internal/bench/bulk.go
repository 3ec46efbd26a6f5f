package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// measureBulk runs the command line on the corpus, and on ten copies of it.
func measureBulk(ctx context.Context, b *bench, dir string) ([]row, error) {
	program, buildErr := b.buildCharter(ctx)
	peak, peakErr := b.build(ctx, ".", "./peak")
	files, err := b.documents()
	if err := errors.Join(buildErr, peakErr, err); err != nil {
		return nil, err
	}
	var checkouts []checkout
	for _, copies := range []int{10, 1} {
		c, err := newCheckout(ctx, filepath.Join(dir, fmt.Sprint(copies)), files, copies)
		if err != nil {
			return nil, err
		}
		checkouts = append(checkouts, c)
	}

	var rows []row
	for _, job := range []struct {
		name    string
		prepare func(checkout) error
		args    []string
	}{
		{"import", forgetAll, []string{"init", "docs"}},
		{"export", func(checkout) error { return nil }, []string{"export"}},
		{"firstPacket", func(c checkout) error {
			_, err := c.run(ctx, "", program, "subscribe", consumer, "docs/")
			return err
		}, []string{"start", consumer}},
	} {
		var sides []side
		peaks := make([]series, len(checkouts))
		for i, c := range checkouts {
			sides = append(sides, side{job.name, func(ctx context.Context) (milliseconds float64, err error) {
				if err := job.prepare(c); err != nil {
					return 0, err
				}
				var mebibytes float64
				out, err := c.run(ctx, "", peak, append([]string{program}, job.args...)...)
				if err == nil {
					_, err = fmt.Sscan(out, &milliseconds, &mebibytes)
				}
				peaks[i] = append(peaks[i], mebibytes)
				return milliseconds, err
			}})
		}
		s, err := takeTurns(ctx, b.turns, sides...)
		if err != nil {
			return nil, err
		}
		rows = append(rows,
			row{job.name + "TimeAt10x", s[0], s[1], "ms", atMost(12, 10)},
			row{job.name + "MemoryAt10x", peaks[0][1:], peaks[1][1:], "MiB", atMost(12, 10)}) // less the warm-up
	}
	return rows, nil
}

// forgetAll removes the store and its caches.
func forgetAll(c checkout) error {
	own, err := filepath.Glob(filepath.Join(string(c), ".git", "charter*"))
	for _, path := range own {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}
