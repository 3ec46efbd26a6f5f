package mcp

import (
	"context"
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/tools"
)

// pageSize is how many documents one page of a listing holds.
const pageSize = 200

// listPage returns the documents after an id, and the id to go on from, if any.
func (c *connection) listPage(ctx context.Context, selector, after string) (docs []charter.Document, next string, err error) {
	docs, err = c.charter.Documents(ctx, charter.Listing{Selector: selector, After: after, Limit: pageSize + 1})
	if len(docs) > pageSize {
		docs, next = docs[:pageSize], docs[pageSize-1].ID
	}
	return docs, next, err
}

type listArgs struct {
	Selector string `json:"selector,omitempty" jsonschema:"A folder (specs/), a pattern (**/*auth*.md) or a kind (kind:decision). Without it, all documents."`
	After    string `json:"after,omitempty" jsonschema:"The last id of the previous page."`
}

func (c *call) list(ctx context.Context, args listArgs) (*reply, error) {
	if _, err := c.ensureRun(ctx); err != nil {
		return nil, err
	}
	docs, next, err := c.listPage(ctx, args.Selector, args.After)
	if err != nil || len(docs) == 0 {
		return say("No document matches."), err
	}
	lines := lo.Map(docs, func(d charter.Document, _ int) string { return d.ID + ": " + tools.Describe(d) })
	if args.After = next; next != "" {
		lines = append(lines, "For the next page, call "+tools.Use(toolList, args)+".")
	}
	return &reply{text: strings.Join(lines, "\n")}, nil
}

func describeText(id string, version int, spans []string) string {
	about := fmt.Sprintf("%s, version %d", id, version)
	if len(spans) > 0 {
		about += fmt.Sprintf(", only %q", spans)
	}
	return about
}

type readArgs struct {
	Target  string `json:"target" jsonschema:"A document (api.md), a section with its subsections (api.md#Auth) or a front-matter field (api.md#@status)."`
	Outline bool   `json:"outline,omitempty" jsonschema:"Give only the fields and headings. You do not rely on an outline."`
	Version int    `json:"version,omitempty" jsonschema:"An earlier version. Without it, the current one."`
}

// pull sets no limit, since a pulled read is not split: a reply's parts carry it.
func (c *connection) pull(ctx context.Context, q charter.Lookup) (e charter.Excerpt, p charter.Packet, err error) {
	if _, err = c.ensureRun(ctx); err == nil {
		e, err = c.run.Pull(ctx, q, holding(0, &p))
	}
	return e, p, err
}

func (c *call) read(ctx context.Context, args readArgs) (*reply, error) {
	e, p, err := c.pull(ctx, charter.Lookup{Target: args.Target, Version: args.Version, Outline: args.Outline})
	if err != nil {
		return nil, err
	}
	about := describeText(e.DocumentID, e.Version, e.Spans)
	if len(e.SupersededBy) > 0 {
		about += ", superseded by " + strings.Join(e.SupersededBy, ", ")
	}
	return carrying(p, fmt.Sprintf("%s. All below this line is its %s.\n", about, lo.Ternary(args.Outline, "outline", "text"))), nil
}

type moreArgs struct {
	Reply int `json:"reply" jsonschema:"The number that the previous part gave."`
}

func (c *call) more(_ context.Context, args moreArgs) (*reply, error) {
	return c.unfinishedReply(args.Reply)
}
