package web

import (
	"cmp"
	"fmt"
	"html/template"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/pack"
	"github.com/charter/charter/store/record"
)

func short(id string) string { return id[:min(len(id), 8)] }

func count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + noun + lo.Ternary(n == 1, "", "s")
}

func size(n int) string { return humanize.IBytes(uint64(max(n, 0))) }

// gist is the start of a text, on one line.
func gist(text string) string {
	return lo.Ellipsis(shortenHashes(strings.Join(strings.Fields(text), " ")), 240)
}

var (
	hashes    = regexp.MustCompile(`\b([0-9a-f]{8})[0-9a-f]{56}\b`)
	deadlines = regexp.MustCompile(`until \d{4}-\d\d-\d\dT[\d:]{8}Z`)
)

func shortenHashes(text string) string { return hashes.ReplaceAllString(text, "$1…") }

// clip is the start of a long text, in whole lines.
func clip(text string) string { return text[:pack.Cut(text, 8<<10)] }

// sentence sets the library's wording for a page.
func sentence(message string) string {
	message = deadlines.ReplaceAllStringFunc(message, func(deadline string) string {
		t, err := time.Parse("until "+time.RFC3339, deadline)
		return lo.Ternary(err == nil, t.Local().Format("until 15:04 MST on 2\u00a0Jan"), deadline)
	})
	return strings.ReplaceAll(shortenHashes(message), " -> v", "\u00a0→\u00a0v")
}

// capital starts an error's message as a sentence.
func capital(message string) string {
	first, size := utf8.DecodeRuneInString(message)
	return string(unicode.ToUpper(first)) + message[size:]
}

// breakable lets a long path wrap after its folders.
func breakable(path string) template.HTML {
	return template.HTML(strings.ReplaceAll(template.HTMLEscapeString(path), "/", "/<wbr>"))
}

// An excerpt is the first few of a list, and the rest, which a click unfolds.
type excerpt[T any] struct{ Items, Rest []T }

func firstOf[T any](most int, all []T) excerpt[T] {
	return excerpt[T]{lo.Slice(all, 0, most), lo.Slice(all, most, len(all))}
}

// namedSpans leaves out the one span of a document that is not Markdown.
func namedSpans(spans []string) []string { return lo.Without(spans, string(markdown.Body)) }

func verdictName(s charter.Status) string {
	first, rest, _ := strings.Cut(string(s), "-")
	return strings.TrimSpace(lo.Capitalize(first) + " " + rest)
}

func useName(t record.UseKind) string {
	return map[record.UseKind]string{record.UseClaims: "claimed by", record.UseRelies: "relied on by", record.UseWrites: "writable by"}[t]
}

// happened is the last word of an event's type.
func happened(eventType string) string { return eventType[strings.LastIndex(eventType, ".")+1:] }

// deed says what an event's actor did, up to the name of the document or scope.
func deed(e charter.Event) string {
	if e.Authority == charter.ByHost {
		return "published " + e.Type
	}
	return cmp.Or(map[string]string{
		charter.EventRunAccepted: "had a proposal accepted", charter.EventRunRefused: "was refused", charter.EventRunCompleted: "completed its run",
		charter.EventRunCancelled: "was cancelled", charter.EventRunFailed: "failed", charter.EventRunAbandoned: "fell silent, and was abandoned",
		record.EventUndone: "undid a change to", record.EventTrespassed: "wrote, where it may not, to",
		charter.EventUnreadable: "could not read", charter.EventReadable: "can again read",
	}[e.Type], happened(e.Type))
}

func actor(p charter.Provenance) string {
	return cmp.Or(p.Actor, lo.Ternary(p.Authority == charter.ByImport, "A file edit", "Someone"))
}

func lease(c charter.Claim) string {
	if c.TakenBy != "" {
		return "lost to run " + short(c.TakenBy)
	}
	if c.ExpiresAt.Before(time.Now()) {
		return "lapsed " + humanize.Time(c.ExpiresAt)
	}
	return humanize.RelTime(c.ExpiresAt, time.Now(), "", "left")
}

func percent(part, whole int) string {
	return fmt.Sprintf("%.3f%%", 100*float64(part)/float64(max(whole, 1)))
}
