package httpapi

import (
	"cmp"
	"context"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi/internal/param"
)

// addDocumentRoutes gives a consumer no text. It reads through a run, so that
// what it read is on record and is checked.
func (h *Handler) addDocumentRoutes() {
	handle(h, route{id: "list-documents", pattern: "GET /documents", who: anyToken, summary: "List documents by id"}, h.listDocuments)
	handle(h, route{id: "get-document", pattern: "GET /documents/{document}", who: observers, summary: "Read a document or a span, for no run"}, h.getDocument)
	handle(h, route{id: "put-document", pattern: "PUT /documents/{document}", who: admins, carriesText: true, summary: "Write a document, as a person"}, h.putDocument)
	handle(h, route{id: "delete-document", pattern: "DELETE /documents/{document}", who: admins, summary: "Delete a document, as a person"}, h.deleteDocument)
	handle(h, route{id: "list-versions", pattern: "GET /history/{document}", who: anyToken, summary: "List a document's versions, newest first"}, h.listVersions)
	handle(h, route{id: "diff", pattern: "GET /diff/{document}", who: observers, summary: "Compare two versions of a document"}, h.diff)
	handle(h, route{id: "impact", pattern: "GET /impact/{scope}", who: observers, summary: "Say whom a change to a scope would disturb"}, h.impact)
	handle(h, route{id: "get-kept", pattern: "GET /kept/{keptAs}", who: observers, summary: "Get the text of a person's refused write"}, h.getKept)
}

type documentFilter struct {
	param.Page[string]
	Selector string `query:"selector" doc:"A scope, or a kind as in kind:decision."`
	Deleted  bool   `query:"deleted" doc:"Include the deleted ones."`
}

func (h *Handler) listDocuments(ctx context.Context, in *documentFilter) (page[charter.Document], error) {
	docs, err := h.c.Documents(ctx, charter.Listing{Selector: in.Selector, Deleted: in.Deleted, After: in.After, Limit: in.Limit + 1})
	return pageOf(docs, in.Limit, func(d charter.Document) string { return d.ID }), err
}

type lookup struct {
	Target  string `path:"document" doc:"ID or ID#SPAN, percent-encoded. Its slashes may stay as they are."`
	Version int    `query:"version" doc:"By default, the current one."`
	Outline bool   `query:"outline" doc:"Only the fields and headings, or the declarations."`
}

func (h *Handler) getDocument(ctx context.Context, in *lookup) (charter.Excerpt, error) {
	return h.c.Get(ctx, charter.Lookup{Target: in.Target, Version: in.Version, Outline: in.Outline})
}

type edit struct {
	Text    string `json:"text"`
	Base    int    `json:"base,omitempty" doc:"The version that the text was made from, which must be the current one. A new document has none."`
	Force   bool   `json:"force,omitempty" doc:"Disregard the base and any claims."`
	Actor   string `json:"actor,omitempty" doc:"By default, the token's name."`
	Summary string `json:"summary,omitempty"`
}

type putRequest struct {
	param.Document
	Body edit
}

func (h *Handler) putDocument(ctx context.Context, in *putRequest) (charter.Version, error) {
	e := in.Body
	return h.c.Put(ctx, charter.Edit{
		DocumentID: in.DocumentID, Text: e.Text, Base: e.Base, Force: e.Force, Actor: cmp.Or(e.Actor, callerOf(ctx).actor()), Summary: e.Summary,
	})
}

type deletion struct {
	param.Document
	Base    int    `query:"base" doc:"The current version."`
	Force   bool   `query:"force" doc:"Disregard the base and any claims."`
	Actor   string `query:"actor" doc:"By default, the token's name."`
	Summary string `query:"summary"`
}

func (h *Handler) deleteDocument(ctx context.Context, in *deletion) (charter.Version, error) {
	return h.c.Put(ctx, charter.Edit{
		DocumentID: in.DocumentID, Delete: true, Base: in.Base, Force: in.Force, Actor: cmp.Or(in.Actor, callerOf(ctx).actor()), Summary: in.Summary,
	})
}

type versionsPage struct {
	param.Document
	param.Page[int]
}

func (h *Handler) listVersions(ctx context.Context, in *versionsPage) (page[charter.Version], error) {
	versions, err := h.c.History(ctx, in.DocumentID, in.After, in.Limit+1)
	return pageOf(versions, in.Limit, func(v charter.Version) int { return v.Number }), err
}

type comparison struct {
	param.Document
	From int `query:"from" doc:"By default, the version before to."`
	To   int `query:"to" doc:"By default, the current version."`
}

func (h *Handler) diff(ctx context.Context, in *comparison) (charter.Change, error) {
	return h.c.Diff(ctx, in.DocumentID, in.From, in.To)
}

type keptPath struct {
	KeptAs string `path:"keptAs" doc:"From the refusal."`
}

type kept struct {
	Text string `json:"text"`
}

func (h *Handler) getKept(ctx context.Context, in *keptPath) (kept, error) {
	text, err := h.c.Kept(ctx, in.KeptAs)
	return kept{text}, err
}
