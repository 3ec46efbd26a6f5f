package httpapi

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi/internal/wire"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/text/lazy"
)

// An audience is the roles that may call a route.
type audience []charter.TokenRole

var (
	public    = audience{}
	anyToken  = audience{charter.TokenAdmin, charter.TokenReader, charter.TokenConsumer}
	observers = audience{charter.TokenAdmin, charter.TokenReader}
	agents    = audience{charter.TokenAdmin, charter.TokenConsumer}
	admins    = audience{charter.TokenAdmin}
)

// security is the audience as the description gives it. The gate enforces the
// description, so the two cannot differ.
func (a audience) security() []map[string][]string {
	return lo.Map(a, func(role charter.TokenRole, _ int) map[string][]string {
		return map[string][]string{bearerScheme: {string(role)}}
	})
}

func rolesOf(op *huma.Operation) []string {
	return lo.FlatMap(op.Security, func(s map[string][]string, _ int) []string { return s[bearerScheme] })
}

// A caller is whom the gate let in.
type caller struct {
	charter.Token
	// named is the runner that it names, if any, which picked the run up at the step since.
	named string
	since int
	// run is the one that the path names, if any.
	run *charter.Run
}

type callerKey struct{}

func callerOf(ctx context.Context) caller {
	who, _ := ctx.Value(callerKey{}).(caller)
	return who
}

// actor names the caller in versions and events.
func (who caller) actor() string { return lo.CoalesceOrEmpty(who.Name, "token "+who.ID) }

// reach checks that the caller may deal with a consumer, or with its runs.
func (who caller) reach(consumerID string) error {
	if who.Role == charter.TokenConsumer && who.ConsumerID != consumerID {
		return newProblem(http.StatusForbidden, "this token belongs to %s, and reaches no other consumer or its runs", who.ConsumerID)
	}
	return nil
}

// runner keeps what one token, or one of its named runners, was given from counting for another.
func (who caller) runner() string { return strings.TrimSpace("token " + who.ID + " " + who.named) }

var runnerPattern = lazy.Regexp(`^([\w.-]{1,64})@(\d{1,9})$`)

func runnerOf(r *http.Request) (name string, since int, err error) {
	header := r.Header.Get(wire.RunnerHeader)
	if header == "" {
		return "", 0, nil
	}
	parts := runnerPattern().FindStringSubmatch(header)
	if parts == nil {
		return "", 0, newProblem(http.StatusBadRequest, "the header %s is %.80q; give NAME@STEP, as in worker-1@3", wire.RunnerHeader, header)
	}
	since, err = strconv.Atoi(parts[2])
	return parts[1], since, err
}

// runFor picks up a run that the caller may deal with.
func (h *Handler) runFor(ctx context.Context, who caller, id string) (*charter.Run, error) {
	run, err := h.c.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	if run = run.As(who.runner()); who.named != "" {
		// The caller remembers where it picked the run up, so the run need not.
		runner := &bridge.Handle(run).Runner
		runner.Since, runner.Lasting = min(runner.Since, who.since), false
	}
	return run, who.reach(run.ConsumerID())
}

// ServeHTTP implements [http.Handler].
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if r.ContentLength != 0 {
		// Where a host's writer has no deadlines, its server's timeouts apply.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(h.timeout))
	}
	if h.routes(r) {
		h.mux.ServeHTTP(w, r)
		return
	}
	_, err := h.authenticate(r.Context(), r)
	if err == nil {
		err = h.unknownRoute(w, r)
	}
	h.turnAway(w, r, err)
}

// routes is false where the mux would answer by itself, with no token asked
// for: by an error, or by a redirect that loses a host's prefix.
func (h *Handler) routes(r *http.Request) bool {
	found, _ := h.mux.Handler(r)
	_, ok := found.(endpoint)
	return ok
}

func (h *Handler) unknownRoute(w http.ResponseWriter, r *http.Request) error {
	methods := []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
	allowed := strings.Join(lo.Filter(methods, func(method string, _ int) bool {
		return h.routes(&http.Request{Method: method, URL: r.URL})
	}), ", ")
	if allowed == "" {
		return newProblem(http.StatusNotFound, "there is no route %.200q; /openapi.json lists the routes", r.URL.Path)
	}
	w.Header().Set("Allow", allowed)
	return newProblem(http.StatusMethodNotAllowed, "this route does not take %.20s; use %s", r.Method, allowed)
}

func (h *Handler) authenticate(ctx context.Context, r *http.Request) (charter.Token, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return charter.Token{}, newProblem(http.StatusUnauthorized, `a token is needed; send it in the header "Authorization: Bearer TOKEN"`)
	}
	ctx, cancel := context.WithTimeout(ctx, h.timeout)
	defer cancel()
	return h.c.Authenticate(ctx, strings.TrimSpace(secret))
}

// admit settles who calls, and whether they may, before it looks at the query
// or the body. It returns the request with its caller.
func (h *Handler) admit(op *huma.Operation, w http.ResponseWriter, r *http.Request) (*http.Request, error) {
	roles := rolesOf(op)
	if len(roles) == 0 {
		return r, nil
	}
	who, err := h.authorize(r, roles)
	if err != nil {
		return nil, err
	}
	if err := checkQuery(r.URL.RawQuery); err != nil {
		return nil, err
	}
	r = r.WithContext(context.WithValue(r.Context(), callerKey{}, who))
	return r, readBody(op, w, r)
}

func (h *Handler) authorize(r *http.Request, roles []string) (who caller, err error) {
	ctx, cancel := context.WithTimeout(r.Context(), h.timeout)
	defer cancel()
	if who.Token, err = h.authenticate(ctx, r); err != nil {
		return who, err
	}
	if !slices.Contains(roles, string(who.Role)) {
		limit := lo.Ternary(who.Role == charter.TokenConsumer,
			"a consumer's token reads and writes documents only through its runs, by pull and submit", "a reader's token changes nothing")
		return who, newProblem(http.StatusForbidden, "this needs a token with the role %s; %s", strings.Join(roles, " or "), limit)
	}
	if who.named, who.since, err = runnerOf(r); err != nil {
		return who, err
	}
	if id := r.PathValue("consumer"); id != "" {
		return who, who.reach(id)
	}
	if id := r.PathValue("run"); id != "" {
		who.run, err = h.runFor(ctx, who, id)
	}
	return who, err
}

// limitReply allows for the work, and then for writing the reply.
func (h *Handler) limitReply(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(2 * h.timeout)) // As for the read deadline.
}
