package main

import (
	"context"
	"fmt"
	"runtime/pprof"
	"slices"
	"sync/atomic"
	"time"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"
)

// A side is one of the things compared. Each call of take gives one figure.
type side struct {
	name string
	take func(context.Context) (float64, error)
}

// A series is a figure from each turn.
type series []float64

// quantile interpolates between the figures on either side.
func (s series) quantile(q float64) float64 {
	sorted := slices.Sorted(slices.Values(s))
	at := q * float64(len(s)-1)
	below := int(at)
	return sorted[below] + (at-float64(below))*(sorted[min(below+1, len(s)-1)]-sorted[below])
}

func (s series) median() float64 { return s.quantile(0.5) }

// over divides turn by turn, so that a slow spell of the machine cancels out.
func (s series) over(other series) series {
	return lo.Map(s, func(figure float64, turn int) float64 { return figure / other[turn] })
}

// takeTurns returns a series for each side. A first turn warms up and does not
// count, and each turn begins with another side.
func takeTurns(ctx context.Context, turns int, sides ...side) ([]series, error) {
	results := make([]series, len(sides))
	for turn := range turns + 1 {
		for i := range sides {
			i = (i + turn) % len(sides)
			var figure float64
			var err error
			pprof.Do(ctx, pprof.Labels("side", sides[i].name), func(ctx context.Context) { figure, err = sides[i].take(ctx) })
			if err != nil {
				return nil, fmt.Errorf("%s: %w", sides[i].name, err)
			}
			if turn > 0 {
				results[i] = append(results[i], figure)
			}
		}
	}
	return results, nil
}

// timing is the side whose figure is the milliseconds that a call takes.
func timing(name string, call func(context.Context) error) side {
	return side{name, func(ctx context.Context) (float64, error) {
		began := time.Now()
		err := call(ctx)
		return time.Since(began).Seconds() * 1000, err
	}}
}

// A writer makes one durable write at each call.
type writer func(context.Context) error

// spell is how long workers go on in one turn.
const spell = 500 * time.Millisecond

// rate is the side whose figure is the calls a second that the workers make together.
func rate(name string, workers int, write writer) side {
	return side{fmt.Sprint(name, workers), func(ctx context.Context) (float64, error) {
		var all errgroup.Group
		var writes atomic.Int64
		began := time.Now()
		for range workers {
			all.Go(func() (err error) {
				for ; err == nil && time.Since(began) < spell; writes.Add(1) {
					err = write(ctx)
				}
				return err
			})
		}
		err := all.Wait()
		return float64(writes.Load()) / time.Since(began).Seconds(), err
	}}
}
