package ledger

import (
	"cmp"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/store/record"
)

// Lookup is charter.Lookup, which has the comments.
type Lookup struct {
	Target  string
	Version int
	Outline bool
}

// LookUp reads a text. It also returns a lasting reference to the span, or "" for the whole.
func (l *Ledger) LookUp(q Lookup) (e record.Excerpt, ref string, err error) {
	id, span, err := scope.SplitRef(q.Target)
	if err != nil {
		return e, "", check.Invalid(err)
	}
	doc := l.Document(id)
	if q.Version == 0 || doc.Version == 0 {
		_, err = l.Readable(id)
	} else if err = CheckVersion(doc, q.Version); err == nil && l.Version(id, q.Version).Deleted {
		err = check.Errorf(record.ErrNotFound, "version %d of %s is its deletion; read another", q.Version, id)
	}
	if err != nil {
		return e, "", err
	}
	e = record.Excerpt{DocumentID: id, Version: cmp.Or(q.Version, doc.Version), SupersededBy: doc.SupersededBy(), Retired: doc.Retired(), ChallengedBy: doc.ChallengedBy()}
	e.ChangedSources = l.ChangedSources(doc)
	if span == "" && !q.Outline {
		e.Text = l.TextAt(id, e.Version)
		return e, "", nil
	}

	b := l.BodyAt(id, e.Version)
	part := b.Spans
	if span != "" {
		keys, err := FindSpan(id, b, span)
		if err != nil {
			return e, "", err
		}
		e.Spans, e.Text, ref, part = markdown.Strings(keys), b.Spans.Extract(keys), b.Spans.Ref(keys[0]), part.Only(keys)
	}
	if q.Outline {
		e.Text = part.Outline()
	}
	return e, ref, nil
}
