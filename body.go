package charter

import (
	"fmt"
	"maps"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/merge"
	"github.com/charter/charter/internal/scope"
	"github.com/charter/charter/internal/text"
)

// Decode returns a file's content as Charter stores it: UTF-8 with LF line
// ends. It honours a byte-order mark (UTF-8, UTF-16) and changes nothing else.
// Every text that Charter takes goes through it.
func Decode(content []byte) (string, error) {
	decoded, err := text.Decode(string(content))
	return decoded, invalid(err)
}

// EncodeLike returns a document's text as original was saved: with its
// byte-order mark, its encoding and its line ends.
func EncodeLike(document string, original []byte) []byte { return text.EncodeLike(document, original) }

// IsMarkdown reports whether a document with this id is divided into spans.
func IsMarkdown(id string) bool { return markdown.Is(id) }

// Validate returns the reason why a decoded text cannot be a document, if any.
func Validate(id, decoded string) error {
	_, err := newMemo().newBody(id, decoded)
	return err
}

func decode(id, content string) (string, error) {
	decoded, err := text.Decode(content)
	if err != nil {
		return "", errorf(ErrInvalid, "%s: %w", id, err)
	}
	return decoded, nil
}

// A body is a document's text with its hash and its spans. The zero body is an
// absent document.
type body struct {
	text   string
	sha256 string
	spans  *markdown.Doc
}

func (b body) exists() bool { return b.sha256 != "" }

// sameContent disregards blank lines at the ends of spans.
func sameContent(a, b *markdown.Doc) bool {
	return (a == nil) == (b == nil) && len(markdown.Changed(a, b)) == 0
}

// A memo holds results that no later write can change, so that work done in a
// snapshot is not done again under the lock.
type memo struct {
	texts    map[string]string
	hashes   map[string]string // by text
	parsed   map[parseKey]*markdown.Doc
	merged   map[mergeKey]mergeResult
	diffs    map[string]string
	numbers  map[moment]int
	composed map[string]string
	scopes   map[string]scope.Scope
}

type (
	parseKey struct {
		sha256     string
		isMarkdown bool
	}
	mergeKey struct {
		base, mine, theirs string
		bySpans            bool
	}
	mergeResult struct {
		text  string
		clean bool
	}
	// A moment is a document just after an event.
	moment struct {
		id  string
		seq int64
	}
)

func newMemo() memo {
	return memo{
		texts: map[string]string{}, parsed: map[parseKey]*markdown.Doc{}, merged: map[mergeKey]mergeResult{}, diffs: map[string]string{},
		hashes: map[string]string{}, numbers: map[moment]int{}, composed: map[string]string{}, scopes: map[string]scope.Scope{},
	}
}

func (m memo) adopt(other memo) {
	maps.Copy(m.texts, other.texts)
	maps.Copy(m.hashes, other.hashes)
	maps.Copy(m.parsed, other.parsed)
	maps.Copy(m.merged, other.merged)
	maps.Copy(m.diffs, other.diffs)
	maps.Copy(m.numbers, other.numbers)
	maps.Copy(m.composed, other.composed)
	maps.Copy(m.scopes, other.scopes)
}

func remember[K comparable, V any](known map[K]V, key K, compute func() V) V {
	value, ok := known[key]
	if !ok {
		value = compute()
		known[key] = value
	}
	return value
}

func (l *ledger) loadTexts(sha256s []string) {
	unknown := lo.Uniq(lo.Filter(sha256s, func(sha string, _ int) bool { return sha != "" && !lo.HasKey(l.memo.texts, sha) }))
	if len(unknown) == 0 {
		return
	}
	for _, t := range fetch(l, unknown, l.reader.Texts) {
		if text.Hash(t.Body) != t.SHA256 {
			l.fail(damaged("the text %s does not match its hash", t.SHA256))
		}
		l.memo.texts[t.SHA256] = t.Body
	}
}

func (l *ledger) text(sha256 string) string {
	if body, known := l.memo.texts[sha256]; known || sha256 == "" {
		return body
	}
	l.loadTexts([]string{sha256})
	body, ok := l.memo.texts[sha256]
	if !ok {
		l.fail(damaged("the text %s is missing", sha256))
	}
	return body
}

// keep stages a text.
func (l *ledger) keep(b body) {
	if b.exists() {
		l.appended.Texts = append(l.appended.Texts, Text{b.sha256, b.text})
		l.writes++
	}
}

// newBody parses a decoded text that is to become a version of id.
func (l *ledger) newBody(id, decoded string) (body, error) { return l.memo.newBody(id, decoded) }

func (m memo) newBody(id, decoded string) (body, error) {
	if len(decoded) > MaxDocumentSize {
		return body{}, errorf(ErrInvalid, "%s would have %d bytes, over the limit of %d MiB; split it", id, len(decoded), MaxDocumentSize>>20)
	}
	b, err := m.parse(id, remember(m.hashes, decoded, func() string { return text.Hash(decoded) }), decoded)
	if err != nil {
		return body{}, errorf(ErrInvalid, "%s: %w", id, err)
	}
	m.texts[b.sha256] = decoded
	meta := b.spans.Meta
	return b, checkCount("links in "+id, max(len(meta.DependsOn), len(meta.Supersedes)), MaxScopes)
}

func (m memo) parse(id, sha256, decoded string) (body, error) {
	key := parseKey{sha256, markdown.Is(id)}
	if m.parsed[key] == nil {
		spans, err := markdown.Parse(id, decoded)
		if err != nil {
			return body{}, err
		}
		m.parsed[key] = spans
	}
	return body{decoded, sha256, m.parsed[key]}, nil
}

// body returns a stored text as a document of this id; no hash is no document.
func (l *ledger) body(id, sha256 string) body {
	decoded := l.text(sha256)
	if sha256 == "" || l.err != nil {
		return body{}
	}
	b, err := l.memo.parse(id, sha256, decoded)
	if err != nil {
		l.fail(fmt.Errorf("%s: %w", id, err))
	}
	return b
}

func (l *ledger) current(doc Document) body { return l.body(doc.ID, doc.SHA256) }

func (l *ledger) bodyAt(id string, number int) body {
	if doc, cached := l.documents.get(id); cached && doc.Version == number {
		return l.current(doc)
	}
	return l.body(id, l.version(id, number).SHA256)
}

func (l *ledger) mergeLines(base, mine, theirs body) mergeResult {
	return remember(l.memo.merged, mergeKey{base.sha256, mine.sha256, theirs.sha256, false}, func() (r mergeResult) {
		r.text, r.clean = merge.Lines(base.text, mine.text, theirs.text)
		return r
	})
}

func (l *ledger) joinSpans(id string, base, mine, theirs body) mergeResult {
	return remember(l.memo.merged, mergeKey{base.sha256, mine.sha256, theirs.sha256, true}, func() (r mergeResult) {
		r.text, r.clean = merge.Join(id, base.spans, mine.spans, theirs.spans)
		return r
	})
}

// diff takes as before a text that may have been put together from several versions.
func (l *ledger) diff(before *markdown.Doc, after body) string {
	return remember(l.memo.diffs, text.Hash(before.Text())+after.sha256, func() string { return merge.Diff(before, after.spans) })
}
