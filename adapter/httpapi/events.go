package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi/internal/param"
)

const streamMediaType = "text/event-stream"

func (h *Handler) addEventRoutes() {
	handle(h, route{id: "list-events", pattern: "GET /events", who: anyToken, summary: "List the events after a seq, oldest first"}, h.listEvents)
	handle(h, route{id: "publish", pattern: "POST /events", who: admins, status: http.StatusCreated, summary: "Add an event of your own to the log"}, h.publish)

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
		log, leave := h.tails.join(h.c, project.Seq)
		defer leave()
		if err := h.stream(w, r, log, after); err != nil {
			h.logFailure(r.Context(), err)
		}
	}}, nil
}

// stream sends the events after a seq until the client goes or stalls, its token
// is revoked, or the handler closes. It returns only the server's own failures.
func (h *Handler) stream(w http.ResponseWriter, r *http.Request, log *tail, after int64) error {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(h.closed, cancel)()
	heartbeat := time.NewTicker(h.heartbeat)
	defer heartbeat.Stop()
	out := streamWriter{w, http.NewResponseController(w), h.timeout}
	defer out.allow(lastWords)

	// The first message sends the headers, and sets the wait before a reconnection.
	next := batch{text: []byte("retry: 1000\n\n"), more: atOnce}
	for {
		if err := out.send(ctx, next.text); err != nil {
			return lo.Ternary(errors.Is(err, http.ErrNotSupported), fmt.Errorf("a stream needs a ResponseWriter that can flush: %w", err), nil)
		}
		after += next.events

		var err error
		select {
		case <-ctx.Done():
		case <-next.more:
			next, err = log.after(ctx, after)
		case <-heartbeat.C:
			next = batch{text: []byte(": heartbeat\n\n"), more: atOnce}
			_, err = h.authenticate(ctx, r)
		}
		// A store that is unavailable is tried again after the next heartbeat.
		if ended := ctx.Err() != nil || errors.Is(err, charter.ErrUnauthenticated); ended || err != nil && !errors.Is(err, charter.ErrUnavailable) {
			return lo.Ternary(ended, nil, err)
		}
	}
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
