package markdown

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/samber/lo"
	"go.yaml.in/yaml/v3"

	"github.com/charter/charter/internal/text/lazy"
)

// Meta is what a document says of its place among the others. Values are as
// written, so that "id: 001" is "001". Package link makes sense of them.
type Meta struct {
	Kind string
	Name string // the id field
	// Status is the field, and StatusText the Status section or line.
	Status     string
	StatusText string
	Priority   string

	DependsOn    []string
	Supersedes   []string
	SupersededBy []string

	// Fault says why the front matter is taken for plain text.
	Fault string
}

func (m *Meta) add(other Meta) {
	m.Kind = cmp.Or(m.Kind, other.Kind)
	m.Name = cmp.Or(m.Name, other.Name)
	m.Status = cmp.Or(m.Status, other.Status)
	m.Priority = cmp.Or(m.Priority, other.Priority)
	m.DependsOn = append(m.DependsOn, other.DependsOn...)
	m.Supersedes = append(m.Supersedes, other.Supersedes...)
	m.SupersededBy = append(m.SupersededBy, other.SupersededBy...)
}

var withoutSeparators = strings.NewReplacer("-", "", "_", "", " ", "")

// metaOf reads one field. It asks for the values only if the field is known.
func metaOf(name string, values func() []string) Meta {
	switch withoutSeparators.Replace(strings.ToLower(name)) {
	case "kind":
		return Meta{Kind: only(values())}
	case "id":
		return Meta{Name: only(values())}
	case "status":
		return Meta{Status: strings.Join(values(), ", ")}
	case "priority":
		return Meta{Priority: strings.Join(values(), ", ")}
	case "dependson", "dependencies", "blockedby":
		return Meta{DependsOn: values()}
	case "supersedes", "replaces":
		return Meta{Supersedes: values()}
	case "supersededby", "replacedby":
		return Meta{SupersededBy: values()}
	}
	return Meta{}
}

func only(values []string) string { return lo.Ternary(len(values) == 1, lo.FirstOrEmpty(values), "") }

// nested stands for a value that is no text, so that it is not lost without a word.
const nested = "{...}"

func unalias(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

// yamlValues returns a value, or the items of a list.
func yamlValues(node *yaml.Node) []string {
	items := []*yaml.Node{node}
	if list := unalias(node); list.Kind == yaml.SequenceNode && !isWikilink(list) {
		items = list.Content
	}
	// Taking each node once keeps aliases from multiplying a long value.
	return lo.Compact(lo.Map(lo.UniqBy(items, unalias), func(item *yaml.Node, _ int) string {
		switch item = unalias(item); {
		case item.ShortTag() == "!!null", item.Kind != yaml.ScalarNode && len(item.Content) == 0:
			return ""
		case item.Kind == yaml.ScalarNode:
			return strings.TrimSpace(item.Value)
		case isWikilink(item):
			return "[[" + item.Content[0].Content[0].Value + "]]"
		}
		return nested
	}))
}

// isWikilink reports whether a node is [[name]] with no quotes, which to YAML is a list in a list.
func isWikilink(node *yaml.Node) bool {
	single := func(n *yaml.Node) bool { return n.Kind == yaml.SequenceNode && len(n.Content) == 1 }
	return single(node) && single(node.Content[0]) && node.Content[0].Content[0].Kind == yaml.ScalarNode
}

func tomlValues(value any) []string {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	return lo.Compact(lo.Map(items, func(item any, _ int) string {
		switch item.(type) {
		case []any, map[string]any:
			return nested
		}
		return strings.TrimSpace(fmt.Sprint(item))
	}))
}

// readBody completes the Meta of a whole Markdown document with what is in no field's span.
func (d *Doc) readBody() *Doc {
	if len(d.Spans) == 0 || d.Has(Body) || d.isSource() {
		return d
	}
	top := d.top()
	if d.frontLen() == 0 && !d.Frame.Bare {
		top = d.Meta.readUndivided(top, 1+countLines(d.Frame.Gap))
	}
	d.Meta.StatusText = cmp.Or(d.statusSection(), statusLine(top))
	return d
}

// top returns the start of the body: enough for a Status line, and for any front matter that is in there.
func (d *Doc) top() string {
	body := d.Spans[d.frontLen():]
	if len(body) > 0 && !strings.HasPrefix(body[0].Text, fence) && !strings.HasPrefix(body[0].Text, tomlFence) {
		body = lo.Slice(body, 0, 2)
	}
	var top strings.Builder
	for _, s := range body {
		top.WriteString(clip(s.Text, MaxFrontMatter-top.Len()))
	}
	return top.String()
}

const tomlFence = "+++"

var looksLikeField = lazy.Regexp(`(?m)^[ \t]*["']?[\w-]+["']?[ \t]*[:=]`)

// readUndivided reads front matter that is not cut into fields, which is TOML or
// else at fault. It starts on this line. The rest of the text is returned.
func (m *Meta) readUndivided(text string, line int) (rest string) {
	first, after, _ := strings.Cut(text, "\n")
	mark := strings.TrimRight(first, blank)
	if mark != fence && mark != tomlFence {
		if start, _, cut := strings.Cut(mark, "\r"); cut && (start == fence || start == tomlFence) {
			m.Fault = fmt.Sprintf("line %d: its lines end in a carriage return alone; save the file with LF or CRLF", line)
		}
		return text
	}
	open, source, closing := fenced(text, mark)
	if closing == "" {
		source, _, _ = strings.Cut(after, "\n")
	}
	if !looksLikeField().MatchString(source) {
		return text // It is a rule across the page.
	}
	switch {
	case closing == "":
		m.Fault = fmt.Sprintf("line %d: no %s closes it", line, mark)
		return ""
	case line > 1:
		m.Fault = fmt.Sprintf("line %d: it must start on the first line", line)
	case mark == fence:
		_, err := decodeMapping(open + source)
		m.Fault = strings.TrimPrefix(fmt.Sprint(cmp.Or(err, errNoFields)), "yaml: ")
	default:
		m.readTOML("\n" + source)
	}
	return text[len(open)+len(source)+len(closing):]
}

func (m *Meta) readTOML(source string) {
	var fields map[string]any
	if err := toml.Unmarshal([]byte(source), &fields); err != nil {
		line := 1
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = at.Position()
		}
		m.Fault = fmt.Sprintf("line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
		return
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		m.add(metaOf(name, func() []string { return tomlValues(fields[name]) }))
	}
}

const (
	// statusLines is how far from the top a Status line may be.
	statusLines = 20
	// maxStatusText is how much of a Status section is read.
	maxStatusText = 16 << 10
)

var (
	statusHeading = lazy.Regexp(`(?i)^[^\pL]*status\s*(?::\s*(.*))?$`)
	statusLabel   = lazy.Regexp(`(?i)^[\s>|*_+-]*status[*_ ]*[:|][*_]*\s*(.*)$`)
	tableRule     = lazy.Regexp(`^[ :-]*\|[ :|-]*-[ :|-]*$`)
	// notProse is code blocks and comments, in which templates list the choices.
	notProse = lazy.Regexp("(?ms)<!--.*?(?:-->|\\z)|^ {0,3}```.*?(?:^ {0,3}```|\\z)|^ {0,3}~~~.*?(?:^ {0,3}~~~|\\z)")
)

// statusSection returns the text of the first section named Status. One that is
// deep within another speaks of that other.
func (d *Doc) statusSection() string {
	for _, s := range d.Spans {
		h := s.heading
		if h == nil || h.level > 2 && h.above() != nil || !strings.Contains(h.exact, "status") {
			continue
		}
		if found := statusHeading().FindStringSubmatch(h.label); found != nil {
			first, text, _ := strings.Cut(clip(s.Text, maxStatusText), "\n")
			if !strings.HasPrefix(strings.TrimSpace(first), "#") {
				_, text, _ = strings.Cut(text, "\n") // the underline
			}
			if found[1] != "" {
				_, inHeading, _ := strings.Cut(first, ":")
				text = inHeading + "\n\n" + text
			}
			return strings.TrimSpace(notProse().ReplaceAllString(text, ""))
		}
	}
	return ""
}

// statusLine returns what follows "Status:" near the top, before any heading but the first.
func statusLine(top string) string {
	end := 0
	for range statusLines {
		line, _, _ := strings.Cut(top[end:], "\n")
		end = min(end+len(line)+1, len(top))
	}
	if top = clip(top[:end], maxStatusText); !strings.Contains(strings.ToLower(top), "status") {
		return ""
	}
	headings := 0
	lines := strings.Split(notProse().ReplaceAllString(top, ""), "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, "#") {
			if headings++; headings > 1 {
				break
			}
		}
		headsTable := tableRule().MatchString(lo.NthOrEmpty(lines, i+1))
		if found := statusLabel().FindStringSubmatch(strings.TrimRight(line, blank+"|")); found != nil && !headsTable {
			return found[1]
		}
	}
	return ""
}
