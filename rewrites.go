package charter

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
)

// rewrites maps the documents of [Request.Rewrites] to the spans that are to be
// replaced, where "" is the whole.
type rewrites map[string][]string

func parseRewrites(targets []string) (rewrites, error) {
	spans := rewrites{}
	for _, target := range targets {
		id, span, err := SplitTarget(target)
		if err != nil {
			return nil, err
		}
		spans[id] = append(spans[id], span)
	}
	return spans, nil
}

// check fails for a target that no write could replace. Only a field may be new.
func (r rewrites) check(l *ledger) error {
	if err := l.checkHidesNoFile(lo.Keys(r)); err != nil {
		return err
	}
	for _, id := range sortedUnion(lo.Keys(r)) {
		for _, span := range lo.Compact(r[id]) {
			doc, err := l.readable(id)
			if err != nil {
				return err
			}
			now := l.current(doc)
			if _, err := findSpan(id, now, span); err != nil && (!markdown.IsField(span) || now.spans.Has(markdown.Body)) {
				return err
			}
		}
	}
	return nil
}

// present returns the documents that have text to replace.
func (r rewrites) present(l *ledger) []string {
	return lo.FilterMap(l.documentsByID(sortedUnion(lo.Keys(r))), func(d Document, _ int) (string, bool) { return d.ID, d.Exists() || d.Fault != "" })
}

// packRewrites gives the text that the runner is to replace: each document whole
// if there is room, and otherwise its spans. It returns the other candidates.
func (p *packer) packRewrites(candidates []candidate) ([]candidate, error) {
	rewritten, rest := lo.FilterReject(candidates, func(c candidate, _ int) bool { return len(p.plan.rewrites[c.doc.ID]) > 0 })
	least := lo.Map(rewritten, func(c candidate, _ int) excerpted { return p.replacedText(c) })
	needed := lo.SumBy(least, excerpted.size)
	if needed > p.room() {
		ids := lo.Map(rewritten, func(c candidate, _ int) string { return c.doc.ID })
		enough := raisedBudget(p.cut.budget, needed)
		return nil, shortfallError{enough, errorf(ErrBudget, "the run is to replace %d bytes of %s, and its budget of %d cannot hold them; give it a budget of %d, or write a smaller span",
			lo.SumBy(least, func(e excerpted) int { return len(e.text) }), listOf(ids), p.cut.budget, enough)}
	}
	for i, c := range rewritten {
		needed -= least[i].size()
		if p.wholeItem(c).size() <= p.room()-needed {
			p.addText(c)
			continue
		}
		p.short = true
		p.cut.omit(c.doc, reasonBudget, "", false)
		if len(least[i].Spans) > 0 {
			p.cut.add(least[i].item)
			if len(p.read) == 0 {
				p.cut.pulled = lo.Assign(p.cut.pulled, map[string][]string{c.doc.ID: least[i].refs})
			}
		}
	}
	return rest, nil
}

// An excerpted item holds a document, or those of its spans that refs name. It is
// zero if the document has none of them.
type excerpted struct {
	item
	refs []string
}

func (e excerpted) size() int { return lo.Ternary(e.DocumentID == "", 0, e.item.size()) }

// replacedText is the least of a document that the runner has to be given.
func (p *packer) replacedText(c candidate) excerpted {
	spans := p.plan.rewrites[c.doc.ID]
	if slices.Contains(spans, "") {
		return excerpted{item: p.wholeItem(c)}
	}
	var e excerpted
	var keys []markdown.Key
	doc := p.current(c.doc).spans
	for _, span := range spans {
		// A field may be new.
		if found, err := doc.Find(span); err == nil {
			keys, e.refs = append(keys, found...), append(e.refs, doc.Ref(found[0]))
		}
	}
	if keys = intersect(doc.Keys(), keys); len(keys) > 0 {
		e.item = p.documentItem(c, FormText, doc.Extract(keys))
		e.Spans = keyStrings(keys)
	}
	return e
}
