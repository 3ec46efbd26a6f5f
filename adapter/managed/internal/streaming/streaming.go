// Package streaming holds what the model packages do alike with a streamed reply.
package streaming

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/charter/charter/adapter/managed"
)

// Timeout ends a request that hangs, which would hold the run's claims for ever.
const Timeout = 30 * time.Minute

// A Stream is an SDK's, just after the request was made.
type Stream[Event any] interface {
	Next() bool
	Current() Event
	Err() error
	Close() error
}

// Receive hands a stream's events to add, and returns what reply makes of them.
// A request that failed is an error, and a stream that broke an incomplete reply.
func Receive[Event any](ctx context.Context, key string, stream Stream[Event], add func(Event) error, reply func() managed.Reply) (managed.Reply, error) {
	defer func() { _ = stream.Close() }() // All that matters has been read.
	if err := stream.Err(); err != nil {
		return managed.Reply{}, cmp.Or(ctx.Err(), Conceal(err, key))
	}
	var err error
	began := false
	for err == nil && stream.Next() {
		began, err = true, add(stream.Current())
	}
	r := reply()
	if err = cmp.Or(err, stream.Err()); err != nil {
		r.Incomplete = "the stream broke (" + Conceal(err, key).Error() + ")"
	} else if !began {
		return r, cmp.Or(ctx.Err(), errors.New("the server's answer is no stream of a model's reply; check the base URL"))
	}
	return r, ctx.Err()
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

// Conceal returns err without the key, which a server may quote. Only the
// message is kept, since an SDK's error holds the request with its headers.
func Conceal(err error, key string) error {
	if key == "" {
		return errors.New(err.Error())
	}
	return errors.New(strings.ReplaceAll(err.Error(), key, "[key]"))
}
