package packet

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// Rewrites maps the documents of charter.Request.Rewrites to the spans that are to be
// replaced, where "" is the whole.
type Rewrites map[string][]string

// ParseRewrites groups targets by document.
func ParseRewrites(targets []string) (Rewrites, error) {
	spans := Rewrites{}
	for _, target := range targets {
		id, span, err := check.SplitTarget(target)
		if err != nil {
			return nil, err
		}
		spans[id] = append(spans[id], span)
	}
	return spans, nil
}

// Check fails for a target that no write could replace. Only a field may be new.
func (r Rewrites) Check(l *ledger.Ledger) error {
	if err := l.CheckHidesNoFile(lo.Keys(r)); err != nil {
		return err
	}
	for _, id := range set.Sorted(lo.Keys(r)) {
		for _, span := range lo.Compact(r[id]) {
			doc, err := l.Readable(id)
			if err != nil {
				return err
			}
			now := l.Current(doc)
			if _, err := ledger.FindSpan(id, now, span); err != nil && (!markdown.IsField(span) || !markdown.Is(id)) {
				return err
			}
		}
	}
	return nil
}

// Present returns the documents that have text to replace.
func (r Rewrites) Present(l *ledger.Ledger) []string {
	return lo.FilterMap(l.DocumentsByID(set.Sorted(lo.Keys(r))), func(d record.Document, _ int) (string, bool) { return d.ID, d.Exists() || d.Fault != "" })
}

// packRewrites gives the text that the runner is to replace: each document whole
// if there is room, and otherwise its spans. It returns the other candidates.
func (p *packer) packRewrites(candidates []candidate) ([]candidate, error) {
	rewritten, rest := lo.FilterReject(candidates, func(c candidate, _ int) bool { return len(p.plan.Rewrites[c.doc.ID]) > 0 })
	least := lo.Map(rewritten, func(c candidate, _ int) excerpted { return p.replacedText(c) })
	needed := lo.SumBy(least, excerpted.size)
	if needed > p.room() {
		ids := lo.Map(rewritten, func(c candidate, _ int) string { return c.doc.ID })
		enough := raisedBudget(p.out.budget, needed)
		return nil, ShortfallError{enough, check.Errorf(record.ErrBudget, "the run is to replace %d bytes of %s, and its budget of %d cannot hold them; give it a budget of %d, or write a smaller span",
			lo.SumBy(least, func(e excerpted) int { return len(e.Text) }), words.List(ids), p.out.budget, enough)}
	}
	for i, c := range rewritten {
		needed -= least[i].size()
		if p.wholeItem(c).Size() <= p.room()-needed {
			p.addText(p.wholeItem(c))
			continue
		}
		p.short = true
		p.out.omit(*c.doc, record.ReasonBudget, "", false)
		if len(least[i].Spans) > 0 {
			p.out.Add(least[i].Item)
			if len(p.Read) == 0 {
				p.out.Pulled = lo.Assign(p.out.Pulled, map[string][]string{c.doc.ID: least[i].refs})
			}
		}
	}
	return rest, nil
}

// An excerpted item holds a document, or those of its spans that refs name. It is
// zero if the document has none of them.
type excerpted struct {
	Item
	refs []string
}

func (e excerpted) size() int { return lo.Ternary(e.DocumentID == "", 0, e.Size()) }

// replacedText is the least of a document that the runner has to be given.
func (p *packer) replacedText(c candidate) excerpted {
	spans := p.plan.Rewrites[c.doc.ID]
	if slices.Contains(spans, "") {
		return excerpted{Item: p.wholeItem(c)}
	}
	var e excerpted
	var keys []markdown.Key
	doc := p.Current(*c.doc).Spans
	for _, span := range spans {
		// A field may be new.
		if found, err := doc.Find(span); err == nil {
			keys, e.refs = append(keys, found...), append(e.refs, doc.Ref(found[0]))
		}
	}
	if keys = set.Intersect(doc.Keys(), keys); len(keys) > 0 {
		e.Item = p.documentItem(c, record.FormText, doc.Extract(keys))
		e.Spans = markdown.Strings(keys)
	}
	return e
}
