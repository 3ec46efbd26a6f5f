package submit

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/store/record"
)

// A documentWrite is all of a proposal's writes to one document.
type documentWrite struct {
	id     string
	writes []record.Write
	// base is the version that any of them names.
	base int
	// rebased is set once the write has been merged onto the current version.
	rebased *rebased
}

// writesByDocument takes a tidied proposal, and orders its documents by id.
func writesByDocument(p record.Proposal) []documentWrite {
	byID := lo.GroupBy(p.Writes, documentID)
	return lo.Map(set.Sorted(lo.Keys(byID)), func(id string, _ int) documentWrite {
		return documentWrite{id: id, writes: byID[id], base: lo.Max(lo.Map(byID[id], func(w record.Write, _ int) int { return w.Base }))}
	})
}

func documentID(w record.Write) string {
	id, _, _ := check.SplitTarget(w.Target) // checked by TidyProposal
	return id
}

func (d documentWrite) whole() bool { return d.writes[0].Target == d.id }

func (d documentWrite) validate() error {
	if len(d.writes) > record.MaxSpanWrites {
		return check.Errorf(record.ErrInvalid, "%d writes to %s are over the limit of %d; write the whole document", len(d.writes), d.id, record.MaxSpanWrites)
	}
	for _, w := range d.writes {
		if w.Target == d.id && len(d.writes) > 1 {
			return check.Errorf(record.ErrInvalid, "the proposal writes %s more than once; give it one text, or only separate spans", d.id)
		}
		if w.Base != 0 && w.Base != d.base {
			return check.Errorf(record.ErrInvalid, "the writes to %s name the bases %d and %d; name one", d.id, w.Base, d.base)
		}
	}
	return nil
}

// compose returns the whole document as the writes would have it.
func compose(l *ledger.Ledger, d documentWrite, base ledger.Body) (mine ledger.Body, err error) {
	switch {
	case d.whole() && d.writes[0].Delete:
		return ledger.Body{}, nil
	case d.whole():
		return l.NewBody(d.id, d.writes[0].Text)
	case !base.Exists():
		return mine, check.Errorf(record.ErrNotFound, "the run has no %s to write a span of; read it first, or write the whole document", d.id)
	case len(d.writes)*len(base.Text) > record.MaxProposalSize:
		return mine, check.Errorf(record.ErrInvalid, "%s is too large for %d writes to its spans at once; use fewer, or write the whole document", d.id, len(d.writes))
	}
	key := base.SHA256 + check.Fingerprint(record.Proposal{Writes: d.writes})
	composed, err := l.Compose(key, func() (string, error) { return d.replaceSpans(base) })
	if err != nil {
		return mine, err
	}
	return l.NewBody(d.id, composed)
}

func (d documentWrite) replaceSpans(base ledger.Body) (composed string, err error) {
	spanOf := func(w record.Write) string { return w.Target[len(d.id)+len("#"):] }
	refs := make([]string, len(d.writes))
	var replaced []markdown.Key
	for i, w := range d.writes {
		keys, err := ledger.FindSpan(d.id, base, spanOf(w))
		switch {
		case err == nil:
			// A lasting reference, as the other writes may add like headings.
			refs[i], replaced = base.Spans.Ref(keys[0]), append(replaced, keys...)
		case markdown.IsField(spanOf(w)):
			refs[i] = spanOf(w)
		default:
			return "", err
		}
	}
	if len(lo.FindDuplicates(replaced))+len(lo.FindDuplicates(refs)) > 0 {
		return "", check.Errorf(record.ErrInvalid, "the proposal writes spans of %s that overlap; write only the outer one", d.id)
	}
	// From the end backwards, so that no write renumbers the repeats of another.
	position := lo.SliceToMap(refs, func(ref string) (string, int) {
		return ref, slices.Index(base.Spans.Keys(), lo.FirstOrEmpty(base.Spans.Covered(ref)))
	})
	order := lo.Range(len(refs))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(position[refs[b]], position[refs[a]]) })

	spans := base.Spans
	for n, i := range order {
		if composed, err = spans.Replace(refs[i], d.writes[i].Text); err == nil && n < len(order)-1 {
			spans, err = markdown.Parse(d.id, composed)
		}
		if err != nil {
			return "", check.Errorf(record.ErrInvalid, "%s: %w", d.writes[i].Target, err)
		}
	}
	return composed, nil
}

// TidyProposal checks p, and returns it with clean ids and decoded texts.
func TidyProposal(p record.Proposal) (record.Proposal, error) {
	err := cmp.Or(
		check.Count("writes", len(p.Writes), record.MaxPaths), check.Count("touched paths", len(p.Touched), record.MaxPaths),
		check.Summary(p.Summary), check.Name("the key", p.Key), check.Name("the manifest", p.ManifestID),
	)
	if err != nil {
		return p, err
	}
	if p.Touched, err = check.CleanIDs(p.Touched); err != nil {
		return p, err
	}
	p.Writes = slices.Clone(p.Writes)
	size := 0
	for i := range p.Writes {
		w := &p.Writes[i]
		id, span, err := check.SplitTarget(w.Target)
		if err := cmp.Or(err, check.Write(id, w.Text, w.Delete, w.Base)); err != nil {
			return p, err
		}
		if w.Text, err = check.DecodeDocument(w.Target, w.Text); err != nil {
			return p, err
		}
		if size += len(w.Text); size > record.MaxProposalSize {
			return p, check.Errorf(record.ErrInvalid, "the proposal is over the limit of %d MiB; submit it in several", record.MaxProposalSize>>20)
		}
		w.Target = id + lo.Ternary(span == "", "", "#"+span)
	}
	for _, d := range writesByDocument(p) {
		if err := d.validate(); err != nil {
			return p, err
		}
	}
	return p, nil
}

// withoutTexts is what is stored of an accepted proposal: its texts are versions.
func withoutTexts(p record.Proposal) record.Proposal {
	p.Writes = lo.Map(p.Writes, func(w record.Write, _ int) record.Write {
		return record.Write{Target: w.Target, Delete: w.Delete, Base: w.Base}
	})
	return p
}
