package cli

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/rivo/uniseg"
	"github.com/samber/lo"
	"golang.org/x/term"
)

const redrawInterval = 60 * time.Millisecond

// A page gathers output for people. No text that it is given can drive a
// terminal: its only escape codes are its own colours.
type page struct {
	buf    bytes.Buffer
	colour bool
	// width is the terminal's, or 0 elsewhere.
	width int
	// store is the --store that suggested commands have to repeat.
	store string
}

func (a *app) newPage(to *os.File) *page {
	width, _, _ := term.GetSize(int(to.Fd()))
	return &page{colour: isTerminal(to) && os.Getenv("NO_COLOR") == "", width: width, store: redacted(a.storeFlag)}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

// A cell is harmless text, with its colour as an SGR parameter.
type cell struct {
	text, sgr string
	clip      bool
}

func plain(text string) cell  { return cell{text: harmless(text, "")} }
func bold(text string) cell   { return plain(text).in("1") }
func faint(text string) cell  { return plain(text).in("2") }
func red(text string) cell    { return plain(text).in("31") }
func green(text string) cell  { return plain(text).in("32") }
func yellow(text string) cell { return plain(text).in("33") }
func cyan(text string) cell   { return plain(text).in("36") }

// aside ends a row, and is cut short rather than wrapped on a terminal.
func aside(text string) cell { return cell{text: plain(text).text, clip: true} }

// prose keeps its line breaks and tabs.
func prose(text string) cell { return cell{text: harmless(strings.TrimRight(text, "\n"), "\n\t")} }

func (c cell) in(sgr string) cell { return cell{text: c.text, sgr: sgr} }

// harmless spells out the control characters that are not in keep, and those
// that reorder text.
func harmless(text, keep string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) && !strings.ContainsRune(keep, r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func (p *page) paint(c cell) string {
	if !p.colour || c.sgr == "" || c.text == "" {
		return c.text
	}
	return "\x1b[" + c.sgr + "m" + c.text + "\x1b[0m"
}

// linef adds a line. Every argument but an integer goes in as text, for %s.
func (p *page) linef(format string, args ...any) {
	safe := lo.Map(args, func(arg any, _ int) any {
		switch arg := arg.(type) {
		case int, int64:
			return arg
		case cell:
			return p.paint(arg)
		}
		return plain(fmt.Sprint(arg)).text
	})
	fmt.Fprintf(&p.buf, format+"\n", safe...)
}

// heading starts a section.
func (p *page) heading(title string) {
	if p.buf.Len() > 0 {
		p.linef("")
	}
	p.linef("%s", bold(title))
}

// table aligns rows in columns, and leaves out a column that is empty throughout.
func (p *page) table(indent string, rows [][]cell) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(c.text))
		}
	}
	const gap, leastAside = 2, 12
	for _, row := range rows {
		var line strings.Builder
		room := p.width - len(indent)
		for i, c := range row {
			if c.clip && room >= leastAside {
				c.text = lo.Ellipsis(c.text, room)
			}
			if widths[i] > 0 {
				line.WriteString(p.paint(c) + strings.Repeat(" ", widths[i]-uniseg.StringWidth(c.text)+gap))
				room -= widths[i] + gap
			}
		}
		fmt.Fprintln(&p.buf, strings.TrimRight(indent+line.String(), " "))
	}
}

// maxShown is how many rows a summary gives of one list.
const maxShown = 15

// excerpt is a table of the first few rows, then a pointer to the command that gives all.
func (p *page) excerpt(rows [][]cell, all string) {
	p.table("  ", lo.Slice(rows, 0, maxShown))
	if more := len(rows) - maxShown; more > 0 {
		p.linef("  %s", faint(fmt.Sprintf("and %d more: %s", more, all)))
	}
}

func (p *page) diff(indent, diff string) {
	for line := range strings.Lines(diff) {
		p.linef(indent+"%s", diffLine(line))
	}
}

func diffLine(line string) cell {
	colours := map[byte]func(string) cell{'+': green, '-': red, '@': cyan}
	if paint, ok := colours[line[0]]; ok {
		return prose(line).in(paint("").sgr)
	}
	return prose(line)
}

// shortDigits of a run's id are shown in lists. Any unique prefix names the run.
const shortDigits = 8

func short(id string) string { return id[:min(len(id), shortDigits)] }

func versionName(number int) string { return "v" + strconv.Itoa(number) }

func count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + noun + lo.Ternary(n == 1, "", "s")
}

func size(n int) string { return humanize.IBytes(uint64(n)) }

// few lists the first names of total.
func few(names []string, total int) string {
	const shown = 5
	names = lo.Slice(names, 0, shown)
	if more := total - len(names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}

// labelled is "label a, b", or nothing without values.
func labelled(label string, values ...string) string {
	if values = lo.Compact(values); len(values) == 0 {
		return ""
	}
	return label + " " + few(values, len(values))
}

// gist is the start of a text, on one line.
func gist(text string) string {
	const width = 100
	return lo.Ellipsis(strings.Join(strings.Fields(text), " "), width)
}

// phrases joins those that are not empty.
func phrases(all ...string) string { return strings.Join(lo.Compact(all), "; ") }

// facts are the rows of a table of labels and values.
type facts [][]cell

// add gives each value that is not empty a row, and the first of them the label.
func (f *facts) add(label string, values ...string) {
	for i, value := range lo.Compact(values) {
		*f = append(*f, []cell{faint(lo.Ternary(i == 0, label, "")), plain(value)})
	}
}
