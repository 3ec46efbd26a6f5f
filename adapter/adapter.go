package adapter

import (
	"context"
	"iter"

	"github.com/charter/charter"
)

// A Project is a [*charter.Charter], or the Client of package adapter/httpapi/client.
// R is the type of its runs, which the compiler infers.
type Project[R Run] interface {
	Lister
	Start(ctx context.Context, req charter.Request, t charter.Transport) (R, error)
	Run(ctx context.Context, id string) (R, error)
	Queue(ctx context.Context) (charter.Queue, error)
	Project(ctx context.Context) (charter.Project, error)
	Events(ctx context.Context, after int64, limit int) ([]charter.Event, error)
	Watch(ctx context.Context, after int64) iter.Seq2[charter.Event, error]
}

// A Lister is the part of a [Project] that a model's tools need.
type Lister interface {
	Documents(ctx context.Context, q charter.Listing) ([]charter.Document, error)
}

// A Run has the methods of [*charter.Run] that need none of the project's files, and
// so work from any machine.
type Run interface {
	ID() string
	ConsumerID() string
	State(ctx context.Context) (charter.RunState, error)
	Cancel(ctx context.Context) error
	Fail(ctx context.Context, reason string) error

	Refresh(ctx context.Context, t charter.Transport, opts *charter.RefreshOptions) (*charter.Packet, error)
	Wait(ctx context.Context, after int64) (seq int64, err error)
	Pull(ctx context.Context, q charter.Lookup, t charter.Transport) (charter.Excerpt, error)
	Acknowledge(ctx context.Context, packetID string) error
	Forget(ctx context.Context) error
	NoteTurn(ctx context.Context) error

	Check(ctx context.Context) (charter.RunFreshness, error)
	Submit(ctx context.Context, p charter.Proposal) (charter.RunFreshness, error)
	Rebase(ctx context.Context, t charter.Transport) (*charter.Packet, error)
	ApplyRebase(ctx context.Context, opts *charter.RebaseOptions) (charter.RunFreshness, error)

	TakeItem(ctx context.Context, id string) (string, error)
	Claim(ctx context.Context, scope string) (charter.Grant, error)
	Release(ctx context.Context, scope string) error
	Renew(ctx context.Context) error
	KeepClaims(ctx context.Context) (stop func())
	Claims(ctx context.Context) ([]charter.Grant, error)

	Explain(ctx context.Context) (charter.Explanation, error)
	Verdicts(ctx context.Context) ([]charter.Verdict, error)
	Packet(ctx context.Context, id string) (charter.Packet, error)
	Manifest(ctx context.Context, id string) (charter.Manifest, error)
	Manifests(ctx context.Context, afterStep, limit int) ([]charter.Manifest, error)
	Omissions(ctx context.Context, id string) ([]charter.Omission, error)
}
