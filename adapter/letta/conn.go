package letta

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// errDropped marks the failures that another connection may cure.
var errDropped = errors.New("no connection to the Letta server")

const (
	// answerTimeout is for commands, and not for the model. The server is silent
	// on a command that it does not understand.
	answerTimeout = time.Minute
	pingInterval  = 20 * time.Second
	maxFrameBytes = 64 << 20
)

// A conn is one WebSocket, for one goroutine to use.
type conn struct {
	ws     *websocket.Conn
	frames chan frame
	// alive ends with the reason for which frames was closed.
	alive context.Context
	end   context.CancelCauseFunc
	// backlog holds what arrived while a command waited for its answer.
	backlog []frame
}

func dial(ctx context.Context, url, token string) (*conn, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	header := http.Header{}
	if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	ws, response, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPHeader: header}) //nolint:bodyclose // Dial does.
	if err != nil && response != nil && response.StatusCode < http.StatusInternalServerError {
		return nil, fmt.Errorf("the Letta server answered %s; check Options.URL and Options.Token", response.Status)
	} else if err != nil {
		return nil, fmt.Errorf("%w (is `letta server` running?): %w", errDropped, err)
	}
	ws.SetReadLimit(maxFrameBytes)
	c := &conn{ws: ws, frames: make(chan frame, 256)}
	c.alive, c.end = context.WithCancelCause(context.Background())
	go c.read()
	go c.ping()
	return c, nil
}

// read also answers the server's pings, between turns too.
func (c *conn) read() {
	defer close(c.frames)
	for {
		_, data, err := c.ws.Read(c.alive)
		if err != nil {
			c.close(err)
			return
		}
		// Frames that do not matter use the same names for other things.
		var f frame
		if _ = json.Unmarshal(data, &f); f.matters() {
			select {
			case c.frames <- f:
			case <-c.alive.Done():
			}
		}
	}
}

// ping notices a connection that died without a word.
func (c *conn) ping() {
	for ticks := time.Tick(pingInterval); ; {
		select {
		case <-c.alive.Done():
			return
		case <-ticks:
		}
		ctx, cancel := context.WithTimeout(c.alive, answerTimeout)
		if err := c.ws.Ping(ctx); err != nil {
			c.close(err)
		}
		cancel()
	}
}

func (c *conn) close(reason error) {
	c.end(fmt.Errorf("%w: %w", errDropped, reason))
	_ = c.ws.CloseNow() // It may be closed already.
}

func (c *conn) send(ctx context.Context, cmd command) error {
	if err := wsjson.Write(ctx, c.ws, cmd); err != nil {
		c.close(err)
		return context.Cause(c.alive)
	}
	return nil
}

// call sends a command, and waits for its answer.
func (c *conn) call(ctx context.Context, cmd command) (frame, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, fmt.Errorf("%w: it did not answer %s", errDropped, cmd.Type))
	defer cancel()
	cmd.RequestID = rand.Text()
	if err := c.send(ctx, cmd); err != nil {
		return frame{}, err
	}
	for {
		switch f, err := c.receive(ctx); {
		case err != nil:
			return f, err
		case f.RequestID != cmd.RequestID:
			c.backlog = append(c.backlog, f)
		case !f.Success && !f.Accepted:
			return f, fmt.Errorf("the Letta server refused %s: %s", cmd.Type, f.Error)
		default:
			return f, nil
		}
	}
}

// next returns the next frame that no command waited for.
func (c *conn) next(ctx context.Context) (f frame, err error) {
	if len(c.backlog) == 0 {
		return c.receive(ctx)
	}
	f, c.backlog = c.backlog[0], c.backlog[1:]
	return f, nil
}

func (c *conn) receive(ctx context.Context) (frame, error) {
	select {
	case <-ctx.Done():
		return frame{}, context.Cause(ctx)
	case f, ok := <-c.frames:
		if !ok {
			return f, context.Cause(c.alive)
		}
		return f, nil
	}
}
