package mcp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/samber/lo"

	"github.com/charter/charter"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	// ioTimeout bounds the reading of a body, and each write.
	ioTimeout = time.Minute
)

// sessionVersions are the protocol versions that have sessions over HTTP. Under
// a later one, nothing would tie a request to a run.
var sessionVersions = lo.Filter(sdk.SupportedProtocolVersions(), func(v string, _ int) bool {
	return new(sdk.StreamableServerTransport).SupportsProtocolVersion(v)
})

// A Handler serves MCP's streamable HTTP transport. It keeps the sessions
// itself, since the SDK's handler hides whether a reply was written.
type Handler struct {
	charter *charter.Charter
	opts    Options

	mu       sync.Mutex
	sessions map[string]*session
	closed   bool
}

// A session is a connection over HTTP.
type session struct {
	*connection
	transport *sdk.StreamableServerTransport
	tokenID   string
	idle      *time.Timer
	ended     chan struct{}
}

// NewHandler returns a handler to mount at any path. Every request needs a
// consumer's bearer token, and each session has that consumer's runs. opts may
// be nil.
func NewHandler(c *charter.Charter, opts *Options) *Handler {
	h := &Handler{charter: c, opts: opts.withDefaults(), sessions: map[string]*session{}}
	h.opts.Join, h.opts.Hooked = "", false
	return h
}

// Close ends every session with its run, and refuses new ones. Call it before
// [http.Server.Shutdown], which would wait for their open streams.
func (h *Handler) Close() error {
	h.mu.Lock()
	h.closed = true
	sessions := lo.Values(h.sessions)
	h.mu.Unlock()
	var closing sync.WaitGroup
	for _, s := range sessions {
		closing.Go(s.close)
	}
	closing.Wait()
	return nil
}

func (s *session) close() {
	s.hangUp()
	<-s.ended
}

// A statusError is a request that gets no further than HTTP.
type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string { return e.message }

// ServeHTTP checks the token before it looks at anything else.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := h.serve(w, r)
	if refused, ok := errors.AsType[*statusError](err); ok {
		http.Error(w, refused.message, refused.status)
	} else if errors.Is(err, charter.ErrUnauthenticated) {
		w.Header().Set("WWW-Authenticate", `Bearer realm="charter"`)
		http.Error(w, `the token is missing, unknown or revoked; send a consumer's as "Authorization: Bearer TOKEN"`, http.StatusUnauthorized)
	} else if err != nil {
		h.opts.Logger.Error("mcp: a request failed", "error", err)
		http.Error(w, "the store is unavailable; try again", http.StatusServiceUnavailable)
	}
}

func (h *Handler) authenticate(ctx context.Context, authorization string) (charter.Token, error) {
	scheme, secret, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return charter.Token{}, charter.ErrUnauthenticated
	}
	token, err := h.charter.Authenticate(ctx, strings.TrimSpace(secret))
	if err == nil && token.Role != charter.TokenConsumer {
		err = &statusError{http.StatusForbidden, fmt.Sprintf("MCP acts as a consumer, and this token has the role %s; create a token for a consumer", token.Role)}
	}
	return token, err
}

func (h *Handler) serve(w http.ResponseWriter, r *http.Request) error {
	token, err := h.authenticate(r.Context(), r.Header.Get("Authorization"))
	if err != nil {
		return err
	}
	if err := new(http.CrossOriginProtection).Check(r); err != nil {
		return &statusError{http.StatusForbidden, err.Error()}
	}
	if !slices.Contains([]string{http.MethodGet, http.MethodPost, http.MethodDelete}, r.Method) {
		w.Header().Set("Allow", "GET, POST, DELETE")
		return &statusError{http.StatusMethodNotAllowed, "MCP takes GET, POST and DELETE"}
	}
	if version := r.Header.Get(versionHeader); version != "" && !slices.Contains(sessionVersions, version) {
		refuseVersion(w, version)
		return nil
	}
	if r.ContentLength > h.opts.MaxRequestBytes {
		return &statusError{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body exceeds %d bytes; submit less at once", h.opts.MaxRequestBytes)}
	}

	s, err := h.sessionOf(r, token)
	if err != nil {
		return err
	}
	control := http.NewResponseController(w)
	switch r.Method {
	case http.MethodDelete:
		s.close()
		w.WriteHeader(http.StatusNoContent)
		return nil
	case http.MethodPost:
		s.idle.Reset(h.opts.IdleTimeout)
		_ = control.SetReadDeadline(time.Now().Add(ioTimeout)) // Not every writer has deadlines.
		r.Body = http.MaxBytesReader(w, r.Body, h.opts.MaxRequestBytes)
	}
	s.transport.ServeHTTP(strictWriter{w, control, r}, r)
	if r.Header.Get(sessionHeader) == "" && s.session.InitializeParams() == nil {
		s.close()
	}
	return nil
}

// refuseVersion names the versions to fall back to.
func refuseVersion(w http.ResponseWriter, version string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadRequest)
	_, _ = w.Write(lo.Must(jsonrpc.EncodeMessage(&jsonrpc.Response{Error: &jsonrpc.Error{
		Code:    sdk.CodeUnsupportedProtocolVersion,
		Message: "a run needs a session; use one of the protocol versions " + strings.Join(sessionVersions, ", "),
		Data:    lo.Must(json.Marshal(sdk.UnsupportedProtocolVersionData{Supported: sessionVersions, Requested: version})),
	}})))
}

// sessionOf finds a request's session, or opens one for a POST that names none.
func (h *Handler) sessionOf(r *http.Request, token charter.Token) (*session, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	id := r.Header.Get(sessionHeader)
	switch s := h.sessions[id]; {
	case h.closed:
		return nil, &statusError{http.StatusServiceUnavailable, "the server is shutting down"}
	case s != nil && s.tokenID != token.ID:
		return nil, &statusError{http.StatusForbidden, "this session belongs to another token; initialize one of your own"}
	case s != nil:
		return s, nil
	case id != "":
		return nil, &statusError{http.StatusNotFound, "this session has ended, and its run with it; initialize a new one"}
	case r.Method != http.MethodPost:
		return nil, &statusError{http.StatusBadRequest, "the header " + sessionHeader + " is missing; initialize a session with a POST"}
	case lo.CountBy(lo.Values(h.sessions), func(s *session) bool { return s.tokenID == token.ID }) >= h.opts.MaxSessions:
		return nil, &statusError{http.StatusTooManyRequests, fmt.Sprintf("this token has %d sessions; end one with DELETE, or wait until one has been idle for %v", h.opts.MaxSessions, h.opts.IdleTimeout)}
	}
	return h.openSession(token, r.Header.Get("Authorization"))
}

func (h *Handler) openSession(token charter.Token, authorization string) (*session, error) {
	opts := h.opts
	opts.Request.Consumer = token.ConsumerID
	id := rand.Text()
	s := &session{
		connection: newConnection(h.charter, opts), transport: &sdk.StreamableServerTransport{SessionID: id},
		tokenID: token.ID, ended: make(chan struct{}),
	}
	// A stream outlives the check of the request that opened it.
	s.notices.admitted = func(ctx context.Context) bool {
		_, err := h.authenticate(ctx, authorization)
		if errors.Is(err, charter.ErrUnauthenticated) {
			s.hangUp()
		}
		return err == nil
	}
	if err := s.open(context.Background(), s.transport); err != nil {
		return nil, err
	}
	s.idle = time.AfterFunc(opts.IdleTimeout, s.hangUp)
	h.sessions[id] = s
	go func() {
		defer close(s.ended)
		_ = s.session.Wait() // However the session ended, its run ends too.
		s.idle.Stop()
		if err := s.end(); err != nil {
			opts.Logger.Error("mcp: the run of a closed session stays open", "run", s.run.ID(), "error", err)
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.sessions, id)
	}()
	return s, nil
}

// A strictWriter reports a write as done only once it has been flushed to a
// client that is still there. The SDK ignores a failed flush.
type strictWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	request *http.Request
}

func (w strictWriter) Write(p []byte) (int, error) {
	if err := w.request.Context().Err(); err != nil {
		return 0, err
	}
	// A stream may be quiet for long, so the deadline covers one write.
	_ = w.control.SetWriteDeadline(time.Now().Add(ioTimeout))
	defer func() { _ = w.control.SetWriteDeadline(time.Time{}) }()
	n, err := w.ResponseWriter.Write(p)
	if err != nil {
		return n, err
	}
	if err := w.control.Flush(); !errors.Is(err, http.ErrNotSupported) {
		return n, err
	}
	return n, nil
}
