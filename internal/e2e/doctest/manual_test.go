package doctest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

var root = lo.Must(filepath.Abs(filepath.Join("..", "..", "..")))

// A page is a Markdown file of the manual, taken apart.
type page struct {
	name    string // from the root, with forward slashes
	source  []byte
	blocks  []block
	spans   []string // of inline code
	links   []string
	anchors map[string]bool
}

type block struct {
	place, language, text string
	// output is the text block that follows at once, if there is one.
	output string
	// exit is the last command's exit code, if the paragraph before ends by naming one.
	exit string
}

var namedExit = regexp.MustCompile(`\bexits\s*(\d+):$`)

func manual(t *testing.T) []page {
	names, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, names)
	names = append(names, filepath.Join(root, "README.md"), filepath.Join(root, "CHANGELOG.md"))
	return lo.Map(names, func(name string, _ int) page { return readPage(t, name) })
}

func eachPage(t *testing.T, check func(*testing.T, page)) {
	for _, p := range manual(t) {
		t.Run(filepath.Base(p.name), func(t *testing.T) {
			t.Parallel()
			check(t, p)
		})
	}
}

func readPage(t *testing.T, file string) page {
	source, err := os.ReadFile(file)
	require.NoError(t, err)
	return parsePage(filepath.ToSlash(lo.Must(filepath.Rel(root, file))), source)
}

func parsePage(name string, source []byte) page {
	p := page{name: name, source: source, anchors: map[string]bool{}}
	tree := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	walk(tree, func(node ast.Node) {
		switch n := node.(type) {
		case *ast.FencedCodeBlock:
			b := p.blockAt(n, string(n.Language(source)))
			if next, ok := n.NextSibling().(*ast.FencedCodeBlock); ok && string(next.Language(source)) == "text" {
				b.output = string(next.Lines().Value(source))
			}
			if before, ok := n.PreviousSibling().(*ast.Paragraph); ok {
				b.exit = lo.NthOrEmpty(namedExit.FindStringSubmatch(p.textOf(before)), 1)
			}
			p.blocks = append(p.blocks, b)
		case *ast.CodeBlock:
			p.blocks = append(p.blocks, p.blockAt(n, ""))
		case *ast.CodeSpan:
			p.spans = append(p.spans, p.textOf(n))
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.Heading:
			p.addAnchor(p.textOf(n))
		}
	})
	return p
}

func (p page) blockAt(n ast.Node, language string) block {
	line := 1 + bytes.Count(p.source[:n.Lines().At(0).Start], []byte("\n"))
	return block{place: fmt.Sprintf("%s:%d", p.name, line), language: language, text: string(n.Lines().Value(p.source))}
}

func (p page) blocksIn(language string) []block {
	return lo.Filter(p.blocks, func(b block, _ int) bool { return b.language == language })
}

func (p page) textOf(n ast.Node) string {
	var all strings.Builder
	walk(n, func(n ast.Node) {
		if part, ok := n.(*ast.Text); ok {
			all.Write(part.Value(p.source))
		}
	})
	return all.String()
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

// addAnchor names a heading as GitHub does.
func (p page) addAnchor(heading string) {
	base := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := base
	for repeat := 1; p.anchors[anchor]; repeat++ {
		anchor = fmt.Sprintf("%s-%d", base, repeat)
	}
	p.anchors[anchor] = true
}

func walk(tree ast.Node, visit func(ast.Node)) {
	lo.Must0(ast.Walk(tree, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			visit(n)
		}
		return ast.WalkContinue, nil
	}))
}

// linesOf returns the lines that are not blank, with their spacing evened out.
func linesOf(text string) []string {
	return lo.Compact(lo.Map(strings.Split(text, "\n"), func(line string, _ int) string { return strings.Join(strings.Fields(line), " ") }))
}

// standsIn reports whether all of lines are among those of whole, in that order.
func standsIn(lines, whole []string) bool {
	for _, line := range whole {
		if len(lines) > 0 && lines[0] == line {
			lines = lines[1:]
		}
	}
	return len(lines) == 0
}
