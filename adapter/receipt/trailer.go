// Package receipt carries what a run relied on in git commits, and checks a
// branch's commits against the branch that they are to be merged into.
//
// [For] makes a run's trailers, and [Install] adds the hook through which
// [Stamp] puts them on every commit. [Check] needs git, and no store:
//
//	report, err := receipt.Check(ctx, ".", "origin/main")
//	if err == nil && len(report.Broken()) > 0 {
//		// The branch rests on text that has changed.
//	}
package receipt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/internal/core/reliance"
)

// Key is the name of the trailer.
const Key = "Charter-Relied"

const (
	hashLength = 16 // hexadecimal digits
	ackMark    = "(ack)"
	byMark     = "(by "
)

// A Trailer is one line of a commit message, which says that a run relied on a
// scope, and what it saw there:
//
//	Charter-Relied: 3f9c2a7d1b4e8f60 9b1d0c6e52a7f348 docs/api.md#Auth
//
// Of source, it names the declarations that the commit's new lines use:
//
//	Charter-Relied: 3f9c2a7d1b4e8f60 uses auth.go Renew:5d41c07be2a9
//
// The hash is of the main branch's text. A second, after a "+", is of the text with the
// branch's own edits in. A line that a person made ends with "(ack)", and one that
// replaces another run's with "(by RUN)". More than ten scopes are folded into a line
// for each extension, which still names its files exactly:
//
//	Charter-Relied: 3f9c2a7d1b4e8f60 14c3a72afa49ffd0 docs/**/*.md (200 files: 036ef49833e5be1f)
type Trailer struct {
	run string
	// hash leaves out the branch's own edits, as far as they could be told from
	// the rest. seen is with them, and with any drafts that the run read. It is
	// empty if there can be none.
	hash, seen string
	scope      reliance.PathScope
	// group, if set, narrows the scope to some of its files.
	group *group
	// ack marks a person's word, which no hook replaces.
	ack bool
	// by is the run that made it, if that has replaced another's receipt.
	by string
	// uses, if any, stand in place of the hashes. The scope is their file.
	uses []use
}

// owner is the same for the trailers that can replace each other, once they are split.
func (t Trailer) owner() string { return t.run + " " + lo.FirstOrEmpty(t.uses).path }

// String returns the line, with no newline.
func (t Trailer) String() string {
	hash := cmp.Or(t.hash, usesWord)
	if t.seen != "" {
		hash += "+" + t.seen
	}
	scope := t.scope.String()
	if quoted := strconv.Quote(scope); strings.Contains(scope, " ") || quoted != `"`+scope+`"` {
		scope = quoted
	}
	words := []string{Key + ":", t.run, hash, scope}
	if t.group != nil {
		words = append(words, t.group.String())
	}
	for _, u := range t.uses {
		words = append(words, u.String())
	}
	if t.by != "" {
		words = append(words, byMark+t.by+")")
	}
	if t.ack {
		words = append(words, ackMark)
	}
	return strings.Join(words, " ")
}

// MarshalText returns the line.
func (t Trailer) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// cutKey returns the value of a line that is meant as a trailer. Tools that
// squash commits indent their messages, or make lists of them.
func cutKey(line string) (value string, ok bool) {
	key, value, ok := strings.Cut(line, ":")
	return strings.TrimSpace(value), ok && strings.EqualFold(strings.Trim(key, " \t*->\ufeff"), Key)
}

// trailersIn returns a message's trailers, oldest first, wherever they stand:
// git would pass over all but those of the last paragraph.
func trailersIn(message string) ([]Trailer, error) {
	var squashed, own []Trailer
	for line := range strings.Lines(message) {
		value, ok := cutKey(line)
		if !ok {
			continue
		}
		t, err := parseTrailer(value)
		if err != nil {
			return nil, fmt.Errorf("%.200q: %w", strings.TrimSpace(line), err)
		}
		if strings.HasPrefix(line, "    ") {
			squashed = append(squashed, t.split()...)
		} else {
			own = append(own, t.split()...)
		}
	}
	slices.Reverse(squashed) // git merge --squash quotes the newest commit first.
	return append(squashed, own...), nil
}

// namesRun passes over a malformed trailer, which the check reports.
func namesRun(message, run string) bool {
	trailers, _ := trailersIn(message)
	return anyOf(trailers, run)
}

func anyOf(trailers []Trailer, run string) bool {
	return slices.ContainsFunc(trailers, func(t Trailer) bool { return t.run == run })
}

func parseTrailer(value string) (t Trailer, err error) {
	var hashes string
	t.run, value = cutWord(value)
	hashes, value = cutWord(value)
	var twofold bool
	t.hash, t.seen, twofold = strings.Cut(hashes, "+")
	if !isHash(t.run) || !isHash(t.hash) && hashes != usesWord || twofold && !isHash(t.seen) || value == "" {
		return t, errors.New("it is not a run, a hash and a scope")
	}

	scope, rest := cutWord(value)
	if strings.HasPrefix(value, `"`) {
		quoted, err := strconv.QuotedPrefix(value)
		if err != nil {
			return t, errors.New("its scope's quotes are broken")
		}
		scope, _ = strconv.Unquote(quoted)
		rest = value[len(quoted):]
	}
	if t.scope, err = reliance.ParsePathScope(scope); err != nil {
		return t, err
	}
	rest, t.ack = strings.CutSuffix(rest, ackMark)
	rest, by, replaces := strings.Cut(rest, byMark)
	t.by, rest = strings.TrimSuffix(strings.TrimSpace(by), ")"), strings.TrimSpace(rest)
	switch {
	case replaces && !isHash(t.by), hashes == usesWord && (rest == "" || pathOf(t.scope) == ""):
		err = errors.New("what follows its scope cannot be read")
	case hashes == usesWord:
		t.hash = ""
		t.uses, err = lo.MapErr(strings.Fields(rest), parseUse)
	case rest != "":
		t.group, err = parseGroup(rest)
	}
	return t, err
}

func cutWord(s string) (word, rest string) {
	word, rest, _ = strings.Cut(s, " ")
	return word, strings.TrimSpace(rest)
}

func isHash(s string) bool { return len(s) == hashLength && git.IsHash(s) }

// errorf returns an error of a kind, whose own words %.0w leaves out.
func errorf(kind error, format string, args ...any) error {
	return fmt.Errorf("%.0w%s", kind, fmt.Sprintf(format, args...))
}
