package settings_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/fixture"
)

func TestSubscribingAgainKeepsTheCursor(t *testing.T) {
	p := fixture.New(t)
	p.Replace("shop.md", "ten", "six")
	again := p.MustSubscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "./**", Include: charter.IncludeNone})
	assert.Equal(t, int64(2), again.Cursor)
	subs, err := p.Subscriptions(p.Ctx, "agent")
	require.NoError(t, err)
	assert.Equal(t, []charter.Subscription{again}, subs)
}

func TestUnsubscribe(t *testing.T) {
	p := fixture.New(t)
	other := p.MustSubscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "shop.md#Cart"})
	for _, name := range []string{"**", other.ID[:5]} {
		_, err := p.Unsubscribe(p.Ctx, "agent", name)
		require.NoError(t, err)
	}
	_, err := p.Unsubscribe(p.Ctx, "agent", "**")
	assert.ErrorIs(t, err, charter.ErrNotFound)
	assert.Empty(t, p.MustStart(charter.Request{}).Last.Manifest.Entries)
}

func TestBadSubscriptions(t *testing.T) {
	p := fixture.New(t)
	for want, change := range map[string]func(*charter.Subscription){
		"never cut":       func(s *charter.Subscription) { s.Required, s.Include = true, charter.IncludeNone },
		"full, summary":   func(s *charter.Subscription) { s.Include = "some" },
		"not a mode":      func(s *charter.Subscription) { s.DeliveryMode = "post" },
		"an event type":   func(s *charter.Subscription) { s.EventTypes = []string{"a["} },
		"budget hint":     func(s *charter.Subscription) { s.ContextBudgetHint = -1 },
		"name a consumer": func(s *charter.Subscription) { s.ConsumerID = "" },
		"Payment":         func(s *charter.Subscription) { s.DocumentSelector = "shop.md#Pay" },
	} {
		s := charter.Subscription{ConsumerID: "reader", DocumentSelector: "shop.md"}
		change(&s)
		_, err := p.Subscribe(p.Ctx, s)
		assert.ErrorIs(t, err, charter.ErrInvalid)
		assert.ErrorContains(t, err, want)
	}
	_, err := p.Consumer(p.Ctx, "reader")
	assert.ErrorIs(t, err, charter.ErrNotFound, "a bad subscription creates no consumer")
}

func TestDeletedMandatoryDocumentStopsStartsUntilItIsLetGo(t *testing.T) {
	p := fixture.New(t)
	require.NoError(t, p.Require(p.Ctx, "todo.md"))
	p.Remove("todo.md")
	assert.ErrorContains(t, p.NewAgent().TryStart(charter.Request{}), "todo.md (mandatory)")
	require.NoError(t, p.Unrequire(p.Ctx, "todo.md"))
	p.MustStart(charter.Request{})
}

func TestFormerPromptMayBeWritten(t *testing.T) {
	p := fixture.New(t)
	for _, name := range []string{"one", "two"} {
		p.Configure(name, func(c *charter.Consumer) { c.Prompts = []string{"todo.md"} })
	}
	a := p.MustStart(charter.Request{})
	for _, name := range []string{"one", "two"} {
		assert.Equal(t, charter.Rejected, a.Write("todo.md", "Mine.\n"))
		p.Configure(name, func(c *charter.Consumer) { c.Prompts = nil })
	}
	assert.Equal(t, charter.Fresh, a.Write("todo.md", "Mine.\n"))
}
