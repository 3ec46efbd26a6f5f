package charter_test

import (
	"context"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

const (
	renewFunc = "// Renew extends a session.\nfunc Renew() int { return renew() }\n\n"
	authGo    = "package auth\n\n" + renewFunc + "func renew() int { return 60 }\n\nfunc Invoice() int { return 100 }\n"
)

func sourceProject(t *testing.T) *project {
	p := newProject(t)
	p.put("auth.go", authGo)
	return p
}

func TestARunReliesOnADeclaration(t *testing.T) {
	p := sourceProject(t)
	assert.Equal(t, renewFunc, p.text("auth.go#Renew"))
	a, b := p.start(request{Read: list{"auth.go#Renew"}}), p.start(request{Read: list{"auth.go#Invoice"}})
	assert.Equal(t, map[string]record.UseKind{a.ID(): record.UseRelies}, ties(p.impact("auth.go#Renew").Stopped))
	p.edit("auth.go", "Renew()", "Renew(hours int)")
	assert.Equal(t, charter.RefreshRequired, a.check())
	assert.NotEqual(t, charter.RefreshRequired, b.check())
	assert.Contains(t, a.refresh(), "hours int")
	assert.Equal(t, fresh, a.check())
	for _, target := range (list{"auth.go#Gone", "auth.go#@status"}) {
		assert.ErrorContains(t, p.newAgent().tryStart(request{Read: list{target}}), "unknown declaration")
	}
}

func TestWritesToTwoDeclarationsJoin(t *testing.T) {
	p := sourceProject(t)
	a := p.start(request{Read: list{"auth.go#Renew"}, Write: list{"auth.go#Renew"}})
	a.pull("auth.go#Renew")
	p.edit("auth.go", "100", "120")
	assert.Equal(t, rejected, a.write("auth.go#renew", "func renew() {}"))
	require.NotEqual(t, rejected, a.write("auth.go#Renew", "func Renew() {}"))
	assert.Equal(t, strings.NewReplacer("100", "120", renewFunc, "func Renew() {}\n\n").Replace(authGo), p.text("auth.go"))
}

func TestAClaimHoldsOneDeclaration(t *testing.T) {
	p := sourceProject(t)
	owner, a := p.start(request{Claim: list{"auth.go#Renew"}}), p.start(request{})
	_, err := a.Claim(p.ctx, "auth.go#/Renew")
	assert.Equal(t, owner.ID(), holder(t, err))
	_, err = a.Claim(p.ctx, "auth.go#renew")
	require.NoError(t, err)
	a.pull("auth.go")
	assert.Equal(t, rejected, a.write("auth.go", strings.Replace(authGo, "extends", "ends", 1)))
	assert.Equal(t, rejected, a.write("auth.go", "// Code generated. DO NOT EDIT.\n"+authGo))
	assert.Equal(t, fresh, a.write("auth.go", strings.Replace(authGo, "100", "120", 1)))
}

func TestAPacketOutlinesLargeSource(t *testing.T) {
	p := newProject(t)
	p.put("auth.go", authGo+"\nconst table = `"+strings.Repeat("row\n", 50_000)+"`\n")
	p.subscribe(charter.Subscription{ConsumerID: "coder", DocumentSelector: "auth.go"})
	var text string
	lo.Must(p.Start(p.ctx, request{Consumer: "coder"}, charter.NewTransport(charter.Capabilities{Adapter: "test", Mode: charter.Pull},
		func(_ context.Context, packet charter.Packet) error {
			text = packet.Text
			return nil
		})))
	assert.Contains(t, text, "Renew\nrenew\nInvoice\ntable\n")
}

// A store of format 1 has sightings that name all of a source file as "(text)".
func TestASightingOfUndividedSourceCoversAllOfIt(t *testing.T) {
	p := sourceProject(t)
	a := p.start(request{Read: list{"auth.go"}})
	version := p.put("auth.go", strings.Replace(authGo, "100", "120", 1))
	require.NoError(t, p.store.Update(p.ctx, func(ctx context.Context, tx store.Tx) error {
		return tx.Write(ctx, charter.Batch{Knowledge: []record.Knowledge{{
			RunID: a.ID(), DocumentID: "auth.go",
			Sightings: []record.Sighting{{Via: record.ViaPull, Version: version, Spans: list{"(text)"}}},
		}}})
	}))
	assert.Equal(t, fresh, a.check())
	p.put("auth.go", authGo)
	assert.Equal(t, charter.RefreshRequired, a.check())
}
