package letta_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/letta"
)

func TestFaults(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	if s == nil {
		return
	}
	for name, unnoticed := range map[string]bool{"": false, ", and the server does not notice": true} {
		s.scenes(t, "a write's result is lost"+name, func(s *scene) { lostResult(s, unnoticed) })
		s.scenes(t, "a call is lost"+name, func(s *scene) { lostCall(s, unnoticed) })
	}
	for name, at := range map[string]string{"the message": `"create_message"`, "its receipt": `"input_accepted"`, "a memory file": `"write_memory_file"`} {
		s.scenes(t, name+" is lost", func(s *scene) { lostStart(s, at) })
	}
	s.scenes(t, "Letta compacts in a turn", compactionInTurn)
	s.scenes(t, "another client compacts", compactionByAnother)
	s.scenes(t, "a second runner takes over, and replaces nothing blind", takenOver)
	s.scenes(t, "a turn that is stopped can go on", stoppedTurns)
	s.scenes(t, "the host and the server crash", crash)
}

var appendLine = write("log.md#Log", "## Log\n\nFirst.\nSecond.\n", 1)

func (s *scene) startWithLog() *letta.Runner {
	s.put("log.md", "## Log\n\nFirst.\n")
	_, err := s.c.Subscribe(s.ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: "log.md"})
	require.NoError(s, err)
	return s.start()
}

func lostResult(s *scene, unnoticed bool) {
	r := s.startWithLog()
	s.relay.cut.Store(&cut{at: `"external_tool_call_response"`, unnoticed: unnoticed, then: s.changeAuth})
	reply, got := s.turn(r, calls("edit", appendLine), calls("edit", appendLine), calls("finish", finish), says("Done."))
	assert.Contains(s, got[1].latest(), "It made version 2 of log.md.")
	assert.Contains(s, got[1].news(), "+Sign in with passkeys.")
	assert.Contains(s, got[1].snapshot(), "Sign in with passkeys.")
	assert.Contains(s, got[2].latest(), "has not been applied again")
	assert.Equal(s, 2, s.get("log.md").Version)
	assert.True(s, reply.Done)
}

func lostCall(s *scene, unnoticed bool) {
	r := s.startWithLog()
	s.relay.cut.Store(&cut{at: `"control_request"`, unnoticed: unnoticed, then: s.changeAuth})
	_, got := s.turn(r, calls("edit", write("log.md", "From before the change.\n", 1)), calls("edit", appendLine), says("Done."))
	assert.Contains(s, got[1].news(), "+Sign in with passkeys.")
	assert.Equal(s, []charter.Status{charter.Fresh}, s.statuses(r))
	assert.Equal(s, "## Log\n\nFirst.\nSecond.\n", s.get("log.md").Text)
}

func lostStart(s *scene, at string) {
	r := s.start()
	s.changeAuth()
	c := &cut{at: at, then: func() {}}
	s.relay.cut.Store(c)
	_, err := r.Turn(s.ctx, task)
	require.NoError(s, err)
	require.Greater(s, c.seen.Load(), int32(1), "nothing was cut and sent again")
	last := lo.LastOrEmpty(s.got())
	assert.Contains(s, last.latest(), task)
	assert.Contains(s, last.snapshot(), "Sign in with passkeys.")
	assert.Equal(s, 2, s.knows(r)["api.md"])
}

// largeWithSmall is a document of which only a section can be in the model's context.
func (s *scene) largeWithSmall() (read, edit step) {
	s.put("large.md", "# Large\n\n## Small\n\nRemember me.\n\n## Rest\n\n"+lines("Rest", 2*letta.MemoryBytes))
	return calls("read", `{"target":"large.md#Small"}`), calls("edit", write("large.md#Small", "## Small\n\nNew.\n\n", 1))
}

func compactionInTurn(s *scene) {
	read, edit := s.largeWithSmall()
	overflow := fails("This model's maximum context length is 128000 tokens. However, your messages resulted in 200000 tokens.")
	r := s.start()
	_, got := s.turn(r,
		read, overflow,
		// The read never reached the model. The memory did.
		calls("edit", write("plan.md", "Build tokens.\n", 0)), edit,
		read, edit, says("Done."),
	)
	require.Contains(s, got[2].conversation(), summary)
	require.NotContains(s, got[2].conversation(), "Remember me.")
	assert.Equal(s, []charter.Status{charter.Fresh, charter.RefreshRequired, charter.Fresh}, s.statuses(r))
}

func compactionByAnother(s *scene) {
	read, edit := s.largeWithSmall()
	r := s.start()
	s.turn(r, read, says("Read."))
	s.ask(s.T, "conversation_compact", `"conversation_id":"default","body":{"agent_id":"`+r.AgentID()+`","compaction_settings":{"mode":"all"}}`)
	_, got := s.turn(r, edit, says("Refused."))
	require.NotContains(s, got[0].conversation(), "Remember me.")
	assert.Equal(s, []charter.Status{charter.RefreshRequired}, s.statuses(r))
}

func takenOver(s *scene) {
	read, edit := s.largeWithSmall()
	first := s.start()
	s.turn(first, read, says("Read."))
	s.ask(s.T, "conversation_compact", `"conversation_id":"default","body":{"agent_id":"`+first.AgentID()+`","compaction_settings":{"mode":"all"}}`)
	second, err := letta.Resume(s.ctx, s.c, first.ID(), s.opts)
	require.NoError(s, err)
	defer second.Close()

	intrude := func() {
		_, err := first.Turn(s.ctx, task)
		assert.ErrorIs(s, err, letta.ErrTakenOver)
	}
	_, got := s.turn(second, meanwhile(intrude, edit), read, edit, says("Done."))
	assert.Contains(s, got[1].latest(), "is no longer before you")
	assert.Equal(s, []charter.Status{charter.Fresh}, s.statuses(second))
}

func stoppedTurns(s *scene) {
	s.opts.MaxSteps, s.opts.Patience = 2, time.Second
	r := s.start()
	list := calls("list", `{}`)

	s.play(list, list, list)
	_, err := r.Turn(s.ctx, task)
	require.ErrorIs(s, err, letta.ErrSteps)
	assert.Len(s, s.got(), 2)

	ctx, cancel := context.WithCancel(s.ctx)
	s.play(meanwhile(cancel, calls("finish", finish)))
	_, err = r.Turn(ctx, task)
	require.ErrorIs(s, err, context.Canceled)

	s.play(fails("no such model"))
	_, err = r.Turn(s.ctx, task)
	require.ErrorContains(s, err, "no such model")
	assert.NotContains(s, err.Error(), "run_id")

	s.relay.down.Store(true)
	_, err = r.Turn(s.ctx, task)
	require.ErrorContains(s, err, "no connection to the Letta server")
	s.relay.down.Store(false)

	assert.Empty(s, s.statuses(r))
	reply, _ := s.turn(r, calls("finish", finish), says("Done."))
	assert.True(s, reply.Done)
}

func crash(s *scene) {
	r := s.startWithLog()
	ctx, cancel := context.WithCancel(s.ctx)
	s.relay.cut.Store(&cut{at: `"external_tool_call_response"`, then: func() { s.kill(); cancel() }})
	s.play(calls("edit", appendLine))
	_, err := r.Turn(ctx, task)
	require.Error(s, err)
	s.changeAuth()
	s.launch(s.T)

	r, err = letta.Resume(s.ctx, s.c, r.ID(), s.opts)
	require.NoError(s, err)
	defer r.Close()
	reply, got := s.turn(r, calls("edit", appendLine, "finish", finish), says("Done."))
	assert.Equal(s, 2, strings.Count(got[0].conversation(), task), "the conversation goes on")
	assert.Contains(s, got[0].snapshot(), "Sign in with passkeys.")
	assert.Equal(s, 2, s.get("log.md").Version)
	assert.True(s, reply.Done)

	other, err := s.c.Start(s.ctx, charter.Request{Consumer: "planner"}, charter.NewTransport(
		charter.Capabilities{Adapter: "other", Mode: charter.Pull}, func(context.Context, charter.Packet) error { return nil }))
	require.NoError(s, err)
	_, err = letta.Resume(s.ctx, s.c, other.ID(), s.opts)
	assert.ErrorIs(s, err, charter.ErrNotFound)
}
