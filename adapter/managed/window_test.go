package managed_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/managed"
)

func TestOldStepsGiveWayToASnapshot(t *testing.T) {
	f := newFixture(t)
	f.put("large.md", lines("large", 2<<10))
	f.start(charter.Request{Budget: smallBudget, Instructions: "Plan it."}, managed.Options{})
	f.step(edit("plan.md", "Tokens.\n", 0))
	for f.sending.Dropped == 0 {
		f.step(read("large.md"))
	}
	snapshot := lo.LastOrEmpty(f.sending.Packets)
	assert.Equal(t, charter.ViaSnapshot, snapshot.Manifest.Via)
	assert.Equal(t, snapshot.Text, f.prompt.Resident+lo.LastOrEmpty(lo.LastOrEmpty(f.prompt.Turns).Texts))
	assert.Contains(t, snapshot.Text, "Plan it.")
	assert.Contains(t, f.prompt.Turns[0].Texts[0], "plan.md (version 1)")
	assert.Contains(t, f.latest(), "large.md, version 1", "the last results are kept")
	assert.True(t, f.step(finish))
}

func TestAReplyLargerThanTheWindowIsAnswered(t *testing.T) {
	f := newFixture(t)
	f.start(charter.Request{Budget: smallBudget}, managed.Options{})
	f.step(edit("plan.md", lines("plan", 2*smallBudget), 0))
	assert.True(t, f.step(finish))
	assert.LessOrEqual(t, f.prompt.Size(), smallBudget)
	assert.Contains(t, f.latest(), "It made version 1 of plan.md.")
}

func TestALongTextHoldsUpNoChangeThatMatters(t *testing.T) {
	f := newFixture(t)
	f.start(charter.Request{Budget: smallBudget}, managed.Options{})
	f.step()
	f.put("specs/long.txt", lines("long", smallBudget))
	f.step()
	require.Contains(t, f.latest(), "more is waiting")
	f.put("specs/api.md", "Use passkeys.\n")
	assert.True(t, f.step(finish))
	assert.Contains(t, f.latest(), "Use passkeys.")
}

// Whatever the model and the other writers do, a prompt fits, holds the current
// resident text, and has every packet that is on record as new to it.
func TestEveryPromptFits(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			f, random := newFixture(t), rand.New(rand.NewPCG(seed, 0))
			text := func(most int) string { return lines(fmt.Sprint("line ", random.Uint32()), random.IntN(most)) }
			spec := func() string { return fmt.Sprintf("specs/%d.md", random.IntN(5)) }
			f.start(charter.Request{Budget: smallBudget}, managed.Options{})
			var pulled []managed.Outcome
			for range 60 {
				if f.put(spec(), text(smallBudget/2)); random.IntN(5) == 0 {
					f.put("role.md", text(smallBudget/3))
				}
				reply := managed.Reply{Text: text(1 << 10), Incomplete: lo.Ternary(random.IntN(10) == 0, text(smallBudget), "")}
				for range 1 + random.IntN(lo.Ternary(random.IntN(10) == 0, 60, 4)) {
					reply.Calls = append(reply.Calls, []managed.Call{list, read(spec()), read(spec()), edit(spec(), text(smallBudget), 1)}[random.IntN(4)])
				}
				fault := lo.Ternary(random.IntN(8) == 0, errDown, nil)
				_, err := f.try(func(context.Context) (managed.Reply, error) { return reply, fault })
				if !errors.Is(err, managed.ErrStalled) {
					require.ErrorIs(t, err, fault)
				}

				require.LessOrEqual(t, f.prompt.Size(), smallBudget)
				require.Contains(t, f.prompt.Resident, f.get("role.md").Text)
				shown := lo.LastOrEmpty(f.prompt.Turns).Texts
				for _, p := range f.sending.Packets {
					require.True(t, slices.Contains(shown, strings.TrimPrefix(p.Text, lo.Ternary(p.Manifest.Via == charter.ViaRefresh, "", f.prompt.Resident))))
				}
				for _, o := range pulled {
					require.Contains(t, f.latest(), o.Result.Text)
				}
				pulled = lo.Ternary(fault == nil, f.outcomes, pulled)
			}
		})
	}
}

func TestTextThatLeftTheWindowIsNotReplacedBlind(t *testing.T) {
	for name, forget := range map[string]func(*fixture){
		"a resume": func(f *fixture) {
			f.agent = lo.Must(managed.Resume(f.Context(), f.c, f.agent.ID(), f, f.options(managed.Options{})))
		},
		"a compaction": func(f *fixture) {
			for f.sending.Dropped == 0 {
				f.step(read("filler.md"))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.put("filler.md", lines("filler", 2<<10))
			f.put("large.md", "# Large\n\n## Small\n\nKeep this.\n\n## Rest\n\n"+lines("rest", smallBudget))
			f.start(charter.Request{Budget: smallBudget}, managed.Options{})
			f.step(read("large.md#Small"), edit("plan.md", "Keep this too.\n", 0))
			f.step()
			forget(f)

			small := edit("large.md#Small", "## Small\n\nNew.\n\n", 1)
			for _, blind := range [][]managed.Call{{edit("plan.md", "New.\n", 0)}, {edit("plan.md", "New.\n", 1)}, {read("large.md#Small"), small}} {
				f.step(blind...)
				assert.Regexp(t, "nothing was applied.*Call read", lo.LastOrEmpty(f.outcomes).Result.Text)
			}
			assert.True(t, f.step(small, edit("new.md", "One.\n", 0), edit("new.md", "Two.\n", 1), finish))
			assert.Equal(t, "Keep this too.\n", f.get("plan.md").Text)
		})
	}
}

func TestAChangeLargerThanTheWindowStopsTheAgent(t *testing.T) {
	f := newFixture(t)
	f.put("long.txt", lines("old", 2*smallBudget))
	f.start(charter.Request{Budget: smallBudget, Read: []string{"long.txt"}}, managed.Options{})
	f.step()
	f.put("long.txt", lines("new", 2*smallBudget))
	f.answer = replying(finish)
	require.ErrorContains(t, f.agent.Work(t.Context()), "long.txt that takes 49152 bytes")

	f.agent = lo.Must(managed.Resume(t.Context(), f.c, f.agent.ID(), f, f.options(managed.Options{Budget: 5 * smallBudget})))
	assert.True(t, f.step(finish))
}
