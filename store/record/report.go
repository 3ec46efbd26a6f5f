package record

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/words"
)

// Report is the verdict as a note to a person or a model: the grounds, who
// changed what, the diffs, and the next step. Its first word is the status, and
// all that it quotes is indented.
func (f RunFreshness) Report() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\n", f.Status, headlines[f.Status])
	for _, finding := range lo.Slice(f.Findings, 0, words.MaxDescribed) {
		fmt.Fprintf(&b, "  - %s\n", finding.Message)
	}
	for _, c := range lo.Slice(f.ChangedRelevantDocuments, 0, words.MaxDescribed) {
		if c.Type != "" {
			b.WriteString("\n" + c.Report())
		}
	}
	if more := len(f.ChangedRelevantDocuments) - words.MaxDescribed; more > 0 {
		fmt.Fprintf(&b, "\n%d more documents changed.\n", more)
	}
	if f.Next != "" {
		fmt.Fprintf(&b, "\nNext: %s\n", f.Next)
	}
	return b.String()
}

// Report says what changed and who changed it, with the diff. All but its first
// line is indented.
func (c Change) Report() string {
	var b strings.Builder
	b.WriteString(c.Phrase() + "\n")
	for line := range strings.Lines(c.History()) {
		b.WriteString("  " + line)
	}
	for line := range strings.Lines(c.Diff) {
		b.WriteString("    " + line)
	}
	return b.String()
}

var headlines = map[Status]string{
	Fresh:           "all that the run relied on still holds.",
	Stale:           "all that the run relied on still holds, though something else has changed.",
	RefreshRequired: "the run has to catch up first.",
	RebaseRequired:  "the work has to be reconciled with what has changed.",
	Conflict:        "someone else changed the same thing.",
	Rejected:        "this cannot be done.",
}

// Phrase says what happened, as the start of a sentence.
func (c Change) Phrase() string {
	// A copy can change with no new version.
	versions := lo.Ternary(c.OldVersion == c.NewVersion, "", fmt.Sprintf(" (v%d -> v%d)", c.OldVersion, c.NewVersion))
	superseded := warning(c.SupersededBy, c.Retired, nil)
	var what string
	switch c.What() {
	case EventCreated:
		if what = "was created"; c.NewVersion > 0 {
			what += fmt.Sprintf(" (v%d)", c.NewVersion)
		}
	case EventDeleted:
		what = "was deleted" + versions
	case EventSuperseded:
		return c.DocumentID + " was " + superseded
	case EventReinstated:
		what = "is no longer superseded"
	case EventChallenged:
		return c.DocumentID + " is " + warning(nil, "", c.ChallengedBy)
	case EventTouched:
		what = "was touched by another run"
		if len(c.TouchedIn) > 0 {
			what += " in another worktree (" + words.List(c.TouchedIn) + ")"
		}
	default:
		what = "changed" + versions
		if spans := lo.Without(c.Spans, string(markdown.Body)); len(spans) > 0 {
			what = "changed in " + words.List(spans) + versions
		}
	}
	if superseded != "" {
		what += " and was " + superseded
	} else if len(c.ChallengedBy) > 0 {
		what += " and is " + warning(nil, "", c.ChallengedBy)
	}
	if c.MergedIn != "" {
		what += " on the branch " + c.MergedIn + " (merge or rebase to get that)"
	}
	return c.DocumentID + " " + what
}

// History has a line for each of the change's events. Edits that add nothing to
// the next one's line, neither an author nor a summary, share it.
func (c Change) History() string {
	var b strings.Builder
	if first, ok := lo.Find(c.Events, func(e Event) bool { return e.NewVersion > 0 }); ok && first.OldVersion > c.OldVersion {
		b.WriteString(notListed(c.OldVersion+1, first.OldVersion))
	}
	folded := 0
	for i, e := range c.Events {
		if i+1 < len(c.Events) && c.Events[i+1].Absorbs(e) {
			folded++
			continue
		}
		what := lo.Ternary(e.NewVersion > 0, fmt.Sprintf("v%d", e.NewVersion), e.Type)
		if folded > 0 {
			what, folded = fmt.Sprintf("v%d to %s", e.NewVersion-folded, what), 0
		}
		fmt.Fprintf(&b, "event %d: %s %s\n", e.Seq, what, e.Credit(words.MaxSummary))
	}
	return b.String()
}

// notListed stands for the edits that are no cause of a finding, or did not fit.
func notListed(from, to int) string {
	if from == to {
		return fmt.Sprintf("an earlier edit (v%d) is not listed here\n", from)
	}
	return fmt.Sprintf("earlier edits (v%d to v%d) are not listed here\n", from, to)
}

// Credit says who, by what right, and why.
func (p Provenance) Credit(summaryLimit int) string {
	details := []string{string(p.Authority)}
	if p.RunID != "" {
		details = append(details, "run "+p.RunID)
	}
	if p.Commit != "" {
		details = append(details, fmt.Sprintf("commit %.12s", p.Commit))
	}
	if p.Stale {
		details = append(details, "stale")
	}
	who := cmp.Or(p.Actor, lo.Ternary(p.Authority == ByImport, "an edit to the file", "someone"))
	credit := fmt.Sprintf("by %s (%s)", who, strings.Join(details, ", "))
	if summary := words.Line(p.Summary, summaryLimit); summary != "" {
		credit += ": " + summary
	}
	return credit
}
