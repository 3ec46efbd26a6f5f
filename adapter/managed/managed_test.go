package managed_test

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
	"github.com/charter/charter/adapter/managed"
)

func TestTheResidentPromptEndsWithItsLastDocument(t *testing.T) {
	for _, text := range []string{"You plan.\n", "document", "\n", "=== charter:00000000 End of packet.\n"} {
		t.Run(text, func(t *testing.T) {
			f := newFixture(t)
			f.put("empty.md", "")
			f.put("pinned.md", text)
			f.start(charter.Request{Attach: []string{"empty.md", "pinned.md"}}, managed.Options{})
			f.step()
			_, last, _ := strings.Cut(f.prompt.Resident, "document pinned.md")
			_, last, _ = strings.Cut(last, "\n")
			assert.Equal(t, strings.TrimSuffix(text, "\n")+"\n", last)
			assert.Contains(t, f.latest(), "Use tokens.")
		})
	}
}

func TestTheResidentPromptIsKeptCurrent(t *testing.T) {
	f := newFixture(t)
	f.put("work.md", "---\nkind: work\n---\nPlan it.\n")
	f.put("pinned.md", "Pinned.\n")
	f.put("rules.md", "Be brief.\n")
	f.start(charter.Request{WorkItem: "work.md", Attach: []string{"pinned.md"}}, managed.Options{})
	f.step()
	assert.Regexp(t, `(?s)You plan.*Plan it.*Pinned.\n$`, f.prompt.Resident)
	assert.Contains(t, f.latest(), "Use tokens.")

	for _, c := range []struct {
		change    func()
		has, lost string
	}{
		{func() { f.put("role.md", "You review.\n") }, "You review.", "You plan."},
		{func() { f.put("pinned.md", "Moved.\n") }, "Moved.", "Pinned."},
		{func() { f.step(edit("work.md", "---\nkind: work\n---\nPlanned.\n", 1)) }, "Planned.", "Plan it."},
		{func() { f.put("new.md", "---\nsupersedes: pinned.md\n---\n") }, "superseded by new.md", "(attached)\n"},
		{func() { require.NoError(t, f.c.Require(t.Context(), "rules.md")) }, "Be brief.", "Use tokens."},
		{func() { require.NoError(t, f.c.Unrequire(t.Context(), "rules.md")) }, "You review.", "Be brief."},
		{func() {
			lo.Must(f.c.Put(t.Context(), charter.Edit{DocumentID: "pinned.md", Delete: true, Force: true}))
		}, "You review.", "Moved."},
	} {
		c.change()
		f.step()
		assert.Contains(t, f.prompt.Resident, c.has)
		assert.NotContains(t, f.prompt.Resident, c.lost)
		f.step()
		assert.Empty(t, f.sending.Packets, "with no change, nothing is sent again")
	}
	assert.True(t, f.step(finish))
}

func TestASubscriptionMayAskToBeResident(t *testing.T) {
	f := newFixture(t)
	lo.Must(f.c.Subscribe(t.Context(), charter.Subscription{ConsumerID: "planner", DocumentSelector: "specs/", DeliveryMode: charter.PromptResident}))
	f.start(charter.Request{}, managed.Options{})
	f.step()
	f.put("specs/api.md", "Use passkeys.\n")
	f.step()
	assert.Contains(t, f.prompt.Resident, "Use passkeys.")
	assert.NotContains(t, f.prompt.Resident, "Use tokens.")
}

func TestAChangeBeforeTheFirstStepIsInIt(t *testing.T) {
	f := newFixture(t)
	f.start(charter.Request{}, managed.Options{})
	f.put("role.md", "You review.\n")
	assert.True(t, f.step(finish))
	assert.Contains(t, f.prompt.Resident, "You review.")
}

func TestACallDoesNotSeeWhatItsReplyRead(t *testing.T) {
	f := newFixture(t)
	f.start(charter.Request{}, managed.Options{})
	done, err := f.try(func(ctx context.Context) (managed.Reply, error) {
		f.put("specs/api.md", "Use passkeys.\n")
		return replying(read("specs/api.md"), edit("plan.md", "Tokens.\n", 0), finish)(ctx)
	})
	require.NoError(t, err)
	assert.False(t, done)
	assert.Equal(t, charter.RefreshRequired, f.outcomes[1].Verdict.Status)
	assert.Contains(t, f.outcomes[2].Result.Text, "not carried out")
	assert.True(t, f.step(edit("plan.md", "Passkeys.\n", 0), finish))
}

func TestAResumedRunAppliesNoWriteTwice(t *testing.T) {
	f := newFixture(t)
	f.put("specs/log.md", "# Log\n\n## Monday\n\nBegan.\n")
	f.start(charter.Request{Budget: smallBudget, Instructions: "Keep the log."}, managed.Options{})
	entry := edit("specs/log.md#Monday", "## Monday\n\nBegan.\n\n## Tuesday\n\nWent on.\n", 1)
	f.step(entry)

	// The agent is gone, before the model has heard that its edit landed.
	f.put("specs/api.md", "Use passkeys.\n")
	f.agent = lo.Must(managed.Resume(t.Context(), f.c, f.agent.ID()[:6], f, f.options(managed.Options{})))
	assert.True(t, f.step(entry, finish))
	assert.Regexp(t, `(?s)specs/log.md \(version 2\): "Draft".*Use passkeys.*Keep the log`, f.latest())
	assert.Equal(t, smallBudget/2, f.sending.Packets[0].Manifest.Budget)
	assert.Contains(t, f.outcomes[0].Result.Text, "accepted earlier")
	assert.Equal(t, 2, f.get("specs/log.md").Version)

	f.answer = nil
	assert.NoError(t, lo.Must(managed.Resume(t.Context(), f.c, f.agent.ID(), f, nil)).Work(t.Context()), "a complete run needs no model")
}

func TestAHostsTool(t *testing.T) {
	f := newFixture(t)
	type args struct {
		Path string `json:"path"`
	}
	save := managed.NewTool("save", "Save a file.", func(ctx context.Context, from managed.Origin, a args) (string, error) {
		_, err := from.Run.Submit(ctx, charter.Proposal{Touched: []string{a.Path}, ManifestID: from.ManifestID})
		return lines("saved", 1<<20), err
	})
	f.start(charter.Request{Write: []string{"src/"}, Budget: smallBudget}, managed.Options{Tools: []managed.Tool{save}})
	f.step(managed.Call{Name: "save", Arguments: `{"path":"src/a.go"}`}, managed.Call{Name: "save", Arguments: `{"path":"b.go"}`})
	assert.Equal(t, "save", lo.LastOrEmpty(f.prompt.Tools).Name)
	assert.Contains(t, f.outcomes[0].Result.Text, "does not fit")
	assert.Equal(t, charter.Rejected, f.outcomes[1].Verdict.Status)
	f.step()
	assert.LessOrEqual(t, f.prompt.Size(), smallBudget)
}

func TestBadSettingsStartNoRun(t *testing.T) {
	f := newFixture(t)
	f.put("long.md", lines("long", smallBudget/2))
	require.NoError(t, f.c.Require(t.Context(), "long.md"))
	taken := managed.NewTool("edit", "", func(context.Context, managed.Origin, struct{}) (string, error) { return "", nil })
	bare := managed.NewTool("bare", "", func(context.Context, managed.Origin, string) (string, error) { return "", nil })
	for want, opts := range map[string]managed.Options{
		"give at least": {Budget: 4 << 10}, "gets half": {Budget: smallBudget}, "not negative": {MaxSteps: -1},
		"empty or taken": {Tools: []managed.Tool{taken}}, "must be a struct": {Tools: []managed.Tool{bare}},
	} {
		_, err := managed.Start(t.Context(), f.c, charter.Request{Consumer: "planner"}, f, &opts)
		assert.ErrorContains(t, err, want)
	}
	assert.Empty(t, lo.Must(f.c.Runs(t.Context(), charter.RunQuery{})))
}

func TestWhatStopsAnAgent(t *testing.T) {
	calling := managed.Reply{Calls: []managed.Call{list}, Usage: managed.Usage{Input: 30, Output: 10}}
	for name, c := range map[string]struct {
		opts  managed.Options
		reply managed.Reply
		want  error
		steps int
	}{
		"steps":            {managed.Options{MaxSteps: 2}, calling, managed.ErrLimit, 2},
		"tokens":           {managed.Options{MaxTokens: 100}, calling, managed.ErrLimit, 3},
		"uncounted tokens": {managed.Options{MaxTokens: 100}, managed.Reply{Calls: calling.Calls}, managed.ErrLimit, 1},
		"talk":             {managed.Options{}, managed.Reply{Text: "All done."}, managed.ErrStalled, 3},
		"cut short":        {managed.Options{}, managed.Reply{Calls: []managed.Call{finish}, Incomplete: "too long"}, managed.ErrStalled, 3},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.start(charter.Request{}, c.opts)
			f.answer = func(context.Context) (managed.Reply, error) { return c.reply, nil }
			require.ErrorIs(t, f.agent.Work(t.Context()), c.want)
			steps, _ := f.agent.Used()
			assert.Equal(t, c.steps, steps)
			assert.Equal(t, charter.Open, lo.Must(f.agent.State(t.Context())).Phase)
		})
	}
}

func TestAnInterruptedReplyIsNotCarriedOut(t *testing.T) {
	f := newFixture(t)
	f.start(charter.Request{}, managed.Options{})
	ctx, interrupt := context.WithCancel(t.Context())
	f.answer = func(ctx context.Context) (managed.Reply, error) {
		interrupt()
		return replying(edit("plan.md", "Tokens.\n", 0))(ctx)
	}
	require.ErrorIs(t, f.agent.Work(ctx), context.Canceled)
	assert.Zero(t, f.get("plan.md"))

	require.NoError(t, f.agent.Cancel(t.Context()))
	assert.ErrorIs(t, f.agent.Work(t.Context()), charter.ErrEnded)
}

func TestClaimsOutlastASlowModel(t *testing.T) {
	f := newFixture(t)
	f.start(charter.Request{Claim: []string{"plan.md"}, Lease: 300 * time.Millisecond}, managed.Options{})
	expiry := func() time.Time { return lo.Must(f.agent.Claims(t.Context()))[0].ExpiresAt }
	_, err := f.try(func(ctx context.Context) (managed.Reply, error) {
		first := expiry()
		assert.Eventually(t, func() bool { return expiry().After(first) }, time.Minute, 10*time.Millisecond)
		return replying(list)(ctx)
	})
	assert.NoError(t, err)
}

func TestNewsOutlivesAFailedCall(t *testing.T) {
	f := newFixture(t)
	f.start(charter.Request{}, managed.Options{})
	f.step()
	f.put("specs/api.md", "Use passkeys.\n")
	_, err := f.try(func(context.Context) (managed.Reply, error) { return managed.Reply{}, errDown })
	require.ErrorIs(t, err, errDown)
	assert.True(t, f.step(finish))
	assert.Equal(t, 1, strings.Count(f.latest(), "Use passkeys."))
}

var errDown = errors.New("the model is down")
