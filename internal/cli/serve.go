package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi"
	"github.com/charter/charter/adapter/mcp"
)

const (
	defaultAddress = "127.0.0.1:7420"
	mcpPath        = "/mcp"
	// shutdownGrace is how long the requests in progress get to finish.
	shutdownGrace = 15 * time.Second
	// importRetry is the pause after an import that failed.
	importRetry = 2 * time.Second
)

// serverCommands returns serve and token.
func (a *app) serverCommands() []*cobra.Command {
	return []*cobra.Command{a.serveCommand(), a.tokenCommand()}
}

type serveFlags struct{ address, certFile, keyFile string }

func (a *app) serveCommand() *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the HTTP API and MCP",
		Long: `Serve the project until interrupted: the HTTP API, which /openapi.json describes,
and MCP at /mcp. Clients need a token from "charter token create". Tracked files
are imported as they change.`,
		Example: `  charter serve
  charter serve --addr :8443 --tls-cert cert.pem --tls-key key.pem`,
		Args: takes(),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, _ []string) error { return a.serve(ctx, c, flags) }),
	}
	cmd.Flags().StringVar(&flags.address, "addr", defaultAddress, "listen on `HOST:PORT`; port 0 takes any that is free")
	cmd.Flags().StringVar(&flags.certFile, "tls-cert", "", "serve HTTPS, with the certificate in this PEM `FILE`")
	cmd.Flags().StringVar(&flags.keyFile, "tls-key", "", "the certificate's private key, in a PEM `FILE`")
	return cmd
}

// listen also returns the TLS configuration, which is nil for plain HTTP.
func (f serveFlags) listen(ctx context.Context) (listener net.Listener, secure *tls.Config, err error) {
	if _, _, err := net.SplitHostPort(f.address); err != nil {
		return nil, nil, usagef("--addr %q is not HOST:PORT; give one such as %s", f.address, defaultAddress)
	}
	if (f.certFile == "") != (f.keyFile == "") {
		return nil, nil, usagef("--tls-cert and --tls-key go together; give both")
	}
	if f.certFile != "" {
		certificate, err := tls.LoadX509KeyPair(f.certFile, f.keyFile)
		if err != nil {
			return nil, nil, fmt.Errorf("%s and %s are not a certificate and its key, in PEM: %w", f.certFile, f.keyFile, err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", f.address); err != nil {
		return nil, nil, fmt.Errorf("%w; choose another address with --addr", err)
	}
	return listener, secure, nil
}

func (a *app) serve(ctx context.Context, c *charter.Charter, flags serveFlags) error {
	listener, secure, err := flags.listen(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }() // The server may have closed it.
	if err := a.announceServer(ctx, c, listener.Addr(), secure != nil); err != nil {
		return err
	}

	api, tools := httpapi.New(c, nil), mcp.NewHandler(c, nil)
	server := &http.Server{
		// Not a ServeMux, which would redirect some requests with no token asked for.
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			lo.Ternary[http.Handler](r.URL.Path == mcpPath, tools, api).ServeHTTP(w, r)
		}),
		TLSConfig:         secure,
		MaxHeaderBytes:    64 << 10,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		IdleTimeout:       2 * time.Minute,
		// There is no WriteTimeout: both handlers stream, and set their own deadlines.
		HTTP2: &http.HTTP2Config{WriteByteTimeout: time.Minute},
	}
	server.RegisterOnShutdown(api.Close)

	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	background.Go(func() { a.keepImporting(ctx, c) })
	background.Go(func() {
		<-ctx.Done()
		if err := tools.Close(); err != nil {
			a.warn(err.Error())
		}
	})
	background.Go(func() {
		<-ctx.Done()
		a.shutDown(server)
	})

	if secure != nil {
		err = server.ServeTLS(listener, "", "")
	} else {
		err = server.Serve(listener)
	}
	return lo.Ternary(errors.Is(err, http.ErrServerClosed), nil, err)
}

func (a *app) shutDown(server *http.Server) {
	grace, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		a.warn(fmt.Sprintf("some requests did not finish in %v, and were cut off", shutdownGrace))
		_ = server.Close() // Its error would be about the listener, which is closed.
	}
}

func (a *app) announceServer(ctx context.Context, c *charter.Charter, bound net.Addr, secure bool) error {
	tokens, err := c.Tokens(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(tokens, func(t charter.Token) bool { return t.RevokedAt.IsZero() }) {
		a.warn(`there is no token, so no client can get in; make one with "charter token create --role admin"`)
	}
	if tcp, ok := bound.(*net.TCPAddr); ok && !tcp.IP.IsLoopback() && !secure {
		a.warn("tokens and documents will cross the network unencrypted; give --tls-cert and --tls-key, or put a TLS proxy in front")
	}
	url := lo.Ternary(secure, "https://", "http://") + bound.String()
	return a.print(ctx, struct {
		URL string `json:"url"`
	}{url}, func(p *page) {
		p.linef("Listening on %s", bold(url))
		p.linef("The API is described at /openapi.json, and MCP is at %s.", mcpPath)
	})
}

// keepImporting watches the log, because a watcher imports tracked files as they
// change. It outlasts a folder that is away for a while.
func (a *app) keepImporting(ctx context.Context, c *charter.Charter) {
	var lastFault string
	for {
		err := watchFromNow(ctx, c)
		if ctx.Err() != nil {
			return
		}
		if err != nil && err.Error() != lastFault {
			lastFault = err.Error()
			a.warn("tracked files cannot be imported for now: " + lastFault)
		}
		select {
		case <-ctx.Done():
		case <-time.After(importRetry):
		}
	}
}

func watchFromNow(ctx context.Context, c *charter.Charter) error {
	project, err := c.Project(ctx)
	if err != nil {
		return err
	}
	for _, err := range c.Watch(ctx, project.Seq) {
		if err != nil {
			return err
		}
	}
	return nil
}
