package web

import (
	"cmp"
	"html/template"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/store/record"
)

const (
	documentsPerPage  = 100
	usesPerPage       = 40
	dependentsPerPage = 20
	// maxOutdated is how many plans that are out of date are named above the list of documents.
	maxOutdated = 3
	// maxChips is how many runs are named beside a text.
	maxChips = 4
	// textPerPage and piecesPerPage bound one page of a document.
	textPerPage, piecesPerPage = 128 << 10, 500
	// maxPiece is the longest span that is not cut, and so can be rendered.
	maxPiece = 64 << 10
)

type documentsView struct {
	page[charter.Document]
	Selector string
	Outdated excerpt[record.Plan]
}

func (documentsView) heading() (title, menu string) { return "Documents", "documents" }

func (s *site) documents(v *visit) (documentsView, error) {
	sought := strings.TrimSpace(v.FormValue("scope"))
	q := charter.Listing{Containing: sought, Deleted: true, After: v.FormValue("after"), Limit: documentsPerPage + 1}
	docs, err := s.observer.Documents(v.ctx, q)
	if err == nil && len(docs) == 0 && strings.ContainsAny(sought, "*?[{:#") {
		q.Containing, q.Selector = "", sought
		docs, err = s.observer.Documents(v.ctx, q)
	}
	var plans []record.Plan
	if err == nil && sought == "" { // Above the results of a search they would pass for results.
		plans, err = inspect.OutdatedPlans(v.ctx, bridge.DB(s.observer))
	}
	return documentsView{pageByKey(v, "after", docs, documentsPerPage, idOf), sought, firstOf(maxOutdated, plans)}, err
}

func idOf(d charter.Document) string { return d.ID }

type documentView struct {
	inspect.Neighbours
	Self   string
	Drafts []charter.Copy
	// Outdated has the document, if it is a plan whose sources have changed.
	Outdated []record.Plan
	// Shown is the version whose text is on the page.
	Shown    charter.Version
	Sections page[section]
	Uses     page[inspect.DocumentUse]
	// Whole are the uses of all of it.
	Whole      excerpt[inspect.DocumentUse]
	History    page[charter.Version]
	Dependents page[charter.Document]
}

// A section is a span, or a piece of a long one, as it is shown.
type section struct {
	markdown.Span
	// HTML is its Markdown rendered, unless that is too Costly.
	HTML   template.HTML
	Costly bool
	// Sought says that the address names it.
	Sought bool
	// Uses are those that stop short of the whole document.
	Uses excerpt[inspect.DocumentUse]
}

// IsMarkdown is false of front matter, and of a document of another type.
func (s section) IsMarkdown() bool {
	return !s.IsSource() && s.Key != markdown.Body && s.Key != markdown.FrontMatter && !markdown.IsField(string(s.Key))
}

func (d documentView) heading() (title, menu string) { return d.Document.ID, "documents" }

func (s *site) document(v *visit) (d documentView, err error) {
	if d.Neighbours, err = inspect.NeighboursOf(v.ctx, bridge.DB(s.observer), v.PathValue("id"), v.FormValue("dependents"), dependentsPerPage+1); err != nil {
		return d, err
	}
	d.Self = v.self()
	d.Drafts = lo.Filter(v.drafts.Copies, func(c charter.Copy, _ int) bool { return c.DocumentID == d.Document.ID })
	id, number := d.Document.ID, cmp.Or(v.number("version"), d.Document.Version)
	shown, shownErr := s.observer.History(v.ctx, id, number+1, 1)
	history, historyErr := s.observer.History(v.ctx, id, v.number("history"), rowsPerPage+1)
	uses, next, usesErr := v.board.Uses(v.ctx, id, v.number("uses"), usesPerPage)
	d.Outdated, err = inspect.OutdatedPlans(v.ctx, bridge.DB(s.observer), id)
	if err := cmp.Or(shownErr, historyErr, usesErr, err); err != nil {
		return d, err
	}
	if d.Shown = lo.FirstOrEmpty(shown); d.Shown.Number != number {
		return d, notFoundf("%s has no version %d", id, number)
	}
	d.History = pageByKey(v, "history", history, rowsPerPage, func(v charter.Version) int { return v.Number })
	d.Dependents = pageByKey(v, "dependents", d.Neighbours.Dependents, dependentsPerPage, idOf)
	d.Uses = page[inspect.DocumentUse]{uses, v.byKey("uses", lo.Ternary(next > 0, strconv.Itoa(next), ""))}
	if !d.Shown.Deleted {
		uses = lo.Ternary(number == d.Document.Version, uses, nil)
		d.Whole = firstOf(maxChips, lo.Filter(uses, func(s inspect.DocumentUse, _ int) bool { return len(s.Spans) == 0 }))
		d.Sections, err = s.sections(v, d.Shown, uses)
	}
	return d, err
}

func (s *site) sections(v *visit, shown charter.Version, uses []inspect.DocumentUse) (page[section], error) {
	whole, err := s.observer.Get(v.ctx, charter.Lookup{Target: shown.DocumentID, Version: shown.Number})
	if err != nil {
		return page[section]{}, err
	}
	doc, err := markdown.Parse(shown.DocumentID, whole.Text)
	if err != nil {
		return page[section]{}, err
	}
	pages := paginate(doc, lo.FirstOrEmpty(doc.Covered(v.FormValue("span"))))
	number := min(v.number("text"), len(pages)-1)
	if v.FormValue("text") == "" {
		number = max(slices.IndexFunc(pages, func(p []section) bool { return slices.ContainsFunc(p, func(s section) bool { return s.Sought }) }), 0)
	}

	bySpan := map[markdown.Key][]inspect.DocumentUse{}
	for _, use := range uses {
		for _, span := range use.Spans {
			bySpan[markdown.Key(span)] = append(bySpan[markdown.Key(span)], use)
		}
	}
	for i, section := range pages[number] {
		pages[number][i].Uses = firstOf(maxChips, bySpan[section.Key])
	}
	err = renderSections(shown.DocumentID, pages[number])
	return page[section]{pages[number], v.byOffset("text", number, 1, len(pages))}, err
}

// paginate returns at least one page.
func paginate(doc *markdown.Doc, sought markdown.Key) [][]section {
	pages, used := [][]section{nil}, 0
	for _, span := range doc.Spans {
		pieces := chunks(span.Text, maxPiece)
		for i, piece := range pieces {
			if used += len(piece); used > textPerPage || len(pages[len(pages)-1]) == piecesPerPage {
				pages, used = append(pages, nil), len(piece)
			}
			span.Text = piece
			pages[len(pages)-1] = append(pages[len(pages)-1], section{Span: span, Costly: len(pieces) > 1, Sought: i == 0 && span.Key == sought})
		}
	}
	return pages
}
