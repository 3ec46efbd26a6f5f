package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
)

// A Request is what reached the model, in any protocol.
type Request struct {
	Path, Body string
	At         time.Time
	// Key is the one that came with it, if any.
	Key string
	// Tools is the JSON of their definitions.
	Tools string
	// System and Conversation are the texts of the system prompt and of the
	// messages, in order. Latest are those after the model's last reply.
	System, Conversation, Latest Texts
}

// Tokens is what the server counts for it.
func (r Request) Tokens() int {
	return CachedTokens + len(r.Tools+r.System.String()+r.Conversation.String())/4
}

// Texts are the blocks of a request.
type Texts []string

func (t Texts) String() string { return strings.Join(t, "") }

// A block is a message, or a part of one.
type block struct {
	Role, Type, ID, Text string
	Content              blocks
	Input                json.RawMessage
	ToolUseID            string  `json:"tool_use_id"`
	ToolCallID           string  `json:"tool_call_id"`
	ToolCalls            []block `json:"tool_calls"`
	Function             struct{ Arguments string }
}

// An item is what the Responses API has in place of a message.
type item struct {
	Type, Role, Arguments, Output string
	CallID                        string `json:"call_id"`
	Content                       blocks
}

// asMessages puts items in the form of Chat Completions.
func asMessages(items []item) (messages []block) {
	for _, it := range items {
		switch it.Type {
		case "reasoning":
		case "function_call":
			if lo.LastOrEmpty(messages).Role != "assistant" {
				messages = append(messages, block{Role: "assistant"})
			}
			last := &messages[len(messages)-1]
			last.ToolCalls = append(last.ToolCalls, block{ID: it.CallID, Input: json.RawMessage(it.Arguments)})
		case "function_call_output":
			messages = append(messages, block{Role: "tool", ToolCallID: it.CallID, Text: it.Output})
		default:
			messages = append(messages, block{Role: it.Role, Content: it.Content})
		}
	}
	return messages
}

// blocks may also be written as one string.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*b = make(blocks, 1)
		return json.Unmarshal(data, &(*b)[0].Text)
	}
	return json.Unmarshal(data, (*[]block)(b))
}

// all returns b and the blocks within it.
func (b block) all() []block {
	return append([]block{b}, lo.FlatMap(slices.Concat(b.Content, b.ToolCalls), func(part block, _ int) []block { return part.all() })...)
}

func (b block) texts() Texts {
	return lo.Compact(lo.Map(b.all(), func(part block, _ int) string { return part.Text + string(part.Input) + part.Function.Arguments }))
}

func parse(body []byte) (Request, error) {
	var wire struct {
		Tools                json.RawMessage
		System, Instructions blocks
		Input                []item
		Messages             []block
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	wire.System, wire.Messages = append(wire.System, wire.Instructions...), append(wire.Messages, asMessages(wire.Input)...)
	r := Request{Body: string(body), Tools: string(wire.Tools), System: block{Content: wire.System}.texts()}
	for _, m := range wire.Messages {
		if m.Role == "system" {
			r.System = m.texts()
			continue
		}
		r.Conversation = append(r.Conversation, m.texts()...)
		r.Latest = lo.Ternary(m.Role == "assistant", nil, append(r.Latest, m.texts()...))
	}
	return r, check(wire.Messages)
}

// check holds a conversation to rules that the providers enforce.
func check(messages []block) error {
	var unanswered []string
	for _, b := range (block{Content: messages}).all() {
		arguments, answers := string(b.Input)+b.Function.Arguments, cmp.Or(b.ToolUseID, b.ToolCallID)
		switch {
		case b.ID != "" && (!json.Valid([]byte(arguments)) || arguments[0] != '{'):
			return fmt.Errorf("the arguments of %s are no object", b.ID)
		case b.ID != "":
			unanswered = append(unanswered, b.ID)
		case answers != "" && answers != lo.FirstOrEmpty(unanswered):
			return fmt.Errorf("the result for %s answers no call", answers)
		case answers != "":
			unanswered = unanswered[1:]
		case b.Role == "assistant" && len(unanswered) > 0:
			return fmt.Errorf("%s have no results", unanswered)
		case b.Type == "text" && strings.TrimSpace(b.Text) == "", b.Role != "" && len(b.texts()) == 0:
			return errors.New("a message or a text is empty")
		}
	}
	if len(unanswered) > 0 || lo.LastOrEmpty(messages).Role == "assistant" {
		return errors.New("the conversation ends with the model's own reply")
	}
	return nil
}
