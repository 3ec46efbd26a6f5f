package markdown

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"
)

const fence = "---"

// Meta is what the front matter says of a document's place among the others.
// Values are as written, so that "id: 001" is "001".
type Meta struct {
	Kind       string
	Name       string // the id field
	Status     string
	DependsOn  []string
	Supersedes []string
}

func (m *Meta) add(other Meta) {
	m.Kind = cmp.Or(m.Kind, other.Kind)
	m.Name = cmp.Or(m.Name, other.Name)
	m.Status = cmp.Or(m.Status, other.Status)
	m.DependsOn = append(m.DependsOn, other.DependsOn...)
	m.Supersedes = append(m.Supersedes, other.Supersedes...)
}

// front describes a span of the front matter.
type front struct {
	fields []Key // the fields that the span holds
	meta   Meta  // what they say
	// endsAtFence marks the last span of a document that stops at the closing
	// fence with no newline, so that gaining one is a change of some span.
	endsAtFence bool
}

func (s Span) endsAtFence() bool { return s.front != nil && s.front.endsAtFence }

// cutFrontMatter splits off the front matter. What is not a YAML mapping stays
// in the body.
func cutFrontMatter(text string) (frame Frame, spans []Span, body string, err error) {
	open, source, closing := fenced(text)
	if closing == "" {
		return Frame{}, nil, text, nil
	}
	if len(source) > MaxFrontMatter {
		return Frame{}, nil, "", fmt.Errorf("%w: the front matter has %d bytes and the limit is %d; move some of it into the body",
			ErrLimit, len(source), MaxFrontMatter)
	}
	body = text[len(open)+len(source)+len(closing):]
	blanks, source := cutLeadingBlanks(source)
	frame = Frame{Open: open + blanks, Close: closing, Bare: source == ""}
	if frame.Bare {
		return frame, nil, body, nil
	}
	mapping := decodeMapping(source)
	if mapping == nil {
		return Frame{}, nil, text, nil
	}
	spans = cutFields(source, mapping)
	frame.Close = Terminated(closing)
	spans[len(spans)-1].front.endsAtFence = frame.Close != closing
	return frame, spans, body, nil
}

// fenced returns the fence that starts text, the one that closes it, and the
// lines between them. With no such pair, all are empty.
func fenced(text string) (open, source, closing string) {
	end := 0
	for line := range strings.Lines(text) {
		mark := strings.TrimRight(line, blank)
		switch {
		case end == 0 && mark != fence:
			return "", "", ""
		case end == 0:
			open = line
		case mark == fence || mark == "...":
			return open, text[len(open):end], line
		}
		end += len(line)
	}
	return "", "", ""
}

// decodeMapping returns nil unless source is one valid YAML mapping. It stops
// at nodes, which leaves aliases unexpanded.
func decodeMapping(source string) *yaml.Node {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(source))
	if decoder.Decode(&document) != nil || !errors.Is(decoder.Decode(&second), io.EOF) {
		return nil
	}
	if len(document.Content) != 1 || document.Content[0].Kind != yaml.MappingNode {
		return nil
	}
	mapping := document.Content[0]
	seen := map[string]bool{}
	for i := 0; i < len(mapping.Content); i += 2 {
		if name := mapping.Content[i]; name.Kind == yaml.ScalarNode {
			if seen[name.Value] {
				return nil
			}
			seen[name.Value] = true
		}
	}
	return mapping
}

// cutFields makes a span of each field, or one of them all if they cannot be
// told apart by line and name.
func cutFields(source string, mapping *yaml.Node) []Span {
	// YAML counts these as line ends too, so its line numbers would not be ours.
	oddLines := strings.ContainsAny(strings.ReplaceAll(source, "\r\n", "\n"), "\r\u0085\u2028\u2029")
	separable := !oddLines && mapping.Style&yaml.FlowStyle == 0

	whole := &front{}
	var spans []Span
	for i := 0; i < len(mapping.Content); i += 2 {
		name, value := mapping.Content[i], mapping.Content[i+1]
		if name.Kind != yaml.ScalarNode {
			separable = false
			continue
		}
		key := fieldKey(name.Value)
		field := &front{fields: []Key{key}, meta: metaOf(name.Value, value)}
		whole.fields = append(whole.fields, key)
		whole.meta.add(field.meta)
		spans = append(spans, Span{Key: key, Line: name.Line, front: field})
	}
	if !separable || len(spans) == 0 || len(lo.Uniq(whole.fields)) < len(spans) {
		return []Span{{Key: FrontMatter, Text: source, front: whole}}
	}
	if spans[0].Line > 1 {
		spans = append([]Span{{Key: FrontMatter, Line: 1, front: &front{}}}, spans...)
	}
	lines := strings.SplitAfter(source, "\n")
	for i := len(spans) - 1; i >= 0; i-- {
		first := spans[i].Line - 1
		spans[i].Text, lines = strings.Join(lines[first:], ""), lines[:first]
	}
	return spans
}

func metaOf(name string, value *yaml.Node) Meta {
	switch name {
	case "kind":
		return Meta{Kind: scalar(value)}
	case "id":
		return Meta{Name: scalar(value)}
	case "status":
		return Meta{Status: scalar(value)}
	case "depends_on":
		return Meta{DependsOn: links(value)}
	case "supersedes":
		return Meta{Supersedes: links(value)}
	}
	return Meta{}
}

func unalias(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

func scalar(node *yaml.Node) string {
	node = unalias(node)
	if node.Kind != yaml.ScalarNode || node.ShortTag() == "!!null" {
		return ""
	}
	return strings.TrimSpace(node.Value)
}

func links(node *yaml.Node) []string {
	items := []*yaml.Node{node}
	if list := unalias(node); list.Kind == yaml.SequenceNode {
		items = list.Content
	}
	// Taking each node once keeps aliases from multiplying a long value.
	nodes := lo.UniqBy(items, unalias)
	return lo.Compact(lo.Map(nodes, func(item *yaml.Node, _ int) string { return scalar(item) }))
}
