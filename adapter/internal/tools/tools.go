// Package tools holds the tools of a model whose runner brings it the news
// unasked: list, read, claim, edit, rebase and finish.
package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/pull"
)

// Instructions tell a model how to work with the tools.
const Instructions = `Charter holds this project's shared documents, which people and other agents change while you work. Your standing documents are kept current, and other changes reach you before each step: you never have to ask, even where a packet says to refresh. A write is refused if it would undo someone's change, or rests on text that has changed since you saw it.

- Read a text before you replace it. You rely on what you read, so read only the sections that you need.
- Write with edit, naming as base the version that you edited.
- A refusal applies nothing and loses nothing. It shows what changed and says what to do: do that, and do not work around it.
- When the task is done, call finish. Nothing else completes it.

A target is a document (api.md), a section with its subsections (api.md#Auth) or a front-matter field (api.md#@status).`

// The names of the tools.
const (
	List   = "list"
	Read   = "read"
	Claim  = "claim"
	Edit   = "edit"
	Rebase = "rebase"
	Finish = "finish"
)

// Names are those of Charter's own tools.
func Names() []string { return []string{List, Read, Claim, Edit, Rebase, Finish} }

// IsOwn reports whether a tool is one of Charter's.
func IsOwn(tool string) bool { return slices.Contains(Names(), tool) }

// OnlyReads reports whether a tool is one of Charter's that change nothing.
func OnlyReads(tool string) bool { return tool == List || tool == Read }

// MinResultBytes is the least that [Call.MaxBytes] should be, if it is set.
const MinResultBytes = 1 << 10

// A Call is a model's request for a tool.
type Call struct {
	// ID is the same if the call is delivered again, and otherwise unique in the run.
	ID   string
	Name string
	// Arguments are the JSON as the model wrote it.
	Arguments string
	// ManifestID names the last delivery that the model had when it made the
	// call. A write is judged by it.
	ManifestID string
	// Holds, if set, reports whether the model then had text of a document before
	// it. If not, an edit may not replace any.
	Holds func(documentID string) bool
	// MaxBytes limits the result's text; 0 is no limit. A document is never cut to fit.
	MaxBytes int
	// AfterFailure says that an earlier call of the same reply failed. The model
	// did not know that, so only a list or a read is carried out.
	AfterFailure bool

	// Run is set by [Box.Do], for the tool.
	Run *charter.Run
}

// A Result is the answer to a [Call].
type Result struct {
	// Text is for the model. Charter's own words come first, so that nothing
	// quoted can pass for them.
	Text   string
	Failed bool
	// Packet is the delivery that Text ends with, if any. The caller
	// acknowledges it, once the model is sure to get Text.
	Packet *charter.Packet
	// Verdict is set if a proposal or a claim was judged.
	Verdict *charter.RunFreshness
	// Done says that the call completed the run.
	Done bool
}

func say(format string, args ...any) Result { return Result{Text: fmt.Sprintf(format, args...)} }

// A Box serves one run's tool calls, one at a time.
type Box struct {
	c     *charter.Charter
	run   *charter.Run
	caps  charter.Capabilities
	tools []Tool

	mu sync.Mutex
	// offered is the merge that the model was last shown, and may apply.
	offered *charter.Proposal
}

// New returns the tools for a run, and any further ones after them. adapter is
// the name in manifests.
func New(c *charter.Charter, run *charter.Run, adapter string, further ...Tool) *Box {
	b := &Box{c: c, run: run, caps: charter.Capabilities{Adapter: adapter, Mode: charter.Pull}}
	b.tools = append(b.own(), further...)
	return b
}

// Definitions describes Charter's own tools, always in the same words and order.
func Definitions() []Definition {
	return lo.Map(new(Box).own(), func(t Tool, _ int) Definition { return t.Definition })
}

func (b *Box) own() []Tool {
	return []Tool{
		lo.Must(Define(List, "List documents, with their versions and sizes. It gives no text, so you rely on none of them.", b.list)),
		lo.Must(Define(Read, "Read a target, or its outline, with its version. Of a large document, read the outline and then sections.", b.read)),
		lo.Must(Define(Claim, "Reserve a scope, so that no one else writes there until you release it or finish. Use it for long or contested work.", b.claim)),
		lo.Must(Define(Edit, "Create, replace or delete targets. All of it is applied, or none.", b.edit)),
		lo.Must(Define(Rebase, "After a refused edit, see your text merged with the other side's change. Then call it with apply, if that is right.", b.rebase)),
		lo.Must(Define(Finish, "Complete your task, once all your edits have been accepted. It is refused if what you relied on has changed.", b.finish)),
	}
}

// Do carries out a call. Whatever goes wrong is told in the result.
func (b *Box) Do(ctx context.Context, call Call) Result {
	b.mu.Lock()
	defer b.mu.Unlock()
	call.Run = b.run
	r, err := b.do(ctx, call)
	if err != nil {
		r = failure(call.Name, err)
	}
	r.Text = Clip(r.Text, call.MaxBytes)
	return r
}

func (b *Box) do(ctx context.Context, call Call) (Result, error) {
	i := slices.IndexFunc(b.tools, func(t Tool) bool { return t.Name == call.Name })
	switch {
	case i < 0:
		names := lo.Map(b.tools, func(t Tool, _ int) string { return t.Name })
		return Result{}, fmt.Errorf("there is no tool %.60q; use %s", call.Name, strings.Join(names, ", "))
	case call.AfterFailure && !OnlyReads(call.Name):
		return Result{}, fmt.Errorf("%s was not carried out, because an earlier call failed; deal with that, and then repeat this one", call.Name)
	}
	return b.tools[i].do(ctx, call)
}

// noteRoom is kept free in a result for the words ahead of a packet.
const noteRoom = MinResultBytes / 2

// session returns one whose packets fit call's result. It leaves each in p,
// unacknowledged.
func (b *Box) session(call Call, p *charter.Packet) *pull.Session {
	caps := b.caps
	if call.MaxBytes > 0 {
		caps.MaxBytes = max(call.MaxBytes-noteRoom, 1)
	}
	return pull.New(b.c, b.run, charter.NewTransport(caps, func(_ context.Context, cut charter.Packet) error {
		*p = cut
		return charter.ErrAcknowledgeLater
	}))
}

func carrying(p charter.Packet, note string) Result {
	return Result{Text: Clip(note, noteRoom-1) + "\n" + p.Text, Packet: &p}
}

// Clip returns text in at most limit bytes, and says so if it was cut. A limit
// of 0 is none.
func Clip(text string, limit int) string {
	const mark = " [The rest does not fit.]"
	if limit == 0 || len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:max(limit-len(mark), 0)], "") + mark[:min(len(mark), limit)]
}
