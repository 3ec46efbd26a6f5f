package client

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi/internal/wire"
	"github.com/charter/charter/internal/text/ident"
)

// A Run is a [charter.Run] on a server. Like that, it stands for one runner, even where
// several share a token, and is safe for concurrent use.
type Run struct {
	c                      *Client
	id, consumerID, runner string
	lease                  time.Duration
}

// ID is [charter.Run.ID].
func (r *Run) ID() string { return r.id }

// ConsumerID is [charter.Run.ConsumerID].
func (r *Run) ConsumerID() string { return r.consumerID }

func (r *Run) path(route string) string { return "/runs/" + r.id + route }

func (r *Run) post(route string, body, reply any) *call {
	return &call{method: http.MethodPost, path: r.path(route), runner: r.runner, body: body, reply: reply}
}

// State is [charter.Run.State].
func (r *Run) State(ctx context.Context) (charter.RunState, error) {
	return get[charter.RunState](ctx, r.c, r.path("?progress=true"))
}

// Cancel is [charter.Run.Cancel].
func (r *Run) Cancel(ctx context.Context) error { return r.c.do(ctx, r.post("/cancel", nil, nil)) }

// Fail is [charter.Run.Fail].
func (r *Run) Fail(ctx context.Context, reason string) error {
	// The reason may be any error's text, which must not keep the run open.
	reason = strings.ToValidUTF8(reason[:min(len(reason), charter.MaxSummarySize)], "\uFFFD")
	return r.c.do(ctx, r.post("/fail", wire.Failure{Reason: reason}, nil))
}

// TakeItem is [charter.Run.TakeItem].
func (r *Run) TakeItem(ctx context.Context, id string) (string, error) {
	var taken wire.Taking
	k := r.post("/take", wire.Taking{WorkItem: id}, &taken)
	err := r.c.do(ctx, k)
	if id == "" && k.inDoubt && errors.Is(err, charter.ErrInvalid) {
		// What is in the way may be the item that an unanswered try took.
		switch state, stateErr := r.State(ctx); {
		case stateErr != nil:
			return "", unknownOutcome(errors.New(stateErr.Error()))
		case state.Progress.TookItem && state.WorkItemID != "":
			return state.WorkItemID, nil
		}
	}
	return taken.WorkItem, err
}

// Claim is [charter.Run.Claim].
func (r *Run) Claim(ctx context.Context, scope string) (grant charter.Grant, err error) {
	err = r.c.do(ctx, r.post("/claim", wire.ClaimRequest{Scope: scope}, &grant))
	return grant, err
}

// Release is [charter.Run.Release].
func (r *Run) Release(ctx context.Context, scope string) error {
	k := r.post("/release", wire.ClaimRequest{Scope: scope}, nil)
	if err := r.c.do(ctx, k); !k.inDoubt || !errors.Is(err, charter.ErrNotFound) {
		return err
	}
	return nil // An unanswered try released it.
}

// Renew is [charter.Run.Renew].
func (r *Run) Renew(ctx context.Context) error { return r.c.do(ctx, r.post("/renew", nil, nil)) }

// KeepClaims is [charter.Run.KeepClaims].
func (r *Run) KeepClaims(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	renew := func() error {
		// One that hangs must not use up the lease.
		ctx, cancel := context.WithTimeout(ctx, r.lease/2)
		defer cancel()
		return r.Renew(ctx)
	}
	var renewing sync.WaitGroup
	renewing.Go(func() {
		due := time.NewTicker(r.lease / 3)
		defer due.Stop()
		for err := error(nil); !errors.Is(err, charter.ErrEnded); err = renew() {
			select {
			case <-due.C:
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		renewing.Wait()
	}
}

// Claims is [charter.Run.Claims].
func (r *Run) Claims(ctx context.Context) ([]charter.Grant, error) {
	all, err := get[page[charter.Grant]](ctx, r.c, r.path("/claims"))
	return all.Items, err
}

// Explain is [charter.Run.Explain].
func (r *Run) Explain(ctx context.Context) (e charter.Explanation, err error) {
	err = r.c.do(ctx, &call{method: http.MethodGet, path: r.path("/explain"), runner: r.runner, reply: &e})
	return e, err
}

// Verdicts is [charter.Run.Verdicts].
func (r *Run) Verdicts(ctx context.Context) ([]charter.Verdict, error) {
	return list[charter.Verdict](ctx, r.c, r.path("/verdicts"), url.Values{}, 0)
}

// Manifests is [charter.Run.Manifests].
func (r *Run) Manifests(ctx context.Context, afterStep, limit int) ([]charter.Manifest, error) {
	return list[charter.Manifest](ctx, r.c, r.path("/manifests"), url.Values{"after": {strconv.Itoa(afterStep)}}, limit)
}

// Manifest is [charter.Run.Manifest].
func (r *Run) Manifest(ctx context.Context, id string) (charter.Manifest, error) {
	return get[charter.Manifest](ctx, r.c, r.manifestPath(id))
}

// Packet is [charter.Run.Packet].
func (r *Run) Packet(ctx context.Context, id string) (charter.Packet, error) {
	return get[charter.Packet](ctx, r.c, r.manifestPath(id)+"/packet")
}

// Omissions is [charter.Run.Omissions].
func (r *Run) Omissions(ctx context.Context, id string) ([]charter.Omission, error) {
	return list[charter.Omission](ctx, r.c, r.manifestPath(id)+"/omissions", url.Values{}, 0)
}

// manifestPath takes no id for the first manifest.
func (r *Run) manifestPath(id string) string {
	if id == "" {
		id = ident.Manifest(r.id, 1)
	}
	return r.path("/manifests/" + url.PathEscape(id))
}
