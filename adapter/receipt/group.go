package receipt

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/reliance"
)

// A group names many files in a few bytes, as a choice among all that matched
// the trailer's pattern in one commit. It names that commit by a hash of the
// matches, which outlives a rewritten history.
type group struct {
	size    int
	listing string
	// choice is a compressed bitmap of the listing, or nil for all of it.
	choice []byte
	// spans, if the files do not share the pattern's, has a compressed line for
	// each file, with a NUL between its spans.
	spans []byte
}

func (g *group) String() string {
	id := g.listing
	if g.choice != nil {
		id += "." + base64.RawURLEncoding.EncodeToString(g.choice)
	}
	if g.spans != nil {
		id += "#" + base64.RawURLEncoding.EncodeToString(g.spans)
	}
	return fmt.Sprintf("(%d files: %s)", g.size, id)
}

func parseGroup(s string) (*group, error) {
	size, id, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(s, "("), ")"), " files: ")
	id, spans, mixed := strings.Cut(id, "#")
	listing, choice, partial := strings.Cut(id, ".")
	g := &group{listing: listing}
	g.size, _ = strconv.Atoi(size)
	if partial {
		g.choice, _ = base64.RawURLEncoding.DecodeString(choice)
	}
	if mixed {
		g.spans, _ = base64.RawURLEncoding.DecodeString(spans)
	}
	if g.size <= 0 || !isHash(g.listing) || g.String() != s {
		return nil, errors.New("what follows its scope cannot be read")
	}
	return g, nil
}

func hashOf(values []string) string {
	sum := sha256.Sum256([]byte(strings.Join(values, "\x00")))
	return hex.EncodeToString(sum[:])[:hashLength]
}

// listing returns the files that a pattern matches, of any type, in order.
func (t *tree) listing(pattern reliance.PathScope) []string {
	matches, _ := charter.Matcher(pattern.String()) // A scope is a valid pattern.
	return lo.Filter(t.ids(), func(id string, _ int) bool { return matches(id) })
}

func newGroup(listing, chosen []string) *group {
	g := &group{size: len(chosen), listing: hashOf(listing)}
	if len(chosen) == len(listing) {
		return g
	}
	bitmap := make([]byte, (len(listing)+7)/8)
	for _, id := range chosen {
		i, _ := slices.BinarySearch(listing, id)
		bitmap[i/8] |= 1 << (i % 8)
	}
	g.choice = deflate(bitmap)
	return g
}

func packSpans(byFile [][]reliance.PathScope) []byte {
	return deflate([]byte(strings.Join(lo.Map(byFile, func(scopes []reliance.PathScope, _ int) string {
		return strings.Join(lo.Map(scopes, func(x reliance.PathScope, _ int) string { return x.Span() }), "\x00")
	}), "\n")))
}

// scopes returns what the group stands for, if listing is the one that it was made from.
func (g *group) scopes(listing []string, span string) ([]reliance.PathScope, bool) {
	if hashOf(listing) != g.listing {
		return nil, false
	}
	if g.choice != nil {
		bitmap := inflate(g.choice)
		listing = lo.Filter(listing, func(_ string, i int) bool { return i/8 < len(bitmap) && bitmap[i/8]&(1<<(i%8)) != 0 })
	}
	spans := slices.Repeat([]string{span}, len(listing))
	if g.spans != nil {
		spans = strings.Split(string(inflate(g.spans)), "\n")
	}
	if len(listing) != g.size || len(spans) != g.size {
		return nil, false
	}
	var scopes []reliance.PathScope
	for i, id := range listing {
		for span := range strings.SplitSeq(spans[i], "\x00") {
			x, err := reliance.PathScopeOf(id, span)
			if err != nil {
				return nil, false
			}
			scopes = append(scopes, x)
		}
	}
	return scopes, true
}

func deflate(data []byte) []byte {
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.BestCompression) // Neither the level nor a buffer can fail.
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

// inflate may give only a part of what is damaged, which then matches no hash.
func inflate(packed []byte) []byte {
	const most = 1 << 20
	data, _ := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(packed)), most))
	return data
}
