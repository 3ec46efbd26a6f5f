package ledger

import (
	"errors"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/store/record"
)

// StoredScope parses a scope that was checked before it was stored.
func (l *Ledger) StoredScope(stored string) scope.Scope {
	s, err := l.memo.library.parseScope(stored)
	if err != nil {
		l.Fail(check.Damaged("%v", err))
	}
	return s
}

// ParseSelector is [check.ParseSelector] for a scope that the ledger will soon need.
func (db *DB) ParseSelector(raw string) (scope.Scope, error) {
	s, err := db.library.parseScope(raw)
	return s, check.Invalid(err)
}

func (lib *library) parseScope(text string) (scope.Scope, error) {
	if s, known := lib.scopes.get(text); known {
		return s, nil
	}
	s, err := scope.Parse(text)
	if err == nil {
		const growth = 32 // from a scope's text to its parsed form
		lib.scopes.put(text, s, growth*len(text))
	}
	return s, err
}

// StoredScopes is [Ledger.StoredScope] for a list.
func (l *Ledger) StoredScopes(stored []string) region.Scopes {
	return lo.Map(stored, func(s string, _ int) scope.Scope { return l.StoredScope(s) })
}

// Overlap reports whether some path, and some span of it, could lie in both scopes.
func (l *Ledger) Overlap(a, b scope.Scope) bool {
	switch {
	case !scope.Overlap(a, b):
		return false
	case a.Span() == "" || b.Span() == "" || a.Span() == b.Span():
		return true
	}
	id, single := a.Path()
	if !single {
		id, single = b.Path()
	}
	alike := strings.EqualFold(a.Span(), b.Span()) // In source, they may yet be two declarations.
	if single {
		doc := l.SpansOf(id)
		x, y := doc.Covered(a.Span()), doc.Covered(b.Span())
		return len(set.Intersect(x, y)) > 0 || alike && (x == nil || y == nil)
	}
	// In a document yet to be written, either heading could hold the other.
	return alike || !markdown.IsField(a.Span()) && !markdown.IsField(b.Span())
}

// CheckHeading fails if s names a heading of one document that is ambiguous
// there or, if it must exist, unknown. A field that is absent can be relied on.
func (l *Ledger) CheckHeading(s scope.Scope, mustExist bool) error {
	id, single := s.Path()
	if !single || s.Span() == "" {
		return nil
	}
	mustExist = mustExist && (!markdown.IsField(s.Span()) || !markdown.Is(id))
	doc, err := l.Readable(id)
	if err == nil {
		_, err = FindSpan(id, l.Current(doc), s.Span())
	} else if working := l.SpansOf(id); working != nil {
		_, err = FindSpan(id, Body{Spans: working}, s.Span())
	}
	if mustExist || errors.Is(err, markdown.ErrAmbiguous) {
		return err
	}
	return nil
}

// CheckHeadings is [Ledger.CheckHeading] for a list of stored scopes.
func (l *Ledger) CheckHeadings(stored []string, mustExist bool) error {
	for _, s := range l.StoredScopes(stored) {
		if err := l.CheckHeading(s, mustExist); err != nil {
			return err
		}
	}
	return nil
}

// FindSpan returns the keys of a span and its subsections.
func FindSpan(id string, b Body, span string) ([]markdown.Key, error) {
	keys, err := b.Spans.Find(span)
	if err != nil {
		return nil, check.Errorf(record.ErrInvalid, "%s: %w", id, err)
	}
	return keys, nil
}
