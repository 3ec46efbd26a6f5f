//go:build unix

package taskboundary_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/taskboundary"
	"github.com/charter/charter/internal/testkit/chartertest"
)

// A project has api.md and plan.md, and a task that relies on the first and claims src.
type project struct {
	*charter.Charter
	t    *testing.T
	task taskboundary.Task
}

func newProject(t *testing.T) *project {
	t.Parallel()
	p := &project{Charter: charter.New(chartertest.SQLite(t), nil), t: t}
	p.put("api.md", "# API\n\n## Auth\n\nOne hour.\n\n## Billing\n\nMonthly.\n")
	p.put("plan.md", "Nothing yet.\n")
	lo.Must(p.SetConsumer(t.Context(), "agent", nil))
	p.task = taskboundary.Task{Request: charter.Request{Consumer: "agent", Read: []string{"api.md#Auth"}, Claim: []string{"src"}}, Dir: t.TempDir()}
	return p
}

func (p *project) put(id, text string) {
	lo.Must(p.Put(p.t.Context(), charter.Edit{DocumentID: id, Text: text, Force: true}))
}

func (p *project) text(id string) string {
	excerpt, _ := p.Get(p.t.Context(), charter.Lookup{Target: id})
	return excerpt.Text
}

func (p *project) runs() []charter.RunState {
	return lo.Must(p.Runs(p.t.Context(), charter.RunQuery{}))
}

// run also checks what holds after every task: no claim is held, and no run is
// open but one that was refused.
func (p *project) run(ctx context.Context, script string) (charter.RunFreshness, error) {
	p.task.Command = []string{"sh", "-c", script}
	f, err := taskboundary.Run(ctx, p.Charter, p.task)
	assert.Empty(p.t, lo.Filter(p.runs(), func(r charter.RunState, _ int) bool {
		return r.Phase == charter.Open && (r.ID != f.RequestID || f.Status.Accepted())
	}))
	assert.Empty(p.t, lo.Must(p.Claims(p.t.Context())))
	return f, err
}

// meanwhile calls fn after the packet of the first run is cut.
func (p *project) meanwhile(fn func(run *charter.Run)) {
	p.task.OnStart = func(m charter.Manifest) {
		if len(p.runs()) == 1 {
			fn(lo.Must(p.Run(p.t.Context(), m.RequestID)))
		}
	}
}

func TestProgramGetsThePacketAndItsFilesAreApplied(t *testing.T) {
	p := newProject(t)
	var stdout strings.Builder
	p.task.Stdout, p.task.Store, p.task.Request.Instructions = &stdout, "/some/store.db", "Be brief."
	p.task.Env = append(os.Environ(), "CHARTER_RUN=outer")
	f, err := p.run(t.Context(), `set -e; cd "$CHARTER_OUT"; test -z "$(ls -A)"; mkdir deep
		cat > deep/packet.txt; cmp deep/packet.txt "$CHARTER_PACKET"; cp "$CHARTER_MANIFEST" manifest.json
		printf '## Billing\r\n\r\nWeekly.\r\n' > 'api.md#Billing'; echo $CHARTER_RUN $CHARTER_STORE $CHARTER_OUT`)
	require.NoError(t, err)

	var m charter.Manifest
	require.NoError(t, json.Unmarshal([]byte(p.text("manifest.json")), &m))
	packet := p.text("deep/packet.txt")
	assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(packet))), m.PacketSHA256)
	assert.Regexp(t, `(?s)One hour.*Be brief.*CHARTER_OUT`, packet)
	assert.Contains(t, p.text("api.md"), "One hour.\n\n## Billing\n\nWeekly.\n")
	env := strings.Fields(stdout.String())
	assert.Equal(t, []string{f.RequestID, "/some/store.db"}, env[:2])
	assert.NoDirExists(t, env[2])
	assert.Equal(t, charter.Completed, p.runs()[0].Phase)
}

func TestLargePacketMayBeLeftUnread(t *testing.T) {
	p := newProject(t)
	p.put("big.txt", strings.Repeat("More than a pipe holds.\n", 50_000))
	p.task.Request.Attach, p.task.Request.Budget = []string{"big.txt"}, 4<<20
	f, err := p.run(t.Context(), `echo Replaced > "$CHARTER_OUT/big.txt"`)
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"big.txt": 2}, f.Written)
}

func TestOutReplacesADocumentOrSpanThatNothingElseGives(t *testing.T) {
	for out, want := range map[string]string{"plan.md": "done\n", "plan.md#@status": "---\nstatus: done\n---\nNothing yet.\n", "new#1.txt": "done\n"} {
		t.Run(out, func(t *testing.T) {
			p := newProject(t)
			p.task.Out = out
			_, err := p.run(t.Context(), lo.Ternary(strings.Contains(out, "@"), "echo status: done", "echo done"))
			require.NoError(t, err)
			assert.Equal(t, want, p.text(strings.TrimSuffix(out, "#@status")))
		})
	}
}

func TestFailedProgramAppliesNothing(t *testing.T) {
	for name, script := range map[string]string{"exit": "exit 3", "signal": "kill -9 $$", "endless output": "yes"} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.task.Out, p.task.Retries = "plan.md", 2
			_, err := p.run(t.Context(), `echo Half; echo Half > "$CHARTER_OUT/new.md"; `+script)
			if script == "yes" {
				assert.ErrorContains(t, err, "16 MiB")
			} else {
				assert.ErrorAs(t, err, new(*exec.ExitError))
			}
			assert.Equal(t, "Nothing yet.\n", p.text("plan.md")+p.text("new.md"))
			require.Len(t, p.runs(), 1)
			assert.Equal(t, charter.Failed, p.runs()[0].Phase)
		})
	}
}

func TestBadTaskStartsNoRun(t *testing.T) {
	p := newProject(t)
	for _, task := range []taskboundary.Task{{}, {Command: []string{"no-such-program"}}, {Command: []string{"true"}, Out: "../x.md"}, {Command: []string{"true"}, Retries: -1}} {
		task.Request = p.task.Request
		_, err := taskboundary.Run(t.Context(), p.Charter, task)
		assert.Error(t, err)
	}
	assert.Empty(t, p.runs())
}

func TestOutputThatCannotBeSubmittedIsKept(t *testing.T) {
	for cause, script := range map[string]string{
		"UTF-8":        `printf 'caf\351' > bad.md`,
		"api.md":       `echo x > API.md`,
		"control":      `echo x > "$(printf 'a\tb.md')"`,
		"link":         `ln -s "$CHARTER_PACKET" link.md`,
		"a link or":    `ln -s .. folder`,
		"special file": `mkfifo pipe.md`,
		"16 MiB":       `dd if=/dev/null of=huge.md bs=1048576 seek=4096`,
	} {
		t.Run(cause, func(t *testing.T) {
			p := newProject(t)
			_, err := p.run(t.Context(), `cd "$CHARTER_OUT"; echo Precious > good.md; `+script)
			kept, ok := errors.AsType[*taskboundary.OutputError](err)
			require.True(t, ok, err)
			t.Cleanup(func() { _ = os.RemoveAll(kept.Dir) })
			assert.ErrorIs(t, err, charter.ErrInvalid)
			assert.ErrorContains(t, err, cause)
			assert.ErrorContains(t, err, kept.Dir)
			assert.FileExists(t, filepath.Join(kept.Dir, "out", "good.md"))
			assert.Empty(t, p.text("good.md"))
		})
	}
}

func TestRefusedResultIsKeptInTheStore(t *testing.T) {
	p := newProject(t)
	p.task.Out = "plan.md"
	p.meanwhile(func(*charter.Run) { p.put("api.md", "# API\n\n## Auth\n\nTwo hours.\n") })
	f, err := p.run(t.Context(), "echo Mine")
	require.ErrorAs(t, err, new(*charter.RefusalError))
	assert.Equal(t, charter.RebaseRequired, f.Status)
	assert.Equal(t, charter.RemedyRestart, f.Remedy)
	assert.Contains(t, f.Report(), "+Two hours.")
	verdicts := lo.Must(lo.Must(p.Run(t.Context(), f.RequestID)).Verdicts(t.Context()))
	assert.Equal(t, "Mine\n", verdicts[0].Proposal.Writes[0].Text)
}

func TestRefusedResultCanBeRebased(t *testing.T) {
	p := newProject(t)
	p.task.Out = "api.md#Auth"
	p.meanwhile(func(*charter.Run) { p.put("api.md", strings.Replace(p.text("api.md"), "Monthly", "Weekly", 1)) })
	f, _ := p.run(t.Context(), `printf '## Auth\n\nA day.\n'`)
	require.Equal(t, charter.RemedyRebase, f.Remedy)
	_, err := lo.Must(p.Run(t.Context(), f.RequestID)).ApplyRebase(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, "# API\n\n## Auth\n\nA day.\n\n## Billing\n\nWeekly.\n", p.text("api.md"))
}

func TestRetryOnlyWhatAFreshLookCouldCure(t *testing.T) {
	ctx := t.Context()
	policy := func(p *project, set charter.Policy) {
		lo.Must0(p.SetPolicy(ctx, func(old *charter.Policy) { *old = set }))
	}
	for name, tc := range map[string]struct {
		disturb func(*project, *charter.Run)
		cured   bool
	}{
		"assumption changed": {func(p *project, _ *charter.Run) { p.put("api.md", "# API\n\n## Auth\n\nTwo hours.\n") }, true},
		"created meanwhile":  {func(p *project, _ *charter.Run) { p.put("new.txt", "Theirs\n") }, true},
		"stale is refused": {func(p *project, _ *charter.Run) {
			policy(p, charter.Policy{RefuseStale: true})
			p.put("api.md", strings.Replace(p.text("api.md"), "Monthly", "Weekly", 1))
		}, true},
		"scopes are required": {func(p *project, _ *charter.Run) { policy(p, charter.Policy{RequireScopes: true}) }, false},
		"no authority": {func(p *project, _ *charter.Run) {
			lo.Must(p.SetConsumer(ctx, "agent", func(c *charter.Consumer) { c.MayWrite = []string{"plan.md"} }))
		}, false},
		"cancelled": {func(_ *project, run *charter.Run) { lo.Must0(run.Cancel(ctx)) }, false},
		"completed": {func(_ *project, run *charter.Run) { lo.Must(run.Submit(ctx, charter.Proposal{Done: true})) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			var refusals []charter.RunFreshness
			p.task.Out, p.task.Retries, p.task.OnRetry = "new.txt", 3, func(f charter.RunFreshness) { refusals = append(refusals, f) }
			p.meanwhile(func(run *charter.Run) { tc.disturb(p, run) })
			f, err := p.run(ctx, "cat")
			if !tc.cured {
				assert.Equal(t, charter.Rejected, f.Status)
				assert.Len(t, p.runs(), 1)
				return
			}
			require.NoError(t, err)
			require.Len(t, refusals, 1)
			assert.Contains(t, p.text("new.txt"), refusals[0].Findings[0].Message)
		})
	}
}

func TestRetryThatCannotStartGivesTheRefusal(t *testing.T) {
	p := newProject(t)
	p.task.Retries = 1
	p.meanwhile(func(*charter.Run) { p.put("api.md", "# API\n\n## Login\n") })
	f, err := p.run(t.Context(), "true")
	require.ErrorAs(t, err, new(*charter.RefusalError))
	assert.Equal(t, charter.RebaseRequired, f.Status)
	assert.Contains(t, f.Next, "Login")
}

func TestRetriesRunOut(t *testing.T) {
	p := newProject(t)
	p.task.Retries, p.task.OnStart = 2, func(m charter.Manifest) { p.put("api.md", "# API\n\n## Auth\n\n"+m.RequestID+"\n") }
	_, err := p.run(t.Context(), "true")
	assert.ErrorAs(t, err, new(*charter.RefusalError))
	assert.Len(t, p.runs(), 3)
}

func TestProgramsOwnCompletionStands(t *testing.T) {
	p := newProject(t)
	p.task.Out = "plan.md"
	p.meanwhile(func(run *charter.Run) {
		lo.Must(run.Submit(t.Context(), charter.Proposal{Writes: []charter.Write{{Target: "plan.md", Text: "Its own.\n"}}, Done: true}))
	})
	f, err := p.run(t.Context(), "true")
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"plan.md": 2}, f.Written)
	assert.Equal(t, "Its own.\n", p.text("plan.md"))
}

func TestCancellingEndsEveryChild(t *testing.T) {
	for name, script := range map[string]string{
		"background": "sleep 60 & echo; wait",
		"exits 0":    "trap 'exit 0' TERM; sleep 60 & echo; wait",
		"stubborn":   "(trap '' TERM; echo; sleep 60) & wait",
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			// Every descendant holds the pipe, so it ends only when all have.
			reader, writer := lo.Must2(os.Pipe())
			require.NoError(t, reader.SetDeadline(time.Now().Add(30*time.Second)))
			p.task.Stdout = writer
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				_, _ = reader.Read(make([]byte, 1))
				cancel()
			}()

			_, err := p.run(ctx, `echo Half > "$CHARTER_OUT/new.md"; `+script)
			assert.ErrorIs(t, err, context.Canceled)
			require.NoError(t, writer.Close())
			_, err = io.ReadAll(reader)
			assert.NoError(t, err)
			assert.Empty(t, p.text("new.md"))
			assert.Equal(t, charter.Cancelled, p.runs()[0].Phase)
		})
	}
}

func TestARetryStaysOnTheItemThatWasNext(t *testing.T) {
	p := newProject(t)
	lo.Must(p.Subscribe(t.Context(), charter.Subscription{ConsumerID: "agent", DocumentSelector: "kind:work"}))
	p.put("dig.md", "---\nkind: work\n---\n")
	var items []string
	p.task.Request.Next, p.task.Retries = true, 1
	p.task.OnStart = func(m charter.Manifest) {
		items = append(items, m.WorkItemID)
		p.put("urgent.md", "---\nkind: work\npriority: 0\n---\n")
		p.put("api.md", "# API\n\n## Auth\n\nTwo hours.\n")
	}
	_, err := p.run(t.Context(), "true")
	require.NoError(t, err)
	assert.Equal(t, []string{"dig.md", "dig.md"}, items)
}
