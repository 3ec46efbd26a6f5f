package letta

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/tools"
)

// conversation is the one that each agent has from the start.
const conversation = "default"

// An agent is a run's counterpart on the server.
type agent struct {
	opts Options
	id   string

	*conn
	// attached says that this connection serves the agent's tools.
	attached bool
}

func (a *agent) runtime() runtime { return runtime{a.id, conversation} }

// connect does nothing if there is a connection.
func (a *agent) connect(ctx context.Context) (err error) {
	if a.conn != nil {
		return nil
	}
	if a.conn, err = dial(ctx, a.opts.URL, a.opts.Token); err != nil || a.opts.Dir == "" {
		return err
	}
	// In the place of a folder that is missing, Letta would silently take its own.
	if _, err := a.call(ctx, command{Type: "list_in_directory", Path: a.opts.Dir}); err != nil {
		return fmt.Errorf("checking that Options.Dir is a folder on the server's machine: %w", err)
	}
	return nil
}

// disconnect also makes the server cancel the turn.
func (a *agent) disconnect() {
	if a.conn != nil {
		a.close(net.ErrClosed)
	}
	a.conn, a.attached = nil, false
}

func (a *agent) create(ctx context.Context) error {
	if err := a.connect(ctx); err != nil {
		return err
	}
	f, err := a.call(ctx, command{Type: "agent_create", Body: parameters{Name: adapter, Model: a.opts.Model, System: systemPrompt}})
	a.id = f.Agent.ID
	return err
}

// discard deletes an agent that got no run, if it can.
func (a *agent) discard(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, _ = a.call(ctx, command{Type: "agent_delete", AgentID: a.id}) // The caller has an error to report already.
	a.disconnect()
}

func agentName(runID string) string { return "charter " + runID }

func (a *agent) nameAfter(ctx context.Context, runID string) error {
	_, err := a.call(ctx, command{Type: "agent_update", AgentID: a.id, Body: parameters{Name: agentName(runID)}})
	return err
}

func (a *agent) find(ctx context.Context, runID string) error {
	if err := a.connect(ctx); err != nil {
		return err
	}
	f, err := a.call(ctx, command{Type: "agent_list", Query: parameters{Name: agentName(runID)}})
	if err != nil {
		return err
	}
	if len(f.Agents) == 0 {
		return fmt.Errorf("%w: the Letta server has no agent named %q; use the server on which the run started, or start a new run", charter.ErrNotFound, agentName(runID))
	}
	a.id = f.Agents[0].ID
	return nil
}

// attach makes this connection the one that serves the agent.
func (a *agent) attach(ctx context.Context) error {
	if err := a.connect(ctx); err != nil || a.attached {
		return err
	}
	if err := a.enterFolder(ctx); err != nil {
		return err
	}
	// Reflection is a subagent that rewrites the memory, with a shell and no approvals.
	off := reflection{Trigger: "off", StepCount: 1}
	if _, err := a.call(ctx, command{Type: "set_reflection_settings", Runtime: a.runtime(), Scope: "local_project", Settings: off}); err != nil {
		return err
	}
	// A turn goes on if the server has not noticed that an earlier connection died.
	_, err := a.call(ctx, command{Type: "abort_message", Runtime: a.runtime()})
	a.attached = err == nil
	return err
}

// enterFolder starts the runtime where the host chose, or else in the folder
// that holds the agent's memory. Its settings become the default there.
func (a *agent) enterFolder(ctx context.Context) error {
	dir := a.opts.Dir
	if dir == "" {
		if err := a.startRuntime(ctx, ""); err != nil {
			return err
		}
		status, _, _ := lo.FindLastIndexOf(a.backlog, func(f frame) bool { return f.Type == deviceUpdate })
		memoryDir := status.Device.MemoryDir
		if dir = memoryDir[:max(strings.LastIndexAny(memoryDir, `/\`), 0)]; dir == "" {
			return errors.New("the Letta server gave the agent no memory folder; start it with --backend local, and with memory on")
		}
	}
	return a.startRuntime(ctx, dir)
}

// startRuntime offers Charter's tools and the chosen ones of Letta's. Strict
// mode makes Letta ask even before a call that it takes to be harmless.
func (a *agent) startRuntime(ctx context.Context, dir string) error {
	external := lo.Map(tools.Push.Definitions(), func(d tools.Definition, _ int) externalTool {
		return externalTool{Name: d.Name, Description: d.Description, Parameters: d.Schema}
	})
	names := lo.Map(external, func(t externalTool, _ int) string { return t.Name })
	_, err := a.call(ctx, command{Type: "runtime_start", AgentID: a.id, ConversationID: conversation, runtimeSettings: &runtimeSettings{
		Dir: dir, Mode: "strict", SkillSources: []string{}, WaitForReplay: true, ExternalTools: []toolGroup{{external}},
		ToolPolicy: toolPolicy{Toolset: toolset{Base: "none", Include: a.opts.Builtin}, Allowlist: slices.Concat(names, a.opts.Builtin)},
	}})
	return err
}

// oldestMessage names the message with which the model's conversation starts.
func (a *agent) oldestMessage(ctx context.Context) (string, error) {
	f, err := a.call(ctx, command{Type: "agent_retrieve", AgentID: a.id})
	return lo.FirstOrEmpty(f.Agent.InContext), err
}

func (a *agent) say(ctx context.Context, id, text string) error {
	message := userMessage{ID: id, Role: "user", Content: text}
	_, err := a.call(ctx, command{Type: "input", Runtime: a.runtime(), Payload: payload{Kind: "create_message", Messages: []userMessage{message}}})
	return err
}

// decide answers an approval request. A nil denial allows the call.
func (a *agent) decide(ctx context.Context, request frame, denial error) error {
	d := decision{Behavior: "allow"}
	if denial != nil {
		d = decision{Behavior: "deny", Message: denial.Error()}
	}
	return a.send(ctx, command{Type: "input", Runtime: a.runtime(), Payload: payload{Kind: "approval_response", RequestID: request.RequestID, Decision: d}})
}

// answer gives a tool request its result.
func (a *agent) answer(ctx context.Context, request frame, text string, failed bool) error {
	return a.send(ctx, command{Type: "external_tool_call_response", RequestID: request.RequestID, Result: toolResult{parts{{"text", text}}, failed}})
}
