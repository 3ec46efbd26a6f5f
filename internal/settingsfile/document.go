package settingsfile

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/lazy"
)

// A document is a TOML text that is edited in place, by the positions that the parser gives.
type document string

// A statement is a table's header, or a key with its value.
type statement struct {
	// key is in full. Its first names are those of the table that it stands in.
	key, table []string
	header     bool
	// It lies in [start, end), and its value begins at value.
	start, value, end int
	elements          []element
}

// An element is one string of a list.
type element struct {
	text       string
	start, end int
}

func (d document) statements() (all []statement) {
	var (
		p     unstable.Parser
		table []string
	)
	for p.Reset([]byte(d)); p.NextExpression(); {
		node := p.Expression()
		s := statement{header: node.Kind != unstable.KeyValue, start: int(node.Raw.Offset), end: endOf(node)}
		var names []string
		for keys := node.Key(); keys.Next(); {
			names, s.value = append(names, string(keys.Node().Data)), endOf(keys.Node())
		}
		rest := string(d[s.value:])
		if s.header {
			table, names = names, nil
			s.start, s.end = d.lineStart(s.value), s.value+strings.Index(rest, "]")+1
		} else {
			s.value += len(rest) - len(strings.TrimLeft(rest, " \t="))
			for items := node.Value().Children(); items.Next(); {
				item := items.Node()
				s.elements = append(s.elements, element{string(item.Data), int(item.Raw.Offset), endOf(item)})
			}
		}
		s.key, s.table = below(table, names...), table
		all = append(all, s)
	}
	return all
}

func endOf(node *unstable.Node) int { return int(node.Raw.Offset + node.Raw.Length) }

func (d document) find(key []string) (statement, bool) {
	return lo.Find(d.statements(), func(s statement) bool { return slices.Equal(s.key, key) })
}

// lineOf returns the line of a value, or else of as much of its key as the text spells out.
func lineOf(text string, key []string, value string) int {
	for ; len(key) > 0; key = key[:len(key)-1] {
		if s, ok := lo.Find(document(text).statements(), func(s statement) bool { return slices.Equal(lo.Slice(s.key, 0, len(key)), key) }); ok {
			at := lo.FindOrElse(s.elements, element{start: s.start}, func(e element) bool { return e.text == value })
			return strings.Count(text[:at.start], "\n") + 1
		}
	}
	return 1
}

func (d document) lineStart(at int) int { return strings.LastIndexByte(string(d[:at]), '\n') + 1 }

// nextLine returns where the line after at begins, or the end of the text.
func (d document) nextLine(at int) int {
	return min(at+strings.IndexByte(string(d[at:])+"\n", '\n')+1, len(d))
}

func (d document) replace(start, end int, text string) document {
	return d[:start] + document(text) + d[end:]
}

// cut takes the line too, if that leaves it blank.
func (d document) cut(start, end int) document {
	end += len(d[end:]) - len(strings.TrimLeft(string(d[end:]), " \t"))
	if from, to := d.lineStart(start), d.nextLine(end); strings.TrimSpace(string(d[from:start]+d[end:to])) == "" {
		start, end = from, to
	}
	return d.replace(start, end, "")
}

// insert adds whole lines.
func (d document) insert(at int, lines string) document {
	return d.replace(at, at, lo.Ternary(at == d.lineStart(at), "", "\n")+lines)
}

// without keeps a list that has comments in it, as an empty one.
func (d document) without(key []string) string {
	s, found := d.find(key)
	if !found {
		return string(d)
	}
	if len(s.elements) > 0 {
		d = d.withList(key, nil)
		if s, found = d.find(key); !found || len(key) < 4 && strings.Contains(string(d[s.value:s.end]), "#") {
			return string(d)
		}
		// A subscription's table may be about to go, so its comments are left by themselves.
		if comments := comment().FindAllString(string(d[s.value:s.end]), -1); len(comments) > 0 {
			return string(d.replace(s.start, s.end, strings.Join(comments, "\n")))
		}
	}
	if s.header && strings.HasSuffix(string(d[:s.start]), "\n\n") && strings.TrimSpace(string(d[s.end:d.nextLine(s.end)])) == "" {
		s.start--
	}
	return string(d.cut(s.start, s.end))
}

var comment = lazy.Regexp(`#.*`)

func (d document) with(e entry) string {
	s, found := d.find(e.key)
	switch {
	case e.isTable():
		return string(d.withTable(e.key))
	case found && e.single != "":
		return string(d.replace(s.value, s.end, e.single))
	case found:
		return string(d.withList(e.key, e.list))
	}
	table := lo.DropRight(e.key, 1)
	assignment := " = " + lo.CoalesceOrEmpty(e.single, "["+strings.Join(lo.Map(e.list, func(v string, _ int) string { return quote(v) }), ", ")+"]") + "\n"
	all := d.statements()
	if last, _, ok := lo.FindLastIndexOf(all, func(s statement) bool { return slices.Equal(lo.DropRight(s.key, lo.Ternary(s.header, 0, 1)), table) }); ok {
		return string(d.insert(d.nextLine(last.end), keyText(e.key[len(last.table):])+assignment))
	}
	line := keyText(e.key[len(table):]) + assignment
	if len(table) > 0 {
		return string(d.withTable(table)) + line
	}
	if len(all) == 0 {
		return string(d.withParagraph(line))
	}
	// It goes above the first table, and above the comments that belong to that.
	at := strings.LastIndex(string(d[:all[0].start]), "\n\n")
	return string(d.insert(lo.Ternary(at < 0, 0, at+2), line+"\n"))
}

func (d document) withTable(key []string) document {
	return d.withParagraph("[" + keyText(key) + "]\n")
}

func (d document) withParagraph(lines string) document {
	return d.insert(len(d), lo.Ternary(d == "" || strings.HasSuffix(string(d), "\n\n"), "", "\n")+lines)
}

// withList removes and appends single elements, so the others keep their places and comments.
func (d document) withList(key, wanted []string) document {
	s, _ := d.find(key)
	var unwanted []element
	for _, e := range s.elements {
		if len(wanted) > 0 && e.text == wanted[0] {
			wanted = wanted[1:]
		} else {
			unwanted = append(unwanted, e)
		}
	}
	for _, e := range slices.Backward(unwanted) {
		if comma := leadingComma().FindString(string(d[e.end:])); comma != "" {
			d = d.cut(e.start, e.end+len(comma))
		} else {
			d = d.cut(e.start-len(trailingComma().FindString(string(d[d.lineStart(e.start):e.start]))), e.end)
		}
	}
	for _, value := range wanted {
		if s, found := d.find(key); found {
			d = d.appended(s, quote(value))
		}
	}
	return d
}

var leadingComma, trailingComma = lazy.Regexp(`^[ \t]*,`), lazy.Regexp(`,[ \t]*$`)

func (d document) appended(list statement, value string) document {
	last, filled := lo.Last(list.elements)
	closing := d.lineStart(list.end)
	switch {
	case strings.TrimSpace(string(d[closing:list.end])) == "]": // It has a line for each element.
		d = d.insert(closing, lo.CoalesceOrEmpty(indentation().FindString(string(d[d.lineStart(last.start):last.start])), "  ")+value+",\n")
		if filled && !leadingComma().MatchString(string(d[last.end:])) {
			d = d.replace(last.end, last.end, ",")
		}
		return d
	case filled:
		return d.replace(last.end, last.end, ", "+value)
	}
	return d.replace(list.end-1, list.end-1, value)
}

var indentation, bareKey = lazy.Regexp(`^[ \t]*`), lazy.Regexp(`^[\w-]+$`)

func keyText(key []string) string {
	return strings.Join(lo.Map(key, func(name string, _ int) string { return lo.Ternary(bareKey().MatchString(name), name, quote(name)) }), ".")
}

// quote uses JSON's escapes, which TOML has too.
func quote(s string) string { return string(lo.Must(json.Marshal(s))) }
