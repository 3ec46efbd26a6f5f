package bunstore

import (
	"bytes"
	"fmt"
	"math/bits"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/samber/lo"
)

// compress keeps of a text only what the dictionary, if there is one, lacks.
func compress(text string, dictionary []byte) (string, error) {
	// The quicker level's table is too small to find matches in a long dictionary.
	level := lo.Ternary(len(dictionary) > 512<<10, zstd.SpeedBetterCompression, zstd.SpeedDefault)
	options := []zstd.EOption{
		zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true),
		zstd.WithWindowSize(1 << bits.Len(uint(len(dictionary)+len(text)))),
	}
	if dictionary != nil {
		options = append(options, zstd.WithEncoderDictRaw(0, dictionary))
	}
	encoder, err := zstd.NewWriter(nil, options...)
	if err != nil {
		return "", err
	}
	return string(encoder.EncodeAll([]byte(text), nil)), nil
}

func decompress(compressed string, dictionary []byte) ([]byte, error) {
	options := []zstd.DOption{zstd.WithDecoderConcurrency(1)}
	if dictionary != nil {
		options = append(options, zstd.WithDecoderDictRaw(0, dictionary))
	}
	decoder, err := zstd.NewReader(nil, options...)
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	text, err := decoder.DecodeAll([]byte(compressed), nil)
	if err != nil {
		return nil, err
	}
	return text, nil
}

// packed is a column of text that is kept compressed, unless it is short.
type packed struct{ text *string }

const (
	// zstdMagic starts what is compressed. It is not UTF-8, so it starts no packet of format 1.
	zstdMagic = "\x28\xb5\x2f\xfd"
	shortText = 512
)

var packer = sync.OnceValue(func() *zstd.Encoder {
	return lo.Must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithLowerEncoderMem(true), zstd.WithWindowSize(64<<10), zstd.WithNoEntropyCompression(true)))
})

func (p packed) encode() []byte {
	if len(*p.text) < shortText && !strings.HasPrefix(*p.text, zstdMagic) {
		return []byte(*p.text)
	}
	return packer().EncodeAll([]byte(*p.text), nil)
}

// Scan leaves empty a text that is damaged. The core finds that by its hash.
func (p packed) Scan(src any) error {
	stored, ok := src.([]byte)
	if !ok && src != nil {
		return fmt.Errorf("%T is not bytes", src)
	}
	if bytes.HasPrefix(stored, []byte(zstdMagic)) {
		stored, _ = decompress(string(stored), nil)
	}
	*p.text = string(stored)
	return nil
}
