package letta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/tools"
)

// conversation is the one that each agent has from the start.
const conversation = "default"

// An agent is a run's counterpart on the server.
type agent struct {
	opts Options
	id   string
	// dir is where it works, once reflection is off there.
	dir string

	*conn
	// attached says that this connection serves the agent's tools.
	attached bool
}

func (a *agent) runtime() runtime { return runtime{a.id, conversation} }

// connect does nothing if there is a connection.
func (a *agent) connect(ctx context.Context) (err error) {
	if a.conn == nil {
		a.conn, err = dial(ctx, a.opts.URL, a.opts.Token)
	}
	return err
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

// attach makes this connection the one that serves the agent, and stops any turn
// that outlived an earlier one.
func (a *agent) attach(ctx context.Context) error {
	if err := a.connect(ctx); err != nil || a.attached {
		return err
	}
	if a.dir == "" {
		if err := a.stopReflection(ctx); err != nil {
			return err
		}
	} else if err := a.startRuntime(ctx, a.dir); err != nil {
		return err
	}
	_, err := a.call(ctx, command{Type: "abort_message", Runtime: a.runtime()})
	a.attached = err == nil
	return err
}

// startRuntime offers Charter's tools and the chosen ones of Letta's. In strict
// mode, no call runs unasked.
func (a *agent) startRuntime(ctx context.Context, dir string) error {
	external := lo.Map(tools.Definitions(), func(d tools.Definition, _ int) externalTool {
		return externalTool{Name: d.Name, Description: d.Description, Parameters: d.Schema}
	})
	names := lo.Map(external, func(t externalTool, _ int) string { return t.Name })
	_, err := a.call(ctx, command{Type: "runtime_start", AgentID: a.id, ConversationID: conversation, runtimeSettings: &runtimeSettings{
		Dir: dir, Mode: "strict", SkillSources: []string{}, WaitForReplay: true, ExternalTools: []toolGroup{{external}},
		ToolPolicy: toolPolicy{Toolset: toolset{Base: "none", Include: a.opts.Builtin}, Allowlist: append(names, a.opts.Builtin...)},
	}})
	return err
}

// stopReflection starts the runtime with reflection off. Letta would otherwise
// launch a subagent that rewrites the memory, with a shell and no approvals. The
// setting also becomes the default of the working folder, so that is the agent's
// own, unless the host chose one.
func (a *agent) stopReflection(ctx context.Context) error {
	if err := a.startRuntime(ctx, a.opts.Dir); err != nil {
		return err
	}
	status, _, _ := lo.FindLastIndexOf(a.backlog, func(f frame) bool { return f.Type == deviceUpdate })
	memoryDir := status.Device.MemoryDir
	dir := cmp.Or(a.opts.Dir, memoryDir[:max(strings.LastIndexAny(memoryDir, `/\`), 0)])
	if dir == "" {
		return errors.New("the Letta server gave the agent no memory folder; start it with --backend local, and with memory on")
	}
	if err := a.startRuntime(ctx, dir); err != nil {
		return err
	}
	off := reflection{Trigger: "off", StepCount: 1}
	if _, err := a.call(ctx, command{Type: "set_reflection_settings", Runtime: a.runtime(), Scope: "local_project", Settings: off}); err != nil {
		return err
	}
	a.dir = dir
	return nil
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
