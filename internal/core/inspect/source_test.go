package inspect_test

import (
	"context"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/fixture"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

const (
	renewFunc = "// Renew extends a session.\nfunc Renew() int { return renew() }\n\n"
	authGo    = "package auth\n\n" + renewFunc + "func renew() int { return 60 }\n\nfunc Invoice() int { return 100 }\n"
)

func sourceProject(t *testing.T) *fixture.Project {
	p := fixture.New(t)
	p.Save("auth.go", authGo)
	return p
}

func TestARunReliesOnADeclaration(t *testing.T) {
	p := sourceProject(t)
	assert.Equal(t, renewFunc, p.Text("auth.go#Renew"))
	a, b := p.MustStart(charter.Request{Read: []string{"auth.go#Renew"}}), p.MustStart(charter.Request{Read: []string{"auth.go#Invoice"}})
	stopped := lo.Must(p.Impact(t.Context(), "auth.go#Renew")).Stopped
	assert.Equal(t, []string{a.ID()}, lo.Map(stopped, func(r charter.AffectedRun, _ int) string { return r.RunID }))
	p.Replace("auth.go", "Renew()", "Renew(hours int)")
	assert.Equal(t, charter.RefreshRequired, a.Status())
	assert.NotEqual(t, charter.RefreshRequired, b.Status())
	assert.Contains(t, a.News(), "hours int")
	assert.Equal(t, charter.Fresh, a.Status())
	for _, target := range []string{"auth.go#Gone", "auth.go#@status"} {
		assert.ErrorContains(t, p.NewAgent().TryStart(charter.Request{Read: []string{target}}), "unknown declaration")
	}
}

func TestWritesToTwoDeclarationsJoin(t *testing.T) {
	p := sourceProject(t)
	a := p.MustStart(charter.Request{Read: []string{"auth.go#Renew"}, Write: []string{"auth.go#Renew"}})
	a.MustPull("auth.go#Renew")
	p.Replace("auth.go", "100", "120")
	assert.Equal(t, charter.Rejected, a.Write("auth.go#renew", "func renew() {}"))
	require.NotEqual(t, charter.Rejected, a.Write("auth.go#Renew", "func Renew() {}"))
	assert.Equal(t, strings.NewReplacer("100", "120", renewFunc, "func Renew() {}\n\n").Replace(authGo), p.Text("auth.go"))
}

func TestAClaimHoldsOneDeclaration(t *testing.T) {
	p := sourceProject(t)
	owner, a := p.MustStart(charter.Request{Claim: []string{"auth.go#Renew"}}), p.MustStart(charter.Request{})
	_, err := a.Claim(t.Context(), "auth.go#/Renew")
	assert.ErrorContains(t, err, owner.ID())
	_, err = a.Claim(t.Context(), "auth.go#renew")
	require.NoError(t, err)
	a.MustPull("auth.go")
	assert.Equal(t, charter.Rejected, a.Write("auth.go", strings.Replace(authGo, "extends", "ends", 1)))
	assert.Equal(t, charter.Rejected, a.Write("auth.go", "// Code generated. DO NOT EDIT.\n"+authGo))
	assert.Equal(t, charter.Fresh, a.Write("auth.go", strings.Replace(authGo, "100", "120", 1)))
}

func TestAPacketOutlinesLargeSource(t *testing.T) {
	p := fixture.New(t)
	p.Save("auth.go", authGo+"\nconst table = `"+strings.Repeat("row\n", 50_000)+"`\n")
	p.MustSubscribe(charter.Subscription{ConsumerID: "coder", DocumentSelector: "auth.go"})
	var text string
	lo.Must(p.Start(t.Context(), charter.Request{Consumer: "coder"}, charter.NewTransport(charter.Capabilities{Adapter: "test", Mode: charter.Pull},
		func(_ context.Context, packet charter.Packet) error {
			text = packet.Text
			return nil
		})))
	assert.Contains(t, text, "Renew\nrenew\nInvoice\ntable\n")
}

// A store of format 1 has sightings that name all of a source file as "(text)".
func TestASightingOfUndividedSourceCoversAllOfIt(t *testing.T) {
	p := sourceProject(t)
	a := p.MustStart(charter.Request{Read: []string{"auth.go"}})
	version := p.Save("auth.go", strings.Replace(authGo, "100", "120", 1))
	require.NoError(t, p.Store.Update(t.Context(), func(ctx context.Context, tx store.Tx) error {
		return tx.Write(ctx, charter.Batch{Knowledge: []record.Knowledge{{
			RunID: a.ID(), DocumentID: "auth.go",
			Sightings: []record.Sighting{{Via: record.ViaPull, Version: version, Spans: []string{"(text)"}}},
		}}})
	}))
	assert.Equal(t, charter.Fresh, a.Status())
	p.Save("auth.go", authGo)
	assert.Equal(t, charter.RefreshRequired, a.Status())
}
