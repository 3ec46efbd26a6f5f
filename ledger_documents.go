package charter

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/scope"
)

// documentsByID returns a record for each id; that of an unknown path is at
// version 0.
func (l *ledger) documentsByID(ids []string) []Document {
	l.documents.load(ids, func(ctx context.Context, ids []string) ([]Document, error) {
		return l.reader.Documents(ctx, DocumentQuery{IDs: ids})
	})
	return lo.Map(ids, func(id string, _ int) Document {
		doc, _ := l.documents.get(id)
		doc.ID = id
		return doc
	})
}

func (l *ledger) document(id string) Document {
	if doc, cached := l.documents.get(id); cached {
		return doc
	}
	return l.documentsByID([]string{id})[0]
}

// readable returns a document that exists and whose text is the truth.
func (l *ledger) readable(id string) (Document, error) {
	doc := l.document(id)
	switch {
	case doc.Fault != "":
		return doc, unreadable(doc)
	case doc.Deleted:
		return doc, errorf(ErrNotFound, "document %s was deleted at version %d; its earlier versions can still be read", id, doc.Version)
	case doc.Version == 0:
		if twins := l.withFoldedID([]string{doc.FoldedID()}); len(twins) > 0 {
			return doc, errorf(ErrNotFound, "there is no document %s; did you mean %s?", id, twins[0].ID)
		}
		return doc, errorf(ErrNotFound, "there is no document %s; list the documents to see their ids", id)
	}
	return doc, nil
}

func unreadable(doc Document) error {
	return errorf(ErrUnreadable, "%s is needed, and its file cannot be a document: %s", doc.ID, doc.Fault)
}

// changedSince returns the wanted paths that changed after an event, deleted ones too.
func (l *ledger) changedSince(seq int64, wanted func(Document) bool) []Document {
	if seq < l.changedAfter {
		l.documents.absorb(fetch(l, DocumentQuery{ChangedAfter: seq}, l.reader.Documents))
		l.changedAfter = seq
	}
	return l.cachedDocuments(func(d Document) bool { return d.Seq > seq && wanted(d) })
}

// find answers q. matches must say what q says, for the documents in the cache.
func (l *ledger) find(q DocumentQuery, matches func(Document) bool) []Document {
	key := fmt.Sprintf("%#v", q)
	if !l.answered[key] {
		rows := fetch(l, q, l.reader.Documents)
		l.documents.absorb(rows)
		l.answered[key] = true
		if len(l.documents.staged) == 0 {
			return rows
		}
	}
	return l.cachedDocuments(matches)
}

func (l *ledger) cachedDocuments(matches func(Document) bool) []Document {
	var docs []Document
	for doc := range l.documents.all() {
		if matches(doc) {
			docs = append(docs, doc)
		}
	}
	slices.SortFunc(docs, compareIDs)
	return docs
}

func compareIDs(a, b Document) int { return cmp.Compare(a.ID, b.ID) }

// findAny returns the existing documents of which a field holds one of values.
func (l *ledger) findAny(q DocumentQuery, values []string, field func(Document) []string) []Document {
	if len(values) == 0 {
		return nil
	}
	wanted := lo.Keyify(values)
	found := l.find(q, func(d Document) bool {
		return slices.ContainsFunc(field(d), func(value string) bool { return lo.HasKey(wanted, value) })
	})
	return lo.Filter(found, func(d Document, _ int) bool { return d.Exists() })
}

func (l *ledger) withFoldedID(ids []string) []Document {
	return l.findAny(DocumentQuery{FoldedIDs: ids}, ids, func(d Document) []string { return []string{d.FoldedID()} })
}

func (l *ledger) withName(names []string) []Document {
	return l.findAny(DocumentQuery{Names: names}, names, func(d Document) []string { return []string{d.Name} })
}

func (l *ledger) superseding(links []string) []Document {
	return l.findAny(DocumentQuery{Superseding: links}, links, func(d Document) []string { return d.Supersedes })
}

// within returns the records that s matches, ordered by id.
func (l *ledger) within(s scope.Scope) []Document {
	if kind := s.Kind(); kind != "" {
		return l.find(DocumentQuery{Kind: kind}, func(d Document) bool { return d.Kind == kind })
	}
	var docs []Document
	for _, prefix := range s.Prefixes() {
		docs = append(docs, l.find(DocumentQuery{Prefix: prefix}, func(d Document) bool { return strings.HasPrefix(d.ID, prefix) })...)
	}
	return lo.Filter(docs, func(d Document, _ int) bool { return s.Match(d.ID, d.Kind) })
}

// selected returns the documents that s matches, and the files that should be.
func (l *ledger) selected(s scope.Scope) []Document {
	return lo.Filter(l.within(s), func(d Document, _ int) bool { return d.Exists() || d.Fault != "" })
}
