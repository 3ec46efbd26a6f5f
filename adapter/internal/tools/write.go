package tools

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

type claimArgs struct {
	Scope   string `json:"scope" jsonschema:"A target, a folder or a pattern, such as src/auth/**."`
	Release bool   `json:"release,omitempty" jsonschema:"Give up your claim of it instead."`
}

func (b *Box) claim(ctx context.Context, _ Call, args claimArgs) (Result, error) {
	if args.Release {
		return say("Released %s.", args.Scope), b.run.Release(ctx, args.Scope)
	}
	grant, err := b.run.Claim(ctx, args.Scope)
	return say("Claimed %s. Documents in it now: %d.", grant.Scope, grant.Matches), err
}

type editArgs struct {
	Writes  []writeArgs `json:"writes,omitempty"`
	Touched []string    `json:"touched,omitempty" jsonschema:"Paths that you changed outside Charter, such as source files."`
	Summary string      `json:"summary,omitempty" jsonschema:"What you changed and why. Others are shown it."`
}

type writeArgs struct {
	Target string  `json:"target"`
	Text   *string `json:"text,omitempty" jsonschema:"The whole new text of the target, not a diff. That of a section starts with its heading."`
	Delete bool    `json:"delete,omitempty" jsonschema:"Delete the target. Give no text."`
	Base   int     `json:"base" jsonschema:"The version whose text you edited, and never a later one. 0 for a new document."`
}

func (b *Box) edit(ctx context.Context, call Call, args editArgs) (Result, error) {
	if len(args.Writes)+len(args.Touched) == 0 {
		return Result{}, errors.New("nothing was applied: the edit has no writes")
	}
	p := charter.Proposal{Touched: args.Touched, Summary: args.Summary}
	for _, w := range args.Writes {
		if w.Text == nil && !w.Delete {
			return Result{}, fmt.Errorf("nothing was applied: the write to %s needs either text or delete", w.Target)
		}
		p.Writes = append(p.Writes, charter.Write{Target: w.Target, Text: lo.FromPtr(w.Text), Delete: w.Delete, Base: w.Base})
		if err := b.checkBase(ctx, w); err != nil {
			return Result{}, err
		}
	}
	p.OnAccept = b.requireHeld(ctx, call, p.Writes)
	return b.submit(ctx, call, p)
}

// checkBase keeps a write from falling on the run's default base, which is its
// own last text. A repeat could add a section's lines twice, and a model whose
// earlier steps are gone would replace a document that it takes to be new.
func (b *Box) checkBase(ctx context.Context, w writeArgs) error {
	if w.Base != 0 {
		return nil
	}
	e, err := b.c.Get(ctx, charter.Lookup{Target: w.Target})
	switch {
	case errors.Is(err, charter.ErrNotFound), err == nil && len(e.Spans) == 0 && w.Text != nil && *w.Text == e.Text:
		return nil
	case err != nil:
		return fmt.Errorf("nothing was applied: base 0 is only for a whole new document: %w", err)
	}
	return fmt.Errorf("nothing was applied: %s exists, and base 0 is only for a new document; read it, and name as base the version that you edit", w.Target)
}

type finishArgs struct {
	Summary string `json:"summary" jsonschema:"Your report: what you did, and what is left."`
}

func (b *Box) finish(ctx context.Context, call Call, args finishArgs) (Result, error) {
	return b.submit(ctx, call, charter.Proposal{Done: true, Summary: args.Summary})
}

func (b *Box) submit(ctx context.Context, call Call, p charter.Proposal) (Result, error) {
	b.offered = nil
	p.Key, p.ManifestID = key(call, p), call.ManifestID
	before, err := b.run.State(ctx)
	if err != nil {
		return Result{}, err
	}
	f, err := b.run.Submit(ctx, p)
	if errors.Is(err, charter.ErrUnknownOutcome) {
		f, err = b.run.Submit(ctx, p) // The key settles it.
	}
	if err != nil {
		return Result{}, err
	}
	text := "Accepted (" + string(f.Status) + ")."
	if after, err := b.run.State(ctx); err == nil && after.Progress.Verdicts == before.Progress.Verdicts {
		text = "This was accepted earlier, and has not been applied again. To make it anew, name the current version as base."
	}
	for _, id := range slices.Sorted(maps.Keys(f.Written)) {
		text += fmt.Sprintf("\nIt made version %d of %s.", f.Written[id], id)
	}
	if p.Done {
		text += "\nYour task is complete."
	}
	return Result{Text: text, Verdict: &f, Done: p.Done}, nil
}

// key makes a proposal apply once. The same texts on the same bases are the same
// edit in whichever call, even after a crash. Anything else may be meant twice,
// and is told apart by its call.
func key(call Call, p charter.Proposal) string {
	p.Key, p.ManifestID = "", ""
	if len(p.Writes) == 0 || slices.ContainsFunc(p.Writes, func(w charter.Write) bool { return w.Base == 0 }) {
		p.Key = call.ID
	}
	return fmt.Sprintf("%x", sha256.Sum256(lo.Must(json.Marshal(p))))
}
