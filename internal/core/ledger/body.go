package ledger

import (
	"fmt"
	"maps"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/link"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/merge"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/store/record"
)

// A Body is a document's text with its hash and its spans. The zero body is an
// absent document.
type Body struct {
	Text   string
	SHA256 string
	Spans  *markdown.Doc
}

// Exists reports whether there is a document, even an empty one.
func (b Body) Exists() bool { return b.SHA256 != "" }

// SameContent reports whether two texts are alike, apart from blank lines at the ends of spans.
func SameContent(a, b *markdown.Doc) bool {
	return (a == nil) == (b == nil) && len(markdown.Changed(a, b)) == 0
}

// Current returns a document's present text.
func (l *Ledger) Current(doc record.Document) Body { return l.Body(doc.ID, doc.SHA256) }

// BodyAt returns the text of one version.
func (l *Ledger) BodyAt(id string, number int) Body { return l.Body(id, l.hashAt(id, number)) }

// TextAt is [Ledger.BodyAt] without the spans.
func (l *Ledger) TextAt(id string, number int) string { return l.Text(l.hashAt(id, number)) }

func (l *Ledger) hashAt(id string, number int) string {
	if doc, cached := l.Documents.Get(id); cached && doc.Version == number {
		return doc.SHA256
	}
	return l.Version(id, number).SHA256
}

// Body returns a stored text as a document of this id; no hash is no document.
func (l *Ledger) Body(id, sha256 string) Body {
	decoded := l.Text(sha256)
	if sha256 == "" || l.Err != nil {
		return Body{}
	}
	b, err := l.memo.parse(id, sha256, decoded)
	if err != nil {
		l.Fail(fmt.Errorf("%s: %w", id, err))
	}
	return b
}

// Text returns the stored text with this hash; no hash is no text.
func (l *Ledger) Text(sha256 string) string {
	if body, known := l.memo.texts[sha256]; known || sha256 == "" {
		return body
	}
	l.LoadTexts([]string{sha256})
	body, ok := l.memo.texts[sha256]
	if !ok {
		l.Fail(check.Damaged("the text %s is missing", sha256))
	}
	return body
}

// LoadTexts reads in one query those of the texts that are not cached.
func (l *Ledger) LoadTexts(sha256s []string) {
	var unknown []string
	for _, sha256 := range sha256s {
		if sha256 == "" || lo.HasKey(l.memo.texts, sha256) {
			continue
		}
		if body, ok := l.memo.library.texts.get(sha256); ok {
			l.memo.texts[sha256] = body
		} else {
			unknown = append(unknown, sha256)
		}
	}
	if len(unknown) == 0 {
		return
	}
	for _, t := range fetch(l, lo.Uniq(unknown), l.reader.Texts) {
		if text.Hash(t.Body) != t.SHA256 {
			l.Fail(check.Damaged("the text %s does not match its hash", t.SHA256))
			return
		}
		l.memo.library.texts.put(t.SHA256, t.Body, len(t.Body))
		l.memo.texts[t.SHA256] = t.Body
	}
}

// NewBody parses a decoded text that is to become a version of id.
func (l *Ledger) NewBody(id, decoded string) (Body, error) { return l.memo.newBody(id, decoded) }

// Unparsed returns a decoded text with its hash, and no spans.
func (l *Ledger) Unparsed(decoded string) Body {
	sha256 := remember(l.memo.hashes, decoded, func() string { return text.Hash(decoded) })
	l.memo.texts[sha256] = decoded
	return Body{Text: decoded, SHA256: sha256}
}

// SavedBody parses a file's content; nil is no file.
func (l *Ledger) SavedBody(id string, content []byte) (Body, error) {
	if content == nil {
		return Body{}, nil
	}
	decoded, err := text.Decode(string(content))
	if err != nil {
		return Body{}, err
	}
	return l.NewBody(id, decoded)
}

// Validate implements charter.Validate.
func Validate(id, decoded string) error {
	_, err := newMemo(new(library)).newBody(id, decoded)
	return err
}

// Keep stages a text.
func (l *Ledger) Keep(b Body) {
	if b.Exists() {
		l.appended.Texts = append(l.appended.Texts, record.Text{SHA256: b.SHA256, Body: b.Text})
		l.writes++
	}
}

// Diff compares two texts. The first may have been put together from several versions.
func (l *Ledger) Diff(before *markdown.Doc, after Body) string {
	return remember(l.memo.diffs, text.Hash(before.Text())+after.SHA256, func() string { return merge.Diff(before, after.Spans) })
}

// Compose returns the text that build makes, and remembers it under a key that covers all its inputs.
func (l *Ledger) Compose(key string, build func() (string, error)) (composed string, err error) {
	composed, known := l.memo.composed[key]
	if !known {
		if composed, err = build(); err == nil {
			l.memo.composed[key] = composed
		}
	}
	return composed, err
}

// A Merge is the result of merging two edits.
type Merge struct {
	Text  string
	Clean bool
}

// MergeLines merges two edits of base line by line.
func (l *Ledger) MergeLines(base, mine, theirs Body) Merge {
	return remember(l.memo.merged, mergeKey{base.SHA256, mine.SHA256, theirs.SHA256, false}, func() (r Merge) {
		r.Text, r.Clean = merge.Lines(base.Text, mine.Text, theirs.Text)
		return r
	})
}

// JoinSpans merges two edits of base span by span.
func (l *Ledger) JoinSpans(id string, base, mine, theirs Body) Merge {
	return remember(l.memo.merged, mergeKey{base.SHA256, mine.SHA256, theirs.SHA256, true}, func() (r Merge) {
		r.Text, r.Clean = merge.Join(id, base.Spans, mine.Spans, theirs.Spans)
		return r
	})
}

// A memo holds results that no later write can change, so that the work of a
// rehearsal is not done again under the lock.
type memo struct {
	library  *library
	texts    map[string]string
	hashes   map[string]string // by text
	parsed   map[parseKey]*markdown.Doc
	merged   map[mergeKey]Merge
	diffs    map[string]string
	numbers  map[moment]int
	composed map[string]string
}

// A library holds the texts that any call has lately read, and what was parsed. None changes under its key.
type library struct {
	texts  recent[string, string]
	spans  recent[parseKey, *markdown.Doc]
	scopes recent[string, scope.Scope]
}

type (
	parseKey struct {
		sha256 string
		format string
	}
	mergeKey struct {
		base, mine, theirs string
		bySpans            bool
	}
	// A moment is a document just after an event.
	moment struct {
		id  string
		seq int64
	}
)

func newMemo(shared *library) memo {
	return memo{
		library: shared,
		texts:   map[string]string{}, parsed: map[parseKey]*markdown.Doc{}, merged: map[mergeKey]Merge{}, diffs: map[string]string{},
		hashes: map[string]string{}, numbers: map[moment]int{}, composed: map[string]string{},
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
}

func remember[K comparable, V any](known map[K]V, key K, compute func() V) V {
	value, ok := known[key]
	if !ok {
		value = compute()
		known[key] = value
	}
	return value
}

func (m memo) newBody(id, decoded string) (Body, error) {
	if len(decoded) > record.MaxDocumentSize {
		return Body{}, check.Errorf(record.ErrInvalid, "%s would have %d bytes, over the limit of %d MiB; split it", id, len(decoded), record.MaxDocumentSize>>20)
	}
	b, err := m.parse(id, remember(m.hashes, decoded, func() string { return text.Hash(decoded) }), decoded)
	if err != nil {
		return Body{}, check.Errorf(record.ErrInvalid, "%s: %w", id, err)
	}
	m.texts[b.SHA256] = decoded
	said := link.Read(b.Spans.Meta)
	return b, check.Count("links in "+id, max(len(said.DependsOn), len(said.Supersedes), len(said.SupersededBy)), record.MaxScopes)
}

func (m memo) parse(id, sha256, decoded string) (Body, error) {
	key := parseKey{sha256, markdown.Format(id)}
	spans, known := m.parsed[key]
	if !known {
		spans, known = m.library.spans.get(key)
	}
	if !known {
		var err error
		if spans, err = markdown.Parse(id, decoded); err != nil {
			return Body{}, err
		}
		const bytesOfASpan = 200
		m.library.spans.put(key, spans, len(decoded)+bytesOfASpan*len(spans.Spans))
	}
	m.parsed[key] = spans
	return Body{decoded, sha256, spans}, nil
}
