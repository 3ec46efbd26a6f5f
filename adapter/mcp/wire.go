package mcp

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// crossingTime is how long after a reply a cancellation may have crossed it.
const crossingTime = 10 * time.Second

// A wire watches a connection's messages, because the SDK tells a handler
// neither when its request arrived nor whether its reply went out.
type wire struct {
	sdk.Connection
	transport sdk.Transport

	mu sync.Mutex
	// A handler is not given its request's id, so it finds its exchange by the extra.
	byID    map[jsonrpc.ID]*exchange
	byExtra map[*sdk.RequestExtra]*exchange
	// latest is the last packet that began to go out.
	latest delivery
	// missed are replies that counted as seen, and were then cancelled, by guest.
	missed map[string][]string
}

// A delivery names a packet, by its manifest.
type delivery struct{ run, manifest string }

// An exchange is one request with its reply.
type exchange struct {
	extra *sdk.RequestExtra
	// madeUnder is the wire's latest packet when the request arrived, and
	// carries the last one in the reply.
	madeUnder, carries delivery
	// guest is the run that a hook named for it, if any.
	guest string

	answered, written, cancelled bool
	// counted is the reply's text, once that counts as seen.
	counted string
}

func newWire() *wire {
	return &wire{byID: map[jsonrpc.ID]*exchange{}, byExtra: map[*sdk.RequestExtra]*exchange{}, missed: map[string][]string{}}
}

func (w *wire) Connect(ctx context.Context) (_ sdk.Connection, err error) {
	w.Connection, err = w.transport.Connect(ctx)
	return w, err
}

func (w *wire) Read(ctx context.Context) (jsonrpc.Message, error) {
	msg, err := w.Connection.Read(ctx)
	if req, ok := msg.(*jsonrpc.Request); ok && req.IsCall() {
		w.arrive(req)
	} else if ok && req.Method == "notifications/cancelled" {
		w.cancel(req.Params)
	}
	return msg, err
}

func (w *wire) arrive(req *jsonrpc.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if old := w.byID[req.ID]; old != nil && !old.answered {
		return // The SDK refuses an id that is in use.
	}
	x := &exchange{extra: &sdk.RequestExtra{}, madeUnder: w.latest}
	req.Extra, w.byID[req.ID], w.byExtra[x.extra] = x.extra, x, x
}

func (w *wire) cancel(params json.RawMessage) {
	var cancelled sdk.CancelledParams
	if json.Unmarshal(params, &cancelled) != nil {
		return
	}
	id, _ := jsonrpc.MakeID(cancelled.RequestID) // A bad id matches no exchange.
	w.mu.Lock()
	defer w.mu.Unlock()
	if x := w.byID[id]; x != nil && !x.cancelled {
		if x.cancelled = true; x.counted != "" {
			w.missed[x.guest] = append(w.missed[x.guest], x.counted)
		}
	}
}

func (w *wire) Write(ctx context.Context, msg jsonrpc.Message) error {
	x := w.answer(msg)
	err := w.Connection.Write(ctx, msg)
	if x != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		x.written = err == nil
	}
	return err
}

// answer returns the exchange that a message is the reply of, if any. It runs
// before the write, since the client may respond before that returns.
func (w *wire) answer(msg jsonrpc.Message) *exchange {
	resp, ok := msg.(*jsonrpc.Response)
	if !ok {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	id := resp.ID
	x := w.byID[id]
	if x == nil {
		return nil
	}
	if x.answered = true; x.carries != (delivery{}) && !x.cancelled {
		w.latest = x.carries
	}
	delete(w.byExtra, x.extra)
	time.AfterFunc(crossingTime, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.byID[id] == x {
			delete(w.byID, id)
		}
	})
	return x
}

// exchangeOf returns a request's exchange. If the wire has none, it is one that
// never counts as written.
func (w *wire) exchangeOf(req sdk.Request) *exchange {
	w.mu.Lock()
	defer w.mu.Unlock()
	if x := w.byExtra[req.GetExtra()]; x != nil {
		return x
	}
	return &exchange{}
}

// overtaken reports whether a packet has gone out since the request arrived.
func (w *wire) overtaken(x *exchange) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return x.madeUnder != w.latest
}

// count reports whether a reply reached the client, as far as can be known.
func (w *wire) count(x *exchange, text string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !x.written || x.cancelled {
		return false
	}
	x.counted = text
	return true
}

// firstMissed returns the oldest reply that has to be repeated, and the function
// to call once it has been.
func (w *wire) firstMissed(guest string) (text string, repeated func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.missed[guest]) == 0 {
		return "", nil
	}
	return w.missed[guest][0], func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.missed[guest] = w.missed[guest][1:]
	}
}
