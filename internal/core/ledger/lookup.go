package ledger

import (
	"cmp"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store"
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
	e = record.Excerpt{DocumentID: id, Version: cmp.Or(q.Version, doc.Version), SupersededBy: doc.SupersededBy()}
	if span == "" && !q.Outline {
		e.Text = l.Text(l.Version(id, e.Version).SHA256)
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

// CheckVersion fails unless a document has a version with this number.
func CheckVersion(doc record.Document, number int) error {
	if number < 1 || number > doc.Version {
		return check.Errorf(record.ErrNotFound, "%s has no version %d; its versions are 1 to %d", doc.ID, number, doc.Version)
	}
	return nil
}

// EverWritten returns a document that has versions, even if it is now deleted.
func (l *Ledger) EverWritten(path string) (record.Document, error) {
	id, err := check.CleanID(path)
	if err != nil {
		return record.Document{}, err
	}
	if doc := l.Document(id); doc.Version > 0 {
		return doc, nil
	}
	return l.Readable(id)
}

// VersionKeys names the versions after one number, up to another.
func VersionKeys(id string, after, upTo int) []store.VersionKey {
	var keys []store.VersionKey
	for number := max(after, 0) + 1; number <= upTo; number++ {
		keys = append(keys, store.VersionKey{DocumentID: id, Number: number})
	}
	return keys
}

// ChangeFrom describes what became of a document since one version.
func (l *Ledger) ChangeFrom(doc record.Document, number int, old Body) record.Change {
	now := l.Current(doc)
	return record.Change{
		DocumentID: doc.ID,
		Type:       VersionEventType(doc.Kind, old.Exists(), now.Exists()),
		OldVersion: number,
		NewVersion: doc.Version,
		Spans:      words.SpanNames(markdown.Changed(old.Spans, now.Spans)),
		Events:     l.EventsAt(l.VersionSeqs(RecentVersions(doc, number, MaxChangeEvents))),
		Diff:       words.ClipDiff(l.Diff(old.Spans, now)),
	}
}

// MaxChangeEvents is how many of a document's versions a verdict tells one by one.
const MaxChangeEvents = 20

// RecentVersions names up to limit of a document's last versions after a number.
func RecentVersions(doc record.Document, after, limit int) []store.VersionKey {
	return VersionKeys(doc.ID, max(after, doc.Version-limit), doc.Version)
}

// VersionSeqs returns the events that made these versions.
func (l *Ledger) VersionSeqs(keys []store.VersionKey) []int64 {
	l.LoadVersions(keys)
	return lo.Map(keys, func(k store.VersionKey, _ int) int64 { return l.Version(k.DocumentID, k.Number).Seq })
}
