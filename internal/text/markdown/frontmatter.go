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
	open, source, closing := fenced(text, fence)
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
	mapping, _ := decodeMapping(source) // The document's Meta says why not.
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
func fenced(text, fence string) (open, source, closing string) {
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

var errNoFields = errors.New("line 2: it is not a list of fields, such as status: accepted")

// decodeMapping fails unless source is one valid YAML mapping. It stops
// at nodes, which leaves aliases unexpanded.
func decodeMapping(source string) (*yaml.Node, error) {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(source))
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) {
		return nil, cmp.Or(err, errNoFields)
	}
	if len(document.Content) != 1 || document.Content[0].Kind != yaml.MappingNode {
		return nil, errNoFields
	}
	mapping := document.Content[0]
	seen := map[string]bool{}
	for i := 0; i < len(mapping.Content); i += 2 {
		if name := mapping.Content[i]; name.Kind == yaml.ScalarNode {
			if seen[name.Value] {
				return nil, fmt.Errorf("line %d: the field %.60q is repeated", name.Line, name.Value)
			}
			seen[name.Value] = true
		}
	}
	return mapping, nil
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
		field := &front{fields: []Key{key}, meta: metaOf(name.Value, func() []string { return yamlValues(value) })}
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
