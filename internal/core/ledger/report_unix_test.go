//go:build unix

package ledger_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"syscall"
	"testing"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/testkit/chartertest"
)

// BenchmarkReport has what a report costs, alone and as a part of a write to a store in memory.
func BenchmarkReport(b *testing.B) {
	for _, listener := range []struct {
		name string
		opts charter.Options
	}{
		{"nobody", charter.Options{}},
		{"hook", charter.Options{OnOperation: func(context.Context, charter.Operation) {}}},
		{"logger", charter.Options{Logger: slog.New(slog.NewJSONHandler(io.Discard, &slog.HandlerOptions{Level: slog.LevelDebug}))}},
	} {
		b.Run("alone/"+listener.name, func(b *testing.B) {
			ctx, db := b.Context(), bridge.DB(charter.New(chartertest.SQLite(b), &listener.opts))
			loopOnProcessor(b, func(int) {
				_ = db.Measure(ctx, ledger.Operation{Name: "Put"}, func(context.Context) error { return nil })
			})
		})
		b.Run("put/"+listener.name, func(b *testing.B) {
			ctx, c := b.Context(), charter.New(chartertest.SQLite(b), &listener.opts)
			loopOnProcessor(b, func(i int) {
				lo.Must(c.Put(ctx, charter.Edit{DocumentID: "a.md", Text: fmt.Sprintln(i), Base: i}))
			})
		})
	}
}

// loopOnProcessor also reports processor time, which other work on the machine disturbs less.
func loopOnProcessor(b *testing.B, do func(i int)) {
	used := func() int64 {
		var usage syscall.Rusage
		lo.Must0(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	b.ReportAllocs()
	before := used()
	for i := 0; b.Loop(); i++ {
		do(i)
	}
	b.ReportMetric(float64(used()-before)/float64(b.N), "cpu-ns/op")
}
