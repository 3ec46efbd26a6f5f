package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store/record"
)

const problemMediaType = "application/problem+json"

// A problem is the body of every error reply, as RFC 9457 has it.
type problem struct {
	Status    int                   `json:"status"`
	Title     string                `json:"title"`
	Code      string                `json:"code" doc:"The kind of problem, for programs."`
	Cause     record.ErrorCode      `json:"cause,omitempty" doc:"The library's code for the error, which tells apart some of one kind."`
	Path      string                `json:"path,omitempty" doc:"The file that the cause is about, if any."`
	Detail    string                `json:"detail" doc:"The cause and the next step, for people."`
	Freshness *charter.RunFreshness `json:"freshness,omitempty" doc:"The whole verdict, if the code is refused."`
}

func (p *problem) Error() string             { return p.Detail }
func (p *problem) GetStatus() int            { return p.Status }
func (p *problem) ContentType(string) string { return problemMediaType }

// codes name the problems that the status says all about.
var codes = map[int]string{
	http.StatusUnauthorized:          "unauthenticated",
	http.StatusForbidden:             "forbidden",
	http.StatusNotFound:              "not-found",
	http.StatusRequestEntityTooLarge: "too-large",
	http.StatusInternalServerError:   "internal",
}

func newProblem(status int, format string, args ...any) *problem {
	return &problem{Status: status, Title: http.StatusText(status), Code: lo.ValueOr(codes, status, "invalid"), Detail: fmt.Sprintf(format, args...)}
}

// An errorKind says how errors of one kind are answered.
type errorKind struct {
	is     error
	status int
	code   string
	// detail replaces a message that may name the server's files or database.
	detail string
}

const (
	tryAgain  = "nothing was changed; try again shortly"
	unsettled = "a change may or may not have been made; look, or repeat a proposal with the same key"
	seeLog    = "the server failed; its log has the cause"
)

// errorKinds are tried in order, and the server's own come first.
var errorKinds = []errorKind{
	{charter.ErrUnknownOutcome, http.StatusGatewayTimeout, "unknown-outcome", "the store did not answer, and " + unsettled},
	{charter.ErrUnavailable, http.StatusServiceUnavailable, "unavailable", "the store is busy or out of reach, and " + tryAgain},
	{record.ErrHomeMoved, http.StatusServiceUnavailable, "unavailable", "the tracked files kept changing, and " + tryAgain},
	{context.DeadlineExceeded, http.StatusGatewayTimeout, "unknown-outcome", "the request ran out of time, and " + unsettled},
	{charter.ErrDamaged, http.StatusInternalServerError, "internal", seeLog},
	{charter.ErrUnauthenticated, http.StatusUnauthorized, "unauthenticated", "the token is unknown or revoked; ask for a new one"},
	{charter.ErrEnded, http.StatusConflict, "ended", ""},
	{charter.ErrTakenOver, http.StatusConflict, "taken-over", ""},
	{charter.ErrUnreadable, http.StatusConflict, "unreadable", ""},
	{charter.ErrBudget, http.StatusUnprocessableEntity, "over-budget", ""},
	{charter.ErrNotFound, http.StatusNotFound, "not-found", ""},
	{charter.ErrInvalid, http.StatusUnprocessableEntity, "invalid", ""},
}

// problemOf also logs what the client is not told.
func (h *Handler) problemOf(ctx context.Context, err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	if refusal, ok := errors.AsType[*charter.RefusalError](err); ok {
		p := newProblem(http.StatusConflict, "%v", refusal)
		p.Code, p.Freshness = "refused", &refusal.Freshness
		return p
	}
	p := newProblem(http.StatusInternalServerError, seeLog)
	if kind, ok := lo.Find(errorKinds, func(k errorKind) bool { return errors.Is(err, k.is) }); ok {
		p = newProblem(kind.status, "%s", lo.CoalesceOrEmpty(kind.detail, err.Error()))
		p.Code = kind.code
	}
	if p.Status >= http.StatusInternalServerError {
		h.logFailure(ctx, err)
	} else if own, ok := errors.AsType[*charter.Error](err); ok {
		p.Cause, p.Path = own.Code, own.Path
	}
	return p
}

// logFailure says nothing of a request that its client gave up.
func (h *Handler) logFailure(ctx context.Context, err error) {
	if !errors.Is(ctx.Err(), context.Canceled) {
		h.log.ErrorContext(ctx, "a request failed", "token", callerOf(ctx).ID, "error", err)
	}
}

// turnAway answers a request that did not pass the gate.
func (h *Handler) turnAway(w http.ResponseWriter, r *http.Request, err error) {
	p := h.problemOf(r.Context(), err)
	if p.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="charter"`)
	}
	if r.ContentLength != 0 && r.ProtoMajor == 1 {
		// To keep the connection, net/http would wait for the body before it replied.
		w.Header().Set("Connection", "close")
	}
	w.Header().Set("Content-Type", problemMediaType)
	h.limitReply(w)
	w.WriteHeader(p.Status)
	_ = huma.DefaultJSONFormat.Marshal(w, p) // An error means that the client has gone.
}

// restateValidation gives huma's own errors the shape of all others. It leaves
// out their values, which may be the whole body.
func restateValidation(_ huma.Context, _ string, reply any) (any, error) {
	invalid, ok := reply.(*huma.ErrorModel)
	if !ok {
		return reply, nil
	}
	const maxFaults = 10
	faults := lo.Map(lo.Slice(invalid.Errors, 0, maxFaults), func(e *huma.ErrorDetail, _ int) string {
		return fmt.Sprintf("%.100s: %.200s", e.Location, e.Message)
	})
	return newProblem(invalid.Status, "%s; /openapi.json describes the request", lo.CoalesceOrEmpty(strings.Join(faults, "; "), invalid.Detail)), nil
}
