package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	sdk "github.com/openai/openai-go/v3"
	"github.com/samber/lo"

	"github.com/charter/charter/adapter/managed"
)

// reasoning is what servers add to Chat Completions, and refuse to go on without.
// Each gets back only the fields that it has sent, as others refuse those.
type reasoning struct {
	// Content is DeepSeek's and Kimi's.
	Content *string `json:"reasoning_content,omitempty"`
	// Details are OpenRouter's.
	Details []detail `json:"reasoning_details,omitempty"`
	// Signatures are Gemini's: the extra_content of each call, by its place.
	Signatures map[int]json.RawMessage `json:"signatures,omitempty"`
}

type detail struct {
	Type      string `json:"type"`
	Index     int    `json:"index"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Text      string `json:"text,omitempty"`
	Summary   string `json:"summary,omitempty"`
	Signature string `json:"signature,omitempty"`
	Data      string `json:"data,omitempty"`
}

func (r *reasoning) add(delta sdk.ChatCompletionChunkChoiceDelta) {
	var piece reasoning
	_ = json.Unmarshal([]byte(delta.RawJSON()), &piece) // A field of another shape is none of these.
	if piece.Content != nil {
		r.Content = new(lo.FromPtr(r.Content) + *piece.Content)
	}
	for _, d := range piece.Details {
		r.addDetail(d)
	}
}

// addDetail joins the pieces of a text, since a signature is over the whole.
func (r *reasoning) addDetail(d detail) {
	if last, ok := lo.Last(r.Details); !ok || last.Type != d.Type || last.Index != d.Index || last.Signature != "" || d.Data != "" {
		r.Details = append(r.Details, d)
		return
	}
	last := &r.Details[len(r.Details)-1]
	last.Text, last.Summary, last.Signature = last.Text+d.Text, last.Summary+d.Summary, d.Signature
}

func (r *reasoning) sign(call int, signature json.RawMessage) {
	if signature != nil {
		r.Signatures = lo.Assign(r.Signatures, map[int]json.RawMessage{call: signature})
	}
}

func (r *reasoning) encoded() json.RawMessage {
	if r.Content == nil && r.Details == nil && r.Signatures == nil {
		return nil
	}
	encoded, _ := json.Marshal(r) // All of it was read from JSON.
	return encoded
}

// reasoningsOf returns that of each turn's reply.
func reasoningsOf(turns []managed.Turn) ([]reasoning, error) {
	all := make([]reasoning, len(turns))
	for i, turn := range turns {
		if encoded := lo.FromPtr(turn.Reply).Reasoning; encoded != nil {
			if err := json.Unmarshal(encoded, &all[i]); err != nil {
				return nil, fmt.Errorf("the reasoning of reply %d: %w", i+1, err)
			}
		}
	}
	// A server that gives content wants it with every reply, and Kimi takes no empty one.
	if slices.ContainsFunc(all, func(r reasoning) bool { return r.Content != nil }) {
		for i := range all {
			all[i].Content = new(cmp.Or(lo.FromPtr(all[i].Content), " "))
		}
	}
	return all, nil
}

func (r *reasoning) attach(message *sdk.ChatCompletionAssistantMessageParam) {
	fields := map[string]any{}
	if r.Content != nil {
		fields["reasoning_content"] = *r.Content
	}
	if r.Details != nil {
		fields["reasoning_details"] = r.Details
	}
	message.SetExtraFields(fields)
	for i, call := range message.ToolCalls {
		if signature, ok := r.Signatures[i]; ok {
			call.OfFunction.SetExtraFields(map[string]any{"extra_content": signature})
		}
	}
}
