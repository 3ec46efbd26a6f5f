package letta

import (
	"encoding/json"
	"strings"
)

// A command is a message to the server. Each type uses a few of the fields.
type command struct {
	Type      string `json:"type"`
	RequestID string `json:"request_id,omitempty"`

	AgentID        string     `json:"agent_id,omitempty"`
	ConversationID string     `json:"conversation_id,omitempty"`
	Runtime        runtime    `json:"runtime,omitzero"`
	Body           parameters `json:"body,omitzero"`
	Query          parameters `json:"query,omitzero"`
	Path           string     `json:"path,omitempty"`
	Content        string     `json:"content,omitempty"`
	Payload        payload    `json:"payload,omitzero"`
	Result         toolResult `json:"result,omitzero"`
	Scope          string     `json:"scope,omitempty"`
	Settings       reflection `json:"settings,omitzero"`
	*runtimeSettings
}

// A runtime is a conversation of an agent.
type runtime struct {
	AgentID        string `json:"agent_id"`
	ConversationID string `json:"conversation_id"`
}

type parameters struct {
	Name    string `json:"name,omitempty"`
	Model   string `json:"model,omitempty"`
	System  string `json:"system,omitempty"`
	AgentID string `json:"agent_id,omitempty"`
	DryRun  bool   `json:"dry_run,omitempty"`
}

type reflection struct {
	Trigger   string `json:"trigger"`
	StepCount int    `json:"step_count"`
}

type runtimeSettings struct {
	Dir              string      `json:"cwd,omitempty"`
	Mode             string      `json:"mode"`
	SkillSources     []string    `json:"skill_sources"`
	RecoverApprovals bool        `json:"recover_approvals"`
	WaitForReplay    bool        `json:"wait_for_replay"`
	ExternalTools    []toolGroup `json:"external_tools"`
	ToolPolicy       toolPolicy  `json:"tool_policy"`
}

type toolGroup struct {
	Tools []externalTool `json:"tools"`
}

type externalTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	// AutoBackground would let the model go on without a slow call's result.
	AutoBackground bool `json:"auto_background"`
}

type toolPolicy struct {
	Toolset   toolset  `json:"toolset"`
	Allowlist []string `json:"allowlist"`
}

type toolset struct {
	Base    string   `json:"base"`
	Include []string `json:"include,omitempty"`
}

type payload struct {
	Kind      string        `json:"kind"`
	Messages  []userMessage `json:"messages,omitempty"`
	RequestID string        `json:"request_id,omitempty"`
	Decision  decision      `json:"decision,omitzero"`
}

type userMessage struct {
	ID      string `json:"client_message_id"`
	Role    string `json:"role"`
	Content string `json:"content"`
}

type decision struct {
	Behavior string `json:"behavior"`
	Message  string `json:"message,omitempty"`
}

type toolResult struct {
	Content parts `json:"content"`
	IsError bool  `json:"is_error"`
}

type parts []part

type part struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// The types of frame that the server sends unasked, and that matter here.
const (
	approvalRequest = "control_request"
	toolRequest     = "external_tool_call_request"
	streamDelta     = "stream_delta"
	queueUpdate     = "update_queue"
	deviceUpdate    = "update_device_status"
	turnFinished    = "turn_finished"
)

// A frame is a message from the server.
type frame struct {
	Type      string `json:"type"`
	RequestID string `json:"request_id"`

	// These answer commands.
	Success  bool          `json:"success"`
	Accepted bool          `json:"accepted"`
	Error    string        `json:"error"`
	Result   string        `json:"result"`
	Agent    agentRecord   `json:"agent"`
	Agents   []agentRecord `json:"agents"`

	toolCall
	Request    toolCall `json:"request"`
	Delta      delta    `json:"delta"`
	SubagentID string   `json:"subagent_id"`
	StopReason string   `json:"stop_reason"`
	Removed    []struct {
		ID          string `json:"client_message_id"`
		Disposition string `json:"disposition"`
	} `json:"removed"`
	Device struct {
		MemoryDir string `json:"memory_directory"`
	} `json:"device_status"`
}

func (f frame) isAnswer() bool {
	return f.Type == "input_accepted" || strings.HasSuffix(f.Type, "_response")
}

func (f frame) matters() bool {
	switch f.Type {
	case approvalRequest, toolRequest, streamDelta, queueUpdate, deviceUpdate, turnFinished:
		return f.SubagentID == ""
	}
	return f.isAnswer()
}

type agentRecord struct {
	ID        string   `json:"id"`
	InContext []string `json:"in_context_message_ids"`
}

type toolCall struct {
	CallID string          `json:"tool_call_id"`
	Tool   string          `json:"tool_name"`
	Input  json.RawMessage `json:"input"`
}

// A delta is a piece of a turn's progress.
type delta struct {
	Kind     string `json:"message_type"`
	EchoOf   string `json:"otid"`
	Content  parts  `json:"content"`
	Message  string `json:"message"`
	ToolCall struct {
		ID   string `json:"tool_call_id"`
		Name string `json:"name"`
	} `json:"tool_call"`

	// These sort the calls of one reply.
	Allowed []string `json:"auto_allowed_tool_call_ids"`
	Denied  []string `json:"auto_denied_tool_call_ids"`
	Asked   []string `json:"user_input_tool_call_ids"`
}
