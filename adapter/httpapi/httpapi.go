// Package httpapi serves a project as JSON over HTTP, with its events as a
// stream. The handler describes itself at /openapi.json.
//
// Every other route but /health needs a bearer token, from
// [charter.Charter.CreateToken]. A packet in a reply counts as seen only once
// the client acknowledges it, and a refusal is a 409 that carries the whole
// [charter.RunFreshness].
package httpapi

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/inspect"
)

// Options adjust a [Handler]. The zero value is ready to use.
type Options struct {
	// Logger gets the causes of 5xx replies, which clients are not told. The
	// default is [slog.Default].
	Logger *slog.Logger
	// Timeout bounds each of three things: reading a request's body, working on
	// it, and writing its reply or a stream's next events. The default is a minute.
	Timeout time.Duration
	// Heartbeat is how often a stream sends a comment, and checks that its token
	// is still good. It is also how long /board waits. The default is five seconds.
	Heartbeat time.Duration
}

// A Handler is the API of one project. To mount it under a prefix, wrap it in
// [http.StripPrefix].
type Handler struct {
	c         *charter.Charter
	log       *slog.Logger
	timeout   time.Duration
	heartbeat time.Duration

	mux *http.ServeMux
	api huma.API

	lookout    *inspect.Lookout[*inspect.Board]
	closed     context.Context
	endStreams context.CancelFunc
}

// New returns the API of c. opts may be nil.
func New(c *charter.Charter, opts *Options) *Handler {
	opts = cmp.Or(opts, &Options{})
	h := &Handler{
		c:         c,
		log:       cmp.Or(opts.Logger, slog.Default()),
		timeout:   cmp.Or(opts.Timeout, time.Minute),
		heartbeat: cmp.Or(opts.Heartbeat, 5*time.Second),
		mux:       http.NewServeMux(),
		lookout:   newLookout(c),
	}
	h.closed, h.endStreams = context.WithCancel(context.Background())
	h.api = huma.NewAPI(config(), router{h})

	h.addRunRoutes()
	h.addWorkRoutes()
	h.addRecordRoutes()
	h.addDocumentRoutes()
	h.addConsumerRoutes()
	h.addProjectRoutes()
	h.addEventRoutes()
	h.addDescription()
	return h
}

// Close ends the waits for work or news, and the event streams, for which [http.Server.Shutdown] would wait
// for ever. Pass it to [http.Server.RegisterOnShutdown]. Other requests go on.
func (h *Handler) Close() { h.endStreams() }
