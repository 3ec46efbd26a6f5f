package charter

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/scope"
)

// A Lookup names a text to read.
type Lookup struct {
	// Target is ID or ID#SPAN.
	Target string
	// Version is the current one if 0.
	Version int
	// Outline asks for the fields and headings only.
	Outline bool
}

// An Excerpt is the answer to a [Lookup].
type Excerpt struct {
	DocumentID string `json:"documentId"`
	Version    int    `json:"version"`
	// Spans are those that Text holds; with none it is the whole document.
	Spans        []string `json:"spans,omitempty"`
	Text         string   `json:"text"`
	SupersededBy []string `json:"supersededBy,omitempty"`
}

// Get reads a document or a span, for no run. A run reads with [Run.Pull].
func (c *Charter) Get(ctx context.Context, q Lookup) (excerpt Excerpt, err error) {
	err = c.view(ctx, func(l *ledger) (err error) {
		excerpt, _, err = l.lookUp(q)
		return err
	})
	return excerpt, err
}

// lookUp also returns a lasting reference to the span, or "" for the whole.
func (l *ledger) lookUp(q Lookup) (e Excerpt, ref string, err error) {
	id, span, err := scope.SplitRef(q.Target)
	if err != nil {
		return e, "", invalid(err)
	}
	doc := l.document(id)
	if q.Version == 0 || doc.Version == 0 {
		_, err = l.readable(id)
	} else if err = checkVersion(doc, q.Version); err == nil && l.version(id, q.Version).Deleted {
		err = errorf(ErrNotFound, "version %d of %s is its deletion; read another", q.Version, id)
	}
	if err != nil {
		return e, "", err
	}
	e = Excerpt{DocumentID: id, Version: cmp.Or(q.Version, doc.Version), SupersededBy: doc.SupersededBy()}
	if span == "" && !q.Outline {
		e.Text = l.text(l.version(id, e.Version).SHA256)
		return e, "", nil
	}

	b := l.bodyAt(id, e.Version)
	part := b.spans
	if span != "" {
		keys, err := findSpan(id, b, span)
		if err != nil {
			return e, "", err
		}
		e.Spans, e.Text, ref, part = keyStrings(keys), b.spans.Extract(keys), b.spans.Ref(keys[0]), part.Only(keys)
	}
	if q.Outline {
		e.Text = part.Outline()
	}
	return e, ref, nil
}

func checkVersion(doc Document, number int) error {
	if number < 1 || number > doc.Version {
		return errorf(ErrNotFound, "%s has no version %d; its versions are 1 to %d", doc.ID, number, doc.Version)
	}
	return nil
}

// A Listing selects documents.
type Listing struct {
	// Selector is a scope or a kind; with none, all documents match.
	Selector string
	// Deleted includes the deleted ones.
	Deleted bool
	// After is the last id of the previous page, and Limit a page's size.
	After string
	Limit int
}

// Documents lists documents by id, with the tracked files that cannot be read.
func (c *Charter) Documents(ctx context.Context, q Listing) (docs []Document, err error) {
	s, err := parseSelector(cmp.Or(q.Selector, "**"))
	if err != nil {
		return nil, err
	}
	if q.After != "" {
		if _, err := CleanID(q.After); err != nil {
			return nil, err
		}
	}
	const pageSize = 1000
	full := func() bool { return q.Limit > 0 && len(docs) >= q.Limit }
	err = c.view(ctx, func(l *ledger) error {
		docs = []Document{}
		for _, prefix := range s.Prefixes() {
			for after := q.After; !full(); {
				page := fetch(l, DocumentQuery{Prefix: prefix, Kind: s.Kind(), After: after, Limit: pageSize}, l.reader.Documents)
				for _, d := range page {
					if listed := d.Exists() || d.Fault != "" || d.Deleted && q.Deleted; listed && !full() && s.Match(d.ID, d.Kind) {
						docs = append(docs, d)
					}
				}
				if len(page) < pageSize {
					break
				}
				after = page[pageSize-1].ID
			}
		}
		return nil
	})
	return docs, err
}

// everWritten returns a document that has versions, even if it is now deleted.
func (l *ledger) everWritten(path string) (Document, error) {
	id, err := CleanID(path)
	if err != nil {
		return Document{}, err
	}
	if doc := l.document(id); doc.Version > 0 {
		return doc, nil
	}
	return l.readable(id)
}

// History returns a document's versions below before, newest first, and at
// most limit of them. Zero sets no bound for either.
func (c *Charter) History(ctx context.Context, id string, before, limit int) (versions []Version, err error) {
	err = c.view(ctx, func(l *ledger) error {
		doc, err := l.everWritten(id)
		if err != nil {
			return err
		}
		newest := doc.Version
		if before > 0 {
			newest = min(newest, before-1)
		}
		keys := versionKeys(doc.ID, lo.Ternary(limit > 0, newest-limit, 0), newest)
		l.loadVersions(keys)
		versions = lo.Map(keys, func(k VersionKey, _ int) Version { return l.version(k.DocumentID, k.Number) })
		slices.Reverse(versions)
		return nil
	})
	return versions, err
}

// versionKeys names the versions after one number, up to another.
func versionKeys(id string, after, upTo int) []VersionKey {
	var keys []VersionKey
	for number := max(after, 0) + 1; number <= upTo; number++ {
		keys = append(keys, VersionKey{id, number})
	}
	return keys
}

// Diff compares two versions of a document. A to of 0 is the current version,
// and a from of 0 the one before to.
func (c *Charter) Diff(ctx context.Context, id string, from, to int) (change Change, err error) {
	err = c.view(ctx, func(l *ledger) error {
		doc, err := l.everWritten(id)
		if err != nil {
			return err
		}
		to := cmp.Or(to, doc.Version)
		if err := cmp.Or(checkVersion(doc, to), checkVersion(doc, cmp.Or(from, to))); err != nil {
			return err
		}
		from := cmp.Or(from, to-1)
		old, then := l.bodyAt(doc.ID, from), l.version(doc.ID, to)
		doc.Version, doc.SHA256, doc.Kind = to, then.SHA256, then.Kind
		change = l.changeFrom(doc, from, old)
		change.Diff = l.diff(old.spans, l.current(doc))
		return nil
	})
	return change, err
}

// changeFrom describes what became of a document since one version.
func (l *ledger) changeFrom(doc Document, number int, old body) Change {
	now := l.current(doc)
	return Change{
		DocumentID: doc.ID,
		Type:       versionEventType(doc.Kind, old.exists(), now.exists()),
		OldVersion: number,
		NewVersion: doc.Version,
		Spans:      spanNames(markdown.Changed(old.spans, now.spans)),
		Events:     l.eventsAt(l.versionSeqs(recentVersions(doc, number, maxChangeEvents))),
		Diff:       clipDiff(l.diff(old.spans, now)),
	}
}

// maxChangeEvents is how many of a document's versions a verdict tells one by one.
const maxChangeEvents = 20

func recentVersions(doc Document, after, limit int) []VersionKey {
	return versionKeys(doc.ID, max(after, doc.Version-limit), doc.Version)
}

func (l *ledger) versionSeqs(keys []VersionKey) []int64 {
	l.loadVersions(keys)
	return lo.Map(keys, func(k VersionKey, _ int) int64 { return l.version(k.DocumentID, k.Number).Seq })
}
