package betweenstep_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/betweenstep"
	"github.com/charter/charter/internal/testkit/chartertest"
)

var (
	errModel = errors.New("the model is overloaded")
	plan     = charter.Proposal{Writes: []charter.Write{{Target: "plan.md", Text: "A plan.\n"}}}
	filler   = strings.Repeat("A line that stays as it is.\n", 30)
)

// A fixture is a loop that relies on api.md, and has yet to take a step.
type fixture struct {
	*betweenstep.Loop
	t *testing.T
	c *charter.Charter
}

func newFixture(t *testing.T, st charter.Store) fixture {
	t.Helper()
	f := fixture{t: t, c: charter.New(st, nil)}
	lo.Must(f.c.Subscribe(t.Context(), charter.Subscription{ConsumerID: "agent", DocumentSelector: "api.md"}))
	f.edit("Use tokens.")
	var err error
	f.Loop, err = betweenstep.Start(t.Context(), f.c, charter.Request{Consumer: "agent", Claim: []string{"plan.md"}, Instructions: "Write a plan."}, nil)
	require.NoError(t, err)
	return f
}

// running has taken its first step.
func running(t *testing.T) fixture {
	t.Helper()
	f := newFixture(t, chartertest.SQLite(t))
	f.step()
	return f
}

func (f fixture) put(id, text string) {
	f.t.Helper()
	_, err := f.c.Put(f.t.Context(), charter.Edit{DocumentID: id, Text: text, Force: true, Actor: "editor"})
	assert.NoError(f.t, err)
}

func (f fixture) edit(rule string) { f.put("api.md", filler+rule+"\n") }

func (f fixture) step() (news string, step *betweenstep.Step) {
	f.t.Helper()
	step, err := f.Step(f.t.Context(), func(_ context.Context, text string) error {
		news = text
		return nil
	})
	require.NoError(f.t, err)
	return news, step
}

func (f fixture) news() string {
	f.t.Helper()
	news, _ := f.step()
	return news
}

func (f fixture) failedStep() (news string) {
	f.t.Helper()
	_, err := f.Step(f.t.Context(), func(_ context.Context, text string) error {
		news = text
		return errModel
	})
	require.ErrorIs(f.t, err, errModel)
	return news
}

func (f fixture) knows() int      { return lo.Must(f.Explain(f.t.Context())).Knows["api.md"] }
func (f fixture) deliveries() int { return len(lo.Must(f.Manifests(f.t.Context(), 0, 0))) }

func (f fixture) leaseEnd() time.Time { return lo.Must(f.c.Claims(f.t.Context()))[0].ExpiresAt }

func statusOf(f charter.RunFreshness, _ error) charter.Status { return f.Status }

func TestAStepGetsTheNetChangeOrNothing(t *testing.T) {
	f := running(t)
	assert.Empty(t, f.news())
	f.edit("Use cookies.")
	f.edit("Use certificates.")
	news := f.news()
	assert.Contains(t, news, "-Use tokens.\n+Use certificates.\n")
	assert.NotContains(t, news, "cookies")
	assert.Empty(t, f.news())
	assert.Equal(t, 2, f.deliveries())
}

func TestTheFirstPacketComesUntilItArrives(t *testing.T) {
	f := newFixture(t, chartertest.SQLite(t))
	first := f.failedStep()
	assert.Contains(t, first, "Write a plan.")
	assert.Zero(t, f.knows())

	f.edit("Use certificates.")
	f.Loop = lo.Must(betweenstep.Resume(t.Context(), f.c, f.ID(), nil))
	f.Forget()
	assert.Equal(t, first, f.news())
	assert.Contains(t, f.news(), "+Use certificates.")
}

func TestNewsThatNeverReachedTheModelIsUnseen(t *testing.T) {
	f := running(t)
	f.edit("Use cookies.")
	news := f.failedStep()
	assert.Equal(t, charter.RefreshRequired, statusOf(f.Submit(t.Context(), plan)))

	assert.Equal(t, 1, f.knows())
	assert.Contains(t, news, "cookies")
	assert.Contains(t, f.failedStep(), "cookies")
	deliveries := f.deliveries()
	assert.Contains(t, f.failedStep(), "cookies")
	assert.Equal(t, deliveries, f.deliveries(), "a retry records no new packet")

	f.edit("Use certificates.")
	assert.Contains(t, f.news(), "Use certificates.")
	assert.Equal(t, charter.Fresh, statusOf(f.Submit(t.Context(), plan)))
}

func TestACallThatPanicsLeavesTheLoopUsable(t *testing.T) {
	f := running(t)
	f.edit("Use cookies.")
	assert.Panics(t, func() { _, _ = f.Step(t.Context(), func(context.Context, string) error { panic("a bug") }) })
	assert.Contains(t, f.news(), "cookies")
}

func TestNewsIsSeenThoughTheCallerGaveUpAfterTheCall(t *testing.T) {
	f := running(t)
	f.edit("Use cookies.")
	ctx, cancel := context.WithCancel(t.Context())
	_, err := f.Step(ctx, func(context.Context, string) error {
		cancel()
		return nil
	})
	require.NoError(t, err)
	assert.Equal(t, 2, f.knows())
}

func TestAProposalIsJudgedByItsOwnStep(t *testing.T) {
	f := running(t)
	_, early := f.step()
	f.edit("Use cookies.")
	_, late := f.step()

	verdict, _ := early.Submit(t.Context(), plan)
	assert.Equal(t, charter.RefreshRequired, verdict.Status)
	assert.Equal(t, early.ManifestID, verdict.BaseManifestID)
	assert.Equal(t, charter.Fresh, statusOf(late.Submit(t.Context(), plan)))
}

func TestAToolsResultCountsFromTheNextStep(t *testing.T) {
	f := running(t)
	f.put("notes.md", "Theirs.\n")
	lo.Must(f.Read(t.Context(), "notes.md"))
	rewrite := charter.Proposal{Writes: []charter.Write{{Target: "notes.md", Text: "Theirs.\nMine.\n"}}}
	assert.False(t, statusOf(f.Submit(t.Context(), rewrite)).Accepted(), "the model made this before it got the text")

	assert.Empty(t, f.news(), "the text is not sent again")
	assert.Equal(t, charter.Fresh, statusOf(f.Submit(t.Context(), rewrite)))
}

func TestForgetBringsASnapshotUntilItArrives(t *testing.T) {
	f := running(t)
	f.Forget()
	assert.Contains(t, f.failedStep(), filler+"Use tokens.")
	f.edit("Use cookies.")
	assert.Contains(t, f.news(), filler+"Use cookies.")
	assert.Empty(t, f.news())
}

func TestResumeGoesOnFromWhatWasAcknowledged(t *testing.T) {
	f := running(t)
	f.edit("Use cookies.")
	f.failedStep()

	f.Loop = lo.Must(betweenstep.Resume(t.Context(), f.c, f.ID(), nil))
	assert.Equal(t, charter.RefreshRequired, statusOf(f.Submit(t.Context(), plan)))
	assert.Contains(t, f.news(), "cookies")
	assert.Equal(t, charter.Fresh, statusOf(f.Submit(t.Context(), plan)))
}

func TestAnEndedRunTakesNoStep(t *testing.T) {
	f := newFixture(t, chartertest.SQLite(t))
	require.NoError(t, f.Cancel(t.Context()))
	_, err := f.Step(t.Context(), func(context.Context, string) error { return errModel })
	require.ErrorIs(t, err, charter.ErrEnded)
}

func TestARebaseIsJudgedUnderTheLastStep(t *testing.T) {
	f := running(t)
	f.edit("Use cookies.")
	require.Equal(t, charter.RefreshRequired, statusOf(f.Submit(t.Context(), plan)))
	f.failedStep()
	assert.Equal(t, charter.RefreshRequired, statusOf(f.ApplyRebase(t.Context(), nil)))
	f.step()
	assert.Equal(t, charter.Fresh, statusOf(f.ApplyRebase(t.Context(), nil)))
}

func TestNewsThatWentToAnotherLoopStillComes(t *testing.T) {
	f := running(t)
	f.edit("Use passkeys.")
	other := f
	other.Loop = lo.Must(betweenstep.Resume(t.Context(), f.c, f.ID(), nil))
	require.Contains(t, other.news(), "Use passkeys.")

	assert.Equal(t, charter.RefreshRequired, statusOf(f.Submit(t.Context(), plan)))
	assert.Contains(t, f.news(), "Use passkeys.")
	assert.Equal(t, charter.Fresh, statusOf(f.Submit(t.Context(), plan)))
}

func TestForgetHoldsProposalsBackInEveryProcess(t *testing.T) {
	f := running(t)
	f.Forget()
	assert.Equal(t, charter.RefreshRequired, statusOf(f.Submit(t.Context(), plan)))

	f.Loop = lo.Must(betweenstep.Resume(t.Context(), f.c, f.ID(), nil))
	assert.Contains(t, f.news(), "Use tokens.")
	assert.Equal(t, charter.Fresh, statusOf(f.Submit(t.Context(), plan)))
}

func TestASlowCallKeepsItsClaims(t *testing.T) {
	f := running(t)
	req := charter.Request{Consumer: "agent", Claim: []string{"slow.md"}, Lease: 30 * time.Millisecond}
	slow := lo.Must(betweenstep.Start(t.Context(), f.c, req, nil))
	expiry := func() time.Time { return lo.Must(slow.Claims(t.Context()))[0].ExpiresAt }
	_, err := slow.Step(t.Context(), func(context.Context, string) error {
		began := expiry()
		assert.Eventually(t, func() bool { return expiry().Sub(began) > 2*req.Lease }, 10*time.Second, time.Millisecond)
		return nil
	})
	require.NoError(t, err)
}
