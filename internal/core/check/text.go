package check

import (
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/store/record"
)

// Decode implements charter.Decode.
func Decode(content []byte) (string, error) {
	decoded, err := text.Decode(string(content))
	return decoded, Invalid(err)
}

// EncodeLike implements charter.EncodeLike.
func EncodeLike(document string, original []byte) []byte { return text.EncodeLike(document, original) }

// IsMarkdown reports whether a document with this id is divided into spans.
func IsMarkdown(id string) bool { return markdown.Is(id) }

// DecodeDocument is [Decode], with the document's id in its error.
func DecodeDocument(id, content string) (string, error) {
	decoded, err := text.Decode(content)
	if err != nil {
		return "", Errorf(record.ErrInvalid, "%s: %w", id, err)
	}
	return decoded, nil
}
