package managed_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/managed"
	"github.com/charter/charter/internal/testkit/chartertest"
)

const smallBudget = 24 << 10

// A fixture is a project whose test plays the model, a step at a time.
type fixture struct {
	*testing.T
	c     *charter.Charter
	agent *managed.Agent
	// answer is the model in the current step.
	answer   func(context.Context) (managed.Reply, error)
	prompt   managed.Prompt
	sending  managed.Sending
	outcomes []managed.Outcome
}

// newFixture has a planner with the prompt role.md, which subscribes to specs/.
func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{T: t, c: charter.New(chartertest.SQLite(t), nil)}
	f.put("role.md", "You plan.\n")
	f.put("specs/api.md", "Use tokens.\n")
	lo.Must(f.c.SetConsumer(t.Context(), "planner", func(c *charter.Consumer) { c.Prompts = []string{"role.md"} }))
	lo.Must(f.c.Subscribe(t.Context(), charter.Subscription{ConsumerID: "planner", DocumentSelector: "specs/"}))
	return f
}

func (f *fixture) Reply(ctx context.Context, p managed.Prompt) (managed.Reply, error) {
	f.prompt = p
	return f.answer(ctx)
}

func (f *fixture) options(opts managed.Options) *managed.Options {
	opts.OnSend = func(s managed.Sending) { f.sending = s }
	opts.OnCall = func(o managed.Outcome) { f.outcomes = append(f.outcomes, o) }
	return &opts
}

func (f *fixture) start(req charter.Request, opts managed.Options) {
	f.Helper()
	req.Consumer = "planner"
	var err error
	f.agent, err = managed.Start(f.Context(), f.c, req, f, f.options(opts))
	require.NoError(f, err)
}

func (f *fixture) put(id, text string) {
	f.Helper()
	_, err := f.c.Put(f.Context(), charter.Edit{DocumentID: id, Text: text, Force: true, Actor: "editor"})
	require.NoError(f, err)
}

func (f *fixture) get(id string) charter.Excerpt {
	e, _ := f.c.Get(f.Context(), charter.Lookup{Target: id})
	return e
}

func (f *fixture) try(answer func(context.Context) (managed.Reply, error)) (done bool, err error) {
	f.answer, f.outcomes = answer, nil
	return f.agent.Step(f.Context())
}

// step has the model make calls, or list the documents.
func (f *fixture) step(calls ...managed.Call) (done bool) {
	f.Helper()
	done, err := f.try(replying(lo.CoalesceSliceOrEmpty(calls, []managed.Call{list})...))
	require.NoError(f, err)
	return done
}

func replying(calls ...managed.Call) func(context.Context) (managed.Reply, error) {
	return func(context.Context) (managed.Reply, error) { return managed.Reply{Calls: calls}, nil }
}

// latest is all that followed the model's last reply.
func (f *fixture) latest() string {
	turn := lo.LastOrEmpty(f.prompt.Turns)
	return strings.Join(append(lo.Map(turn.Results, func(r managed.Result, _ int) string { return r.Text }), turn.Texts...), "\n")
}

var (
	list   = managed.Call{Name: "list"}
	finish = managed.Call{Name: "finish", Arguments: `{"summary":"Planned."}`}
)

func read(target string) managed.Call {
	return managed.Call{Name: "read", Arguments: fmt.Sprintf(`{"target":%q}`, target)}
}

func edit(target, text string, base int) managed.Call {
	return managed.Call{Name: "edit", Arguments: fmt.Sprintf(`{"writes":[{"target":%q,"text":%q,"base":%d}],"summary":"Draft"}`, target, text, base)}
}

// lines returns a text of about size bytes.
func lines(word string, size int) string { return strings.Repeat(word+"\n", size/(len(word)+1)) }
