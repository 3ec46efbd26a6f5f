package otel_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/otel"
	"github.com/charter/charter/adapter/pull"
	"github.com/charter/charter/store/sqlite"
)

type collector struct {
	spans   *tracetest.SpanRecorder
	tracers *sdktrace.TracerProvider
	reader  *sdkmetric.ManualReader
	hook    func(context.Context, charter.Operation)
}

func newCollector() collector {
	c := collector{spans: tracetest.NewSpanRecorder(), reader: sdkmetric.NewManualReader()}
	c.tracers = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(c.spans))
	c.hook = lo.Must(otel.New(c.tracers, sdkmetric.NewMeterProvider(sdkmetric.WithReader(c.reader))))
	return c
}

// sums has each series of each histogram, with its count and its sum.
func (c collector) sums(t *testing.T) (lines []string) {
	var collected metricdata.ResourceMetrics
	require.NoError(t, c.reader.Collect(t.Context(), &collected))
	for _, m := range collected.ScopeMetrics[0].Metrics {
		for _, p := range m.Data.(metricdata.Histogram[float64]).DataPoints {
			lines = append(lines, fmt.Sprintf("%s %s %d %v%s", m.Name, p.Attributes.Encoded(attribute.DefaultEncoder()), p.Count, p.Sum, m.Unit))
		}
	}
	return lines
}

func encoded(span sdktrace.ReadOnlySpan) string {
	set := attribute.NewSet(span.Attributes()...)
	return set.Encoded(attribute.DefaultEncoder())
}

func TestAnOperationBecomesASpanAndTwoMeasurements(t *testing.T) {
	c, start := newCollector(), time.Now().Add(-time.Minute)
	ctx, request := c.tracers.Tracer("host").Start(t.Context(), "request")
	for _, run := range []string{"aaaa", "bbbb"} {
		c.hook(ctx, charter.Operation{
			Name: "Submit", RunID: run, ConsumerID: "planner", Start: start, Duration: 2 * time.Second, LockWait: time.Second / 2,
			Verdict: charter.RefreshRequired, Finding: "assumption-changed",
		})
	}
	gone, cancel := context.WithCancel(ctx)
	cancel()
	c.hook(gone, charter.Operation{Name: "Put", Start: start, Duration: time.Second, Error: "cancelled"})

	require.Len(t, c.spans.Ended(), 3)
	refused, failed := c.spans.Ended()[0], c.spans.Ended()[2]
	assert.Equal(t, "charter.Submit", refused.Name())
	assert.Equal(t, request.SpanContext(), refused.Parent())
	assert.Equal(t, []time.Time{start, start.Add(2 * time.Second)}, []time.Time{refused.StartTime(), refused.EndTime()})
	assert.Equal(t, "charter.consumer.id=planner,charter.finding=assumption-changed,charter.lock_wait=0.5,charter.operation=Submit,charter.run.id=aaaa,charter.verdict=refresh-required", encoded(refused))
	assert.Equal(t, codes.Unset, refused.Status().Code)
	assert.Equal(t, sdktrace.Status{Code: codes.Error, Description: "cancelled"}, failed.Status())

	assert.ElementsMatch(t, []string{
		"charter.operation.duration charter.finding=assumption-changed,charter.operation=Submit,charter.verdict=refresh-required 2 4s",
		"charter.operation.lock_wait charter.finding=assumption-changed,charter.operation=Submit,charter.verdict=refresh-required 2 1s",
		"charter.operation.duration charter.operation=Put,error.type=cancelled 1 1s",
		"charter.operation.lock_wait charter.operation=Put,error.type=cancelled 1 0s",
	}, c.sums(t))
}

func TestEitherProviderMayBeLeftOut(t *testing.T) {
	c := newCollector()
	lo.Must(otel.New(c.tracers, nil))(t.Context(), charter.Operation{Name: "Put"})
	assert.Len(t, c.spans.Ended(), 1)

	c.reader = sdkmetric.NewManualReader()
	lo.Must(otel.New(nil, sdkmetric.NewMeterProvider(sdkmetric.WithReader(c.reader))))(t.Context(), charter.Operation{Name: "Put"})
	assert.Len(t, c.sums(t), 2)
}

func TestNoTextOrSecretReachesASpanOrAMetric(t *testing.T) {
	const private = "hushword"
	ctx, collected := t.Context(), newCollector()
	st := lo.Must(sqlite.Open(ctx, ":memory:"))
	defer func() { _ = st.Close() }()
	c := charter.New(st, &charter.Options{OnOperation: collected.hook})
	lo.Must(c.Put(ctx, charter.Edit{DocumentID: private + ".md", Text: "# " + private + "\n"}))
	lo.Must(c.Subscribe(ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: "*.md"}))
	_, secret := lo.Must2(c.CreateToken(ctx, charter.Token{Name: "ci", Role: charter.TokenAdmin}))
	s, first := lo.Must2(pull.Start(ctx, c, charter.Request{Consumer: "planner"}, nil))

	_, err := s.Read(ctx, private+".md#Missing")
	require.ErrorContains(t, err, private)
	_, err = s.Submit(ctx, charter.Proposal{Done: true, OnAccept: func(context.Context, charter.RunFreshness) error { return errors.New(first.Text + secret) }})
	require.ErrorContains(t, err, secret)

	all := fmt.Sprint(collected.sums(t))
	for _, span := range collected.spans.Ended() {
		all += fmt.Sprintln(span.Name(), encoded(span), span.Status(), span.Events())
	}
	assert.Contains(t, all, "error.type=invalid")
	assert.Contains(t, all, "error.type=other")
	assert.NotContains(t, all, private)
	assert.NotContains(t, all, secret)
}
