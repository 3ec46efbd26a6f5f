package mcp

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/samber/lo"

	"github.com/charter/charter"
)

const maxSubscriptions = 1000

// notices tell a client that a resource has changed. A notice is no delivery:
// the run has seen nothing until it reads or refreshes.
type notices struct {
	charter *charter.Charter
	logger  *slog.Logger
	server  *sdk.Server
	// admitted reports whether the client may still be told anything.
	admitted func(context.Context) bool

	mu sync.Mutex
	// documents gives the document of each subscribed URI.
	documents map[string]string
	cancel    context.CancelFunc
	watching  sync.WaitGroup
}

func newNotices(c *charter.Charter, logger *slog.Logger) *notices {
	return &notices{charter: c, logger: logger, documents: map[string]string{}, admitted: func(context.Context) bool { return true }}
}

func (n *notices) subscribe(ctx context.Context, req *sdk.SubscribeRequest) error {
	id, _, err := parseURI(req.Params.URI)
	if err != nil {
		return protocolError(err)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.documents) >= maxSubscriptions && !lo.HasKey(n.documents, req.Params.URI) {
		return protocolError(fmt.Errorf("%w: a connection has at most %d subscriptions; unsubscribe from some", charter.ErrInvalid, maxSubscriptions))
	}
	if n.cancel == nil {
		project, err := n.charter.Project(ctx)
		if err != nil {
			return err
		}
		watchCtx, cancel := context.WithCancel(context.Background())
		n.cancel = cancel
		n.watching.Go(func() { n.watch(watchCtx, project.Seq) })
	}
	n.documents[req.Params.URI] = id
	return nil
}

func (n *notices) unsubscribe(_ context.Context, req *sdk.UnsubscribeRequest) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.documents, req.Params.URI)
	return nil
}

func (n *notices) watch(ctx context.Context, after int64) {
	for e, err := range n.charter.Watch(ctx, after) {
		if err != nil && ctx.Err() == nil {
			n.logger.Error("mcp: update notices have stopped", "error", err)
		}
		if e.NewVersion == 0 {
			continue
		}
		n.mu.Lock()
		uris := lo.Keys(lo.PickByValues(n.documents, []string{e.DocumentID}))
		n.mu.Unlock()
		if len(uris) == 0 || !n.admitted(ctx) {
			continue
		}
		for _, uri := range uris {
			_ = n.server.ResourceUpdated(ctx, &sdk.ResourceUpdatedNotificationParams{URI: uri}) // It never fails.
		}
	}
}

// stop is for a session that is over, so no subscription can follow.
func (n *notices) stop() {
	if n.cancel != nil {
		n.cancel()
	}
	n.watching.Wait()
}
