package text

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	bomUTF8    = "\xef\xbb\xbf"
	bomUTF16LE = "\xff\xfe"
	bomUTF16BE = "\xfe\xff"
)

// A charset is one of the encodings that Decode accepts.
type charset struct {
	name       string
	bom        string
	order      binary.AppendByteOrder // nil for UTF-8
	maxRawSize int
}

func charsetOf(raw string) charset {
	switch {
	case strings.HasPrefix(raw, bomUTF16LE):
		return charset{"UTF-16", bomUTF16LE, binary.LittleEndian, MaxRawSize}
	case strings.HasPrefix(raw, bomUTF16BE):
		return charset{"UTF-16", bomUTF16BE, binary.BigEndian, MaxRawSize}
	case strings.HasPrefix(raw, bomUTF8):
		return charset{"UTF-8", bomUTF8, nil, 2*MaxSize + len(bomUTF8)}
	default:
		return charset{"UTF-8", "", nil, 2 * MaxSize}
	}
}

func (c charset) encode(text string) []byte {
	out := []byte(c.bom)
	if c.order == nil {
		return append(out, text...)
	}
	for _, r := range text {
		out = c.appendRune(out, r)
	}
	return out
}

func (c charset) appendRune(out []byte, r rune) []byte {
	switch {
	case c.order == nil:
		return utf8.AppendRune(out, r)
	case utf16.RuneLen(r) == 2:
		high, low := utf16.EncodeRune(r)
		return c.order.AppendUint16(c.order.AppendUint16(out, uint16(high)), uint16(low))
	default:
		return c.order.AppendUint16(out, uint16(r))
	}
}
