// Package toolcall has what the adapters that serve a model's tools share beside
// the tools themselves: exact arguments, and the pieces of a result's text.
package toolcall

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter"
)

// RunArgument is added to a call of an MCP tool by the hook that runs before it.
// One server serves an agent and all its subagents, and only the hook knows which
// is calling.
const RunArgument = "charterRun"

// NoteRoom is kept free in a result for the words ahead of a packet.
const NoteRoom = 512

// Spell writes a call as the model is to make it.
func Spell[Args any](tool string, args Args) string {
	return tool + " " + string(lo.Must(json.Marshal(args)))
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

// Quoted names the documents of which a packet gives text, whole or in part.
func Quoted(p charter.Packet) []string {
	ids := lo.FilterMap(p.Manifest.Entries, func(e charter.Entry, _ int) (string, bool) { return e.DocumentID, e.Form == charter.FormText })
	return append(ids, lo.Map(p.Merged, func(m charter.Merged, _ int) string { return m.DocumentID })...)
}

// ListPage returns the documents after an id, and the id to go on from, if any.
func ListPage(ctx context.Context, c adapter.Lister, selector, after string) (docs []charter.Document, next string, err error) {
	const size = 200
	docs, err = c.Documents(ctx, charter.Listing{Selector: selector, After: after, Limit: size + 1})
	if len(docs) > size {
		docs, next = docs[:size], docs[size-1].ID
	}
	return docs, next, err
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
