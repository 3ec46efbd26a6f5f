package scope

import (
	"errors"
	"fmt"
	"strings"

	"github.com/samber/lo"
)

// Once braces are expanded, wildcards are control characters. No id holds
// those, so every other character stands for itself.
const (
	anyText   = "\x01" // *
	anyRune   = "\x02" // ?
	wildcards = anyText + anyRune
)

// special is the characters that stand for themselves only when alone in braces.
const special = "*?{}"

var (
	errUnclosed = errors.New(`a "{" is never closed; add "}", or write {{} for the character itself`)
	errUnopened = errors.New(`a "}" closes nothing; add "{", or write {}} for the character itself`)
	errNoChoice = errors.New(`"{}" is empty; list alternatives, as in {a,b}.md`)
	errTooMany  = fmt.Errorf("its braces expand to more than %d patterns or %d bytes; use a wildcard, or several scopes",
		MaxAlternatives, MaxExpansion)

	escape        = strings.NewReplacer("*", "{*}", "?", "{?}", "{", "{{}", "}", "{}}").Replace
	markWildcards = strings.NewReplacer("*", anyText, "?", anyRune).Replace
)

// expand returns the brace-free patterns that pattern stands for.
func expand(pattern string) ([]string, error) {
	e := expander{rest: pattern}
	patterns, err := e.sequence("}")
	if err == nil && e.rest != "" {
		return nil, errUnopened
	}
	return patterns, err
}

type expander struct{ rest string }

// sequence expands the input up to its end or to one of the bytes in stop.
func (e *expander) sequence(stop string) ([]string, error) {
	heads := []string{""}
	for e.rest != "" && !strings.Contains(stop, e.rest[:1]) {
		tails, err := e.term(stop)
		if err != nil {
			return nil, err
		}
		if len(heads)*len(tails) > MaxAlternatives || totalSize(heads)*len(tails)+totalSize(tails)*len(heads) > MaxExpansion {
			return nil, errTooMany
		}
		heads = lo.CrossJoinBy2(heads, tails, func(head, tail string) string { return head + tail })
	}
	return heads, nil
}

// term expands one run of plain text, one escaped character or one group.
func (e *expander) term(stop string) ([]string, error) {
	s := e.rest
	switch {
	case s[0] != '{':
		end := strings.IndexAny(s, "{"+stop)
		if end < 0 {
			end = len(s)
		}
		e.rest = s[end:]
		return []string{markWildcards(s[:end])}, nil
	case len(s) >= 3 && s[2] == '}' && strings.Contains(special, s[1:2]):
		e.rest = s[3:]
		return []string{s[1:2]}, nil
	case strings.HasPrefix(s, "{}"):
		return nil, errNoChoice
	}
	return e.group()
}

func (e *expander) group() ([]string, error) {
	var all []string
	for e.rest[0] != '}' {
		e.rest = e.rest[1:] // the opening brace, or a comma
		choices, err := e.sequence(",}")
		all = append(all, choices...)
		switch {
		case err != nil:
			return nil, err
		case e.rest == "":
			return nil, errUnclosed
		case len(all) > MaxAlternatives:
			return nil, errTooMany
		}
	}
	e.rest = e.rest[1:]
	return all, nil
}

func totalSize(patterns []string) int {
	return lo.SumBy(patterns, func(p string) int { return len(p) })
}
