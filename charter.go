package charter

import (
	"context"
	"log/slog"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/lifecycle"
	"github.com/charter/charter/store"
)

// Charter is one project. It is safe for concurrent use, and callers that
// write at the same time share a commit.
type Charter struct{ project }

// Options adjust a [Charter]. The zero value is ready to use.
type Options struct {
	// Home keeps the documents of tracked paths. A project that tracks any
	// cannot be used without it: see package adapter/worktree.
	Home Home
	// CountTokens measures a packet for its manifest. The default is an
	// estimate of three bytes a token.
	CountTokens func(packet string) int

	// Logger gets a line for each [Operation]: at level Debug if it succeeded, Info if it
	// was refused or cancelled, Error if the store failed, and Warn after any other error.
	// The default is to log nothing.
	Logger *slog.Logger
	// OnOperation is told of each [Operation] as it ends, with its caller's context and on
	// its caller's goroutine, outside any transaction. It must be quick, and safe for
	// concurrent use. Package adapter/otel has one that makes spans and metrics.
	OnOperation func(context.Context, Operation)
}

// New returns the project that st holds. opts may be nil. The caller still owns
// st, and closes it.
func New(st Store, opts *Options) *Charter {
	o := lo.FromPtr(opts)
	return &Charter{bridge.NewProject(&ledger.DB{Store: st, Home: o.Home, CountTokens: o.CountTokens, Report: o.reporter()})}
}

// A Store keeps one project's records, and holds no rule. Packages store/sqlite and
// store/postgres open one, and package store says how to write another.
type Store = store.Store

// A Batch is a set of records, as a [Store] reads and writes them.
type Batch = store.Batch

// A Request says what a run is for. Only Consumer is needed, which must exist:
// [Charter.Subscribe] or [Charter.SetConsumer] makes one.
type Request struct {
	Consumer string
	// WorkItem is the work item that the run claims and relies on. One that is done
	// or blocked is refused.
	WorkItem string
	// Next takes, in its place, the first ready item that the consumer subscribes to, which
	// no other run then gets. With none the start is refused or, with Wait, waits for one
	// until ctx ends. The packet's manifest and the run's state name the item.
	Next, Wait bool
	// SourceEvents are the events that the run responds to.
	SourceEvents []int64
	// Attach are further documents for the packet.
	Attach []string
	// Rewrites are the targets, ID or ID#SPAN, that the runner is going to replace.
	// Those that exist are attached, and of one that does not fit the spans go
	// alone. If not even they fit, no run starts and the error is [ErrBudget].
	// Nor does one start if a span is not there to replace, unless it is a field.
	Rewrites []string

	// Read are the scopes that the run relies on. With none, it relies on all
	// that its first packet gives: safe, but more changes will stop it.
	Read []string
	// Write are the scopes that it may write. Others' changes outside them are
	// joined with its own. With none, it may write whatever its consumer may.
	Write []string
	// Claim are the scopes to reserve, for Lease ([DefaultLease] if 0).
	Claim []string
	Lease time.Duration

	// Budget bounds the whole packet, in bytes ([DefaultBudget] if 0).
	Budget int
	// Instructions end the packet, and are never cut.
	Instructions string
	// Replaces is a refused run that this one repeats. The packet holds the refusal.
	Replaces string

	// Worktree is the absolute root of the checkout that the runner works in, and
	// Branch what is checked out there. Runs in different worktrees that touch
	// one path are told of each other, and do not conflict.
	Worktree, Branch string
	// Session names the runner's conversation, so that [RunQuery] finds its run
	// again. A session has one open run at most. A subagent's name is its
	// parent's, a slash, and one of its own.
	Session string
	// Parent is the run that delegated this work. The two do not stand in each
	// other's way with the paths that they touch, nor the parent with its claims.
	// If its transport reads files, the run starts out relying on all that the parent does.
	Parent string
	// EndsWhenIdle has the run abandoned once it has made no call for the project's
	// [Policy.Idle]. Its claims then lapse, and [Run.Continue] still carries on from it.
	EndsWhenIdle bool
	// Runner names the runner for [Run.As]. By default it is the transport's adapter.
	Runner string
	// Key makes a start safe to repeat. The same request with the same key gets the same run,
	// and its first packet again. The error is [ErrTakenOver] once that run has had another
	// delivery or a verdict, and [ErrEnded] once it has ended. Each consumer has its own keys.
	Key string
}

// Start opens a run and delivers its first packet, which shows the project
// at one moment. If a claim is held elsewhere, the error is a [*RefusalError] and no
// run starts. If the delivery fails, the run ends.
func (c *Charter) Start(ctx context.Context, req Request, t Transport) (*Run, error) {
	return runOrError(lifecycle.Start(ctx, c.db(), lifecycle.Request(req), t))
}

// BudgetToStart returns a budget with which [Charter.Start] would succeed now:
// the request's own, if that is enough. If none would do, the error is the one
// that Start would give. It starts no run and delivers nothing. A consumer that
// does not exist yet is taken as a new one.
func (c *Charter) BudgetToStart(ctx context.Context, req Request, t Transport) (int, error) {
	return lifecycle.BudgetToStart(ctx, c.db(), lifecycle.Request(req), t)
}

// Observer returns the project for reading only. A call on it that would change
// anything, a cursor or a lease included, fails with [ErrInvalid]. It imports
// nothing either, so it shows tracked files as [Charter.Sync] on the original
// last found them.
func (c *Charter) Observer() *Charter { return &Charter{bridge.NewProject(c.db().Observer())} }

type project = bridge.Project

func (c *Charter) db() *ledger.DB { return bridge.DB(c.project) }
