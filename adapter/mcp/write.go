package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/tools"
)

type scopeArgs struct {
	Scope string `json:"scope" jsonschema:"A document, section, folder or pattern, such as api.md#Auth or src/auth/**."`
}

func (c *call) claim(ctx context.Context, args scopeArgs) (*reply, error) {
	if _, err := c.ensureRun(ctx); err != nil {
		return nil, err
	}
	grant, err := c.run.Claim(ctx, args.Scope)
	if grant.Matches == 0 {
		return say("Claimed %s. It matches no document: right for source files or a new document, and otherwise a mistyped scope.", grant.Scope), err
	}
	return say("Claimed %s. Documents in it: %d (%s).", grant.Scope, grant.Matches, strings.Join(grant.Documents, ", ")), err
}

func (c *call) release(ctx context.Context, args scopeArgs) (*reply, error) {
	if _, err := c.ensureRun(ctx); err != nil {
		return nil, err
	}
	return say("Released %s.", args.Scope), c.run.Release(ctx, args.Scope)
}

type submitArgs struct {
	Writes  []writeArgs `json:"writes,omitempty" jsonschema:"The documents or sections to write."`
	Touched []string    `json:"touched,omitempty" jsonschema:"Paths that you changed outside Charter, such as source files."`
	Summary string      `json:"summary,omitempty" jsonschema:"What you changed and why. Others are shown it."`
	Done    bool        `json:"done,omitempty" jsonschema:"Your task is finished. This completes your work item and ends your claims."`
}

type writeArgs struct {
	Target string  `json:"target" jsonschema:"A document (api.md), a section with its subsections (api.md#Auth) or a front-matter field (api.md#@status)."`
	Text   *string `json:"text,omitempty" jsonschema:"The whole new text of the target, not a diff. That of a section starts with its heading line."`
	Delete bool    `json:"delete,omitempty" jsonschema:"Delete the target. Give no text."`
	Base   int     `json:"base,omitempty" jsonschema:"The version whose text you edited. Never name a later one than that. Leave it out for a new document."`
}

// errOvertaken is for a write that was sent alongside a call which has since
// brought the model something new.
var errOvertaken = errors.New("nothing was applied, because this call was sent before the result of another had reached you; read that result, and repeat this call if it still holds")

func (c *call) submit(ctx context.Context, args submitArgs) (*reply, error) {
	// Work that was stopped must be told so, not slip into a new run.
	state, err := c.ensureRun(ctx, charter.Cancelled, charter.Failed)
	if err != nil {
		return nil, err
	}
	p := charter.Proposal{Touched: args.Touched, Summary: args.Summary, Done: args.Done && !c.joined(), ManifestID: state.TurnManifestID()}
	for _, w := range args.Writes {
		if err := c.checkWrite(ctx, w); err != nil {
			return nil, err
		}
		p.Writes = append(p.Writes, charter.Write{Target: w.Target, Text: lo.FromPtr(w.Text), Delete: w.Delete, Base: w.Base})
	}
	if c.wire.overtaken(c.exchange) {
		if c.exchange.madeUnder.run != state.ID {
			return nil, errOvertaken
		}
		p.ManifestID = cmp.Or(p.ManifestID, c.exchange.madeUnder.manifest)
	}
	f, err := c.run.Submit(ctx, p)
	return c.acceptance(f, args.Done), err
}

func (c *call) checkWrite(ctx context.Context, w writeArgs) error {
	if w.Delete == (lo.FromPtr(w.Text) != "") && (w.Delete || w.Text == nil) {
		return fmt.Errorf("the write to %s needs either text or delete; nothing was applied", w.Target)
	}
	if w.Base != 0 || !c.succeeds {
		return nil
	}
	// The default base is what this run was given, but the model also remembers
	// what earlier ones were.
	if _, err := c.charter.Get(ctx, charter.Lookup{Target: w.Target}); err == nil {
		return fmt.Errorf("nothing was applied: the write to %s needs a base, because your text may come from an earlier task; call %s, edit that text, and name its version as base",
			w.Target, tools.Use(toolRead, readArgs{Target: w.Target}))
	}
	return nil
}

func (c *call) acceptance(f charter.RunFreshness, done bool) *reply {
	lines := []string{"Accepted."}
	for _, id := range slices.Sorted(maps.Keys(f.Written)) {
		lines = append(lines, fmt.Sprintf("%s is at version %d.", id, f.Written[id]))
	}
	switch {
	case done && c.hooked():
		lines = append(lines, "Your run stays open, with its claims, until your session ends; release those that you no longer need.")
	case done && c.joined():
		lines = append(lines, "Your run stays open: the program that started you completes it when you exit.")
	case done:
		lines = append(lines, "Your task is complete, and its claims have ended. For another, call "+tools.Use(toolContext, noArgs{})+".")
	}
	return &reply{text: strings.Join(lines, "\n") + "\n\n" + f.Report(), verdict: &f}
}

type rebaseArgs struct {
	Apply bool `json:"apply,omitempty" jsonschema:"Submit the merged result, with the rest of the refused submit."`
}

func (c *call) rebase(ctx context.Context, args rebaseArgs) (*reply, error) {
	state, err := c.ensureRun(ctx, charter.Cancelled, charter.Failed)
	if err != nil {
		return nil, err
	}
	if args.Apply {
		return c.applyRebase(ctx, state)
	}
	var p charter.Packet
	if _, err := c.run.Rebase(ctx, holding(0, &p)); err != nil {
		return nil, err
	}
	if lo.EveryBy(p.Merged, func(m charter.Merged) bool { return m.Clean }) {
		return carrying(p, "The merge is clean, and not yet applied. If it is right, call "+tools.Use(toolRebase, rebaseArgs{Apply: true})+".\n"), nil
	}
	return carrying(p, "The merge has conflicts. Resolve them, and call submit with each text, naming as base the version that it was merged onto.\n"), nil
}

func (c *call) applyRebase(ctx context.Context, state charter.RunState) (*reply, error) {
	if c.wire.overtaken(c.exchange) {
		return nil, errOvertaken
	}
	// It is judged by what the model had when it made this call, not the refused one.
	latest, err := c.run.Manifests(ctx, state.Progress.Steps-1, 1)
	if err != nil {
		return nil, err
	}
	f, err := c.run.ApplyRebase(ctx, &charter.RebaseOptions{ManifestID: cmp.Or(state.TurnManifestID(), lo.FirstOrEmpty(latest).ID)})
	if err != nil {
		return nil, err
	}
	// The acceptance stands, whatever becomes of this look.
	state, _ = c.state(ctx)
	r := c.acceptance(f, state.Phase == charter.Completed)
	r.text += "\nThe stored text is the merge, not the text that you sent. Read it before you edit it again.\n"
	return r, nil
}
