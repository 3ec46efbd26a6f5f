package charter

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
)

// An amendment is all of a proposal's writes to one document.
type amendment struct {
	id     string
	writes []Write
	// base is the version that any of them names.
	base int
	// rebased is set once the amendment has been merged onto the current version.
	rebased *rebased
}

// amendments takes a tidied proposal, and orders its documents by id.
func (p Proposal) amendments() []amendment {
	byID := lo.GroupBy(p.Writes, func(w Write) string { return w.documentID() })
	return lo.Map(sortedUnion(lo.Keys(byID)), func(id string, _ int) amendment {
		return amendment{id: id, writes: byID[id], base: lo.Max(lo.Map(byID[id], func(w Write, _ int) int { return w.Base }))}
	})
}

func (w Write) documentID() string {
	id, _, _ := SplitTarget(w.Target) // checked by tidied
	return id
}

func (d amendment) whole() bool { return d.writes[0].Target == d.id }

func (d amendment) check() error {
	if len(d.writes) > MaxSpanWrites {
		return errorf(ErrInvalid, "%d writes to %s are over the limit of %d; write the whole document", len(d.writes), d.id, MaxSpanWrites)
	}
	for _, w := range d.writes {
		if w.Target == d.id && len(d.writes) > 1 {
			return errorf(ErrInvalid, "the proposal writes %s more than once; give it one text, or only separate spans", d.id)
		}
		if w.Base != 0 && w.Base != d.base {
			return errorf(ErrInvalid, "the writes to %s name the bases %d and %d; name one", d.id, w.Base, d.base)
		}
	}
	return nil
}

// compose returns the whole document as the amendment would have it.
func (l *ledger) compose(d amendment, base body) (mine body, err error) {
	switch {
	case d.whole() && d.writes[0].Delete:
		return body{}, nil
	case d.whole():
		return l.newBody(d.id, d.writes[0].Text)
	case !base.exists():
		return mine, errorf(ErrNotFound, "the run has no %s to write a span of; read it first, or write the whole document", d.id)
	case len(d.writes)*len(base.text) > MaxProposalSize:
		return mine, errorf(ErrInvalid, "%s is too large for %d writes to its spans at once; use fewer, or write the whole document", d.id, len(d.writes))
	}
	key := base.sha256 + Proposal{Writes: d.writes}.fingerprint()
	if !lo.HasKey(l.memo.composed, key) {
		composed, err := d.replaceSpans(base)
		if err != nil {
			return mine, err
		}
		l.memo.composed[key] = composed
	}
	return l.newBody(d.id, l.memo.composed[key])
}

func (d amendment) replaceSpans(base body) (composed string, err error) {
	spanOf := func(w Write) string { return w.Target[len(d.id)+len("#"):] }
	refs := make([]string, len(d.writes))
	var replaced []markdown.Key
	for i, w := range d.writes {
		keys, err := findSpan(d.id, base, spanOf(w))
		switch {
		case err == nil:
			// A lasting reference, as the other writes may add like headings.
			refs[i], replaced = base.spans.Ref(keys[0]), append(replaced, keys...)
		case markdown.IsField(spanOf(w)):
			refs[i] = spanOf(w)
		default:
			return "", err
		}
	}
	if len(lo.FindDuplicates(replaced))+len(lo.FindDuplicates(refs)) > 0 {
		return "", errorf(ErrInvalid, "the proposal writes spans of %s that overlap; write only the outer one", d.id)
	}
	// From the end backwards, so that no write renumbers the repeats of another.
	position := lo.SliceToMap(refs, func(ref string) (string, int) {
		return ref, slices.Index(base.spans.Keys(), lo.FirstOrEmpty(base.spans.Covered(ref)))
	})
	order := lo.Range(len(refs))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(position[refs[b]], position[refs[a]]) })

	spans := base.spans
	for n, i := range order {
		if composed, err = spans.Replace(refs[i], d.writes[i].Text); err == nil && n < len(order)-1 {
			spans, err = markdown.Parse(d.id, composed)
		}
		if err != nil {
			return "", errorf(ErrInvalid, "%s: %w", d.writes[i].Target, err)
		}
	}
	return composed, nil
}
