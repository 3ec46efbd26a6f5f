package client_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi"
	"github.com/charter/charter/adapter/httpapi/client"
	"github.com/charter/charter/internal/testkit/fixture"
)

func TestEachCallTakesEffectOnceThoughItsReplyIsLost(t *testing.T) {
	p, s, c := connect(t)
	ctx, in := p.Ctx, &inbox{}
	p.Save("dig.md", item)
	p.Save("plant.md", item)
	s.loseEveryOther()

	run := lo.Must(c.Start(ctx, charter.Request{Claim: []string{"src/"}, Session: "s", Read: []string{"shop.md"}}, in))
	assert.Len(t, lo.Must(p.Runs(ctx, charter.RunQuery{})), 1)
	assert.Len(t, in.got, 1)
	lo.Must(run.Claim(ctx, "lib/"))
	require.NoError(t, run.Release(ctx, "src/"))
	assert.Equal(t, "dig.md", lo.Must(run.TakeItem(ctx, "")))
	assert.Len(t, lo.Must(p.Claims(ctx)), 2)

	p.Replace("shop.md", "ten items", "five items")
	assert.Contains(t, lo.Must(run.Refresh(ctx, in, nil)).Text, "five items")
	assert.Equal(t, 1, lo.Must(run.Submit(ctx, fixture.Writing("plan.md", "Five.\n"))).Written["plan.md"])

	p.Replace("todo.md", "# To do", "# Soon")
	assert.Equal(t, charter.RebaseRequired, p.Judged(run.Submit(ctx, fixture.Writing("todo.md", "# To do\n\nPack.\n"))).Status)
	assert.True(t, lo.Must(run.Rebase(ctx, in)).Merged[0].Clean)
	assert.Equal(t, 3, lo.Must(run.ApplyRebase(ctx, nil)).Written["todo.md"])
	lo.Must(run.Submit(ctx, charter.Proposal{Done: true}))
	assert.Equal(t, 3, lo.CountBy(lo.Must(run.Verdicts(ctx)), func(v charter.Verdict) bool { return v.Freshness.Status.Accepted() }))

	admin := s.client(charter.Token{Role: charter.TokenAdmin, Name: "ops"}, nil)
	assert.ErrorIs(t, admin.Reopen(ctx, "dig.md"), charter.ErrUnknownOutcome, "it is not sent twice")
	assert.NoError(t, admin.Reopen(ctx, "dig.md"))
}

func TestTheErrorSaysWhetherAnythingMayHaveChanged(t *testing.T) {
	p, s, _ := connect(t)
	var down atomic.Bool
	line := &http.Transport{DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		if down.Load() {
			return nil, &net.OpError{Op: "dial", Err: errors.New("connection refused")}
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}}
	c := s.client(consumer("agent"), &client.Options{Transport: line, Patience: 100 * time.Millisecond})
	run := lo.Must(c.Start(p.Ctx, charter.Request{}, &inbox{}))
	proposal := fixture.Writing("plan.md", "Plan.\n")
	proposal.Key = "mine"

	down.Store(true)
	_, err := run.Submit(p.Ctx, proposal)
	require.ErrorIs(t, err, charter.ErrUnavailable)

	down.Store(false)
	s.lose(func(*http.Request) bool { return !down.Swap(true) })
	_, err = run.Submit(p.Ctx, proposal)
	require.ErrorIs(t, err, charter.ErrUnknownOutcome)
	require.NotErrorIs(t, err, charter.ErrUnavailable, "though the last try never left")

	down.Store(false)
	s.answer(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>", http.StatusBadGateway) })
	assert.ErrorIs(t, run.Renew(p.Ctx), charter.ErrUnknownOutcome)
	_, err = run.State(p.Ctx)
	assert.ErrorIs(t, err, charter.ErrUnavailable, "a read changes nothing")

	s.mend()
	assert.Equal(t, 1, lo.Must(run.Submit(p.Ctx, proposal)).Written["plan.md"])
	assert.Len(t, lo.Must(run.Verdicts(p.Ctx)), 1)
}

func TestAStartThatIsGivenUpLeavesNoClaim(t *testing.T) {
	p, s, _ := connect(t)
	s.lose(func(r *http.Request) bool { return r.Method == http.MethodPost && r.URL.Path == "/charter/runs" })
	_, err := s.client(consumer("agent"), &client.Options{Patience: -1}).Start(p.Ctx, charter.Request{Claim: []string{"src/"}}, &inbox{})
	require.ErrorIs(t, err, charter.ErrUnknownOutcome)
	assert.Equal(t, charter.Cancelled, lo.Must(p.Runs(p.Ctx, charter.RunQuery{}))[0].Phase)
}

func TestAStartWaitsOutAnEmptyQueueAndAServerThatIsDown(t *testing.T) {
	p, s, _ := connect(t)
	c := s.client(consumer("agent"), &client.Options{Patience: -1})
	closing := httpapi.New(p.Charter, nil)
	closing.Close() // It waits for no item.
	var starts atomic.Int64
	s.answer(func(w http.ResponseWriter, r *http.Request) {
		switch starts.Add(1) {
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			http.StripPrefix("/charter", closing).ServeHTTP(w, r)
			return
		case 3:
			p.Save("dig.md", item)
		}
		s.api.ServeHTTP(w, r)
	})
	in, req := &inbox{}, charter.Request{Next: true, Wait: true}
	lo.Must(c.Start(p.Ctx, req, in))
	assert.Equal(t, "dig.md", in.got[0].Manifest.WorkItemID)

	brief, cancel := context.WithTimeout(p.Ctx, 50*time.Millisecond)
	defer cancel()
	_, err := c.Start(brief, req, in)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestAWatchResumesWithNoGapAndNoRepeat(t *testing.T) {
	p, s, _ := connect(t)
	c := s.client(consumer("agent"), &client.Options{Timeout: time.Second})
	var streams atomic.Int64
	s.answer(func(w http.ResponseWriter, r *http.Request) {
		switch streams.Add(1) {
		case 2:
			http.Error(w, "restarting", http.StatusServiceUnavailable)
		case 3: // It breaks off within an event.
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = w.Write([]byte(`data: {"seq": 99}`))
		case 4: // It falls silent.
			<-r.Context().Done()
		default:
			s.api.ServeHTTP(w, r)
		}
	})
	var got []charter.Event
	for e, err := range c.Watch(p.Ctx, 1) {
		require.NoError(t, err)
		if got = append(got, e); len(got) == 4 {
			break
		}
		s.CloseClientConnections()
		lo.Must(p.Publish(p.Ctx, charter.Event{Type: "ci.failed"}))
	}
	assert.Equal(t, lo.Must(p.Events(p.Ctx, 1, 4)), got)
	assert.Greater(t, streams.Load(), int64(4))

	var failures []error
	for _, err := range c.Watch(p.Ctx, 1000) {
		failures = append(failures, err)
	}
	require.Len(t, failures, 1)
	assert.ErrorIs(t, failures[0], charter.ErrInvalid)
}
