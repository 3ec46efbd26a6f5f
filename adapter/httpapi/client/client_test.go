package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi/client"
	"github.com/charter/charter/internal/testkit/fixture"
	"github.com/charter/charter/store/record"
)

func TestRecordsAreThoseOfTheProject(t *testing.T) {
	p, _, c := connect(t)
	ctx, in := p.Ctx, &inbox{}
	p.Save("dig.md", item)
	p.Save("long.md", fixture.Long("tea", 400))
	require.NoError(t, p.Require(ctx, "todo.md"))
	parent := lo.Must(c.Start(ctx, charter.Request{Session: "s"}, in))
	run := lo.Must(c.Start(ctx, charter.Request{Next: true, Session: "s/a", Parent: parent.ID(), Key: "k", Budget: 4000, Lease: time.Hour}, in))
	local := lo.Must(p.Run(ctx, run.ID()))
	p.Replace("shop.md", "ten items", "five items")

	f, err := run.Submit(ctx, fixture.Writing("plan.md", "Ten.\n"))
	assert.Equal(t, &charter.RefusalError{Freshness: lo.Must(local.Verdicts(ctx))[0].Freshness}, err)
	assert.Equal(t, charter.RefreshRequired, f.Status)

	state := lo.Must(run.State(ctx))
	assert.Equal(t, lo.Must(local.State(ctx)), state)
	assert.Equal(t, []string{"agent", "inbox", "s/a", parent.ID(), "dig.md"}, []string{run.ConsumerID(), state.Adapter, state.Session, state.Parent, state.WorkItemID})
	assert.Equal(t, lo.Must(local.Verdicts(ctx)), lo.Must(run.Verdicts(ctx)))
	assert.Equal(t, lo.Must(local.Claims(ctx)), lo.Must(run.Claims(ctx)))
	assert.Equal(t, lo.Must(local.Packet(ctx, "")), lo.Must(run.Packet(ctx, "")))
	assert.Equal(t, lo.Must(local.Manifests(ctx, 0, 0)), lo.Must(run.Manifests(ctx, 0, 0)))
	assert.Equal(t, in.got[1].Manifest, lo.Must(run.Manifest(ctx, "")))
	assert.Equal(t, lo.Must(local.Omissions(ctx, "")), lo.Must(run.Omissions(ctx, "")))
	assert.Equal(t, lo.Must(local.Explain(ctx)).Knows, lo.Must(run.Explain(ctx)).Knows)
	assert.Equal(t, lo.Must(p.Get(ctx, charter.Lookup{Target: "shop.md#Cart"})), lo.Must(run.Pull(ctx, charter.Lookup{Target: "shop.md#Cart"}, in)))

	assert.JSONEq(t, string(lo.Must(json.Marshal(lo.Must(p.Queue(ctx))))), string(lo.Must(json.Marshal(lo.Must(c.Queue(ctx))))))
	assert.Equal(t, lo.Must(p.Claims(ctx)), lo.Must(c.Claims(ctx)))
	assert.Equal(t, lo.Must(p.Events(ctx, 1, 2)), lo.Must(c.Events(ctx, 1, 2)))
	assert.Equal(t, lo.Must(p.Documents(ctx, charter.Listing{After: "dig.md"})), lo.Must(c.Documents(ctx, charter.Listing{After: "dig.md"})))
	assert.Equal(t, []string{"todo.md"}, lo.Must(c.Project(ctx)).Mandatory)
	assert.Equal(t, "agent", lo.Must(c.Token(ctx)).ConsumerID)
	for _, q := range []charter.RunQuery{{Session: "s/a"}, {Key: "k"}} {
		assert.Equal(t, []string{run.ID()}, lo.Map(lo.Must(c.Runs(ctx, q)), func(r charter.RunState, _ int) string { return r.ID }))
	}
}

func TestAListGoesOnPastOnePage(t *testing.T) {
	p, _, c := connect(t)
	writes := lo.Times(1010, func(i int) charter.Write { return charter.Write{Target: fmt.Sprintf("many/%d.txt", i), Text: "x\n"} })
	lo.Must(p.MustStart(charter.Request{}).Submit(p.Ctx, charter.Proposal{Writes: writes}))
	assert.Len(t, lo.Must(c.Documents(p.Ctx, charter.Listing{Selector: "many/"})), 1010)
	assert.Equal(t, lo.Must(p.Events(p.Ctx, 0, 1005)), lo.Must(c.Events(p.Ctx, 0, 1005)))
}

func TestErrorsKeepTheirKind(t *testing.T) {
	p, s, c := connect(t)
	ctx, in := p.Ctx, &inbox{}
	run := lo.Must(c.Start(ctx, charter.Request{Key: "k"}, in))
	failure := func(_ any, err error) error { return err }
	assert.ErrorIs(t, failure(run.Pull(ctx, charter.Lookup{Target: "none.md"}, in)), charter.ErrNotFound)
	assert.ErrorIs(t, failure(c.Run(ctx, "../token")), charter.ErrNotFound)
	assert.ErrorIs(t, failure(run.Refresh(ctx, nil, nil)), charter.ErrInvalid)
	assert.ErrorIs(t, failure(c.Start(ctx, charter.Request{Wait: true}, in)), charter.ErrInvalid)
	assert.ErrorIs(t, failure(c.Start(ctx, charter.Request{Consumer: "other"}, in)), client.ErrForbidden)
	assert.ErrorIs(t, failure(c.Start(ctx, charter.Request{Worktree: "/w"}, in)), errors.ErrUnsupported)
	assert.ErrorIs(t, failure(run.Submit(ctx, charter.Proposal{OnAccept: func(context.Context, charter.RunFreshness) error { return nil }})), errors.ErrUnsupported)
	lo.Must(run.Pull(ctx, charter.Lookup{Target: "shop.md"}, in))
	assert.ErrorIs(t, failure(c.Start(ctx, charter.Request{Key: "k"}, in)), charter.ErrTakenOver)
	require.NoError(t, run.Fail(ctx, "bad \xff bytes"))
	assert.ErrorIs(t, run.Renew(ctx), charter.ErrEnded)

	p.Save("long.md", fixture.Long("tea", 400))
	require.NoError(t, p.Require(ctx, "long.md"))
	req := charter.Request{Consumer: "agent", Budget: 4000}
	want, _ := errors.AsType[*charter.Error](failure(p.Start(ctx, req, in)))
	var got *charter.Error
	require.ErrorAs(t, failure(c.Start(ctx, req, in)), &got)
	assert.Equal(t, []any{charter.ErrBudget, record.CodeNeverCutTooLarge, want.Error()}, []any{got.Kind, got.Code, got.Error()})

	lo.Must(p.RevokeToken(ctx, lo.Must(c.Token(ctx)).ID))
	assert.ErrorIs(t, failure(c.Queue(ctx)), charter.ErrUnauthenticated)
	s.answer(func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) })
	assert.ErrorContains(t, failure(c.Queue(ctx)), "check the server's URL")
	for _, url := range []string{"", "localhost:7420", "ftp://host", "http://host/?a=b", "http://me:secret@host"} {
		assert.ErrorIs(t, failure(client.New(url, "secret", nil)), charter.ErrInvalid, url)
	}
	assert.ErrorIs(t, failure(client.New(s.URL, "\n", nil)), charter.ErrInvalid)
}

func TestNoTextIsAlteredOnItsWay(t *testing.T) {
	p, _, c := connect(t)
	run := lo.Must(c.Start(p.Ctx, charter.Request{}, &inbox{}))
	lo.Must(run.Submit(p.Ctx, fixture.Writing("wide.txt", "\xff\xfeH\x00i\x00")))
	assert.Equal(t, "Hi", p.Text("wide.txt"))
	lo.Must(run.Submit(p.Ctx, charter.Proposal{Writes: []charter.Write{{Target: "empty.txt"}, {Target: "todo.md", Delete: true}}}))
	assert.Empty(t, p.Text("empty.txt"))
	for _, bad := range []charter.Proposal{fixture.Writing("a.txt", "caf\xe9"), fixture.Writing("caf\xe9.txt", "a"), {Summary: "caf\xe9"}} {
		_, err := run.Submit(p.Ctx, bad)
		assert.ErrorIs(t, err, charter.ErrInvalid)
	}
}

func TestHandlesThatShareATokenAreRunnersOfTheirOwn(t *testing.T) {
	p, _, c := connect(t)
	starter := lo.Must(c.Start(p.Ctx, charter.Request{}, &inbox{}))
	idle, busy := lo.Must(c.Run(p.Ctx, starter.ID())), lo.Must(c.Run(p.Ctx, starter.ID()[:8]))
	p.Replace("shop.md", "ten items", "five items")
	lo.Must(busy.Refresh(p.Ctx, &inbox{}, nil))

	assert.Equal(t, charter.Fresh, p.Judged(busy.Check(p.Ctx)).Status)
	assert.Equal(t, charter.Fresh, p.Judged(lo.Must(c.Run(p.Ctx, starter.ID())).Check(p.Ctx)).Status)
	for _, run := range []*client.Run{starter, idle} {
		assert.Equal(t, charter.RefreshRequired, p.Judged(run.Submit(p.Ctx, fixture.Writing("plan.md", "Ten.\n"))).Status)
		assert.Contains(t, lo.Must(run.Refresh(p.Ctx, &inbox{}, nil)).Text, "five items")
		assert.Equal(t, charter.Fresh, p.Judged(run.Check(p.Ctx)).Status)
	}
}

func TestKeepClaimsRenewsThem(t *testing.T) {
	p, s, c := connect(t)
	run := lo.Must(c.Start(p.Ctx, charter.Request{Claim: []string{"src/"}, Lease: 900 * time.Millisecond}, &inbox{}))
	renewals := make(chan struct{}, 100)
	s.lose(func(r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/renew") {
			renewals <- struct{}{}
		}
		return false
	})
	before := lo.Must(run.Claims(p.Ctx))[0].ExpiresAt
	defer run.KeepClaims(p.Ctx)()
	for !lo.Must(run.Claims(p.Ctx))[0].ExpiresAt.After(before) {
		<-renewals
	}
	assert.Len(t, lo.Must(run.Claims(p.Ctx)), 1)
}
