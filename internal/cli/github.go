package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/receipt"
	"github.com/charter/charter/internal/core/reliance"
)

const (
	// GitHub drops a step's summary past 1 MiB, and other commands may add to it.
	maxSummary    = 512 << 10
	maxSummarised = 32 << 10 // of one receipt
	maxAnnotation = 4 << 10
	// maxAnnotations is as many errors as GitHub shows of a step.
	maxAnnotations = 10
)

func underGitHub() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// reportToGitHub calls show with the runner's commands off, since the runner
// would obey one in a document's text. Under --json, standard output is the
// object alone, which is then escaped instead.
func (a *app) reportToGitHub(ctx context.Context, r ciResult, show func() error) error {
	if a.json {
		object := a.newPage(os.Stdout)
		if err := encode(&object.buf, r); err != nil {
			return err
		}
		fmt.Fprint(os.Stderr, annotations(r))
		return errors.Join(a.write(ctx, []byte(strings.ReplaceAll(object.buf.String(), "##[", `##\u005b`))), appendSummary(r))
	}
	token := rand.Text()
	if err := a.write(ctx, []byte("::stop-commands::"+token+"\n")); err != nil {
		return err
	}
	return errors.Join(show(), a.write(ctx, []byte("::"+token+"::\n"+annotations(r))), appendSummary(r))
}

func annotations(r ciResult) string {
	data := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	var lines []string
	add := func(level, title string, at reliance.Difference, message string) {
		properties := "title=" + property.Replace(harmless(title, ""))
		if at.DocumentID != "" {
			properties = fmt.Sprintf("file=%s,line=%d,%s", property.Replace(at.DocumentID), max(at.Line, 1), properties)
		}
		lines = append(lines, fmt.Sprintf("::%s %s::%s\n", level, properties, data.Replace(clipped(harmless(message, "\n\t"), maxAnnotation))))
	}
	if len(r.Receipts) == 0 {
		add(lo.Ternary(r.Status.Accepted(), "notice", "error"), "No receipts", reliance.Difference{}, r.headline())
	}
	for _, broken := range r.Broken() {
		title := scopeName(broken) + " has changed"
		if len(broken.Changes) == 0 {
			add("error", title, reliance.Difference{}, account(broken))
		}
		for _, d := range lo.Slice(broken.Changes, 0, maxAnnotations) {
			broken.Changes = []reliance.Difference{d}
			add("error", title, d, account(broken))
		}
	}
	return strings.Join(lo.Slice(lines, 0, maxAnnotations), "")
}

// account is all that is known of a broken receipt, as plain text.
func account(r receipt.Receipt) string {
	lines := history(r)
	for _, d := range r.Changes {
		lines = append(lines, describeDifference(d), strings.TrimSuffix(d.Diff, "\n"))
	}
	return strings.Join(lo.Compact(lines), "\n")
}

func clipped(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "\n(The log has the rest.)"
}

func appendSummary(r ciResult) error {
	name := os.Getenv("GITHUB_STEP_SUMMARY")
	if name == "" {
		return nil
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(summary(r))
	return errors.Join(err, file.Close())
}

// summary is Markdown in which every name and text stands in a code block.
func summary(r ciResult) string {
	var md strings.Builder
	title := lo.Ternary(len(r.Receipts) == 0, "no receipts", string(r.Status))
	md.WriteString("\n### Charter: " + title + "\n\n" + fenced("text", clipped(strings.Join(append([]string{r.headline()}, r.remarks()...), "\n"), maxSummarised)))
	for _, broken := range r.Broken() {
		if md.Len() > maxSummary {
			md.WriteString("The log has the rest.\n\n")
			break
		}
		md.WriteString(fenced("diff", clipped(scopeName(broken)+"\n"+account(broken), maxSummarised)))
	}
	for _, s := range r.steps() {
		md.WriteString(r.next() + "\n\n" + fenced("sh", s.command))
	}
	return md.String()
}

// fenced uses a fence that nothing in the text can close.
func fenced(language, text string) string {
	longest := lo.Max(lo.Map(strings.FieldsFunc(text, func(r rune) bool { return r != '`' }), func(run string, _ int) int { return len(run) }))
	fence := strings.Repeat("`", max(3, longest+1))
	return fence + language + "\n" + harmless(text, "\n\t") + "\n" + fence + "\n\n"
}
