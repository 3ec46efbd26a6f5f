package markdown

import (
	"fmt"
	"slices"
	"strings"
)

// Replace returns the whole text with what ref names replaced: a heading with
// its body and subsections, a field with its name, or a declaration with its
// comment and all inside it. Blank text removes it, and an absent field is
// added. The errors are those of [Doc.Find] and [Parse], and one for text that
// would not leave the front matter valid.
func (d *Doc) Replace(ref, text string) (string, error) {
	if isBlank(text) {
		text = ""
	}
	keys, err := d.Find(ref)
	switch {
	case err == nil && text == d.Extract(keys):
		return d.Text(), nil
	case IsField(ref) && !d.Has(Body) && !d.isSource():
		return d.replaceField(fieldKey(ref[1:]), text)
	case err != nil:
		return "", err
	}
	return d.replaceSections(keys, text)
}

func (d *Doc) replaceSections(keys []Key, text string) (string, error) {
	replaced := setOf(keys)
	var before, after strings.Builder
	var last Span
	for part := range d.Parts() {
		switch {
		case replaced[part.Key]:
			last = part
		case last.Key == "":
			before.WriteString(part.Text)
		default:
			after.WriteString(part.Text)
		}
	}
	if after.Len() == 0 {
		return before.String() + text, nil
	}
	head, tail := before.String()+spacedLike(last, text), after.String()
	if last.front != nil || last.code != nil {
		return head + tail, nil
	}
	// A paragraph or an HTML block can run on into the next heading.
	for _, head := range []string{head, head + "\n"} {
		result, err := parse(head + tail)
		if err != nil {
			return "", err
		}
		line := 1 + strings.Count(head, "\n")
		if slices.ContainsFunc(result.Spans, func(s Span) bool { return s.Line == line }) {
			return head + tail, nil
		}
	}
	return head + tail, nil
}

// spacedLike ends text with a newline, and with the blank lines of the span
// that it replaces unless it brings its own.
func spacedLike(old Span, text string) string {
	text = Terminated(text)
	if _, own := cutTrailingBlanks(text); own != "" || text == "" {
		return text
	}
	_, blanks := old.Split()
	return text + blanks
}

func (d *Doc) replaceField(key Key, text string) (string, error) {
	if s, ok := d.Span(FrontMatter); ok && len(s.front.fields) > 0 {
		return "", fmt.Errorf("cannot write %s alone: the front matter does not give each field its own lines; write the whole document", key)
	}
	spans, frame := slices.Clone(d.spans()), d.frame()
	i, exists := d.position(key)
	switch {
	case exists && text == "":
		if d.frontLen() == 1 {
			frame = Frame{}
		}
		spans = slices.Delete(spans, i, i+1)
	case exists:
		spans[i].Text = spacedLike(spans[i], text)
	case text != "":
		spans = slices.Insert(spans, d.frontLen(), Span{Key: key, Text: text, front: &front{}})
	}
	whole := Assemble(frame, spans).Text()
	result, err := parse(whole)
	if err != nil {
		return "", err
	}
	lost := slices.ContainsFunc(spans, func(s Span) bool { return !result.Has(s.Key) })
	switch {
	case lost && text == "":
		return "", fmt.Errorf("cannot remove %s alone: what is left would not be front matter; write the whole document", key)
	case lost:
		return "", fmt.Errorf("the text for %s must be valid YAML that starts with the field's name, such as %q", key, key[1:]+": value")
	}
	return whole, nil
}
