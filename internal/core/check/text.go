package check

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/store/record"
)

// IsName reports whether s is one short line of UTF-8.
func IsName(s string) bool {
	return len(s) <= record.MaxNameSize && utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
}

// Name accepts the empty name: whether one is needed is the caller's rule.
func Name(what, name string) error {
	if !IsName(name) {
		return Errorf(record.ErrInvalid, "%s %.60q must be one line of UTF-8, of at most %d bytes", what, name, record.MaxNameSize)
	}
	return nil
}

// Summary checks the summary of a write or an event.
func Summary(summary string) error { return Remark("the summary", summary) }

// Remark checks free text that is stored beside a record.
func Remark(what, remark string) error {
	if len(remark) > record.MaxSummarySize {
		return Errorf(record.ErrInvalid, "%s: %d bytes are over the limit of %d; put long text in a document", what, len(remark), record.MaxSummarySize)
	}
	if !utf8.ValidString(remark) || strings.ContainsRune(remark, 0) {
		return Errorf(record.ErrInvalid, "%s must be UTF-8 text with no NUL byte", what)
	}
	return nil
}

// Count checks the length of a list.
func Count(what string, count, limit int) error {
	if count > limit {
		return Errorf(record.ErrInvalid, "%d %s are over the limit of %d; use fewer", count, what, limit)
	}
	return nil
}

// ConsumerID checks a consumer's name.
func ConsumerID(id string) error {
	if id == "" || strings.TrimSpace(id) != id {
		return Errorf(record.ErrInvalid, "%.60q cannot name a consumer; use a name such as planner", id)
	}
	return Name("the consumer", id)
}

// Write checks that the fields of one write agree.
func Write(id, text string, deletes bool, base int) error {
	if deletes && text != "" {
		return Errorf(record.ErrInvalid, "the write to %s both deletes and gives a text; do one or the other", id)
	}
	if base < 0 {
		return Errorf(record.ErrInvalid, "the base of %s is %d; versions count from 1", id, base)
	}
	return nil
}

// Place checks where a run works.
func Place(worktree, branch string) error {
	return cmp.Or(Remark("the worktree", worktree), Remark("the branch", branch))
}

// Budget checks a packet's budget, where 0 is the default.
func Budget(budget int) error {
	if budget < 0 {
		return Errorf(record.ErrInvalid, "the budget is %d; give a number of bytes", budget)
	}
	return nil
}

// Decode implements charter.Decode.
func Decode(content []byte) (string, error) {
	decoded, err := text.Decode(string(content))
	return decoded, Invalid(err)
}

// EncodeLike implements charter.EncodeLike.
func EncodeLike(document string, original []byte) []byte { return text.EncodeLike(document, original) }

// IsMarkdown reports whether a document with this id is Markdown.
func IsMarkdown(id string) bool { return markdown.Is(id) }

// DecodeDocument is [Decode], with the document's id in its error.
func DecodeDocument(id, content string) (string, error) {
	decoded, err := text.Decode(content)
	if err != nil {
		return "", Errorf(record.ErrInvalid, "%s: %w", id, err)
	}
	return decoded, nil
}
