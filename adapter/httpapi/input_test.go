package httpapi_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store"
)

func TestEveryRouteRefusesMalformedRequests(t *testing.T) {
	s := newScene(t)
	before := s.records()
	for _, rt := range s.routes {
		s.admin.call(rt.call+"?misspelt=1", rt.body).problem(http.StatusUnprocessableEntity, "invalid")
		s.admin.call(rt.call+"?after=%zz", rt.body).problem(http.StatusBadRequest, "invalid")
		s.admin.call(rt.call, `{"cut": `).problem(http.StatusBadRequest, "invalid")
		s.admin.raw(rt.call, "Content-Length: 200000000", "", false).problem(http.StatusRequestEntityTooLarge, "too-large")
		if rt.RequestBody != nil {
			assert.Contains(t, s.admin.call(rt.call, `{"misspelt": 1}`).problem(http.StatusUnprocessableEntity, "invalid").Detail, "misspelt")
			s.admin.call(rt.call, `[]`).problem(http.StatusUnprocessableEntity, "invalid")
		}
	}
	assert.Equal(t, before, s.records())
}

func TestBadInputIsNamed(t *testing.T) {
	s := newScene(t)
	before := s.records()
	const put = "PUT /documents/a.md"
	submit := "POST /runs/" + s.run.first.RequestID + "/submit"
	for _, c := range []struct {
		call, body   string
		status       int
		code, detail string
	}{
		{put, "{\"text\": \"caf\xe9\"}", 400, "invalid", "UTF-8"},
		{put, `{"text": "\ud83d"}`, 400, "invalid", "surrogate"},
		{put, `{"text": "\ude00\ud83d"}`, 400, "invalid", "surrogate"},
		{put, `{"text": "\\\ud83d\u0041"}`, 400, "invalid", "surrogate"},
		{put, `{"text": "\ud8`, 400, "invalid", "body"},
		{put, `{"text": "a"} {"text": "b"}`, 400, "invalid", "after top-level value"},
		{put, `{"text": "\u0000"}`, 422, "invalid", "NUL"},
		{put, `{"text": null}`, 422, "invalid", "text"},
		{put, `{}`, 422, "invalid", "text"},
		{put, ``, 400, "invalid", "required"},
		{put, `{"text": "a", "base": "1"}`, 422, "invalid", "base"},
		{put, `{"text": "a", "base": 1e99}`, 422, "invalid", "base"},
		{put, `{"text": "a", "base": 1.5}`, 422, "invalid", "base"},
		{"PUT /documents/..%2Fa.md", `{"text": "a"}`, 422, "invalid", ".."},
		{"PUT /documents/%FF.md", `{"text": "a"}`, 422, "invalid", "UTF-8"},
		{submit, `{"writes": [{"target": "specs/api.md"}]}`, 422, "invalid", "no text"},
		{submit, `{"touched": [` + strings.Repeat("0,", 200_000) + `0]}`, 413, "too-large", "values"},
		{"POST /runs", `{"consumer": "planner", "lease": "soon"}`, 422, "invalid", "30m"},
		{"POST /runs", `{"consumer": "planner", "mode": "push"}`, 422, "invalid", "between-step"},
		{"POST /runs", `{"consumer": "planner", "budget": 1}`, 422, "over-budget", "budget"},
		{"POST /runs", `{"consumer": "nobody"}`, 404, "not-found", "nobody"},
		{"POST /events", `{"type": "run.completed"}`, 422, "invalid", "ci.failed"},
		{"GET /runs/%00", "", 404, "not-found", "no run"},
		{"GET /events?limit=1001", "", 422, "invalid", "1000"},
		{"GET /events?after=1&after=2", "", 400, "invalid", "once"},
		{"GET /events/stream?after=999", "", 422, "invalid", "the log ends"},
		{"DELETE /documents/specs/api.md", `{"base": 2}`, 400, "invalid", "no body"},
		{"PUT /documents", "", 405, "invalid", "use GET"},
		{"GET /history", "", 404, "not-found", "openapi.json"},
	} {
		assert.Contains(t, s.admin.call(c.call, c.body).problem(c.status, c.code).Detail, c.detail, "%s %.80s", c.call, c.body)
	}

	for _, contentType := range []string{"application/x-www-form-urlencoded", "application/json; charset=latin1", ";"} {
		req := s.admin.request(put, strings.NewReader(`{"text": "a"}`))
		req.Header.Set("Content-Type", contentType)
		s.admin.send(req).problem(http.StatusUnsupportedMediaType, "invalid")
	}
	ofUnknownLength := io.MultiReader(strings.NewReader(strings.Repeat(" ", 1<<20+1)))
	s.admin.send(s.admin.request("POST /runs", ofUnknownLength)).problem(http.StatusRequestEntityTooLarge, "too-large")
	s.admin.raw(put, "Content-Length: 100", `{"text": "a"}`, true).problem(http.StatusBadRequest, "invalid")
	assert.Less(t, len(s.admin.call(put, strings.Repeat("x", 1<<20)).expect(http.StatusBadRequest).body), 1000, "the body is not echoed")
	assert.Equal(t, before, s.records())
}

func TestEscapesAndMarksAreText(t *testing.T) {
	f := serve(t, chartertest.SQLite(t), nil)
	f.admin.call("PUT /documents/a.txt", "\uFEFF"+`{"text": "\ud83d\ude00 \\ud83d \" \ufffd\r\n"}`).expect(http.StatusOK)
	assert.Equal(t, "😀 \\ud83d \" \uFFFD\n", ok[charter.Excerpt](f.admin.call("GET /documents/a.txt", "")).Text)
}

func TestTheLargestDocumentFits(t *testing.T) {
	t.Parallel()
	f := serve(t, chartertest.SQLite(t), nil)
	text := strings.Repeat("a, [b], {c}, d<\n", charter.MaxDocumentSize/16)
	f.put("big.txt", text, 0)
	assert.Len(t, ok[charter.Excerpt](f.admin.call("GET /documents/big.txt", "")).Text, charter.MaxDocumentSize)
	assert.Contains(t, f.admin.call("PUT /documents/bigger.txt", `{"text": `+quote(text+"x")+`}`).problem(http.StatusUnprocessableEntity, "invalid").Detail, "16")
}

func TestABodyThatStallsTimesOut(t *testing.T) {
	t.Parallel()
	f := serve(t, chartertest.SQLite(t), &httpapi.Options{Timeout: 3 * time.Second})
	f.admin.raw("PUT /documents/a.md", "Content-Length: 100", "{", false).problem(http.StatusRequestTimeout, "invalid")
}

// A failingStore fails its writes with err, once that is set.
type failingStore struct {
	charter.Store
	err atomic.Pointer[error]
}

func (s *failingStore) Update(ctx context.Context, fn func(context.Context, store.Tx) error) error {
	if err := s.err.Load(); err != nil {
		return *err
	}
	return s.Store.Update(ctx, fn)
}

func TestFailuresAreLoggedAndNotTold(t *testing.T) {
	var log bytes.Buffer
	st := &failingStore{Store: chartertest.SQLite(t)}
	f := serve(t, st, &httpapi.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	for _, c := range []struct {
		kind   error
		status int
		code   string
	}{
		{errors.New("disk full"), 500, "internal"},
		{charter.ErrDamaged, 500, "internal"},
		{charter.ErrUnavailable, 503, "unavailable"},
		{charter.ErrUnknownOutcome, 504, "unknown-outcome"},
		{context.DeadlineExceeded, 504, "unknown-outcome"},
	} {
		log.Reset()
		st.err.Store(new(fmt.Errorf("/srv/private.db: %w", c.kind)))
		r := f.admin.call("POST /events", `{"type": "ci.failed"}`)
		r.problem(c.status, c.code)
		assert.NotContains(t, string(r.body), "private")
		assert.Contains(t, log.String(), "private")
	}
}
