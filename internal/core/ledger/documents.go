package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Document returns a path's record, which for an unknown path is at version 0.
func (l *Ledger) Document(id string) record.Document {
	if doc, cached := l.Documents.Get(id); cached {
		return doc
	}
	return l.DocumentsByID([]string{id})[0]
}

// DocumentsByID returns a record for each id; that of an unknown path is at
// version 0.
func (l *Ledger) DocumentsByID(ids []string) []record.Document {
	l.loadDocuments(ids)
	return lo.Map(ids, func(id string, _ int) record.Document {
		doc, _ := l.Documents.Get(id)
		doc.ID = id
		return doc
	})
}

func (l *Ledger) loadDocuments(ids []string) {
	l.Documents.load(ids, func(ctx context.Context, ids []string) ([]record.Document, error) {
		return l.reader.Documents(ctx, store.DocumentQuery{IDs: ids})
	})
}

// Readable returns a document that exists and whose text is the truth.
func (l *Ledger) Readable(id string) (record.Document, error) {
	doc := l.Document(id)
	switch {
	case doc.Fault != "":
		return doc, Unreadable(doc)
	case doc.Deleted:
		return doc, check.Errorf(record.ErrNotFound, "document %s was deleted at version %d; its earlier versions can still be read", id, doc.Version)
	case doc.Version == 0:
		if twins := l.withFoldedID([]string{doc.FoldedID()}); len(twins) > 0 {
			return doc, check.Errorf(record.ErrNotFound, "there is no document %s; did you mean %s?", id, twins[0].ID)
		}
		return doc, check.Errorf(record.ErrNotFound, "there is no document %s; list the documents to see their ids", id)
	}
	return doc, nil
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

// Unreadable returns the error for a document whose file has a fault.
func Unreadable(doc record.Document) error {
	return check.Errorf(record.ErrUnreadable, "%s is needed, and its file cannot be a document: %s", doc.ID, doc.Fault)
}

// Within returns the records that s matches, ordered by id.
func (l *Ledger) Within(s scope.Scope) []record.Document {
	return l.within(s, store.DocumentQuery{}, func(record.Document) bool { return true })
}

// within narrows the matches by a query. passes must say what that says.
func (l *Ledger) within(s scope.Scope, q store.DocumentQuery, passes func(record.Document) bool) []record.Document {
	if q.Kind = s.Kind(); q.Kind != "" {
		return l.find(q, func(d record.Document) bool { return d.Kind == q.Kind && passes(d) })
	}
	var docs []record.Document
	for _, q.Prefix = range s.Prefixes() {
		docs = append(docs, l.find(q, func(d record.Document) bool { return strings.HasPrefix(d.ID, q.Prefix) && passes(d) })...)
	}
	return lo.Filter(docs, func(d record.Document, _ int) bool { return s.Match(d.ID, d.Kind) })
}

// Selected returns the documents that s matches, and the files that should be.
func (l *Ledger) Selected(s scope.Scope) []record.Document {
	return l.selected(s, 0, func(record.Document) bool { return true })
}

// selected reads only the documents with an extension that s can match.
func (l *Ledger) selected(s scope.Scope, filter store.WorkFilter, passes func(record.Document) bool) (docs []record.Document) {
	for _, extension := range s.Extensions() {
		docs = append(docs, l.within(s, store.DocumentQuery{Extension: extension, Work: filter}, func(d record.Document) bool {
			return strings.HasSuffix(d.ID, extension) && passes(d)
		})...)
	}
	slices.SortFunc(docs, CompareIDs)
	return present(docs)
}

// SelectedByEach is [Ledger.Selected] for a list. Those that spell a path share their queries.
func (l *Ledger) SelectedByEach(scopes []scope.Scope) [][]record.Document {
	paths := set.Sorted(lo.FilterMap(scopes, func(s scope.Scope, _ int) (string, bool) { return s.Path() }))
	var below []record.Document
	if len(paths) > 0 {
		l.loadDocuments(paths)
		folders := lo.Map(paths, func(path string, _ int) string { return path + "/" })
		below = l.find(store.DocumentQuery{Prefixes: folders}, func(d record.Document) bool {
			return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(d.ID, folder) })
		})
	}
	return lo.Map(scopes, func(s scope.Scope, _ int) []record.Document {
		path, spelled := s.Path()
		if !spelled {
			return l.Selected(s)
		}
		docs := []record.Document{l.Document(path)}
		i, _ := slices.BinarySearchFunc(below, record.Document{ID: path + "/"}, CompareIDs)
		for ; i < len(below) && s.Match(below[i].ID, ""); i++ {
			docs = append(docs, below[i])
		}
		return present(docs)
	})
}

func present(docs []record.Document) []record.Document {
	return lo.Filter(docs, func(d record.Document, _ int) bool { return d.IsPresent() })
}

// CountSelected counts what [Ledger.Selected] returns for a scope of paths, and gives the
// first ids. It reads only ids, and most patterns not even those. It lacks what is staged.
func (l *Ledger) CountSelected(s scope.Scope, listed int) (count int, first []string) {
	spelled, ranges := s.Ranges()
	ids, unlisted := DocumentIDs(present(l.DocumentsByID(spelled))), 0
	for _, r := range ranges {
		found, err := l.reader.Paths(l.ctx, store.PathQuery{Prefix: r.Prefix, Suffix: r.Suffix, Limit: lo.Ternary(r.Full, listed, 0)})
		l.Fail(err)
		ids = append(ids, lo.Filter(found.IDs, func(id string, _ int) bool { return s.Match(id, "") })...)
		unlisted += found.Count - len(found.IDs)
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	return len(ids) + unlisted, ids[:min(listed, len(ids))]
}

// ChangedSince returns the wanted paths that changed after an event, deleted ones too.
func (l *Ledger) ChangedSince(seq int64, wanted func(id string) bool) []record.Document {
	var ids []string
	if seq < l.answeredAt {
		ids = l.answer(store.DocumentQuery{ChangedAfter: seq, OnlyIDs: true})
	}
	ids = lo.Filter(set.Sorted(ids, l.movedSince, lo.Keys(l.Documents.staged)), func(id string, _ int) bool { return wanted(id) })
	return lo.Filter(l.DocumentsByID(ids), func(d record.Document, _ int) bool { return d.Seq > seq })
}

// DocumentIDs returns the ids of docs, in their order.
func DocumentIDs(docs []record.Document) []string {
	return lo.Map(docs, func(d record.Document, _ int) string { return d.ID })
}

// CompareIDs orders documents by id.
func CompareIDs(a, b record.Document) int { return cmp.Compare(a.ID, b.ID) }

// find answers q. matches must say what q says, for the documents in the cache.
func (l *Ledger) find(q store.DocumentQuery, matches func(record.Document) bool) []record.Document {
	ids, moved := l.answer(q), slices.Concat(l.movedSince, lo.Keys(l.Documents.staged))
	if len(moved) == 0 {
		return l.DocumentsByID(ids)
	}
	ids = lo.Filter(slices.Concat(ids, moved), func(id string, _ int) bool { return matches(*l.Documents.row(id)) })
	return l.DocumentsByID(set.Sorted(ids))
}

// answer returns the ids that the store gave for q, now or in a rehearsal.
func (l *Ledger) answer(q store.DocumentQuery) []string {
	key := string(lo.Must(json.Marshal(q)))
	ids, answered := l.answered[key]
	if !answered {
		rows := fetch(l, q, l.reader.Documents)
		if ids = DocumentIDs(rows); !q.OnlyIDs {
			l.Documents.absorb(rows)
		}
		l.answered[key] = ids
	}
	return ids
}

// findAny returns the existing documents of which a field holds one of values.
func (l *Ledger) findAny(q store.DocumentQuery, values []string, field func(record.Document) []string) []record.Document {
	if len(values) == 0 {
		return nil
	}
	wanted := lo.Keyify(values)
	found := l.find(q, func(d record.Document) bool {
		return slices.ContainsFunc(field(d), func(value string) bool { return lo.HasKey(wanted, value) })
	})
	return lo.Filter(found, func(d record.Document, _ int) bool { return d.Exists() })
}

func (l *Ledger) withFoldedID(ids []string) []record.Document {
	return l.findAny(store.DocumentQuery{FoldedIDs: ids}, ids, func(d record.Document) []string { return []string{d.FoldedID()} })
}
