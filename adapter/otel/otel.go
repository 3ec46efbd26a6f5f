// Package otel makes OpenTelemetry spans and metrics of a project's operations.
//
//	hook, err := otel.New(tracerProvider, meterProvider)
//	c := charter.New(st, &charter.Options{OnOperation: hook})
//
// It sees only what a [charter.Operation] holds, so it cannot pass on a text or a secret.
package otel

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	metricnoop "go.opentelemetry.io/otel/metric/noop"
	"go.opentelemetry.io/otel/trace"
	tracenoop "go.opentelemetry.io/otel/trace/noop"

	"github.com/charter/charter"
)

const scope = "github.com/charter/charter/adapter/otel"

// buckets, in seconds, reach from a call on a store in memory to one that gives up on the lock.
var buckets = []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 25}

// New returns a hook for [charter.Options.OnOperation]. Either provider may be nil, to go
// without spans or without metrics.
//
// Each operation becomes a span, such as "charter.Submit", below the one in its caller's
// context, and a point in the histograms charter.operation.duration and
// charter.operation.lock_wait. A refusal is an outcome, and not an error.
func New(tracers trace.TracerProvider, meters metric.MeterProvider) (func(context.Context, charter.Operation), error) {
	if tracers == nil {
		tracers = tracenoop.NewTracerProvider()
	}
	if meters == nil {
		meters = metricnoop.NewMeterProvider()
	}
	histogram := func(name, description string) (metric.Float64Histogram, error) {
		return meters.Meter(scope).Float64Histogram(name, metric.WithDescription(description), metric.WithUnit("s"), metric.WithExplicitBucketBoundaries(buckets...))
	}
	duration, durationErr := histogram("charter.operation.duration", "How long an operation took.")
	lockWait, lockWaitErr := histogram("charter.operation.lock_wait", "How long an operation waited behind other writers.")
	if err := errors.Join(durationErr, lockWaitErr); err != nil {
		return nil, fmt.Errorf("cannot make Charter's metrics: %w", err)
	}
	return instruments{tracers.Tracer(scope), duration, lockWait}.record, nil
}

type instruments struct {
	tracer             trace.Tracer
	duration, lockWait metric.Float64Histogram
}

func (in instruments) record(ctx context.Context, op charter.Operation) {
	outcome := present(
		attribute.String("charter.operation", op.Name), attribute.String("charter.verdict", string(op.Verdict)),
		attribute.String("charter.finding", string(op.Finding)), attribute.String("error.type", string(op.Error)),
	)
	// These have no bound on their values, so they stay out of the metrics.
	details := present(
		attribute.String("charter.run.id", op.RunID), attribute.String("charter.consumer.id", op.ConsumerID),
		attribute.Float64("charter.lock_wait", op.LockWait.Seconds()),
	)
	ctx, span := in.tracer.Start(ctx, "charter."+op.Name, trace.WithTimestamp(op.Start), trace.WithAttributes(slices.Concat(outcome, details)...))
	if op.Error != "" {
		span.SetStatus(codes.Error, string(op.Error))
	}
	span.End(trace.WithTimestamp(op.Start.Add(op.Duration)))

	series := metric.WithAttributes(outcome...)
	in.duration.Record(ctx, op.Duration.Seconds(), series)
	in.lockWait.Record(ctx, op.LockWait.Seconds(), series)
}

func present(all ...attribute.KeyValue) []attribute.KeyValue {
	return slices.DeleteFunc(all, func(a attribute.KeyValue) bool { return a.Value == attribute.StringValue("") })
}
