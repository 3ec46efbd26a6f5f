package client_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/adaptertest"
	"github.com/charter/charter/adapter/betweenstep"
	"github.com/charter/charter/adapter/pull"
	"github.com/charter/charter/adapter/tools"
	"github.com/charter/charter/internal/testkit/fixture"
)

func TestClientConforms(t *testing.T) {
	for _, limit := range []int{0, 4 << 10} {
		t.Run(fmt.Sprint("limit ", limit), func(t *testing.T) {
			adaptertest.Run(t, func(t *testing.T, c *charter.Charter) adaptertest.Driver { return driver(t, c, limit) })
		})
	}
}

func driver(t *testing.T, project *charter.Charter, limit int) adaptertest.Driver {
	c := serve(t, project).client(consumer(adaptertest.Consumer), nil)
	var text string
	var outcome error
	runner := charter.NewTransport(charter.Capabilities{Adapter: "remote", Mode: charter.Pull, MaxBytes: limit}, func(_ context.Context, p charter.Packet) error {
		text = p.Text
		return outcome
	})
	refresh := func(ctx context.Context, runID string) (string, func() error, error) {
		run, err := c.Run(ctx, runID)
		if err != nil {
			return "", nil, err
		}
		text = ""
		p, err := run.Refresh(ctx, runner, nil)
		return text, func() error { return run.Acknowledge(ctx, p.Manifest.PacketID) }, err
	}
	return adaptertest.Driver{
		MaxBytes: limit,
		Start: func(ctx context.Context, req charter.Request) (string, string, error) {
			run, err := c.Start(ctx, req, runner)
			if err != nil {
				return "", "", err
			}
			return run.ID(), text, nil
		},
		Refresh: func(ctx context.Context, runID string) (string, error) {
			text, _, err := refresh(ctx, runID)
			return text, err
		},
		Hold: func(ctx context.Context, runID string) (string, func() error, error) {
			outcome = charter.ErrAcknowledgeLater
			defer func() { outcome = nil }()
			return refresh(ctx, runID)
		},
		Break: func() func() {
			outcome = fixture.ErrLost
			return func() { outcome = nil }
		},
	}
}

func TestALoopWorksOverTheClient(t *testing.T) {
	p, _, c := connect(t)
	loop := lo.Must(betweenstep.Start(p.Ctx, c, charter.Request{}, nil))
	var news string
	step := func() *betweenstep.Step {
		return lo.Must(loop.Step(p.Ctx, func(_ context.Context, text string) error { news = text; return nil }))
	}
	first := step()
	assert.Contains(t, news, "ten items")

	woken, watched := make(chan charter.Packet, 8), make(chan error)
	go func() { watched <- loop.Watch(p.Ctx, func(p charter.Packet) { woken <- p }) }()
	p.Replace("shop.md", "ten items", "five items")
	assert.Equal(t, "betweenstep", (<-woken).Manifest.Adapter)
	second := step()
	assert.Contains(t, news, "five items")
	assert.Equal(t, charter.RefreshRequired, p.Judged(first.Submit(p.Ctx, fixture.Writing("plan.md", "Ten.\n"))).Status)

	loop.Forget()
	assert.Equal(t, charter.RefreshRequired, p.Judged(second.Submit(p.Ctx, fixture.Writing("plan.md", "Five.\n"))).Status)
	step()
	assert.Contains(t, news, "Parcels leave", "a snapshot")

	resumed := lo.Must(betweenstep.Resume(p.Ctx, c, loop.ID(), nil))
	assert.Equal(t, charter.Fresh, p.Judged(resumed.Submit(p.Ctx, charter.Proposal{Done: true})).Status)
	assert.NoError(t, <-watched)
}

func TestAFolderIsFilledAfterALostReply(t *testing.T) {
	p, s, c := connect(t)
	s.loseEveryOther()
	folder := pull.Folder{Dir: t.TempDir()}
	_, first := lo.Must2(pull.Start(p.Ctx, c, charter.Request{}, folder))
	assert.Equal(t, fixture.Shop, string(lo.Must(os.ReadFile(filepath.Join(folder.Path(first.Manifest), "documents", "shop.md")))))
}

func TestToolsWorkWithAConsumersToken(t *testing.T) {
	p, _, c := connect(t)
	s, _ := lo.Must2(pull.Start(p.Ctx, c, charter.Request{Read: []string{"shop.md"}}, nil))
	set := tools.New(c, s.Run, &tools.Options{NeedsBase: true})
	hasText := true
	call := func(name, arguments, want string) {
		t.Helper()
		require.NoError(t, s.NoteTurn(p.Ctx))
		r := set.Call(p.Ctx, tools.Call{ID: rand.Text(), Name: name, Arguments: arguments, HasText: func(string) bool { return hasText }})
		require.Contains(t, r.Text, want)
	}
	call("list_documents", `{}`, "todo.md: version 1")
	call("read_document", `{"target": "shop.md#Payment"}`, "We take cards.")
	call("claim", `{"scope": "src/"}`, "Claimed")
	call("release", `{"scope": "src/"}`, "Released")
	call("submit", `{"writes": [{"target": "todo.md", "text": "Blind.\n"}]}`, "needs a base")
	call("submit", `{"writes": [{"target": "new.md", "text": "New.\n"}]}`, "version 1 of new.md")

	p.Replace("todo.md", "# To do", "# Soon")
	const edit = `{"writes": [{"target": "todo.md", "text": "# To do\n\nPack.\n", "base": 1}]}`
	call("submit", edit, "Refused (rebase-required)")
	call("rebase", `{}`, "The merge is clean")
	call("rebase", `{"apply": true}`, "version 3 of todo.md")

	const again = `{"writes": [{"target": "new.md", "text": "Newer.\n", "base": 1}]}`
	hasText = false
	call("submit", again, "no longer before you")
	hasText = true
	call("submit", again, "version 2 of new.md")
	hasText = false
	call("submit", again, "accepted earlier")

	p.Save("dig.md", item)
	call("take_work", `{}`, "Dig.")
	call("explain", `{}`, "dig.md")
	call("submit", `{"done": true}`, "Your task is complete")
}
