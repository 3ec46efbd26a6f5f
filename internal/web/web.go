// Package web is the page behind "charter ui". It holds no rule: it reads through
// a [charter.Charter.Observer], which can change nothing, and presents.
//
// Each view is a function from a request to the data of its template. The server
// renders all of it. The one script polls the pulse, and when that changes it
// loads the same address again and patches the page.
package web

import (
	"context"
	"embed"
	"errors"
	"html/template"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

//go:embed static templates
var files embed.FS

// Options say whose page it is.
type Options struct {
	// Token is the secret in the [Link].
	Token string
	// Project is the name in the page's header.
	Project string
	// StoreFile is where the store is, if in a file. The page says when that is deleted or replaced.
	StoreFile string
}

type site struct {
	Options
	observer  *charter.Charter
	watcher   *watcher
	templates *template.Template
}

// Serve shows c on a loopback listener, which it closes, until ctx ends. It
// imports tracked files as they change.
func Serve(ctx context.Context, c *charter.Charter, listener net.Listener, opts Options) error {
	s := &site{Options: opts, observer: c.Observer(), watcher: newWatcher(c, opts.StoreFile), templates: parseTemplates()}
	server := &http.Server{
		Handler:           s.guard(s.routes()),
		ReadHeaderTimeout: 10 * time.Second,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
	}
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	background.Go(func() { s.watcher.watch(ctx) })
	background.Go(func() {
		<-ctx.Done()
		_ = server.Close() // A request only reads, so none need finish.
	})
	err := server.Serve(listener)
	return lo.Ternary(errors.Is(err, http.ErrServerClosed), nil, err)
}

func (s *site) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", show(s, "now", s.now))
	mux.Handle("GET /runs", show(s, "runs", s.runs))
	mux.Handle("GET /runs/{run}", show(s, "run", s.run))
	mux.Handle("GET /runs/{run}/packets/{step}", show(s, "packet", s.packet))
	mux.Handle("GET /runs/{run}/packets/{step}/text", exact(s, s.packetText))
	mux.Handle("GET /runs/{run}/proposals/{number}/{write}", exact(s, s.proposedText))
	mux.Handle("GET /kept/{name}", exact(s, s.keptText))
	mux.Handle("GET /work", show(s, "work", s.work))
	mux.Handle("GET /timeline", show(s, "timeline", s.timeline))
	mux.Handle("GET /documents", show(s, "documents", s.documents))
	mux.Handle("GET /documents/{id...}", show(s, "document", s.document))
	mux.Handle("GET /diff/{id...}", show(s, "comparison", s.comparison))
	mux.Handle("GET /pulse", exact(s, func(v *visit) (string, error) { return v.pulse(), nil }))
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.Handle("GET /", exact(s, func(*visit) (string, error) { return "", notFoundf("there is no page at this address") }))
	return mux
}
