package modeltest

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/samber/lo"
)

// A stream is a response in one protocol, with the ends that it may have.
type stream struct{ content, end, overloaded, invalid string }

func quote(s string) string { return string(lo.Must(json.Marshal(s))) }

// pieces streams a text in several.
func pieces(text string) []string { return lo.Compact(lo.ChunkString(text, len(text)/3+1)) }

func event(name, format string, args ...any) string {
	return fmt.Sprintf("event: %s\ndata: {\"type\":%[1]q%s}\n\n", name, fmt.Sprintf(format, args...))
}

func errorEvent(kind string) string { return "event: error\ndata: " + errorBody(kind) + "\n\n" }

func (r Response) messages(n int) stream {
	content := event("message_start", `,"message":{"id":"m","type":"message","role":"assistant","content":[],"usage":{"input_tokens":%d,"cache_read_input_tokens":%d}}`,
		r.InputTokens-CachedTokens, CachedTokens)
	index := 0
	block := func(start, delta, field, text string) {
		content += event("content_block_start", `,"index":%d,"content_block":%s`, index, start)
		content += strings.Join(lo.Map(pieces(text), func(piece string, _ int) string {
			return event("content_block_delta", `,"index":%d,"delta":{"type":%q,%q:%s}`, index, delta, field, quote(piece))
		}), "")
		content += event("content_block_stop", `,"index":%d`, index)
		index++
	}
	if r.Thinking != "" {
		block(`{"type":"thinking","thinking":"","signature":"signed"}`, "thinking_delta", "thinking", r.Thinking)
	}
	if r.Text != "" {
		block(`{"type":"text","text":""}`, "text_delta", "text", r.Text)
	}
	for i, call := range lo.Chunk(r.Calls, 2) {
		block(fmt.Sprintf(`{"type":"tool_use","id":"call_%d_%d","name":%q,"input":{}}`, n, i, call[0]), "input_json_delta", "partial_json", call[1])
	}
	reason := quote(lo.If(r.End == OutOfTokens, "max_tokens").ElseIf(len(r.Calls) > 0, "tool_use").Else("end_turn"))
	if r.Declined != "" {
		reason = `"refusal","stop_details":{"type":"refusal","category":"cyber","explanation":` + quote(r.Declined) + "}"
	}
	end := event("message_delta", `,"delta":{"stop_reason":%s},"usage":{"output_tokens":%d}`, reason, OutputTokens) + event("message_stop", "")
	return stream{content, end, errorEvent("overloaded_error"), errorEvent("invalid_request_error")}
}

func (r Response) responses(n int) stream {
	content := event("response.created", `,"response":{"id":"r","status":"in_progress","output":[]}`)
	item := func(format string, args ...any) {
		content += event("response.output_item.done", `,"item":{%s}`, fmt.Sprintf(format, args...))
	}
	if r.Thinking != "" {
		item(`"type":"reasoning","id":"rs_%d","summary":[],"encrypted_content":"signed"`, n)
	}
	if r.Text != "" {
		item(`"type":"message","id":"msg_%d","role":"assistant","content":[{"type":"output_text","text":%s}]`, n, quote(r.Text))
	}
	if r.Declined != "" {
		item(`"type":"message","id":"msg_%d","role":"assistant","content":[{"type":"refusal","refusal":%s}]`, n, quote(r.Declined))
	}
	for i, call := range lo.Chunk(r.Calls, 2) {
		item(`"type":"function_call","id":"fc_%d_%d","call_id":"call_%[1]d_%d","name":%q,"arguments":%s`, n, i, call[0], quote(call[1]))
	}
	status, details := "completed", "null"
	if r.End == OutOfTokens {
		status, details = "incomplete", `{"reason":"max_output_tokens"}`
	}
	end := event("response."+status, `,"response":{"status":%q,"incomplete_details":%s,"usage":{"input_tokens":%d,"output_tokens":%d,"input_tokens_details":{"cached_tokens":%d}}}`,
		status, details, r.InputTokens, OutputTokens, CachedTokens)
	failed := event("response.failed", `,"response":{"status":"failed","error":{"code":"server_error","message":"scripted fault for %s"}}`, Key)
	return stream{content, end, failed, errorEvent("invalid_request_error")}
}

// Chunk is one event of Chat Completions, with the given fields in its choice.
func Chunk(fields string) string {
	return `data: {"id":"c","object":"chat.completion.chunk","choices":[{"index":0,` + fields + "}]}\n\n"
}

// chat has DeepSeek's reasoning, and Gemini's signature on the first call.
func (r Response) chat(n int) stream {
	var content string
	delta := func(format string, args ...any) { content += Chunk(`"delta":{` + fmt.Sprintf(format, args...) + "}") }
	for _, piece := range pieces(r.Thinking) {
		delta(`"reasoning_content":%s`, quote(piece))
	}
	delta(`"role":"assistant","content":%s,"refusal":%s,"reasoning_content":null`, quote(r.Text), quote(r.Declined))
	for i, call := range lo.Chunk(r.Calls, 2) {
		signature := lo.Ternary(i == 0 && r.Thinking != "", `,"extra_content":{"google":{"thought_signature":"signed"}}`, "")
		delta(`"tool_calls":[{"index":%d,"id":"call_%d_%[1]d","type":"function","function":{"name":%[3]q}%s}]`, i, n, call[0], signature)
		for _, piece := range pieces(call[1]) {
			delta(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, quote(piece))
		}
	}
	reason := lo.If(r.End == OutOfTokens, "length").ElseIf(len(r.Calls) > 0, "tool_calls").Else("stop")
	usage := fmt.Sprintf(`data: {"id":"c","choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d}}}`,
		r.InputTokens, OutputTokens, CachedTokens)
	end := Chunk(`"delta":{},"finish_reason":`+quote(reason)) + usage + "\n\ndata: [DONE]\n\n"
	return stream{content, end, errorEvent("server_error"), errorEvent("invalid_request_error")}
}
