package letta_test

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/coder/websocket"
)

// A relay stands between the adapter and the server, as a network that can fail.
type relay struct {
	server string
	down   atomic.Bool
	cut    atomic.Pointer[cut]
	// ctx ends with the test.
	ctx context.Context
}

// A cut drops the connection in place of a message, once.
type cut struct {
	// at is a text in that message, and skip the number of those that pass first.
	at   string
	skip int32
	// unnoticed leaves the server's side open.
	unnoticed bool
	// then happens before the adapter can come back.
	then func()
	seen atomic.Int32
}

func (r *relay) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if r.down.Load() {
		http.Error(w, "down", http.StatusServiceUnavailable)
		return
	}
	server, _, err := websocket.Dial(r.ctx, r.server, &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": req.Header["Authorization"]}}) //nolint:bodyclose // Dial does.
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	client, err := websocket.Accept(w, req, nil)
	if err != nil {
		_ = server.CloseNow()
		return
	}
	var unnoticed atomic.Bool
	pass := func(from, to *websocket.Conn) {
		from.SetReadLimit(-1)
		for {
			kind, data, err := from.Read(r.ctx)
			if err != nil || r.down.Load() {
				break
			}
			if c := r.cut.Load(); c != nil && strings.Contains(string(data), c.at) && c.seen.Add(1) == c.skip+1 {
				unnoticed.Store(c.unnoticed)
				c.then()
				break
			}
			_ = to.Write(r.ctx, kind, data) // The other direction notices.
		}
		if !unnoticed.Load() {
			_ = server.CloseNow()
		}
		_ = client.CloseNow()
	}
	go pass(client, server)
	pass(server, client)
	if unnoticed.Load() {
		<-r.ctx.Done()
		_ = server.CloseNow()
	}
}
