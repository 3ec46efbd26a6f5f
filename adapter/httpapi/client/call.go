package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"reflect"
	"time"
	"unicode/utf8"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi/internal/wire"
)

// A call is one request, with all its tries.
type call struct {
	method, path string
	runner       string
	// body is sent as JSON, and the answer is decoded into reply. Either may be nil.
	body, reply any
	// once says that it is not safe to repeat.
	once bool
	// inDoubt says that a try has gone unanswered, and may have changed something.
	inDoubt bool
}

// do tries a call until it is answered, or patience runs out.
func (c *Client) do(ctx context.Context, k *call) error {
	body, err := encode(k.body)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	var pauses backoff
	var giveUp time.Time
	for {
		err := c.try(ctx, k, body)
		lost, isLost := errors.AsType[unansweredError](err)
		if !isLost && !mayPass(err) {
			return err
		}
		k.inDoubt = k.inDoubt || k.method != http.MethodGet && (isLost || errors.Is(err, charter.ErrUnknownOutcome))
		if giveUp.IsZero() {
			giveUp = time.Now().Add(c.patience)
		}
		if time.Now().Before(giveUp) && (!k.once || !k.inDoubt) && pauses.wait(ctx) {
			continue
		}
		// The outcome is that of all the tries, whatever the last one said.
		cause := lost.error
		if own, ok := errors.AsType[*charter.Error](err); ok {
			cause = own.Cause
		}
		if k.inDoubt {
			return unknownOutcome(cmp.Or(ctx.Err(), cause))
		}
		return cmp.Or(ctx.Err(), unavailable(cause))
	}
}

func (c *Client) try(ctx context.Context, k *call, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	resp, err := c.send(ctx, k, body)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	reply, err := io.ReadAll(resp.Body)
	switch {
	case err != nil:
		return unanswered(err)
	case k.reply == nil && len(reply) == 0:
		return nil
	case json.Unmarshal(reply, k.reply) != nil:
		return fmt.Errorf("the reply to %s %s is not one of Charter's; check the server's URL", k.method, k.path)
	}
	return nil
}

// send returns only a reply that is a success.
func (c *Client) send(ctx context.Context, k *call, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, k.method, c.base+k.path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.secret)
	req.Header.Set("Content-Type", "application/json")
	if k.runner != "" {
		req.Header.Set(wire.RunnerHeader, k.runner)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, classify(err)
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		defer func() { _ = resp.Body.Close() }()
		return nil, errorOf(resp)
	}
	return resp, nil
}

// classify tells a request that never left from one that may have arrived, and both
// from one that no repeat would mend.
func classify(err error) error {
	if _, distrusted := errors.AsType[*tls.CertificateVerificationError](err); distrusted || errors.Is(err, http.ErrSchemeMismatch) {
		return err
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return unavailable(err)
	}
	return unanswered(err)
}

func encode(body any) ([]byte, error) {
	if body == nil {
		return nil, nil
	}
	if err := checkUTF8(reflect.ValueOf(body)); err != nil {
		return nil, err
	}
	return json.Marshal(body)
}

// checkUTF8 refuses the strings that encoding/json would alter without a word.
func checkUTF8(v reflect.Value) (err error) {
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.String:
		if !utf8.ValidString(v.String()) {
			err = invalid(fmt.Sprintf("%.60q is not valid UTF-8; convert it, and call again", v.String()))
		}
	case reflect.Slice:
		for i := range v.Len() {
			err = cmp.Or(err, checkUTF8(v.Index(i)))
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			err = cmp.Or(err, checkUTF8(field))
		}
	}
	return err
}

// A backoff is pauses that grow, and that vary so that a fleet does not come back at once.
type backoff struct{ last time.Duration }

// wait reports whether ctx outlasted the next pause.
func (b *backoff) wait(ctx context.Context) bool {
	const shortest, longest = 25 * time.Millisecond, 2 * time.Second
	b.last = min(max(2*b.last, shortest), longest)
	select {
	case <-time.After(b.last/2 + rand.N(b.last/2)):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
