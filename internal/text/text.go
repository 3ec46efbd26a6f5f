// Package text converts between files as people save them and text as Charter
// stores it: UTF-8 with LF line ends.
package text

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxSize is the most bytes that a document's decoded text may have.
	MaxSize = 16 << 20

	// MaxRawSize is the most raw bytes that could decode to within MaxSize:
	// nothing but CRLF, in UTF-16, after a byte-order mark.
	MaxRawSize = 4*MaxSize + len(bomUTF16LE)
)

var errTooLarge = fmt.Errorf("the text is larger than the limit of %d MiB; split it into smaller documents", MaxSize>>20)

// Decode returns a file's content as UTF-8 with LF line ends. It honours a
// byte-order mark, turns CRLF into LF and changes nothing else. Its errors
// leave it to the caller to name the file.
func Decode(raw string) (string, error) {
	charset := charsetOf(raw)
	if len(raw) > charset.maxRawSize {
		return "", errTooLarge
	}
	decoded := toUTF8(raw)
	if at := charset.firstInvalid(raw, decoded); at >= 0 {
		return "", fmt.Errorf("line %d is not valid %s; save the file as UTF-8", lineAt(decoded, at), charset.name)
	}
	if at := strings.IndexByte(decoded, 0); at >= 0 {
		return "", fmt.Errorf("line %d holds a NUL byte; if the file is text, save it as UTF-8", lineAt(decoded, at))
	}
	decoded = strings.ReplaceAll(decoded, crlf, lf)
	if len(decoded) > MaxSize {
		return "", errTooLarge
	}
	return decoded, nil
}

// Hash returns the SHA-256 of text, in hexadecimal.
func Hash(text string) string {
	sum := sha256.Sum256(unsafe.Slice(unsafe.StringData(text), len(text))) // only read, so not copied
	return hex.EncodeToString(sum[:])
}

// toUTF8 decodes raw by its byte-order mark. It cannot fail: broken UTF-8
// passes through, and broken UTF-16 becomes U+FFFD.
func toUTF8(raw string) string {
	if charsetOf(raw).bom == "" {
		return raw
	}
	decoded, _, _ := transform.String(unicode.BOMOverride(transform.Nop), raw)
	return decoded
}

// firstInvalid returns the offset in decoded of the first character that raw
// did not encode properly, or -1.
func (c charset) firstInvalid(raw, decoded string) int {
	if c.order == nil && utf8.ValidString(decoded) {
		return -1
	}
	// U+FFFD is genuine only where the file itself spells it.
	replacement := string(c.appendRune(nil, utf8.RuneError))
	rawAt := len(c.bom)
	var unit [utf8.UTFMax]byte
	for at, r := range decoded {
		if r == utf8.RuneError && !strings.HasPrefix(raw[rawAt:], replacement) {
			return at
		}
		rawAt += len(c.appendRune(unit[:0], r))
	}
	return -1
}

func lineAt(text string, offset int) int {
	return 1 + strings.Count(text[:offset], lf)
}
