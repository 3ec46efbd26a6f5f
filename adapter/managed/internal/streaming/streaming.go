// Package streaming holds what the model packages do alike with a streamed reply.
package streaming

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/charter/charter/adapter/managed"
)

// Timeout ends a request that hangs, which would hold the run's claims for ever.
const Timeout = 30 * time.Minute

// The wait after a passing fault doubles from the first to the last.
const (
	firstWait = 2 * time.Second
	lastWait  = 32 * time.Second
)

// A Stream is an SDK's, just after the request was made.
type Stream[Event any] interface {
	Next() bool
	Current() Event
	Err() error
	Close() error
}

// A Reception makes a reply of one stream's events.
type Reception[Event any] interface {
	// Add returns a [ServerError] if the event reports one.
	Add(Event) error
	// Reported returns the one that the SDK has ended the stream for with err, or nil.
	Reported(err error) *ServerError
	Reply() managed.Reply
}

// A ServerError is a fault that a server reports after its stream has begun, which no SDK retries.
type ServerError struct {
	Message string
	// Passing says that the same request may succeed later, as after an overload.
	Passing bool
}

func (e *ServerError) Error() string { return e.Message }

// Ask makes a request with send, and again after a wait while it meets a passing
// fault. A request that failed is an error, and a stream that broke an incomplete reply.
func Ask[Event any](ctx context.Context, key string, send func() (Stream[Event], Reception[Event])) (managed.Reply, error) {
	for wait := firstWait; ; wait *= 2 {
		reply, err := receive(send())
		if fault, ok := errors.AsType[*ServerError](err); ok && fault.Passing && wait <= lastWait {
			select {
			// Agents that met one overload should not all come back together.
			case <-time.After(wait + rand.N(wait/4)):
				continue
			case <-ctx.Done():
			}
		}
		if err != nil {
			// Only the message is kept, since an SDK's error holds the request with its headers.
			return managed.Reply{}, cmp.Or(ctx.Err(), errors.New(conceal(err.Error(), key)))
		}
		reply.Incomplete, reply.Declined = conceal(reply.Incomplete, key), conceal(reply.Declined, key)
		return reply, ctx.Err()
	}
}

func receive[Event any](stream Stream[Event], r Reception[Event]) (managed.Reply, error) {
	defer func() { _ = stream.Close() }() // All that matters has been read.
	err := stream.Err()
	if err != nil {
		return managed.Reply{}, err
	}
	began := false
	for err == nil && stream.Next() {
		began, err = true, r.Add(stream.Current())
	}
	err = cmp.Or(err, stream.Err())
	fault, _ := errors.AsType[*ServerError](err)
	reply := r.Reply()
	switch fault = cmp.Or(fault, r.Reported(err)); {
	case fault != nil:
		return managed.Reply{}, fmt.Errorf("the server gave up on the reply: %w", fault)
	case err != nil:
		reply.Incomplete = "the stream broke (" + err.Error() + ")"
	case !began:
		return managed.Reply{}, errors.New("the server's answer is no stream of a model's reply; check the base URL")
	}
	return reply, nil
}

// Incomplete says what is wrong with a reply that ended for reason, or returns
// "" if that is one of the good ones. With no reason, it never ended.
func Incomplete[Reason ~string](reason Reason, good ...Reason) string {
	switch {
	case slices.Contains(good, reason):
		return ""
	case reason == "":
		return "the stream ended early"
	}
	return "the server stopped it (" + string(reason) + ")"
}

// conceal returns text without the key, which a server may quote.
func conceal(text, key string) string {
	if key == "" {
		return text
	}
	return strings.ReplaceAll(text, key, "[key]")
}
