package link

import (
	"strings"

	"github.com/charter/charter/internal/text/lazy"
	"github.com/charter/charter/internal/text/words"
)

// maxStatus is the most bytes that are kept of a status.
const maxStatus = 200

var (
	struck = lazy.Regexp(`~~[^~]*~~`)
	markup = lazy.Regexp("\\[([^\\]]*)\\]\\([^)]*\\)|[*`]+|\\b_+|_+\\b")
	// retired wants more than the word, which could also start a sentence: "Rejected requests get a 400."
	retired = lazy.Regexp(`^((?:partly |partially )?(?:superseded|deprecated)|rejected|withdrawn)` +
		`(?:$|\s*[^\pL\s]|\s+(?:after|and|as|at|because|before|but|by|due|for|from|in|on|per|see|since|with)\b)`)
	proposed = lazy.Regexp(`^(?:proposed|proposal|draft)\b`)
	lead     = lazy.Regexp(`^[^\pL]*(?:status\W+)?(?:(?:this(?: \pL+)?|it) (?:is|was|has been) )?(?:(?:provisionally|fully|now) )?`)
)

// firstSentence returns the status that a section or line gives, with no markup.
func firstSentence(text string) string {
	if text == "" {
		return ""
	}
	line, _, _ := strings.Cut(strings.TrimSpace(struck().ReplaceAllString(text, "")), "\n")
	line = strings.TrimLeft(markup().ReplaceAllString(line, "$1"), "->+ \t")
	for start := 0; ; {
		i := strings.Index(line[start:], ". ")
		if i < 0 {
			break
		}
		// The dot of a title such as "2. Tables" ends nothing.
		if start += i + 1; start < 2 || line[start-2] < '0' || line[start-2] > '9' {
			line = line[:start]
			break
		}
	}
	return strings.TrimSuffix(words.Line(line, maxStatus), ".")
}

// isChoice reports whether a status is still a template's list of choices.
func isChoice(status string) bool { return strings.Count(status, " | ") > 1 }

var respelled = strings.NewReplacer("→", "->", "superceded", "superseded", "_", " ")

// gist returns a status from its telling word on. Of "Proposed -> Accepted" that is the last.
func gist(status string) string {
	status = respelled.Replace(strings.ToLower(status))
	if i := strings.LastIndex(status, "->"); i >= 0 {
		if last := status[i+len("->"):]; proposed().MatchString(status) || retired().MatchString(strings.TrimSpace(last)) {
			status = last
		}
	}
	return lead().ReplaceAllString(status, "")
}

// Retired returns the word by which a status says that its document no longer
// holds, or never did: superseded, deprecated, rejected or withdrawn. Otherwise it is "".
func Retired(status string) string {
	if status == "" {
		return ""
	}
	if found := retired().FindStringSubmatch(gist(status)); found != nil {
		return found[1]
	}
	return ""
}

// A Force is what a document does to those that it says it supersedes.
type Force int

// The forces.
const (
	Binding  Force = iota // it supersedes them, even once it is retired itself
	Proposed              // it would, if it were accepted
	Void                  // it was rejected or withdrawn
)

// ForceOf returns the force of a document with this status.
func ForceOf(status string) Force {
	switch word := Retired(status); {
	case word == "rejected" || word == "withdrawn":
		return Void
	case status != "" && proposed().MatchString(gist(status)):
		return Proposed
	}
	return Binding
}
