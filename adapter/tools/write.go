package tools

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/text"
)

type scopeArgs struct {
	Scope string `json:"scope" jsonschema:"A target, a folder or a pattern, such as src/auth/**."`
}

type claimArgs struct {
	scopeArgs
	Release bool `json:"release,omitempty" jsonschema:"Give up your claim of it instead."`
}

func (s *Set) claim(ctx context.Context, call Call, args claimArgs) (Result, error) {
	if args.Release {
		return s.release(ctx, call, args.scopeArgs)
	}
	grant, err := s.run.Claim(ctx, args.Scope)
	if grant.Matches == 0 {
		return say("Claimed %s. It matches no document: right for source files or a new document, and otherwise a mistyped scope.", grant.Scope), err
	}
	return say("Claimed %s. Documents in it: %d (%s).", grant.Scope, grant.Matches, strings.Join(grant.Documents, ", ")), err
}

func (s *Set) release(ctx context.Context, _ Call, args scopeArgs) (Result, error) {
	return say("Released %s.", args.Scope), s.run.Release(ctx, args.Scope)
}

type submitArgs struct {
	editArgs
	Done bool `json:"done,omitempty" jsonschema:"Your task is finished. This completes your work item and ends your claims."`
}

type editArgs struct {
	Writes  []writeArgs `json:"writes,omitempty"`
	Touched []string    `json:"touched,omitempty" jsonschema:"Paths that you changed outside Charter, such as source files."`
	Summary string      `json:"summary,omitempty" jsonschema:"What you changed and why. Others are shown it."`
}

type writeArgs struct {
	Target string  `json:"target"`
	Text   *string `json:"text,omitempty" jsonschema:"The whole new text of the target, not a diff. That of a section starts with its heading, and that of a declaration with its comment."`
	Delete bool    `json:"delete,omitempty" jsonschema:"Delete the target. Give no text."`
	Base   int     `json:"base,omitempty" jsonschema:"The version whose text you edited, and never a later one. Leave it out only for a new document."`
}

type finishArgs struct {
	Summary string `json:"summary" jsonschema:"Your report: what you did, and what is left."`
}

func (s *Set) edit(ctx context.Context, call Call, args editArgs) (Result, error) {
	if len(args.Writes)+len(args.Touched) == 0 {
		return Result{}, errors.New("nothing was applied: the edit has no writes")
	}
	return s.submit(ctx, call, submitArgs{editArgs: args})
}

func (s *Set) finish(ctx context.Context, call Call, args finishArgs) (Result, error) {
	return s.submit(ctx, call, submitArgs{editArgs{Summary: args.Summary}, true})
}

func (s *Set) submit(ctx context.Context, call Call, args submitArgs) (Result, error) {
	p := charter.Proposal{Touched: args.Touched, Summary: args.Summary, Done: args.Done}
	for _, w := range args.Writes {
		if err := s.checkWrite(ctx, w); err != nil {
			return Result{}, fmt.Errorf("nothing was applied: the write to %s %w", w.Target, err)
		}
		p.Writes = append(p.Writes, charter.Write{Target: w.Target, Text: lo.FromPtr(w.Text), Delete: w.Delete, Base: w.Base})
	}
	var err error
	if p.OnAccept, err = s.requireText(ctx, call, p.Writes); err != nil {
		return Result{}, err
	}
	return s.propose(ctx, call, p)
}

// checkWrite also keeps a write from falling on the run's default base, where the
// model's text may not come from that: it has lost earlier steps, or recalls another run.
func (s *Set) checkWrite(ctx context.Context, w writeArgs) error {
	if w.Delete && lo.FromPtr(w.Text) != "" || !w.Delete && w.Text == nil {
		return errors.New("needs either text or delete")
	}
	if w.Base != 0 || s.opts.Style != Push && !s.opts.NeedsBase {
		return nil
	}
	doc, span, err := s.documentOf(ctx, w.Target)
	switch {
	case err != nil:
		return fmt.Errorf("needs a base, unless it makes a whole new document: %w", err)
	case !doc.Exists(), span == "" && w.Text != nil && text.Hash(*w.Text) == doc.SHA256:
		return nil
	}
	return fmt.Errorf("needs a base, since it exists. %s", s.redo([]string{w.Target}))
}

// documentOf goes by the listing, since a runner on another machine may read text only
// through its run. The document is zero if there is none.
func (s *Set) documentOf(ctx context.Context, target string) (doc charter.Document, span string, err error) {
	id, span, err := charter.SplitTarget(target)
	if err != nil {
		return doc, "", err
	}
	listed, err := s.c.Documents(ctx, charter.Listing{Selector: charter.ScopeOf(id), Limit: 1})
	if len(listed) > 0 && listed[0].ID == id {
		doc = listed[0]
	}
	return doc, span, err
}

// requireText stops a proposal that replaces text which has left the model's
// context. The core would accept it: to the core, what was seen stays seen. It
// acts on acceptance, so that a refusal with its diff, or a key's replay, comes first.
func (s *Set) requireText(ctx context.Context, call Call, writes []charter.Write) (func(context.Context, charter.RunFreshness) error, error) {
	for _, w := range writes {
		if call.HasText == nil || w.Base == 0 {
			continue
		}
		doc, _, err := s.documentOf(ctx, w.Target)
		if err != nil {
			return nil, err
		}
		// A target that cannot be read has no text to lose, or is the core's to refuse.
		if doc.Exists() && doc.Fault == "" && !call.HasText(doc.ID) {
			return func(context.Context, charter.RunFreshness) error {
				return fmt.Errorf("nothing was applied: the text of %s is no longer before you. %s", w.Target, s.redo([]string{w.Target}))
			}, nil
		}
	}
	return nil, nil
}

// stopHere takes the place of a proposal that [Set.requireText] stops, for a run on another
// machine, where nothing acts on acceptance. Only a key's replay is sent.
func (s *Set) stopHere(ctx context.Context, p charter.Proposal) (f charter.RunFreshness, err error) {
	verdicts, err := s.run.Verdicts(ctx)
	if err != nil {
		return f, err
	}
	if !slices.ContainsFunc(verdicts, func(v charter.Verdict) bool { return v.Key == p.Key }) {
		return f, p.OnAccept(ctx, f)
	}
	p.OnAccept = nil
	return s.run.Submit(ctx, p)
}

func (s *Set) propose(ctx context.Context, call Call, p charter.Proposal) (Result, error) {
	s.offer = nil
	before, err := s.run.State(ctx)
	if err != nil {
		return Result{}, err
	}
	finished := p.Done
	p.Done = finished && !s.opts.KeepOpen
	// The run may be the host's to complete, but an item that the model took is its own.
	p.ItemDone = finished && !p.Done && before.Progress.TookItem
	p.Key, p.ManifestID = key(call, p), cmp.Or(call.ManifestID, before.TurnManifestID())
	f, err := s.run.Submit(ctx, p)
	if errors.Is(err, charter.ErrUnknownOutcome) {
		f, err = s.run.Submit(ctx, p) // The key settles it.
	} else if p.OnAccept != nil && errors.Is(err, errors.ErrUnsupported) {
		f, err = s.stopHere(ctx, p)
	}
	if err != nil {
		return Result{}, err
	}
	text := "Accepted."
	if after, err := s.run.State(ctx); err == nil && after.Progress.Verdicts == before.Progress.Verdicts {
		text = "This was accepted earlier, and has not been applied again. To make it anew, name the current version as base."
	}
	for _, id := range slices.Sorted(maps.Keys(f.Written)) {
		text += fmt.Sprintf("\nIt made version %d of %s.", f.Written[id], id)
	}
	switch {
	case p.Done:
		text += "\nYour task is complete, and its claims have ended."
	case p.ItemDone:
		text += "\nThe work item " + before.WorkItemID + " is done. You may take another with take_work."
	case finished:
		text += "\nYour run stays open, with its claims, until the program that started you ends it."
	}
	if len(f.Findings) > 0 {
		text += "\n\n" + f.Report()
	}
	return Result{Text: text, Verdict: &f, Done: p.Done}, nil
}

// key makes a proposal apply once. The same texts on the same bases are the same
// edit in whichever call, even after a crash. Anything else may be meant twice,
// and is told apart by its call.
func key(call Call, p charter.Proposal) string {
	p.Key, p.ManifestID = "", ""
	if len(p.Writes) == 0 || slices.ContainsFunc(p.Writes, func(w charter.Write) bool { return w.Base == 0 }) {
		p.Key = cmp.Or(call.ID, rand.Text())
	}
	return fmt.Sprintf("%x", sha256.Sum256(lo.Must(json.Marshal(p))))
}
