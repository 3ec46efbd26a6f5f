package charter_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
)

func TestSubscribingAgainKeepsTheCursor(t *testing.T) {
	p := newProject(t)
	p.edit("shop.md", "ten", "six")
	again := p.subscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "./**", Include: charter.IncludeNone})
	assert.Equal(t, int64(2), again.Cursor)
	subs, err := p.Subscriptions(p.ctx, "agent")
	require.NoError(t, err)
	assert.Equal(t, []charter.Subscription{again}, subs)
}

func TestUnsubscribe(t *testing.T) {
	p := newProject(t)
	other := p.subscribe(charter.Subscription{ConsumerID: "agent", DocumentSelector: "shop.md#Cart"})
	for _, name := range (list{"**", other.ID[:5]}) {
		_, err := p.Unsubscribe(p.ctx, "agent", name)
		require.NoError(t, err)
	}
	_, err := p.Unsubscribe(p.ctx, "agent", "**")
	assert.ErrorIs(t, err, charter.ErrNotFound)
	assert.Empty(t, p.start(request{}).last.Manifest.Entries)
}

func TestBadSubscriptions(t *testing.T) {
	p := newProject(t)
	for want, change := range map[string]func(*charter.Subscription){
		"never cut":       func(s *charter.Subscription) { s.Required, s.Include = true, charter.IncludeNone },
		"full, summary":   func(s *charter.Subscription) { s.Include = "some" },
		"not a mode":      func(s *charter.Subscription) { s.DeliveryMode = "post" },
		"an event type":   func(s *charter.Subscription) { s.EventTypes = list{"a["} },
		"budget hint":     func(s *charter.Subscription) { s.ContextBudgetHint = -1 },
		"name a consumer": func(s *charter.Subscription) { s.ConsumerID = "" },
		"Payment":         func(s *charter.Subscription) { s.DocumentSelector = "shop.md#Pay" },
	} {
		s := charter.Subscription{ConsumerID: "reader", DocumentSelector: "shop.md"}
		change(&s)
		_, err := p.Subscribe(p.ctx, s)
		assert.ErrorIs(t, err, charter.ErrInvalid)
		assert.ErrorContains(t, err, want)
	}
	_, err := p.Consumer(p.ctx, "reader")
	assert.ErrorIs(t, err, charter.ErrNotFound, "a bad subscription creates no consumer")
}

func TestDeletedMandatoryDocumentStopsStartsUntilItIsLetGo(t *testing.T) {
	p := newProject(t)
	require.NoError(t, p.Require(p.ctx, "todo.md"))
	p.remove("todo.md")
	assert.ErrorContains(t, p.newAgent().tryStart(request{}), "todo.md (mandatory)")
	require.NoError(t, p.Unrequire(p.ctx, "todo.md"))
	p.start(request{})
}

func TestFormerPromptMayBeWritten(t *testing.T) {
	p := newProject(t)
	for _, name := range (list{"one", "two"}) {
		p.consumer(name, func(c *charter.Consumer) { c.Prompts = list{"todo.md"} })
	}
	a := p.start(request{})
	for _, name := range (list{"one", "two"}) {
		assert.Equal(t, rejected, a.write("todo.md", "Mine.\n"))
		p.consumer(name, func(c *charter.Consumer) { c.Prompts = nil })
	}
	assert.Equal(t, fresh, a.write("todo.md", "Mine.\n"))
}
