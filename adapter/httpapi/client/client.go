// Package client reaches a project through its HTTP API, from any machine. It links no
// database driver.
//
//	c, err := client.New("https://charter.internal:7420", secret, nil)
//	loop, err := betweenstep.Start(ctx, c, charter.Request{Consumer: "planner"}, nil)
//
// A [Client] has methods of [charter.Charter], and a [Run] those of [charter.Run], with
// the same records and errors. Packages pull, betweenstep and tools take either.
//
// A call whose reply does not come is sent again, and takes effect once. When
// [Options.Patience] has run out, the error is [charter.ErrUnavailable] if nothing was
// changed, and otherwise [charter.ErrUnknownOutcome].
//
// What needs the server's process or files is an [errors.ErrUnsupported]: an OnAccept, a
// request's worktree, branch or runner, and a transport that reads files.
package client

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// Options adjust a [Client]. The zero value is ready to use.
type Options struct {
	// Transport carries the requests. The default is [http.DefaultTransport].
	Transport http.RoundTripper
	// Patience is how long a call is tried again after it first failed. The default is
	// a minute, and with a negative one each call is tried once.
	Patience time.Duration
	// Timeout bounds one try, and the silence of a stream. The default is two minutes.
	Timeout time.Duration
}

// A Client is one project on a server, as one token sees it. It is safe for concurrent use.
type Client struct {
	base, secret      string
	http              *http.Client
	patience, timeout time.Duration
}

// New returns the project at a URL, which includes any prefix that the API is mounted
// under. secret is a token's. It makes no request. opts may be nil.
func New(baseURL, secret string, opts *Options) (*Client, error) {
	u, err := url.Parse(baseURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.ContainsAny(baseURL, "?#") {
		return nil, invalid("the server's URL needs http or https and a host, and takes no user or query; give one such as http://127.0.0.1:7420")
	}
	if secret = strings.TrimSpace(secret); secret == "" || strings.ContainsFunc(secret, unicode.IsControl) {
		return nil, invalid("the token's secret is empty, or more than one line; make one with charter token create")
	}
	o := lo.FromPtr(opts)
	// To follow a redirect would turn a POST into a GET.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{
		base: strings.TrimRight(baseURL, "/"), secret: secret, http: &http.Client{Transport: o.Transport, CheckRedirect: stay},
		patience: cmp.Or(o.Patience, time.Minute), timeout: cmp.Or(o.Timeout, 2*time.Minute),
	}, nil
}

// Token says whom the client's token belongs to.
func (c *Client) Token(ctx context.Context) (charter.Token, error) {
	return get[charter.Token](ctx, c, "/token")
}

// Project is [charter.Charter.Project], with only Seq, Policy and Mandatory.
func (c *Client) Project(ctx context.Context) (charter.Project, error) {
	p, err := get[charter.Project](ctx, c, "/project")
	if err == nil {
		p.Mandatory, err = list[string](ctx, c, "/mandatory", url.Values{}, 0)
	}
	return p, err
}

// Documents is [charter.Charter.Documents].
func (c *Client) Documents(ctx context.Context, q charter.Listing) ([]charter.Document, error) {
	query := url.Values{"selector": {q.Selector}, "deleted": {strconv.FormatBool(q.Deleted)}, "after": {q.After}}
	return list[charter.Document](ctx, c, "/documents", query, q.Limit)
}

// Runs is [charter.Charter.Runs], by ConsumerID, Phase, Session and Key. It leaves out
// each run's Progress, and a consumer's token finds only that consumer's runs.
func (c *Client) Runs(ctx context.Context, q charter.RunQuery) ([]charter.RunState, error) {
	if q.IDs != nil || q.IDPrefix != "" || q.Worktree != "" || !q.IdleSince.IsZero() {
		return nil, unsupported("a query by id, worktree or idle time", "get a run by its id with Client.Run")
	}
	query := url.Values{"consumer": {q.ConsumerID}, "phase": {string(q.Phase)}, "session": {q.Session}, "key": {q.Key}, "after": {q.After}}
	return list[charter.RunState](ctx, c, "/runs", query, q.Limit)
}

// Claims is [charter.Charter.Claims].
func (c *Client) Claims(ctx context.Context) ([]charter.Claim, error) {
	return list[charter.Claim](ctx, c, "/claims", url.Values{}, 0)
}

// Queue is [charter.Charter.Queue].
func (c *Client) Queue(ctx context.Context) (charter.Queue, error) {
	return get[charter.Queue](ctx, c, "/work?all=true")
}

// Reopen is [charter.Charter.Reopen], for an admin's token, whose name is the actor. It is
// not sent again once it may have arrived, since a run may have done the item anew by then.
func (c *Client) Reopen(ctx context.Context, id string) error {
	id, err := charter.CleanID(id)
	if err != nil {
		return err
	}
	return c.do(ctx, &call{method: http.MethodPost, path: "/reopen/" + url.PathEscape(id), once: true})
}

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	var reply T
	err := c.do(ctx, &call{method: http.MethodGet, path: path, reply: &reply})
	return reply, err
}

type page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next"`
}

// list gathers up to limit items, page by page. A limit of 0 is none.
func list[T any](ctx context.Context, c *Client, path string, query url.Values, limit int) ([]T, error) {
	const maxPage = 1000
	for all := []T{}; ; {
		query.Set("limit", strconv.Itoa(lo.Ternary(limit > 0, min(limit-len(all), maxPage), maxPage)))
		given := lo.OmitBy(query, func(_ string, values []string) bool { return values[0] == "" })
		p, err := get[page[T]](ctx, c, path+"?"+given.Encode())
		if err != nil {
			return nil, err
		}
		if all = append(all, p.Items...); p.Next == "" || limit > 0 && len(all) >= limit {
			return all, nil
		}
		query.Set("after", p.Next)
	}
}
