package adapter_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/adaptertest"
)

// A queue stands for whatever leads to your runner.
type queue struct {
	texts  []string
	jammed bool
}

func (q *queue) Send(_ context.Context, text string) error {
	if q.jammed {
		return errors.New("the queue is jammed")
	}
	q.texts = append(q.texts, text)
	return nil
}

func (q *queue) Next(charter.Manifest) (text string, err error) {
	if len(q.texts) == 0 {
		return "", errors.New("the queue is empty")
	}
	text, q.texts = q.texts[0], q.texts[1:]
	return text, nil
}

func (q *queue) Jam() (mend func()) {
	q.jammed = true
	return func() { q.jammed = false }
}

func transportTo(q *queue) charter.Transport {
	return charter.NewTransport(
		charter.Capabilities{Adapter: "queue", Mode: charter.BetweenStep, MaxBytes: 64 << 10},
		func(ctx context.Context, p charter.Packet) error { return q.Send(ctx, p.Text) },
	)
}

// An adapter of your own is one function. A packet that it fails to deliver comes again.
func Example_ownAdapter() {
	ctx, q := context.Background(), &queue{}
	c, remove := exampleProject(ctx)
	defer remove()

	run, err := c.Start(ctx, charter.Request{Consumer: "planner"}, transportTo(q))
	must(err)
	switchToTokens(ctx, c)

	mend := q.Jam()
	_, err = run.Refresh(ctx, transportTo(q), nil)
	fmt.Println("failed:", err != nil)
	mend()
	packet, err := run.Refresh(ctx, transportTo(q), nil)
	must(err)
	fmt.Println(packet.Manifest.DocumentVersions)
	// Output:
	// failed: true
	// map[api.md:2]
}

func TestQueueConforms(t *testing.T) {
	adaptertest.RunTransport(t, func(*testing.T) adaptertest.Link {
		q := &queue{}
		return adaptertest.Link{Transport: transportTo(q), Receive: q.Next, Break: q.Jam}
	})
}
