// Package onecall lets the steps of one call share a look at the files. A call has to
// see what was saved before it began. What is saved later, it may or may not see.
package onecall

import (
	"context"
	"time"
)

type key struct{}

// Begin returns the context of a call that begins now, unless ctx belongs to one already.
func Begin(ctx context.Context) context.Context {
	if ctx.Value(key{}) != nil {
		return ctx
	}
	return BegunAt(ctx, time.Now())
}

// BegunAt returns the context of a call that has to see what was saved before a time.
func BegunAt(ctx context.Context, began time.Time) context.Context {
	return context.WithValue(ctx, key{}, began)
}

// Covers reports whether a look that began at a time is recent enough for the call of ctx.
func Covers(ctx context.Context, look time.Time) bool {
	began, ok := ctx.Value(key{}).(time.Time)
	return ok && look.After(began)
}
