package client_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter"
	"github.com/charter/charter/adapter/httpapi"
	"github.com/charter/charter/adapter/httpapi/client"
	"github.com/charter/charter/internal/testkit/fixture"
)

var (
	_ adapter.Project[*client.Run]  = (*client.Client)(nil)
	_ adapter.Project[*charter.Run] = (*charter.Charter)(nil)
)

// A server offers a project under a prefix, over a line that a test can spoil.
type server struct {
	*httptest.Server
	t       *testing.T
	c       *charter.Charter
	handler atomic.Pointer[http.HandlerFunc]
	api     http.Handler
}

func serve(t *testing.T, c *charter.Charter) *server {
	api := httpapi.New(c, nil)
	s := &server{t: t, c: c, api: http.StripPrefix("/charter", api)}
	s.mend()
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*s.handler.Load())(w, r) }))
	s.Config.SetKeepAlivesEnabled(false) // Or net/http repeats some requests by itself.
	s.Start()
	t.Cleanup(s.Close)
	t.Cleanup(api.Close)
	return s
}

func (s *server) answer(with http.HandlerFunc) { s.handler.Store(&with) }

func (s *server) mend() { s.answer(s.api.ServeHTTP) }

// lose has the server carry out the requests that match, and then cut the line.
func (s *server) lose(match func(*http.Request) bool) {
	s.answer(func(w http.ResponseWriter, r *http.Request) {
		if match(r) {
			s.api.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		s.api.ServeHTTP(w, r)
	})
}

// loseEveryOther loses the first reply to each call of a caller that makes one at a time.
func (s *server) loseEveryOther() {
	var requests atomic.Int64
	s.lose(func(*http.Request) bool { return requests.Add(1)%2 == 1 })
}

func (s *server) client(token charter.Token, opts *client.Options) *client.Client {
	_, secret, err := s.c.CreateToken(s.t.Context(), token)
	require.NoError(s.t, err)
	return lo.Must(client.New(s.URL+"/charter/", secret, opts))
}

func consumer(id string) charter.Token {
	return charter.Token{Role: charter.TokenConsumer, ConsumerID: id}
}

// connect returns the fixture's project, and a client with the token of its consumer.
func connect(t *testing.T) (*fixture.Project, *server, *client.Client) {
	p := fixture.New(t)
	s := serve(t, p.Charter)
	return p, s, s.client(consumer("agent"), nil)
}

// An inbox is a transport that keeps its packets.
type inbox struct {
	mu  sync.Mutex
	got []charter.Packet
}

func (*inbox) Capabilities() charter.Capabilities {
	return charter.Capabilities{Adapter: "inbox", Mode: charter.Pull}
}

func (in *inbox) Deliver(_ context.Context, p charter.Packet) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.got = append(in.got, p)
	return nil
}

const item = "---\nkind: work\n---\nDig.\n"
