package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// pageSize is the most documents in one listing.
const pageSize = 200

type listArgs struct {
	Selector string `json:"selector,omitempty" jsonschema:"A folder (specs/), a pattern (**/*auth*.md) or a kind (kind:decision). Without it, all."`
	After    string `json:"after,omitempty" jsonschema:"The last id of the previous page."`
}

func (b *Box) list(ctx context.Context, call Call, args listArgs) (Result, error) {
	docs, err := b.c.Documents(ctx, charter.Listing{Selector: args.Selector, After: args.After, Limit: pageSize + 1})
	if err != nil || len(docs) == 0 {
		return say("No document matches."), err
	}
	var page strings.Builder
	for i, d := range docs {
		line := d.ID + ": " + Describe(d) + "\n"
		if i == pageSize || i > 0 && call.MaxBytes > 0 && page.Len()+len(line) > call.MaxBytes-noteRoom {
			args.After = docs[i-1].ID
			return say("%sFor the next page, call %s.", page.String(), Use(List, args)), nil
		}
		page.WriteString(line)
	}
	return Result{Text: page.String()}, nil
}

// Describe says in one line what a listing knows of a document.
func Describe(d charter.Document) string {
	about := []string{fmt.Sprintf("version %d, %d bytes", d.Version, d.Size)}
	for _, fact := range [][2]string{{"kind", d.Kind}, {"status", d.Status}, {"superseded by", strings.Join(d.SupersededBy(), ", ")}, {"unreadable:", d.Fault}} {
		if fact[1] != "" {
			about = append(about, fmt.Sprintf("%s %.200q", fact[0], fact[1]))
		}
	}
	return strings.Join(about, ", ")
}

type readArgs struct {
	Target  string `json:"target"`
	Outline bool   `json:"outline,omitempty" jsonschema:"Give only the fields and headings."`
}

func (b *Box) read(ctx context.Context, call Call, args readArgs) (Result, error) {
	var p charter.Packet
	e, err := b.session(call, &p).Pull(ctx, charter.Lookup{Target: args.Target, Outline: args.Outline})
	if err != nil {
		return Result{}, err
	}
	superseded := lo.Ternary(len(e.SupersededBy) > 0, ", superseded by "+strings.Join(e.SupersededBy, ", "), "")
	return carrying(p, fmt.Sprintf("Version %d of %q%s. All below this line is its %s.",
		e.Version, args.Target, superseded, lo.Ternary(args.Outline, "outline", "text"))), nil
}
