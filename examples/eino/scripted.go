package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/schema"
	"github.com/samber/lo"

	"github.com/charter/charter"
)

// planner stands in for a model, which plans by what it has been told. While it works on
// its first reply, someone changes api.md.
func planner(ctx context.Context, c *charter.Charter) scripted {
	return func(conversation []*schema.Message, _ []*schema.ToolInfo) []schema.ToolCall {
		if !slices.ContainsFunc(conversation, func(m *schema.Message) bool { return m.Role == schema.Assistant }) {
			lo.Must(c.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "Use tokens.\n", Base: 1}))
		}
		told := slices.ContainsFunc(conversation, func(m *schema.Message) bool {
			return m.Role == schema.User && strings.Contains(m.Content, "Use tokens.")
		})
		return []schema.ToolCall{
			call("edit", fmt.Sprintf(`{"writes": [{"target": "plan.md", "text": "Issue %s."}]}`, lo.Ternary(told, "tokens", "keys"))),
			call("finish", `{"summary": "Wrote the plan."}`),
		}
	}
}

// A scripted model replies with the calls that it returns.
type scripted func(conversation []*schema.Message, offered []*schema.ToolInfo) []schema.ToolCall

func (s scripted) Generate(_ context.Context, conversation []*schema.Message, opts ...model.Option) (*schema.Message, error) {
	return schema.AssistantMessage("", s(conversation, model.GetCommonOptions(nil, opts...).Tools)), nil
}

func (scripted) Stream(context.Context, []*schema.Message, ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	return nil, errors.New("a scripted model does not stream")
}

func call(name, arguments string) schema.ToolCall {
	return schema.ToolCall{ID: rand.Text(), Type: "function", Function: schema.FunctionCall{Name: name, Arguments: arguments}}
}
