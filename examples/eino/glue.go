package main

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/schema"
	"github.com/eino-contrib/jsonschema"
	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/betweenstep"
	"github.com/charter/charter/adapter/tools"
)

type glue struct {
	adk.BaseChatModelAgentMiddleware
	loop   *betweenstep.Loop
	failed bool // a call of the model's last reply did, so its later writes must wait
}

// equip gives an agent Charter's tools, and its news before each call of the model. That
// holds for one conversation: call loop.Forget before you start the agent on another.
func equip(cfg *adk.ChatModelAgentConfig, c *charter.Charter, loop *betweenstep.Loop) {
	g, set := &glue{loop: loop}, tools.New(c, loop.Run, &tools.Options{Style: tools.Push})
	cfg.Instruction += "\n\n" + tools.Push.Instructions()
	cfg.Handlers, cfg.ToolsConfig.ExecuteSequentially = append(cfg.Handlers, g), true
	for _, d := range tools.Push.Definitions() {
		var params jsonschema.Schema
		lo.Must0(json.Unmarshal(d.Schema, &params))
		info := &schema.ToolInfo{Name: d.Name, Desc: d.Description, ParamsOneOf: schema.NewParamsOneOfByJSONSchema(&params)}
		// Charter parses the arguments, so that bad ones get an answer and do not stop the agent.
		cfg.ToolsConfig.Tools = append(cfg.ToolsConfig.Tools, utils.NewTool(info, func(ctx context.Context, arguments string) (string, error) {
			result := set.Call(ctx, tools.Call{Name: d.Name, Arguments: arguments, AfterFailure: g.failed})
			g.failed = g.failed || result.Failed
			return result.Text, nil
		}, utils.WithUnmarshalArguments(func(_ context.Context, raw string) (any, error) { return raw, nil })))
	}
}

// BeforeModelRewriteState puts the news into the conversation, where it stays for every
// later request. Once the run has ended, it stops the agent with [charter.ErrEnded].
func (g *glue) BeforeModelRewriteState(ctx context.Context, state *adk.ChatModelAgentState, _ *adk.ModelContext) (context.Context, *adk.ChatModelAgentState, error) {
	g.failed = false
	_, err := g.loop.Step(ctx, func(_ context.Context, news string) error {
		if news != "" {
			state.Messages = append(state.Messages, schema.UserMessage(news))
		}
		return nil
	})
	return ctx, state, cmp.Or(err, g.loop.NoteTurn(ctx))
}
