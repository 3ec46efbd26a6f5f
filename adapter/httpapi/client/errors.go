package client

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/charter/charter"
	"github.com/charter/charter/store/record"
)

// ErrForbidden means that the token is good, but its role or consumer may not make the call.
var ErrForbidden = errors.New("the token may not do this")

// kinds are the errors by the code of the server's reply.
var kinds = map[record.ErrorCode]error{
	record.CodeInvalid: charter.ErrInvalid, record.CodeNotFound: charter.ErrNotFound, record.CodeBudget: charter.ErrBudget,
	record.CodeEnded: charter.ErrEnded, record.CodeUnreadable: charter.ErrUnreadable, record.CodeTakenOver: charter.ErrTakenOver,
	record.CodeUnavailable: charter.ErrUnavailable, record.CodeUnknownOutcome: charter.ErrUnknownOutcome,
	"too-large": charter.ErrInvalid, "unauthenticated": charter.ErrUnauthenticated, "forbidden": ErrForbidden,
}

// errorOf reads a reply that is no success.
func errorOf(resp *http.Response) error {
	var p struct {
		Code, Cause  record.ErrorCode
		Path, Detail string
		Freshness    *charter.RunFreshness
	}
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return unanswered(err)
	}
	switch status := resp.StatusCode; {
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		return unavailable(fmt.Errorf("the server answered %s", resp.Status))
	case json.Unmarshal(body, &p) == nil && p.Code != "" && p.Detail != "":
	case status == http.StatusBadGateway, status == http.StatusServiceUnavailable, status == http.StatusGatewayTimeout:
		return unanswered(fmt.Errorf("a proxy answered %s", resp.Status))
	default:
		return fmt.Errorf("the reply %s is not one of Charter's; check the server's URL", resp.Status)
	}
	kind, known := kinds[p.Code]
	switch {
	case p.Freshness != nil:
		return &charter.RefusalError{Freshness: *p.Freshness}
	case !known:
		return errors.New(p.Detail)
	}
	return &charter.Error{Kind: kind, Code: cmp.Or(p.Cause, p.Code), Path: p.Path, Cause: errors.New(p.Detail)}
}

func invalid(message string) error {
	return &charter.Error{Kind: charter.ErrInvalid, Code: record.CodeInvalid, Cause: errors.New(message)}
}

func unsupported(what, next string) error {
	return &charter.Error{Kind: charter.ErrInvalid, Code: record.CodeInvalid, Cause: fmt.Errorf("%w: %s over HTTP", errors.ErrUnsupported, what), Next: next}
}

// unavailable is for a request that changed nothing.
func unavailable(cause error) error {
	return &charter.Error{Kind: charter.ErrUnavailable, Code: record.CodeUnavailable, Cause: cause, Next: "nothing was changed, so check that the server is up, and try again"}
}

// An unansweredError is the failure of a request that may have been carried out.
type unansweredError struct{ error }

func (e unansweredError) Unwrap() error { return e.error }

func unanswered(cause error) error { return unansweredError{cause} }

func unknownOutcome(cause error) error {
	return &charter.Error{Kind: charter.ErrUnknownOutcome, Code: record.CodeUnknownOutcome, Cause: cause, Next: "it may have taken effect, so look, or repeat it with the same key"}
}

// mayPass reports whether the same call may work later.
func mayPass(err error) bool {
	return errors.Is(err, charter.ErrUnavailable) || errors.Is(err, charter.ErrUnknownOutcome)
}
