package httpapi_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi"
)

// A fixture is a project behind a server. The API is mounted under a prefix, as
// a host would do it.
type fixture struct {
	t      *testing.T
	st     charter.Store
	c      *charter.Charter
	server *httptest.Server
	admin  client
}

func serve(t *testing.T, st charter.Store, opts *httpapi.Options) *fixture {
	t.Helper()
	f := &fixture{t: t, st: st, c: charter.New(st, nil)}
	api := httpapi.New(f.c, opts)
	mux := http.NewServeMux()
	mux.Handle("/charter/", http.StripPrefix("/charter", api))
	f.server = httptest.NewServer(mux)
	t.Cleanup(f.server.Close)
	t.Cleanup(api.Close)
	f.admin = f.client(charter.Token{Name: "ops", Role: charter.TokenAdmin})
	return f
}

func (f *fixture) client(t charter.Token) client {
	f.t.Helper()
	token, secret, err := f.c.CreateToken(f.t.Context(), t)
	require.NoError(f.t, err)
	return client{t: f.t, http: f.server.Client(), base: f.server.URL + "/charter", tokenID: token.ID, secret: secret}
}

func (f *fixture) consumer(id string) client {
	f.t.Helper()
	f.admin.call("PATCH /consumers/"+id, `{}`).expect(http.StatusOK)
	return f.client(charter.Token{Role: charter.TokenConsumer, ConsumerID: id})
}

func (f *fixture) put(path, text string, base int) {
	f.t.Helper()
	f.admin.call("PUT /documents/"+path, fmt.Sprintf(`{"text": %s, "base": %d}`, quote(text), base)).expect(http.StatusOK)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // A string cannot fail.
	return string(quoted)
}

type client struct {
	t               *testing.T
	http            *http.Client
	base            string
	tokenID, secret string
}

func (c client) withSecret(secret string) client {
	c.secret = secret
	return c
}

// request makes a request of a method and a path, as in "GET /runs".
func (c client) request(line string, body io.Reader) *http.Request {
	c.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	req, err := http.NewRequestWithContext(c.t.Context(), method, c.base+path, body)
	require.NoError(c.t, err)
	req.Header.Set("Content-Type", "application/json")
	if c.secret != "" {
		req.Header.Set("Authorization", "Bearer "+c.secret)
	}
	return req
}

func (c client) call(line, body string) reply {
	c.t.Helper()
	return c.send(c.request(line, strings.NewReader(body)))
}

func (c client) send(req *http.Request) reply {
	c.t.Helper()
	resp, err := c.http.Do(req)
	require.NoError(c.t, err)
	defer func() { _ = resp.Body.Close() }()
	r := reply{t: c.t, to: req.Method + " " + req.URL.RequestURI(), status: resp.StatusCode, header: resp.Header}
	if resp.Header.Get("Content-Type") != "text/event-stream" {
		r.body, err = io.ReadAll(resp.Body)
		require.NoError(c.t, err)
	}
	return r
}

type reply struct {
	t      *testing.T
	to     string
	status int
	header http.Header
	body   []byte
}

func (r reply) expect(status int) reply {
	r.t.Helper()
	require.Equal(r.t, status, r.status, "%s: %.500s", r.to, r.body)
	return r
}

func decode[T any](r reply, status int) (v T) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal(r.expect(status).body, &v))
	return v
}

func ok[T any](r reply) T {
	r.t.Helper()
	return decode[T](r, http.StatusOK)
}

type problem struct {
	Status       int
	Code, Detail string
	Freshness    charter.RunFreshness
}

func (r reply) problem(status int, code string) problem {
	r.t.Helper()
	p := decode[problem](r, status)
	require.Equal(r.t, "application/problem+json", r.header.Get("Content-Type"), r.to)
	require.Equal(r.t, status, p.Status, r.to)
	require.Equal(r.t, code, p.Code, r.to)
	require.NotEmpty(r.t, p.Detail, r.to)
	return p
}

func (r reply) refusal() charter.RunFreshness {
	r.t.Helper()
	return r.problem(http.StatusConflict, "refused").Freshness
}

type page[T any] struct {
	Items []T
	Next  string
}

// A delivery is any reply that holds a packet.
type delivery struct {
	RequestID, Packet, Text string
	Manifest                *charter.Manifest
	Documents               []charter.Merged
}

// A run is a client at the path of one run.
type run struct {
	client
	first delivery
}

func (c client) start(body string) run {
	c.t.Helper()
	first := decode[delivery](c.call("POST /runs", body), http.StatusCreated)
	c.base += "/runs/" + first.RequestID
	return run{c, first}
}

// begin starts a run, and acknowledges its first packet.
func (c client) begin(body string) run {
	c.t.Helper()
	r := c.start(body)
	r.acknowledge(r.first)
	return r
}

func (r run) acknowledge(d delivery) {
	r.t.Helper()
	r.call("POST /acknowledge", fmt.Sprintf(`{"packetId": %q}`, d.Manifest.PacketID)).expect(http.StatusNoContent)
}

func (r run) write(target, text string) reply {
	r.t.Helper()
	return r.call("POST /submit", fmt.Sprintf(`{"writes": [{"target": %s, "text": %s}]}`, quote(target), quote(text)))
}
