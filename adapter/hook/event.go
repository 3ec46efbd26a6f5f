package hook

import (
	"encoding/json"
	"time"
)

// A kind is a moment in an agent's work, whatever a program calls it.
type kind int

const (
	ignored kind = iota
	starts
	prompted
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

	// call is the id of the tool call, and mayBeOfEdit says that its read may be
	// an edit tool's own.
	call        string
	mayBeOfEdit bool
	// unreadable is why the event is not known in full.
	unreadable error

	reads []read
	edits []edit
	// failed says that the tool reported an error.
	failed bool
	// input is the arguments of a call of one of Charter's own tools.
	input map[string]json.RawMessage
}

// A read is a file that a tool may have shown to the model.
type read struct {
	path string
	// partial says that the tool was asked for only a part.
	partial bool
	// output is what the tool showed, if the program says. The read was whole if that
	// holds the file. With exact, it is the whole file as the tool found it.
	output *string
	exact  bool
}

// An edit is what a tool is to do to one file.
type edit struct {
	path          string
	whole, delete bool
	// from names the file that apply starts from, if not this one.
	from string
	// apply is nil if the result cannot be foreseen.
	apply func(text string) (string, bool)
}

// An answer is what Charter has to say, whichever program hears it.
type answer struct {
	// text is for the model. With refuses, it is why the edit, or the stop, is refused.
	text    string
	refuses bool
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
	// editsReadFirst says that the edit tool's own read looks like the model's: see [heldReads].
	editsReadFirst bool
	// promptLimit is set for a program that gives no sign of compaction. What is
	// never cut then goes with every prompt, in up to so many bytes.
	promptLimit int
}

func dialects() map[string]dialect {
	return map[string]dialect{
		"claude-code": {event: claudeEvent, reply: claudeReply, beforeTool: "PreToolUse"},
		"codex":       {event: codexEvent, reply: codexReply, beforeTool: "PreToolUse"},
		"copilot":     {event: copilotEvent, reply: copilotReply, beforeTool: "PreToolUse"},
		"gemini":      {event: geminiEvent, reply: geminiReply, beforeTool: "BeforeTool", promptLimit: geminiPromptLimit},
		"cursor":      {event: cursorEvent, reply: cursorReply, beforeTool: "preToolUse", editsReadFirst: true},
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

func (d dialect) limit(k kind) int {
	if k == starts || k == prompted {
		return max(d.promptLimit, textLimit)
	}
	return textLimit
}
