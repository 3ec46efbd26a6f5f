package scope

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/samber/lo"
)

const (
	anyFolders = anyText + anyText // **, as a whole segment
	anyPath    = anyFolders + "/" + anyText
)

// toDoublestar spells a pattern for the matcher. That never sees braces, the
// one thing on which it takes exponential time.
var toDoublestar = strings.NewReplacer(
	anyText, "*", anyRune, "?",
	"*", `\*`, "?", `\?`, "{", `\{`, "}", `\}`, "[", `\[`, "]", `\]`,
).Replace

// A glob is a pattern without braces, which matches just what it spells.
type glob struct {
	prefix   string // what precedes the first wildcard
	suffix   string // what follows the last, less a slash that ** may stand in for
	pattern  string // for doublestar; empty if there is no wildcard
	segments []segment

	// unlikelyFolder is set on the glob for what lies below a bare name with
	// an extension, to that name.
	unlikelyFolder string
}

// A segment is the pattern for one name in a path, or anyFolders.
type segment struct {
	text  string
	runes []rune // the same, decoded once
}

// compile returns the globs for one alternative of a scope.
func compile(pattern string) ([]glob, error) {
	pattern, err := tidy(pattern)
	switch {
	case err != nil:
		return nil, err
	case len(pattern) > MaxIDLength:
		return nil, errLongPath
	case spanStart(pattern) >= 0:
		return nil, errBracedSpan
	case pattern == everything:
		return []glob{newGlob(anyPath)}, nil
	case strings.HasSuffix(pattern, "/"):
		return []glob{newGlob(pattern + anyPath)}, nil
	case path.Base(pattern) == anyFolders:
		return []glob{newGlob(pattern + "/" + anyText)}, nil // a/** is what lies below a, without a
	case strings.ContainsAny(pattern, wildcards):
		return []glob{newGlob(pattern)}, nil
	}
	below := newGlob(pattern + "/" + anyPath)
	if name := path.Base(pattern); hasExtension(name) {
		below.unlikelyFolder = name
	}
	return []glob{exactly(pattern), below}, nil
}

// hasExtension tells api.md from .github and v1.2, which are as likely folders.
func hasExtension(name string) bool {
	return strings.ContainsFunc(path.Ext(strings.TrimLeft(name, ".")), unicode.IsLetter)
}

func exactly(id string) glob {
	return glob{prefix: id, suffix: id, segments: segmentsOf(id)}
}

// newGlob compiles a tidy pattern that has a wildcard.
func newGlob(pattern string) glob {
	segments := segmentsOf(pattern)
	names := lo.Map(segments, func(s segment, _ int) string { return s.text })
	return glob{
		prefix:   pattern[:strings.IndexAny(pattern, wildcards)],
		suffix:   strings.TrimPrefix(pattern[strings.LastIndexAny(pattern, wildcards)+1:], "/"),
		pattern:  toDoublestar(strings.Join(names, "/")),
		segments: segments,
	}
}

// segmentsOf splits a pattern, and drops each star that repeats the one before.
func segmentsOf(pattern string) []segment {
	segments := lo.Map(strings.Split(pattern, "/"), func(text string, _ int) segment {
		if text == anyFolders {
			return segment{text: text}
		}
		runes := slices.CompactFunc([]rune(text), func(a, b rune) bool { return isAnyText(a) && isAnyText(b) })
		return segment{text: string(runes), runes: runes}
	})
	return slices.CompactFunc(segments, func(a, b segment) bool { return a.isAnyFolders() && b.isAnyFolders() })
}

func (g glob) isLiteral() bool { return g.pattern == "" }

func (g *glob) match(id string) bool {
	if g.isLiteral() {
		return id == g.prefix
	}
	return strings.HasPrefix(id, g.prefix) && doublestar.MatchUnvalidated(g.pattern, id)
}

func (s segment) isAnyFolders() bool { return s.text == anyFolders }

func isAnyText(r rune) bool { return r == rune(anyText[0]) }

func isAnyRune(r rune) bool { return r == rune(anyRune[0]) }
