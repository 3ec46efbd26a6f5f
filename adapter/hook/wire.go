package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/samber/lo"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/guard"
)

// A payload has the fields that any of the programs sends.
type payload struct {
	Event    string          `json:"hook_event_name"`
	Session  string          `json:"session_id"`
	Agent    string          `json:"agent_id"`
	Dir      string          `json:"cwd"`
	Tool     string          `json:"tool_name"`
	Input    json.RawMessage `json:"tool_input"`
	Response json.RawMessage `json:"tool_response"`
	Call     string          `json:"tool_use_id"`
	Prompt   string          `json:"prompt"`
	// Source is why a session starts.
	Source string `json:"source"`

	// Error holds the output of a command that failed.
	Error *string `json:"error"`

	// Only Codex sends this. It is the session's id, but in a subagent.
	Thread string `json:"thread_id"`

	// Copilot CLI sends these, and never Claude Code's PermissionMode.
	Timestamp   json.RawMessage `json:"timestamp"`
	ParentAgent string          `json:"parent_agent_id"`
	Result      struct {
		Text string `json:"text_result_for_llm"`
	} `json:"tool_result"`
	PermissionMode string `json:"permission_mode"`

	// Only Cursor sends these.
	CursorVersion string   `json:"cursor_version"`
	Conversation  string   `json:"conversation_id"`
	Roots         []string `json:"workspace_roots"`
	Status        string   `json:"status"`
	Output        string   `json:"tool_output"`
}

const maxPayload = 4 * charter.MaxFileSize

// readPayload heeds a byte-order mark, which PowerShell puts first. With an error,
// it returns the fields that came before the fault.
func readPayload(in io.Reader) (payload, error) {
	decoder := json.NewDecoder(transform.NewReader(io.LimitReader(in, int64(maxPayload)), unicode.BOMOverride(transform.Nop)))
	fields := map[string]json.RawMessage{}
	start, err := decoder.Token()
	if err == nil && start != json.Delim('{') {
		err = errors.New("it is not a JSON object")
	}
	for err == nil {
		var name json.Token
		var value json.RawMessage
		if name, err = decoder.Token(); err != nil || name == json.Delim('}') {
			break
		}
		if err = decoder.Decode(&value); err == nil {
			fields[fmt.Sprint(name)] = value
		}
	}
	whole, _ := json.Marshal(fields) // Each value is valid JSON.
	return decoded[payload](whole), err
}

// understand takes what [readPayload] returns. An event that cannot be understood
// is taken for an edit, unless what can be read of it shows otherwise.
func (d dialect) understand(p payload, err error) event {
	e := d.event(p)
	switch {
	case p.Event == "" && e.kind == ignored:
		p.Event = d.beforeTool
		return d.event(p).asUnreadableEdit(cmp.Or(err, errors.New("it names no event")))
	case p.Event == d.beforeTool && p.Tool == "":
		return e.asUnreadableEdit(cmp.Or(err, errors.New("it names no tool")))
	case e.kind == willEdit && slices.ContainsFunc(e.call.Edits, func(e guard.Edit) bool { return e.Path == "" }):
		return e.asUnreadableEdit(cmp.Or(err, errors.New("the edit names no file")))
	case err != nil && (e.kind != willEdit || len(e.call.Edits) == 0):
		e.kind = ignored // Half a read must not count as a whole one.
	}
	e.unreadable = err
	return e
}

func (e event) asUnreadableEdit(cause error) event {
	e.kind, e.unreadable = willEdit, cause
	return e
}

// arguments are those of the programs' file and shell tools.
type arguments struct {
	FilePath     string `json:"file_path"`
	NotebookPath string `json:"notebook_path"`
	Path         string `json:"path"`

	Content *string `json:"content"`
	replacement
	Edits []replacement `json:"edits"`

	Offset    float64 `json:"offset"`
	Limit     float64 `json:"limit"`
	StartLine float64 `json:"start_line"`
	EndLine   float64 `json:"end_line"`

	Command string `json:"command"`
	DirPath string `json:"dir_path"`
}

// decoded returns as much of raw as has the expected shape.
func decoded[T any](raw json.RawMessage) (value T) {
	if err := json.Unmarshal(raw, &value); err != nil && !errors.As(err, new(*json.UnmarshalTypeError)) {
		return *new(T)
	}
	return value
}

func (a arguments) file() string { return cmp.Or(a.FilePath, a.NotebookPath, a.Path) }

// read is that of a tool whose Offset is the first line, counted from 1.
func (a arguments) read() guard.Read {
	first := max(int(a.Offset), 1)
	return guard.Read{Path: a.file(), First: first, Last: lo.Ternary(a.Limit > 0, first+int(a.Limit)-1, 0)}
}

// write is the edit of a tool that is given a file's whole content.
func (a arguments) write() guard.Edit {
	if a.Content == nil {
		return guard.Edit{Path: a.file()}
	}
	return guard.Write(a.file(), *a.Content)
}

// replace is the edit of a tool that is given strings to replace.
func (a arguments) replace() guard.Edit {
	steps := a.Edits
	if len(steps) == 0 {
		steps = []replacement{a.replacement}
	}
	return guard.Edit{Path: a.file(), Apply: func(text string) (_ string, known bool) {
		for _, step := range steps {
			if text, known = step.apply(text); !known {
				return "", false
			}
		}
		return text, true
	}}
}

type replacement struct {
	Old        string `json:"old_string"`
	New        string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all"`
	Multiple   bool   `json:"allow_multiple"`
}

// apply cannot tell the result if the old string is not there as it stands: the
// tool may fail, or find it in a looser way.
func (r replacement) apply(text string) (string, bool) {
	old, oldErr := charter.Decode([]byte(r.Old))
	replaced, newErr := charter.Decode([]byte(r.New))
	switch {
	case oldErr != nil || newErr != nil:
		return "", false
	case old == "":
		return replaced, strings.TrimSpace(text) == ""
	case r.ReplaceAll || r.Multiple:
		return strings.ReplaceAll(text, old, replaced), strings.Contains(text, old)
	}
	return strings.Replace(text, old, replaced, 1), strings.Count(text, old) == 1
}

// A reply has the fields that any of the programs reads. Each dialect sets only
// its own, as Codex ignores a denial that has a field it does not know.
type reply struct {
	Decision string    `json:"decision,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	Specific *specific `json:"hookSpecificOutput,omitempty"`

	// Only Copilot CLI reads these.
	AdditionalContext string                     `json:"additionalContext,omitempty"`
	ModifiedArgs      map[string]json.RawMessage `json:"modifiedArgs,omitempty"`

	// Only Cursor reads these.
	Context      string `json:"additional_context,omitempty"`
	Permission   string `json:"permission,omitempty"`
	AgentMessage string `json:"agent_message,omitempty"`
	UserMessage  string `json:"user_message,omitempty"`
	Followup     string `json:"followup_message,omitempty"`
}

type specific struct {
	Event        string                     `json:"hookEventName"`
	Context      string                     `json:"additionalContext,omitempty"`
	Decision     string                     `json:"permissionDecision,omitempty"`
	Reason       string                     `json:"permissionDecisionReason,omitempty"`
	UpdatedInput map[string]json.RawMessage `json:"updatedInput,omitempty"`
	ToolInput    map[string]json.RawMessage `json:"tool_input,omitempty"`
}

// event has what all the programs say in the same way.
func (p payload) event(k kind) event {
	return event{
		kind: k, name: p.Event, session: p.Session, agent: p.Agent, dir: p.Dir,
		prompt: p.Prompt, resumed: p.Source == "resume" || p.Source == "compact", call: guard.Call{ID: p.Call},
	}
}

// ofCharter completes the event of one of Charter's own tools, which records its own reads and writes.
func (e event) ofCharter(p payload) event {
	if e.kind == willEdit {
		e.kind, e.input = willCallCharter, decoded[map[string]json.RawMessage](p.Input)
	}
	return e
}

// unanswered completes the event of a prompt whose answer would reach no model.
func (e event) unanswered() event {
	e.kind = lo.Ternary(strings.Contains(e.prompt, "@"), mentioned, ignored)
	return e
}
