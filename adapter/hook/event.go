package hook

import (
	"encoding/json"
	"time"

	"github.com/charter/charter/adapter/guard"
)

// A kind is a moment in an agent's work, whatever a program calls it.
type kind int

const (
	ignored kind = iota
	starts
	prompted
	// mentioned is a prompt with an @path, from a program that takes no answer to it.
	mentioned
	willEdit
	willCallCharter
	usedTool
	willAskModel
	willCompact
	compacted
	stops
	subagentStops
	ends
)

// An event is a program's payload in Charter's terms.
type event struct {
	kind kind
	// name is the program's own word for it.
	name string
	// agent is set in a subagent, which shares its parent's session.
	session, agent string
	dir            string
	// at is when the program says that it happened, if that tells more: see [session.heedTime].
	at time.Time

	// prompt is what the user wrote. resumed says that a start is not the conversation's first.
	prompt  string
	resumed bool

	// call is the tool call, and mayBeOfEdit says that its read may be an edit tool's own.
	call        guard.Call
	mayBeOfEdit bool
	// unreadable is why the event is not known in full.
	unreadable error
	// input is the arguments of a call of one of Charter's own tools.
	input map[string]json.RawMessage
}

// An answer is what Charter has to say, whichever program hears it.
type answer struct {
	guard.Answer
	// input, if set, replaces the tool's arguments.
	input map[string]json.RawMessage
}

// A dialect is all that differs between the programs.
type dialect struct {
	event func(payload) event
	// reply returns nil if there is nothing to say, or no way to say it.
	reply func(event, answer) *reply
	// beforeTool is the program's name for the event at which it can be denied an edit.
	beforeTool string
	// instructions are the files that the program puts before its model at a start.
	instructions instructionFiles
	// showsMentions says that it puts the file of an @path before its model.
	showsMentions bool
	// editsReadFirst says that the edit tool's own read looks like the model's: see [heldReads].
	editsReadFirst bool
	// promptLimit is set for a program that gives no sign of compaction. What is
	// never cut then goes with every prompt, in up to so many bytes.
	promptLimit int
}

func dialects() map[string]dialect {
	return map[string]dialect{
		"claude-code": {event: claudeEvent, reply: claudeReply, instructions: claudeInstructions, showsMentions: true, beforeTool: "PreToolUse"},
		"codex":       {event: codexEvent, reply: codexReply, instructions: codexInstructions, beforeTool: "PreToolUse"},
		"copilot":     {event: copilotEvent, reply: copilotReply, instructions: copilotInstructions, beforeTool: "PreToolUse"},
		"gemini":      {event: geminiEvent, reply: geminiReply, instructions: geminiInstructions, showsMentions: true, beforeTool: "BeforeTool", promptLimit: geminiPromptLimit},
		"cursor":      {event: cursorEvent, reply: cursorReply, instructions: cursorInstructions, beforeTool: "preToolUse", editsReadFirst: true},
	}
}

// sender names the program that has run another's hooks, or else that other.
func sender(hooksOf string, p payload) string {
	if hooksOf == "claude-code" && fromCopilot(p) {
		return "copilot"
	}
	return hooksOf
}

// textLimit is what every program hands to its model uncut.
const textLimit = 9000

// opening is the first event of a session whose answer reaches the model.
func (d dialect) opening() kind {
	if d.promptLimit > 0 {
		return prompted
	}
	return starts
}

func (d dialect) limit(k kind) int {
	if k == starts || k == prompted {
		return max(d.promptLimit, textLimit)
	}
	return textLimit
}
