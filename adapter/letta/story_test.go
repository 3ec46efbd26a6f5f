package letta_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/letta"
)

func TestStories(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	if s == nil {
		return
	}
	s.scenes(t, "a stale write is refused, and lands after the diff", staleWrite)
	s.scenes(t, "a call is judged by what the model had when it made it", readAndWriteAtOnce)
	s.scenes(t, "other changes leave the memory alone", changeOutsideMemory)
	s.scenes(t, "the memory shows the run's own write", ownWrite)
	s.scenes(t, "a snapshot spans files, or fails", largeSnapshot)
	s.scenes(t, "a result is never clipped", largeResult)
	s.scenes(t, "a change that is larger than the memory arrives in parts", largeChange)
	s.scenes(t, "a tampered memory is written again", tamperedMemory)
	s.scenes(t, "Letta's tools are denied by default", builtinDenied)
	s.scenes(t, "the host approves each call of those that it offers", builtinApproved)
	s.scenes(t, "a broken call writes nothing", brokenCalls)
	s.scenes(t, "a wrong token or folder is named", wrongOptions)
	s.scenes(t, "the example runs", example)
}

func staleWrite(s *scene) {
	r := s.start()
	reply, got := s.turn(r,
		meanwhile(s.changeAuth, calls("edit", write("plan.md", "Build tokens.\n", 0), "finish", finish)),
		calls("edit", write("plan.md", "Build passkeys.\n", 0)),
		calls("finish", finish),
		says("Planned."),
	)
	assert.Contains(s, got[0].system(), "Sign in with tokens.")
	assert.Contains(s, got[1].system(), "Sign in with passkeys.")
	assert.NotContains(s, got[1].system(), "Sign in with tokens.")
	assert.Contains(s, got[1].news(), "-Sign in with tokens.\n+Sign in with passkeys.\n")
	assert.Contains(s, got[1].latest(), "Refused (refresh-required)")
	assert.Contains(s, got[1].latest(), "finish was not carried out")
	assert.Contains(s, got[2].latest(), "Accepted.")
	assert.Empty(s, got[2].news())

	assert.Equal(s, letta.Reply{Text: "Planned.", Done: true}, reply)
	assert.Equal(s, []charter.Status{charter.RefreshRequired, charter.Fresh, charter.Fresh}, s.statuses(r))
	assert.Equal(s, "Build passkeys.\n", s.get("plan.md").Text)
	s.assertReceipts(r, got)

	_, err := r.Turn(s.ctx, task)
	assert.ErrorIs(s, err, charter.ErrEnded)
}

func readAndWriteAtOnce(s *scene) {
	r := s.start()
	plan := write("plan.md", "Build it.\n", 0)
	s.turn(r, meanwhile(s.changeAuth, calls("read", `{"target":"api.md"}`, "edit", plan)), calls("edit", plan), says("Done."))
	assert.Equal(s, []charter.Status{charter.RefreshRequired, charter.Fresh}, s.statuses(r))
}

func changeOutsideMemory(s *scene) {
	s.put("notes.md", api)
	r := s.start()
	_, got := s.turn(r,
		calls("read", `{"target":"notes.md"}`),
		meanwhile(func() { s.put("notes.md", api+"\nBe brief.\n") }, calls("list", `{}`)),
		calls("edit", write("notes.md", "Brief.\n", 2)),
		says("Done."),
	)
	assert.Contains(s, got[2].news(), "+Be brief.")
	assert.Equal(s, got[0].system(), got[3].system())
	assert.Equal(s, []charter.Status{charter.Fresh}, s.statuses(r))
	s.assertReceipts(r, got)
}

func ownWrite(s *scene) {
	_, err := s.c.Subscribe(s.ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: "plan.md"})
	require.NoError(s, err)
	s.put("plan.md", "Build nothing.\n")
	s.put("large.md", "# Large\n\n## Small\n\nOld.\n\n## Rest\n\n"+lines("Rest", 2*letta.MemoryBytes))
	r := s.start()
	_, got := s.turn(r,
		calls("edit", write("plan.md", "Build tokens.\n", 1), "read", `{"target":"large.md#Small"}`),
		calls("edit", write("large.md#Small", "## Small\n\nNew.\n\n", 1)),
		says("Done."),
	)
	assert.Contains(s, got[1].system(), "Build tokens.")
	assert.NotContains(s, got[1].system(), "Build nothing.")
	assert.Equal(s, []charter.Status{charter.Fresh, charter.Fresh}, s.statuses(r))
}

// lines returns about size bytes.
func lines(name string, size int) string {
	var b strings.Builder
	for i := 0; b.Len() < size; i++ {
		fmt.Fprintf(&b, "%s %d costs $$%[2]d, or $'s worth.\n", name, i)
	}
	return b.String()
}

func largeSnapshot(s *scene) {
	rules := lines("Rule", 55_000)
	s.put("rules.txt", rules)
	require.NoError(s, s.c.Require(s.ctx, "rules.txt"))
	r := s.start()
	_, got := s.turn(r, meanwhile(func() { s.put("rules.txt", "No rules.\n") }, calls("list", `{}`)), says("Done."))
	assert.Contains(s, got[0].system(), "<charter-4>")
	assert.Contains(s, got[0].snapshot(), rules)
	assert.Contains(s, got[1].snapshot(), "No rules.")
	assert.NotContains(s, got[1].system(), "costs")

	s.put("rules.txt", lines("Rule", letta.MemoryBytes))
	s.play()
	_, err := r.Turn(s.ctx, task)
	require.ErrorIs(s, err, charter.ErrBudget)
	assert.Empty(s, s.got(), "the model was called with an outdated memory")

	agents := func() int { return strings.Count(s.ask(s.T, "agent_list", `"query":{"limit":100}`), `"llm_config"`) }
	before := agents()
	_, err = letta.Start(s.ctx, s.c, charter.Request{Consumer: "planner", Budget: 1 << 20}, s.opts)
	require.ErrorIs(s, err, charter.ErrBudget)
	assert.ErrorContains(s, err, "rules.txt")
	assert.ErrorContains(s, err, "memory takes 60000 bytes")
	assert.Equal(s, before, agents())
}

func largeResult(s *scene) {
	s.put("fits.txt", lines("Line", 20_300))
	s.put("over.txt", lines("Line", 33_000))
	r := s.start()
	_, err := s.c.Subscribe(s.ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: "news.txt"})
	require.NoError(s, err)
	_, got := s.turn(r,
		meanwhile(func() { s.put("news.txt", lines("News", 15_000)) }, calls("read", `{"target":"fits.txt"}`)),
		calls("read", `{"target":"over.txt"}`),
		says("Done."),
	)
	assert.Greater(s, len(got[1].latest()), 31_000)
	assert.Contains(s, got[2].latest(), "read its outline")
	s.assertReceipts(r, got)
	assert.Equal(s, map[string]int{"api.md": 1, "fits.txt": 1, "news.txt": 1}, s.knows(r))
}

func largeChange(s *scene) {
	s.put("large.md", "# Large\n\n"+lines("Old", letta.MemoryBytes))
	r, err := letta.Start(s.ctx, s.c, charter.Request{Consumer: "planner", Read: []string{"large.md"}}, s.opts)
	require.NoError(s, err)
	defer r.Close()
	s.put("large.md", "# Large\n\n"+lines("New", letta.MemoryBytes))
	s.play(slices.Repeat([]step{calls("finish", finish)}, 9)...)
	reply, err := r.Turn(s.ctx, task)
	require.NoError(s, err)
	assert.True(s, reply.Done)
}

func (s *scene) knows(r *letta.Runner) map[string]int {
	e, err := r.Explain(s.ctx)
	require.NoError(s, err)
	return e.Knows
}

func tamperedMemory(s *scene) {
	r := s.start()
	s.ask(s.T, "write_memory_file", `"agent_id":"`+r.AgentID()+`","path":"charter-1.md","content":"---\nname: x\ndescription: x\n---\nAnything goes."`)
	_, got := s.turn(r, says("Done."))
	assert.Contains(s, got[0].snapshot(), api)
	assert.NotContains(s, got[0].system(), "Anything goes.")
}

func touch(file string) string {
	return fmt.Sprintf(`{"command":%q,"description":"Make a file"}`, "touch "+file)
}

func builtinDenied(s *scene) {
	file := filepath.Join(s.TempDir(), "made")
	r := s.start()
	_, got := s.turn(r,
		meanwhile(s.changeAuth, calls("Bash", touch(file), "Write", fmt.Sprintf(`{"file_path":%q,"content":"x"}`, file))),
		says("Done."),
	)
	assert.ElementsMatch(s, []string{"list", "read", "take_work", "claim", "edit", "rebase", "finish"}, got[0].tools())
	assert.Equal(s, 2, strings.Count(got[1].latest(), "is not allowed here"))
	assert.NoFileExists(s, file)
	assert.Contains(s, got[1].snapshot(), "passkeys", "a step with none of Charter's tools brings the change too")

	reflection := func(agent string) string {
		return s.ask(s.T, "get_reflection_settings", `"runtime":{"agent_id":"`+agent+`","conversation_id":"default"}`)
	}
	assert.Contains(s, reflection(r.AgentID()), `"trigger":"off"`)
	assert.NotContains(s, reflection(s.start().AgentID()), `"trigger":"off"`, "the server's default has changed")
}

func builtinApproved(s *scene) {
	offerBash(&s.opts, s.TempDir())
	s.play(calls("Bash", touch("yes"), "Bash", touch("no"), "Bash", `{"command":"ls","description":"Look"}`, "finish", finish), calls("finish", finish))
	done, err := host(s.ctx, s.c, charter.Request{Consumer: "planner"}, s.opts)
	require.NoError(s, err)
	require.True(s, done)
	got := s.got()
	assert.Contains(s, got[0].tools(), "Bash")
	assert.FileExists(s, filepath.Join(s.opts.Dir, "yes"))
	assert.NoFileExists(s, filepath.Join(s.opts.Dir, "no"))
	assert.Equal(s, 2, strings.Count(got[1].latest(), "the host says no"))
	assert.Contains(s, got[1].latest(), "finish was not carried out")
}

func brokenCalls(s *scene) {
	r := s.start()
	whole := write("plan.md", "Spend $$, not $HOME.  \n\n", 0)
	ended := func(a answer, arguments string) step {
		a.calls = [][2]string{{"edit", arguments}}
		return func() answer { return a }
	}
	// A parser that mends JSON would make a valid edit of this.
	half := `{"writes":[{"target":"plan.md","base":0,"text":"Half of a sen`
	s.turn(r, ended(answer{cut: true}, half), says("Cut."))
	s.turn(r, ended(answer{broken: true}, write("plan.md", "From a broken stream.\n", 0)), says("Broken."))
	// Letta asks the model again after the first, and denies the second itself.
	s.turn(r, calls("edit", whole[:45]), calls("finish", `{}`, "edit", whole), calls("edit", `{"writes":"all"}`), calls("edit", whole), says("Done."))
	assert.Equal(s, []charter.Status{charter.Fresh}, s.statuses(r))
	assert.Equal(s, "Spend $$, not $HOME.  \n\n", s.get("plan.md").Text)
}

func wrongOptions(s *scene) {
	_, err := letta.Start(s.ctx, s.c, charter.Request{Consumer: "planner"}, letta.Options{URL: s.url, Token: "another", Model: modelHandle})
	require.ErrorContains(s, err, "401 invalid websocket bearer token; check Options.URL and Options.Token")
	assert.NotContains(s, err.Error(), "another")

	s.opts.Dir = filepath.Join(s.TempDir(), "missing")
	_, err = letta.Start(s.ctx, s.c, charter.Request{Consumer: "planner"}, s.opts)
	assert.ErrorContains(s, err, "Options.Dir")
}

func example(s *scene) {
	s.play(
		calls("edit", write("plan.md", "Build tokens.\n", 0)), says("Written."),
		calls("edit", write("plan.md", "Build passkeys.\n", 1), "finish", finish), says("Revised."),
	)
	cmd := exec.CommandContext(s.ctx, "go", "run", "../../examples/letta", "-url", s.url, "-model", modelHandle)
	cmd.Env = append(os.Environ(), "LETTA_SERVER_TOKEN="+token)
	out, err := cmd.CombinedOutput()
	require.NoError(s, err, "%s", out)
	assert.Equal(s, "plan.md, version 1 (done: false): Build tokens.\nplan.md, version 2 (done: true): Build passkeys.\n", string(out))
	assert.Contains(s, s.got()[2].snapshot(), "Sign in with passkeys.")
}
