// Package charter keeps agents that share a project from overwriting one
// another, and from building on what no longer holds.
//
// There are four nouns.
//
// A [Document] is versioned text under a path. Markdown is divided into spans
// (front-matter fields and sections), so two agents can work in one document.
//
// A [Subscription] says which documents concern a [Consumer], a role that
// agents take.
//
// A [Run] is one agent's piece of work. [Charter.Start] cuts it a [Packet] of
// context from one snapshot, hands that to a [Transport], and records a
// [Manifest] of exactly what went in and what was left out.
//
// [RunFreshness] is the verdict on a run's [Proposal]. [Run.Submit] checks, in
// the transaction that applies the proposal, that what the run relied on still
// holds and that nobody's change would be undone. Otherwise it returns a
// [*RefusalError] that says who changed what, and what to do next.
//
// All state is in a [Store], so any process can pick a run up by its id:
//
//	st, err := sqlite.Open(ctx, "charter.db")
//	c := charter.New(st, nil)
//	run, err := c.Start(ctx, charter.Request{Consumer: "planner"}, transport)
//	freshness, err := run.Submit(ctx, charter.Proposal{Writes: writes, Done: true})
//
// # Scopes
//
// Selectors, reads, writes, claims and authority share one grammar:
//
//	api.md               one document
//	specs/               everything below specs; so does a bare specs
//	specs/**/*.md        wildcards are *, ? and **
//	{a,b}.md             alternatives
//	api.md#Auth          that section, with its subsections
//	api.md#Auth/Tokens   a path of headings
//	api.md#@status       a front-matter field
//	kind:decision        the documents of a kind, in selectors and reads only
//
// A scope need not name a document: runs can claim, rely on and touch src/auth/**.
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
