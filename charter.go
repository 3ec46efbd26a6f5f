package charter

import (
	"context"
	"sync/atomic"
)

// Charter is one project. It is safe for concurrent use, and callers that
// write at the same time share a commit.
type Charter struct {
	store       Store
	home        Home
	countTokens func(string) int

	queue commitQueue
	// lastLook is when the home was last looked at, in Unix nanoseconds.
	lastLook atomic.Int64
}

// Options adjust a [Charter]. The zero value is ready to use.
type Options struct {
	// Home keeps the documents of tracked paths. A project that tracks any
	// cannot be used without it: see package adapter/worktree.
	Home Home
	// CountTokens measures a packet for its manifest. The default is an
	// estimate of three bytes a token.
	CountTokens func(packet string) int
}

// New returns the project that st holds. opts may be nil. The caller still owns
// st, and closes it.
func New(st Store, opts *Options) *Charter {
	if opts == nil {
		opts = &Options{}
	}
	return &Charter{store: st, home: opts.Home, countTokens: opts.CountTokens}
}

// read runs one query in a snapshot of its own.
func read[T any](ctx context.Context, c *Charter, query func(context.Context, Reader) (T, error)) (result T, err error) {
	err = c.store.View(ctx, func(ctx context.Context, r Reader) (err error) {
		result, err = query(ctx, r)
		return err
	})
	return result, err
}
