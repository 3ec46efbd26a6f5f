// Package mcp serves a Charter project to agents over the Model Context
// Protocol: [Serve] on one connection, such as standard input and output, and
// [NewHandler] over streamable HTTP.
//
// A connection gets a run in pull mode on first use, and another after each
// completion. The run and its claims end with the connection. What a reply
// carries counts as seen only once that reply has been written.
//
// A call that is cancelled does not count. If the cancellation arrives just after the
// reply was written, the next tool call gets that reply again, and has to be repeated.
// Parallel calls take turns, and a submit is judged by what had been sent when it arrived.
//
// The run's context comes with the first tool result, whichever tool was called. No
// write is accepted until all that is never cut has been sent. A resource that is too
// long for one result comes in parts, each of which starts by naming the next.
// Notifications are not repeated after a broken stream, and none tells that the list
// of documents has changed.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"syscall"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/tools"
)

// The defaults of [Options].
const (
	DefaultMaxResultBytes  = 32 << 10
	DefaultMaxRequestBytes = charter.MaxProposalSize
	DefaultMaxSessions     = 64
	DefaultIdleTimeout     = time.Hour
)

// minResultBytes leaves a packet room for text beside its framing.
const minResultBytes = 4 << 10

// Options adjust a server. The zero value is ready for [NewHandler]; [Serve] needs
// Request.Consumer or Join.
type Options struct {
	// Request is what a connection's runs start from. Its work item and source
	// events apply until a run completes. Over HTTP the consumer is the token's.
	Request charter.Request
	// Join is the id of a run for [Serve] to act as, and never to end, in place
	// of starting any.
	Join string
	// Hooked is for [Serve] in a program that also runs Charter's hooks. A tool
	// call that has passed through them acts as their run, and never ends it. Any
	// other is served as usual. There are no resources.
	//
	// One server serves an agent and all its subagents, and only a hook knows which is
	// calling, so the hook adds the argument charterRun to each call. That can name only
	// a run that the hooks started, or Join. It is in no tool's schema, and is ignored
	// without Hooked and over HTTP. For such a call get_context gives only what is new,
	// and takes no workItem, write or restart.
	Hooked bool

	// MaxResultBytes bounds the text of one result, because agent programs cut
	// long ones. The rest follows in parts. It is at least 4 KiB.
	MaxResultBytes int
	// MaxRequestBytes bounds the body of an HTTP request.
	MaxRequestBytes int64
	// MaxSessions bounds the HTTP sessions of one token.
	MaxSessions int
	// IdleTimeout ends an HTTP session that has sent no message for so long.
	IdleTimeout time.Duration

	// Logger gets the failures that no reply can report. The default is [slog.Default].
	Logger *slog.Logger
}

func (o *Options) withDefaults() Options {
	opts := lo.FromPtr(o)
	opts.MaxResultBytes = max(cmp.Or(opts.MaxResultBytes, DefaultMaxResultBytes), minResultBytes)
	opts.MaxRequestBytes = cmp.Or(opts.MaxRequestBytes, DefaultMaxRequestBytes)
	opts.MaxSessions = cmp.Or(opts.MaxSessions, DefaultMaxSessions)
	opts.IdleTimeout = cmp.Or(opts.IdleTimeout, DefaultIdleTimeout)
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	return opts
}

// Serve answers one client on t, such as an [sdk.StdioTransport], until the
// client leaves or ctx ends. Neither is an error.
func Serve(ctx context.Context, c *charter.Charter, t sdk.Transport, opts *Options) error {
	conn := newConnection(c, opts.withDefaults())
	var err error
	switch {
	case conn.joined():
		err = conn.join(ctx)
	case conn.opts.Request.Consumer == "":
		err = fmt.Errorf("%w: an MCP server needs a consumer, or a run to join", charter.ErrInvalid)
	default:
		_, err = c.Consumer(ctx, conn.opts.Request.Consumer)
	}
	if err != nil {
		return err
	}
	if err := conn.open(ctx, t); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, conn.hangUp)()
	if err = conn.session.Wait(); ctx.Err() != nil || errors.Is(err, io.ErrClosedPipe) || errors.Is(err, syscall.EPIPE) {
		err = nil
	}
	return errors.Join(err, conn.end())
}

// join picks up a run for the runner that it was started for.
func (c *connection) join(ctx context.Context) error {
	run, err := c.charter.Run(ctx, c.opts.Join)
	if err != nil {
		return err
	}
	state, err := run.State(ctx)
	*c.own = c.newSeat(run.As(state.Adapter), tools.Options{KeepOpen: true})
	return err
}
