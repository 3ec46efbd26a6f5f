package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi/internal/param"
	"github.com/charter/charter/adapter/httpapi/internal/wire"
)

const streamMediaType = "text/event-stream"

func (h *Handler) addEventRoutes() {
	handle(h, route{id: "list-events", pattern: "GET /events", who: anyToken, summary: "List the events after a seq, oldest first"}, h.listEvents)
	handle(h, route{id: "publish", pattern: "POST /events", who: admins, status: http.StatusCreated, summary: "Add an event of your own to the log"}, h.publish)
	handleRun(h, route{id: "wait", pattern: "GET /runs/{run}/wait", who: anyToken, summary: "Wait until a refresh may have news"}, h.waitForNews)

	op := h.operation(route{id: "stream-events", pattern: "GET /events/stream", who: anyToken, summary: "Follow the log, as server-sent events"})
	op.Responses["200"] = &huma.Response{
		Description: "One message for each event, with its seq as the id and this as the data.",
		Content:     content[charter.Event](h, streamMediaType),
	}
	huma.Register(h.api, op, h.openStream)
}

func (h *Handler) listEvents(ctx context.Context, in *param.Page[int64]) (page[charter.Event], error) {
	events, err := h.c.Events(ctx, in.After, in.Limit+1)
	return pageOf(events, in.Limit, func(e charter.Event) int64 { return e.Seq }), err
}

type hostEvent struct {
	Type       string `json:"type" doc:"Dotted words of your own." example:"ci.failed"`
	DocumentID string `json:"documentId,omitempty"`
	Actor      string `json:"actor,omitempty" doc:"By default, the token's name."`
	Summary    string `json:"summary,omitempty"`
}

func (h *Handler) publish(ctx context.Context, in *body[hostEvent]) (charter.Event, error) {
	e := in.Body
	by := charter.Provenance{Actor: cmp.Or(e.Actor, callerOf(ctx).actor()), Summary: e.Summary}
	return h.c.Publish(ctx, charter.Event{Type: e.Type, DocumentID: e.DocumentID, Provenance: by})
}

type streamStart struct {
	After       int64 `query:"after" minimum:"0" doc:"The seq to start after. By default the stream starts with the first event."`
	LastEventID int64 `header:"Last-Event-ID" minimum:"0" doc:"The last event received. It overrides after."`
}

func (h *Handler) openStream(ctx context.Context, in *streamStart) (*huma.StreamResponse, error) {
	after := cmp.Or(in.LastEventID, in.After)
	limited, cancel := context.WithTimeout(ctx, h.timeout)
	defer cancel()
	project, err := h.c.Project(limited)
	if err != nil {
		return nil, h.problemOf(ctx, err)
	}
	// Waiting for the log to get that far would skip all the events on the way.
	if after > project.Seq {
		return nil, newProblem(http.StatusUnprocessableEntity,
			"the log ends at event %d, so event %d is from another store or was lost in a restore; start again from 0", project.Seq, after)
	}
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		r, w := humago.Unwrap(ctx)
		w.Header().Set("Content-Type", streamMediaType)
		w.Header().Set("X-Accel-Buffering", "no") // Or nginx holds events back.
		if r.Method == http.MethodHead {
			return
		}
		if err := h.stream(w, r, after); err != nil {
			h.logFailure(r.Context(), err)
		}
	}}, nil
}

// stream sends the events after a seq until the client goes or stalls, its token
// is revoked, or the handler closes. It returns only the server's own failures.
func (h *Handler) stream(w http.ResponseWriter, r *http.Request, after int64) error {
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(h.closed, cancel)()
	heartbeat := time.NewTicker(h.heartbeat)
	defer heartbeat.Stop()
	out := streamWriter{w, http.NewResponseController(w), h.timeout}
	defer out.allow(lastWords)

	messages := make(chan message, batchEvents)
	watching.Go(func() { h.encodeEvents(ctx, after, messages) })

	// The first message sends the headers, and sets the wait before a reconnection.
	next := message{text: []byte("retry: 1000\n\n")}
	for {
		if err := out.send(ctx, next.text); err != nil {
			return lo.Ternary(errors.Is(err, http.ErrNotSupported), fmt.Errorf("a stream needs a ResponseWriter that can flush: %w", err), nil)
		}
		err := next.err
		if next = (message{}); err == nil {
			select {
			case <-ctx.Done():
			case next = <-messages:
				for range len(messages) {
					more := <-messages
					next = message{append(next.text, more.text...), more.err}
				}
			case <-heartbeat.C:
				next.text = []byte(": heartbeat\n\n")
				_, err = h.authenticate(ctx, r)
			}
		}
		// If the store is unavailable, the token is checked again at the next heartbeat.
		if ended := ctx.Err() != nil || errors.Is(err, charter.ErrUnauthenticated); ended || err != nil && !errors.Is(err, charter.ErrUnavailable) {
			return lo.Ternary(ended, nil, err)
		}
	}
}

// batchEvents is the most that a stream holds, and so sends, at once.
const batchEvents = 16

// A message is a part of a stream, and then the error that ends it, if any.
type message struct {
	text []byte
	err  error
}

func (h *Handler) encodeEvents(ctx context.Context, after int64, messages chan<- message) {
	for event, err := range h.c.Watch(ctx, after) {
		m := message{err: err}
		if err == nil {
			// On one line, whatever the event holds.
			m.text = fmt.Appendf(nil, "id: %d\ndata: %s\n\n", event.Seq, lo.Must(json.Marshal(event)))
		}
		select {
		case messages <- m:
		case <-ctx.Done():
			return
		}
	}
}

type waitQuery struct {
	After  int64  `query:"after" minimum:"0" doc:"The seq of the last reply, or at first that of the last manifest."`
	Within string `query:"within" default:"30s" doc:"How long to wait. The server may stop sooner."`
}

// waitForNews answers with the log's end when its time is up, as a refresh covers all before that.
func (h *Handler) waitForNews(ctx context.Context, run *charter.Run, in *waitQuery) (wire.Position, error) {
	within, err := parseWait(in.Within)
	if err != nil {
		return wire.Position{}, err
	}
	waiting, stop := h.waitAtMost(ctx, within)
	defer stop()
	switch seq, err := run.Wait(waiting, in.After); {
	case err == nil || waiting.Err() == nil:
		return wire.Position{Seq: seq}, err
	case h.closed.Err() != nil:
		return wire.Position{}, fmt.Errorf("%w: the server is shutting down", charter.ErrUnavailable)
	}
	project, err := h.c.Project(ctx)
	return wire.Position{Seq: project.Seq}, err
}

// lastWords is how long a stream that is ending waits for its client.
const lastWords = time.Second

// A streamWriter puts a deadline on each write, and none on the wait between.
type streamWriter struct {
	w       io.Writer
	control *http.ResponseController
	timeout time.Duration
}

func (s streamWriter) allow(d time.Duration) { _ = s.control.SetWriteDeadline(time.Now().Add(d)) }

func (s streamWriter) send(ctx context.Context, text []byte) error {
	if len(text) == 0 {
		return nil
	}
	s.allow(s.timeout)
	hurried := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(hurried)
		s.allow(lastWords)
	})
	_, err := s.w.Write(text)
	if err == nil {
		err = s.control.Flush()
	}
	if !stop() {
		<-hurried // The writer must not be touched once the handler has returned.
	}
	_ = s.control.SetWriteDeadline(time.Time{})
	return err
}
