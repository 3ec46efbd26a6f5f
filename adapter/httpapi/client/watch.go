package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi/internal/wire"
)

// Events is [charter.Charter.Events].
func (c *Client) Events(ctx context.Context, after int64, limit int) ([]charter.Event, error) {
	return list[charter.Event](ctx, c, "/events", url.Values{"after": {strconv.FormatInt(after, 10)}}, limit)
}

// Watch is [charter.Charter.Watch]. When its stream breaks or falls silent, it resumes after
// the last event, however long the server is down. A token that is revoked ends it with an
// error, and so does a seq beyond the end of the log.
func (c *Client) Watch(ctx context.Context, after int64) iter.Seq2[charter.Event, error] {
	return func(yield func(charter.Event, error) bool) {
		var pauses backoff
		for after := max(after, 0); ctx.Err() == nil; pauses.wait(ctx) {
			err := c.follow(ctx, after, func(e charter.Event) bool {
				after, pauses = e.Seq, backoff{}
				return yield(e, nil)
			})
			if err == nil {
				return
			}
			if _, broke := errors.AsType[unansweredError](err); !broke && !mayPass(err) && ctx.Err() == nil {
				yield(charter.Event{}, err)
				return
			}
		}
	}
}

// Wait is [charter.Run.Wait]. It waits out a server that is down, and returns at the latest
// when the server stops waiting, as it does every half minute by default.
func (r *Run) Wait(ctx context.Context, after int64) (int64, error) {
	query := url.Values{"after": {strconv.FormatInt(max(after, 0), 10)}, "within": {(r.c.timeout / 4).String()}}
	for pauses := (backoff{}); ; pauses.wait(ctx) {
		if reached, err := get[wire.Position](ctx, r.c, r.path("/wait?"+query.Encode())); !mayPass(err) {
			return reached.Seq, err
		}
	}
}

// follow passes on the events of one stream. It returns nil only when take wants no more.
func (c *Client) follow(ctx context.Context, after int64, take func(charter.Event) bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(c.timeout, cancel)
	defer silence.Stop()
	resp, err := c.send(ctx, &call{method: http.MethodGet, path: fmt.Sprint("/events/stream?after=", after)}, nil)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		return errors.New("the reply is no stream of events; check the server's URL")
	}
	for lines := bufio.NewReader(resp.Body); ; silence.Reset(c.timeout) {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return unanswered(err)
		}
		data, isEvent := bytes.CutPrefix(line, []byte("data: "))
		if !isEvent {
			continue
		}
		var e charter.Event
		if err := json.Unmarshal(data, &e); err != nil {
			return fmt.Errorf("the stream holds something that is no event: %w", err)
		}
		if !take(e) {
			return nil
		}
	}
}
