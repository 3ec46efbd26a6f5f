package tools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/toolcall"
)

type listArgs struct {
	Selector string `json:"selector,omitempty" jsonschema:"A folder (specs/), a pattern (**/*auth*.md) or a kind (kind:decision). Without it, all."`
	After    string `json:"after,omitempty" jsonschema:"The last id of the previous page."`
}

func (s *Set) list(ctx context.Context, call Call, args listArgs) (Result, error) {
	docs, next, err := toolcall.ListPage(ctx, s.c, args.Selector, args.After)
	if err != nil || len(docs) == 0 {
		return say("No document matches."), err
	}
	var page strings.Builder
	for i, d := range docs {
		line := d.ID + ": " + toolcall.Describe(d) + "\n"
		if i > 0 && call.MaxBytes > 0 && page.Len()+len(line) > call.MaxBytes-toolcall.NoteRoom {
			next = docs[i-1].ID
			break
		}
		page.WriteString(line)
	}
	if args.After = next; next != "" {
		page.WriteString("For the next page, call " + toolcall.Spell(call.Name, args) + ".")
	}
	return Result{Text: page.String()}, nil
}

type readArgs struct {
	Target  string `json:"target" jsonschema:"Such as api.md, api.md#Auth or auth.go#Renew."`
	Outline bool   `json:"outline,omitempty" jsonschema:"Give only the fields and headings, or the declarations."`
	Version int    `json:"version,omitempty" jsonschema:"An earlier version, in place of the current one."`
}

func (s *Set) read(ctx context.Context, call Call, args readArgs) (Result, error) {
	var p charter.Packet
	e, err := s.run.Pull(ctx, charter.Lookup{Target: args.Target, Version: args.Version, Outline: args.Outline}, s.transport(call, &p))
	if err != nil {
		return Result{}, err
	}
	about := describeText(e.DocumentID, e.Version, e.Spans)
	if warning := e.Warning(); warning != "" {
		about += ", " + warning
	}
	return carrying(p, about+". All below this line is its "+lo.Ternary(args.Outline, "outline.", "text.")), nil
}

func describeText(id string, version int, spans []string) string {
	about := fmt.Sprintf("%s, version %d", id, version)
	if len(spans) > 0 {
		about += fmt.Sprintf(", only %q", spans)
	}
	return about
}

type refreshArgs struct {
	Read []string `json:"read,omitempty" jsonschema:"Replaces the scopes that your work relies on. Give it only to narrow them, when changes that do not concern you keep stopping you."`
	Full bool     `json:"full,omitempty" jsonschema:"Give all of your context again. Use it only if you have lost that."`
}

func (s *Set) refresh(ctx context.Context, call Call, args refreshArgs) (Result, error) {
	state, err := s.run.State(ctx)
	if err != nil {
		return Result{}, err
	}
	if state.Mode == charter.TaskBoundary {
		return s.pointAtChanges(ctx)
	}
	var p charter.Packet
	if sent, err := s.run.Refresh(ctx, s.transport(call, &p), &charter.RefreshOptions{Read: args.Read, Full: args.Full}); sent == nil || err != nil {
		return say("Nothing has changed, and nothing is waiting."), err
	}
	return Result{Text: p.Text, Packet: &p}, nil
}

// pointAtChanges stands in for a refresh in a run that takes none, but may read.
func (s *Set) pointAtChanges(ctx context.Context) (Result, error) {
	f, err := s.run.Check(ctx)
	if refusal, ok := errors.AsType[*charter.RefusalError](err); ok {
		f, err = refusal.Freshness, nil
	}
	if len(f.ChangedRelevantDocuments) == 0 {
		return say("Nothing has changed."), err
	}
	if ids, enough := rereadable(f); enough {
		return say("To catch up, call %s.\n\n%s", s.readCalls(ids), f.Report()), err
	}
	return Result{Text: f.Report()}, err
}

func (s *Set) explain(ctx context.Context, _ Call, _ struct{}) (Result, error) {
	e, err := s.run.Explain(ctx)
	if err != nil {
		return Result{}, err
	}
	var b strings.Builder
	fmt.Fprintf(&b, "Run %s of %s is %s.\n", e.Run.ID, e.Run.ConsumerID, e.Run.Phase)
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&b, "%s:\n  %s\n", title, strings.Join(lines, "\n  "))
		}
	}
	section("Work item", lo.Compact([]string{e.Run.WorkItemID}))
	section("Has read", lo.Map(slices.Sorted(maps.Keys(e.Knows)), func(id string, _ int) string {
		return describeText(id, e.Knows[id], e.KnowsOnly[id])
	}))
	section("Relies on", e.ReliesOn)
	section("May write only", e.Run.Write)
	section("Claims", lo.Map(e.Claims, func(claim charter.Claim, _ int) string {
		return claim.Scope + lo.Ternary(claim.TakenBy == "", "", ", lost to run "+claim.TakenBy)
	}))
	section("Verdicts so far", lo.Map(e.History, func(f charter.RunFreshness, _ int) string { return string(f.Status) }))
	return Result{Text: b.String() + "\nNow " + e.Freshness.Report(), Verdict: &e.Freshness}, nil
}
