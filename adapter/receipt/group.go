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
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

const (
	// readable is the most trailers that a run gets before they are grouped.
	readable = 10
	// leastGroup is the fewest files that are worth a group.
	leastGroup = 3
)

// A group names many files in a few bytes, as a choice among all that matched
// the trailer's pattern in one commit. It names that commit by a hash of the
// matches, which outlives a rewritten history.
type group struct {
	size    int
	listing string
	// choice is a compressed bitmap of the listing, or nil for all of it.
	choice []byte
}

func (g *group) String() string {
	id := g.listing
	if g.choice != nil {
		id += "." + base64.RawURLEncoding.EncodeToString(g.choice)
	}
	return fmt.Sprintf("(%d files: %s)", g.size, id)
}

func parseGroup(s string) (*group, error) {
	size, id, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(s, "("), ")"), " files: ")
	listing, choice, partial := strings.Cut(id, ".")
	g := &group{listing: listing}
	g.size, _ = strconv.Atoi(size)
	if partial {
		g.choice, _ = base64.RawURLEncoding.DecodeString(choice)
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
func (t *tree) listing(pattern charter.Extent) []string {
	matches, _ := charter.Matcher(pattern.String()) // An extent is a valid pattern.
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
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.BestCompression) // Neither the level nor a buffer can fail.
	_, _ = w.Write(bitmap)
	_ = w.Close()
	g.choice = packed.Bytes()
	return g
}

// chosen returns the group's files, if listing is the one that it was made from.
func (g *group) chosen(listing []string) ([]string, bool) {
	if hashOf(listing) != g.listing {
		return nil, false
	}
	if g.choice != nil {
		bitmap := make([]byte, (len(listing)+7)/8)
		if _, err := io.ReadFull(flate.NewReader(bytes.NewReader(g.choice)), bitmap); err != nil {
			return nil, false
		}
		listing = lo.Filter(listing, func(_ string, i int) bool { return bitmap[i/8]&(1<<(i%8)) != 0 })
	}
	return listing, len(listing) == g.size
}

// A statement is a trailer with the extents that it stands for.
type statement struct {
	Trailer
	extents []charter.Extent
	// lost says that no commit has the files among which its group chose. It
	// then stands for its whole pattern, and cannot hold.
	lost bool
}

// hashOver returns what a trailer for s would hold, if readings were what the run saw.
func (s statement) hashOver(readings func(charter.Extent) []charter.Reading) string {
	return hashOf(lo.Map(s.extents, func(x charter.Extent, _ int) string { return x.Digest(readings(x)) }))
}

// expand looks for a group's files in the history of a tree.
func (r *repo) expand(t Trailer, from *tree) statement {
	whole := statement{Trailer: t, extents: []charter.Extent{t.extent}, lost: t.group != nil}
	if t.group == nil {
		return whole
	}
	for past := range r.history(from) {
		if ids, ok := t.group.chosen(past.listing(t.extent)); ok {
			extents, err := lo.MapErr(ids, func(id string, _ int) (charter.Extent, error) { return charter.ExtentOf(id, t.extent.Span()) })
			r.fail(err)
			return statement{Trailer: t, extents: extents}
		}
	}
	return whole
}

// condense returns a statement, yet without hashes, for each extent or, if that
// would be too many to read, for each group of like files in t.
func (t *tree) condense(run string, extents []charter.Extent) []statement {
	type likeness struct{ extension, span string }
	alike := lo.GroupBy(extents, func(x charter.Extent) likeness {
		if id, _ := x.Path(); len(extents) > readable && t.has(id) {
			return likeness{path.Ext(id), x.Span()}
		}
		return likeness{}
	})
	var statements []statement
	for like, members := range alike {
		byID := lo.KeyBy(members, func(x charter.Extent) string { id, _ := x.Path(); return id })
		ids := slices.Sorted(maps.Keys(byID))
		if pattern, ok := patternFor(ids, like.extension, like.span); ok && len(ids) >= leastGroup {
			statements = append(statements, statement{
				Trailer: Trailer{run: run, extent: pattern, group: newGroup(t.listing(pattern), ids)},
				extents: lo.Map(ids, func(id string, _ int) charter.Extent { return byID[id] }),
			})
			continue
		}
		for _, x := range members {
			statements = append(statements, statement{Trailer: Trailer{run: run, extent: x}, extents: []charter.Extent{x}})
		}
	}
	slices.SortFunc(statements, func(a, b statement) int { return strings.Compare(a.String(), b.String()) })
	return statements
}

// patternFor returns the pattern for an extension below the folder that holds all of ids.
func patternFor(ids []string, extension, span string) (charter.Extent, bool) {
	folder := path.Dir(ids[0])
	for folder != "." && !strings.HasPrefix(ids[len(ids)-1], folder+"/") {
		folder = path.Dir(folder)
	}
	top, err := charter.ExtentOf(folder, "")
	if err != nil || extension == "" || strings.ContainsAny(extension, "*?{}") {
		return charter.Extent{}, false
	}
	pattern, err := charter.ParseExtent(top.String() + "/**/*" + extension + lo.Ternary(span == "", "", "#"+span))
	return pattern, err == nil
}
