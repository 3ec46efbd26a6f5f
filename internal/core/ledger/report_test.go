package ledger_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A reported project keeps all that its hook and its logger are told.
type reported struct {
	*charter.Charter
	log bytes.Buffer

	mu  sync.Mutex
	ops []charter.Operation
}

func newReported(st charter.Store) *reported {
	p := &reported{}
	p.Charter = charter.New(st, &charter.Options{
		Logger: slog.New(slog.NewTextHandler(&p.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		OnOperation: func(_ context.Context, op charter.Operation) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.ops = append(p.ops, op)
		},
	})
	return p
}

// told returns the outcomes since it was last called.
func (p *reported) told() []string {
	ops := p.ops
	p.ops = nil
	return lo.Map(ops, func(op charter.Operation, _ int) string {
		return strings.Join(lo.Compact([]string{op.Name, string(op.Verdict), string(op.Error)}), " ")
	})
}

func carrying(deliver func(charter.Packet) error) charter.Transport {
	return charter.NewTransport(charter.Capabilities{Adapter: "test", Mode: charter.Pull}, func(_ context.Context, p charter.Packet) error { return deliver(p) })
}

var nowhere = carrying(func(charter.Packet) error { return nil })

func plan(text string) charter.Proposal {
	return charter.Proposal{Writes: []charter.Write{{Target: "plan.md", Text: text}}}
}

func TestEachOperationIsReportedOnceWithItsRunAndOutcome(t *testing.T) {
	ctx, p := t.Context(), newReported(chartertest.SQLite(t))
	lo.Must(p.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "Use keys.\n"}))
	lo.Must(p.Subscribe(ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: "api.md"}))
	lo.Must(p.Put(ctx, charter.Edit{DocumentID: "other.md", Text: "Other.\n"}))
	assert.Equal(t, []string{"Put", "Subscribe", "Put"}, p.told())

	run := lo.Must(p.Start(ctx, charter.Request{Consumer: "planner"}, nowhere))
	lo.Must(run.Check(ctx))
	lo.Must(run.Claim(ctx, "plan.md"))
	for _, op := range p.ops {
		assert.Equal(t, []string{run.ID(), "planner"}, []string{op.RunID, op.ConsumerID}, op.Name)
	}
	assert.Equal(t, []string{"Start", "Acknowledge", "Check fresh", "Claim"}, p.told())

	lo.Must(p.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "Use tokens.\n", Base: 1}))
	_, err := run.Submit(ctx, plan("Issue keys.\n"))
	require.Error(t, err)
	assert.Equal(t, record.FoundAssumptionChanged, p.ops[1].Finding)
	lo.Must(run.Refresh(ctx, nowhere, nil))
	lo.Must(run.Submit(ctx, plan("Issue tokens.\n")))
	assert.Equal(t, []string{"Put", "Submit refresh-required", "Refresh", "Acknowledge", "Submit fresh"}, p.told())

	gone, cancel := context.WithCancel(ctx)
	cancel()
	_, _ = p.Start(ctx, charter.Request{Consumer: "planner", Claim: []string{"plan.md"}}, nowhere)
	_, _ = p.Put(ctx, charter.Edit{DocumentID: "plan.md", Text: "Mine.\n", Base: 1})
	_, _ = p.Start(ctx, charter.Request{Consumer: "nobody"}, nowhere)
	_ = run.Renew(gone)
	require.NoError(t, run.Cancel(ctx))
	_ = run.Renew(ctx)
	assert.Equal(t, []string{"Start rejected", "Put rejected", "Start not-found", "Renew cancelled", "Cancel", "Renew ended"}, p.told())

	var export bytes.Buffer
	lo.Must(p.Get(ctx, charter.Lookup{Target: "api.md"}))
	lo.Must(p.Export(ctx, &export))
	require.NoError(t, p.Sync(ctx))
	assert.Empty(t, p.told(), "reads, and upkeep with nothing to do")

	lo.Must(p.Prune(ctx, 0, func(charter.Pruning) bool { return true }))
	assert.Equal(t, []string{"Prune"}, p.told())
	restored := newReported(chartertest.SQLite(t))
	lo.Must(restored.Restore(ctx, &export))
	assert.Equal(t, []string{"Restore"}, restored.told())

	for _, line := range []string{
		`level=DEBUG msg="charter operation" operation=Put duration=`,
		`level=INFO msg="charter operation" operation=Submit run=` + run.ID() + ` consumer=planner verdict=refresh-required finding=assumption-changed duration=`,
		`level=WARN msg="charter operation" operation=Renew run=` + run.ID() + ` consumer=planner error=ended duration=`,
	} {
		assert.Contains(t, p.log.String(), line)
	}
}

// A slowStore takes a second to give the lock, and two to commit.
type slowStore struct {
	charter.Store
	fault error
}

func (s *slowStore) Update(ctx context.Context, fn func(context.Context, store.Tx) error) error {
	if time.Sleep(time.Second); s.fault != nil {
		return s.fault
	}
	defer time.Sleep(2 * time.Second)
	return s.Store.Update(ctx, fn)
}

func TestAReportTellsTheWaitForTheLockFromTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, st := t.Context(), &slowStore{Store: chartertest.SQLite(t)}
		p := newReported(st)
		times := func() [][2]float64 {
			defer p.told()
			return lo.Map(p.ops, func(op charter.Operation, _ int) [2]float64 {
				return [2]float64{op.LockWait.Seconds(), op.Duration.Seconds()}
			})
		}

		// The second writer comes while the first commits, and waits in the queue as well.
		var first sync.WaitGroup
		first.Go(func() { lo.Must(p.Put(ctx, charter.Edit{DocumentID: "a.md", Text: "A.\n"})) })
		time.Sleep(2 * time.Second)
		lo.Must(p.Subscribe(ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: "a.md"}))
		first.Wait()
		assert.Equal(t, [][2]float64{{1, 3}, {2, 4}}, times())

		run := lo.Must(p.Start(ctx, charter.Request{Consumer: "planner"}, carrying(func(charter.Packet) error {
			time.Sleep(time.Minute)
			return nil
		})))
		lo.Must(run.Check(ctx))
		assert.Equal(t, [][2]float64{{1, 3}, {1, 3}, {0, 0}}, times(), "a start, its acknowledgement, and a check that needs no lock")

		st.fault = charter.ErrUnavailable
		require.ErrorIs(t, run.Cancel(ctx), charter.ErrUnavailable)
		assert.Equal(t, [][2]float64{{1, 1}}, times())
		assert.Regexp(t, `level=ERROR .* operation=Cancel .* error=unavailable duration=1s lock_wait=1s`, p.log.String())
	})
}

func TestNoTextOrSecretIsReported(t *testing.T) {
	const private = "hushword"
	ctx, p := t.Context(), newReported(chartertest.SQLite(t))
	text := "# " + private + "\n\n" + private + " one\n"
	lo.Must(p.Put(ctx, charter.Edit{DocumentID: private + ".md", Text: text, Summary: private, Actor: private}))
	lo.Must(p.Subscribe(ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: private + ".md"}))
	_, secret := lo.Must2(p.CreateToken(ctx, charter.Token{Name: private, Role: charter.TokenAdmin}))
	lo.Must(p.Authenticate(ctx, secret))
	run := lo.Must(p.Start(ctx, charter.Request{Consumer: "planner", Instructions: private}, nowhere))

	failsQuoting := func(err error) {
		t.Helper()
		require.ErrorContains(t, err, private, "this case would prove nothing")
	}
	failsQuoting(lo.T2(run.Pull(ctx, charter.Lookup{Target: private + ".md#Missing"}, nowhere)).B)
	failsQuoting(lo.T2(p.Start(ctx, charter.Request{Consumer: "planner"}, carrying(func(p charter.Packet) error { return errors.New(p.Text) }))).B)
	for _, ofHost := range []error{errors.New(text + secret), &charter.Error{Kind: errors.New(private), Code: private, Cause: errors.New(text)}} {
		proposal := plan(text)
		proposal.OnAccept = func(context.Context, charter.RunFreshness) error { return ofHost }
		failsQuoting(lo.T2(run.Submit(ctx, proposal)).B)
	}
	lo.Must(p.Put(ctx, charter.Edit{DocumentID: private + ".md", Text: text + "two\n", Base: 1, Summary: private}))
	failsQuoting(lo.T2(run.Submit(ctx, plan(text))).B)
	require.Error(t, lo.T2(p.RevokeToken(ctx, secret)).B)
	require.NoError(t, run.Fail(ctx, text))

	all := p.log.String() + fmt.Sprintf("%+v", p.ops)
	assert.NotContains(t, all, private)
	assert.NotContains(t, all, secret)
	assert.Subset(t, p.told(), []string{"CreateToken", "Pull invalid", "Submit other", "Submit refresh-required", "Fail"})
}

func TestAHookMayCallTheProject(t *testing.T) {
	var c *charter.Charter
	c = charter.New(chartertest.SQLite(t), &charter.Options{OnOperation: func(ctx context.Context, op charter.Operation) {
		if op.Name == "Put" {
			lo.Must(c.SetConsumer(ctx, "made-by-the-hook", nil))
		}
	}})
	lo.Must(c.Put(t.Context(), charter.Edit{DocumentID: "a.md", Text: "A.\n"}))
	assert.Len(t, lo.Must(c.Consumers(t.Context())), 1)
}
