package web_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/web"
)

const token = "a-token-for-tests"

// A project is a Charter on a real store, and the page on it once served.
type project struct {
	*charter.Charter
	t     testing.TB
	store charter.Store
	// storeFile is set if the store is in a file.
	storeFile string

	address net.Addr
	stop    func()
	// client has entered by the link, and was led to base.
	client *http.Client
	base   *url.URL
}

func newProject(t testing.TB) *project {
	st := chartertest.SQLite(t)
	return &project{Charter: charter.New(st, nil), t: t, store: st}
}

// serve takes the same port again after stop.
func (p *project) serve() *project {
	address := "127.0.0.1:0"
	if p.address != nil {
		address = p.address.String()
	}
	listener := lo.Must(new(net.ListenConfig).Listen(p.t.Context(), "tcp", address))
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() {
		done <- web.Serve(ctx, p.Charter, listener, web.Options{Token: token, Project: "shop", StoreFile: p.storeFile})
	}()
	p.address, p.stop = listener.Addr(), sync.OnceFunc(func() {
		cancel()
		assert.NoError(p.t, <-done)
	})
	p.t.Cleanup(p.stop)

	p.client = &http.Client{Jar: lo.Must(cookiejar.New(nil)), Transport: new(http.Transport)}
	entered, err := p.client.Get(p.link())
	require.NoError(p.t, err)
	require.NoError(p.t, entered.Body.Close())
	p.base = entered.Request.URL
	return p
}

func (p *project) link() string { return web.Link(p.address, token) }

func (p *project) url(view string) string { return lo.Must(p.base.Parse(view)).String() }

func (p *project) get(view string) (status int, body string) {
	p.t.Helper()
	reply, err := p.client.Get(p.url(view))
	require.NoError(p.t, err)
	defer func() { assert.NoError(p.t, reply.Body.Close()) }()
	return reply.StatusCode, string(lo.Must(io.ReadAll(reply.Body)))
}

func (p *project) page(view string) string {
	p.t.Helper()
	status, body := p.get(view)
	require.Equal(p.t, http.StatusOK, status, "%s: %s", view, body)
	return body
}

func (p *project) put(id, text, summary string) {
	p.t.Helper()
	current, _ := p.Get(p.t.Context(), charter.Lookup{Target: id})
	_, err := p.Put(p.t.Context(), charter.Edit{DocumentID: id, Text: text, Base: current.Version, Actor: "owner", Summary: summary})
	require.NoError(p.t, err)
}

// putCorpus stores the documents of CHARTER_CORPUS, if that is set, below library/.
func (p *project) putCorpus() (ids []string) {
	corpus := os.Getenv("CHARTER_CORPUS")
	if corpus == "" {
		return nil
	}
	docs := os.DirFS(filepath.Join(corpus, "docs"))
	require.NoError(p.t, fs.WalkDir(docs, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			ids = append(ids, "library/"+path)
			p.put("library/"+path, string(lo.Must(fs.ReadFile(docs, path))), "")
		}
		return err
	}))
	return ids
}

func (p *project) edit(id, from, to, summary string) {
	p.t.Helper()
	text := lo.Must(p.Get(p.t.Context(), charter.Lookup{Target: id})).Text
	require.Contains(p.t, text, from)
	p.put(id, strings.Replace(text, from, to, 1), summary)
}

func transport(mode charter.Mode) charter.Transport {
	return charter.NewTransport(charter.Capabilities{Adapter: "cli", Mode: mode}, func(context.Context, charter.Packet) error { return nil })
}

// start subscribes the run's consumer to the selector.
func (p *project) start(mode charter.Mode, selector string, req charter.Request) *charter.Run {
	p.t.Helper()
	lo.Must(p.Subscribe(p.t.Context(), charter.Subscription{ConsumerID: req.Consumer, DocumentSelector: selector}))
	return lo.Must(p.Start(p.t.Context(), req, transport(mode)))
}

func (p *project) refresh(run *charter.Run) {
	lo.Must(run.Refresh(p.t.Context(), transport(charter.Pull), nil))
}

func (p *project) propose(run *charter.Run, want charter.Status, target, text, summary string) {
	p.t.Helper()
	f, err := run.Submit(p.t.Context(), charter.Proposal{Writes: []charter.Write{{Target: target, Text: text}}, Summary: summary})
	if _, refused := errors.AsType[*charter.RefusalError](err); !refused {
		require.NoError(p.t, err)
	}
	require.Equal(p.t, want, f.Status, f.Report())
}

const api = `---
kind: spec
status: accepted
depends_on: [storage]
---
# API

What the [shop](../README.md) offers its clients. Start with [Auth](#auth).

## Auth

Clients send an API key with every request.

### Rotation

A secret lasts a year.

## Limits

| Plan | Requests a minute |
|---|--:|
| free | 60 |
| paid | 600 |

## Errors

An error is JSON, with a ` + "`code`" + `.
`

// A crew is ten open runs, one in each kind of state.
type crew struct {
	refused, stopped, conflicted, barred, recovered *charter.Run
}

// crew has its runs subscribe to library, where that is not what they work on.
func (p *project) crew(library string) (c crew) {
	type list = []string
	p.put("README.md", "# Shop\n\nWe sell tea.\n", "")
	p.put("specs/api.md", api, "Describe the API")
	p.put("specs/checkout.md", "---\nkind: spec\ndepends_on: specs/api.md\n---\n# Checkout\n\n## Payment\n\nWe take cards.\n\n## Shipping\n\nParcels leave on Monday.\n", "")
	p.put("decisions/files.md", "---\nkind: decision\nid: files\n---\n# Keep orders in files\n", "")
	p.put("decisions/storage.md", "---\nkind: decision\nid: storage\nsupersedes: files\n---\n# Keep orders in SQLite\n", "Move to SQLite")
	for _, item := range (list{"login", "refunds", "quotas"}) {
		p.put("work/"+item+".md", "---\nkind: work\n---\n# Build "+item+"\n", "")
	}
	lo.Must0(p.Require(p.t.Context(), "README.md"))

	c.refused = p.start(charter.Pull, library, charter.Request{Consumer: "builder", WorkItem: "work/login.md", Read: list{"specs/api.md#Auth"}, Claim: list{"src/auth/"}})
	c.stopped = p.start(charter.TaskBoundary, "specs/", charter.Request{Consumer: "reviewer"})
	c.conflicted = p.start(charter.Pull, library, charter.Request{Consumer: "planner", Read: list{"decisions/"}, WorkItem: "work/refunds.md"})
	c.recovered = p.start(charter.BetweenStep, "specs/", charter.Request{Consumer: "writer", Read: list{"specs/checkout.md#Shipping"}})
	p.start(charter.Pull, "specs/", charter.Request{Consumer: "architect", WorkItem: "work/quotas.md", Read: list{"specs/api.md#Limits"}, Claim: list{"specs/api.md#Limits"}})
	c.barred = p.start(charter.Pull, library, charter.Request{Consumer: "fixer", Read: list{"specs/api.md#Errors"}})
	for _, name := range (list{"tester", "translator", "auditor"}) {
		p.start(charter.PromptResident, "decisions/", charter.Request{Consumer: name})
	}
	p.start(charter.BetweenStep, "work/", charter.Request{Consumer: "claude-code", Branch: "feature/search"})

	lo.Must(c.conflicted.Pull(p.t.Context(), charter.Lookup{Target: "specs/checkout.md"}, transport(charter.Pull)))
	p.edit("specs/checkout.md", "Monday", "Friday", "Ship at the end of the week")
	p.propose(c.recovered, charter.RefreshRequired, "guide.md", "# Guide\n\nOrder by Sunday.\n", "Write the guide")
	p.refresh(c.recovered)
	p.propose(c.recovered, charter.Fresh, "guide.md", "# Guide\n\nOrder by Thursday.\n", "Write the guide for Friday")
	p.propose(c.conflicted, charter.Conflict, "specs/checkout.md#Shipping", "## Shipping\n\nParcels leave daily.\n", "Ship daily")
	p.edit("specs/api.md", "an API key", "a short-lived token", "Replace keys with tokens")
	p.propose(c.barred, charter.Rejected, "specs/api.md#Limits", "## Limits\n\nNone.\n", "Lift the limits")
	p.propose(c.refused, charter.RefreshRequired, "plans/login.md", "# Login\n\nHand out keys.\n", "Plan the login")
	p.refresh(c.conflicted)
	return c
}
