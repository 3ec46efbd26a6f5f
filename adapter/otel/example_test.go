package otel_test

import (
	"context"
	"fmt"

	"github.com/samber/lo"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/charter/charter"
	charterotel "github.com/charter/charter/adapter/otel"
	"github.com/charter/charter/store/sqlite"
)

func Example() {
	ctx, spans := context.Background(), tracetest.NewSpanRecorder()
	tracerProvider, meterProvider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)), sdkmetric.NewMeterProvider()
	st := lo.Must(sqlite.Open(ctx, ":memory:"))
	defer func() { _ = st.Close() }()

	hook, err := charterotel.New(tracerProvider, meterProvider)
	lo.Must0(err)
	c := charter.New(st, &charter.Options{OnOperation: hook})

	lo.Must(c.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "Use keys.\n"}))
	fmt.Println(spans.Ended()[0].Name())
	// Output: charter.Put
}
