package tools

import (
	"context"
	"fmt"
	"sync"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/toolcall"
)

// A Style says how news reaches the model, and so which tools it is offered.
type Style int

const (
	// Pull is for a model that asks for news. It has list_documents, read_document,
	// refresh, take_work, claim, release, submit, rebase and explain.
	Pull Style = iota
	// Push is for a model whose host brings it the news before each step. It has
	// list, read, take_work, claim, edit, rebase and finish.
	Push
)

// A builtin is one of Charter's tools, for any set.
type builtin struct {
	Definition
	do func(*Set, context.Context, Call) (Result, error)
}

func define[Args any](name string, readOnly bool, do func(*Set, context.Context, Call, Args) (Result, error), description string) builtin {
	arguments := lo.Must(toolcall.ArgumentsOf[Args](name))
	return builtin{Definition{name, description, arguments.Schema, readOnly}, func(s *Set, ctx context.Context, call Call) (Result, error) {
		args, err := arguments.Decode(call.Arguments)
		if err != nil {
			return Result{}, err
		}
		return do(s, ctx, call, args)
	}}
}

// names are those that differ between the styles.
type names struct{ list, read, write string }

func (st Style) names() names {
	if st == Push {
		return names{"list", "read", "edit"}
	}
	return names{"list_documents", "read_document", "submit"}
}

// builtins are made on first use, since schemas would slow the start of every hook.
var builtins = sync.OnceValue(func() map[Style][]builtin { return map[Style][]builtin{Pull: Pull.build(), Push: Push.build()} })

func (st Style) tools() []builtin { return builtins()[st] }

func (st Style) build() []builtin {
	const reads, writes = true, false
	n := st.names()
	list := define(n.list, reads, (*Set).list, "List documents, with their versions and sizes. It gives no text, so you rely on none of them.")
	read := define(n.read, reads, (*Set).read, "Read a target, or its outline, with its version. Of a large document, read the outline and then sections.")
	claim := define("claim", writes, (*Set).claim, "Reserve a scope, so that no one else writes there until you release it or finish. Use it for long or contested work.")
	take := define("take_work", writes, (*Set).takeWork, "Take on a work item, by default the next that is ready. Call it only if you have no task, and are to pick one up.")
	rebase := define("rebase", writes, (*Set).rebase, "After a refused "+n.write+", see your text merged with the other side's change. Then call it with apply, if that is right.")
	const write = "Create, replace or delete targets. All of it is applied, or none."
	if st == Push {
		return []builtin{
			list, read, take, claim, define(n.write, writes, (*Set).edit, write), rebase,
			define("finish", writes, (*Set).finish, "Complete your task, once all your edits have been accepted. It is refused if what you relied on has changed."),
		}
	}
	return []builtin{
		list, read,
		define("refresh", reads, (*Set).refresh, "Get what changed since you last looked, with authors and diffs, and any context that is still waiting."),
		take, claim, define("release", writes, (*Set).release, "Give up one of your claims."),
		define(n.write, writes, (*Set).submit, write+" With done, it also completes your task."), rebase,
		define("explain", reads, (*Set).explain, "Show what you have read, rely on and have claimed, and whether your work still holds. It does not replace refresh."),
	}
}

// Definitions describes the style's tools, always in the same words and order.
func (st Style) Definitions() []Definition {
	return lo.Map(st.tools(), func(t builtin, _ int) Definition { return t.Definition })
}

// Instructions tell a model how to work with the style's tools.
func (st Style) Instructions() string {
	news := `Call refresh after a long step, before a decision, and whenever a packet ends with "more is waiting".`
	finish := "submit with done"
	if st == Push {
		news = "Your standing documents are kept current, and other changes reach you before each step: you never have to ask, even where a packet says to refresh."
		finish = "call finish"
	}
	return fmt.Sprintf(instructions, news, st.names().write, finish)
}

const instructions = `Charter holds this project's shared documents, which people and other agents change while you work. %s A write is refused if it would undo someone's change, or rests on text that has changed since you saw it.

- Read a text before you replace it. You rely on what you read, so read only the sections that you need.
- Write with %s, naming as base the version that you edited, and only after you have seen the results of your earlier calls.
- A refusal applies nothing and loses nothing. It shows what changed and says what to do: do that, and do not work around it.
- When the task is done, %s. Nothing else completes it.

A target is a document (api.md), a section with its subsections (api.md#Auth), a front-matter field (api.md#@status) or a declaration in source code (auth.go#Renew).`
