package web

import (
	"html/template"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"

	"github.com/charter/charter"
)

// renderSections sets the HTML of those that are Markdown. Each is rendered
// alone, with the link definitions of all, unless it proves too costly.
func renderSections(id string, sections []section) error {
	meter := newMeter()
	md := goldmark.New(
		goldmark.WithExtensions(
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), // The policy forbids styles.
			extension.Strikethrough, extension.TaskList,
		),
		goldmark.WithParserOptions(parser.WithInlineParsers(util.Prioritized(meter, -1)), parser.WithParagraphTransformers(util.Prioritized(meter, -1))),
		goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(inert{id}, 0))),
	)
	for i, s := range sections {
		if s.IsMarkdown() && !s.Costly && strings.Contains(s.Text, "]:") {
			sections[i].Costly = meter.parse(md.Parser(), []byte(s.Text)) == nil
		}
	}
	for i, s := range sections {
		if !s.IsMarkdown() || s.Costly {
			continue
		}
		source := []byte(s.Text)
		tree := meter.parse(md.Parser(), source)
		if sections[i].Costly = tree == nil; tree == nil {
			continue
		}
		var html strings.Builder
		if err := md.Renderer().Render(&html, source, tree); err != nil {
			return err
		}
		sections[i].HTML = template.HTML(html.String())
	}
	return nil
}

// inert renders all that could run, load or mislead in one document. HTML is
// shown as the text that an agent gets, comments too, and an image as its name.
type inert struct{ id string }

func (r inert) RegisterFuncs(to renderer.NodeRendererFuncRegisterer) {
	for kind, tags := range map[ast.NodeKind]func(source []byte, n ast.Node) (open, closing string){
		ast.KindHeading: r.heading, ast.KindLink: r.link, ast.KindAutoLink: r.autoLink,
		ast.KindImage: r.image, ast.KindRawHTML: r.inlineHTML, ast.KindHTMLBlock: r.blockHTML,
	} {
		to.Register(kind, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
			open, closing := tags(source, n)
			_, err := w.WriteString(lo.Ternary(entering, open, closing))
			return ast.WalkContinue, err
		})
	}
}

// heading goes one level down, below the page's own.
func (inert) heading(_ []byte, n ast.Node) (open, closing string) {
	tag := []string{"h2", "h3", "h4", "h5", "h6", "h6"}[n.(*ast.Heading).Level-1]
	return "<" + tag + ">", "</" + tag + ">"
}

func (r inert) link(_ []byte, n ast.Node) (open, closing string) {
	destination := n.(*ast.Link).Destination
	return r.anchor(string(util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(destination)))))
}

func (r inert) autoLink(source []byte, n ast.Node) (open, closing string) {
	link := n.(*ast.AutoLink)
	open, closing = r.anchor(lo.Ternary(link.AutoLinkType == ast.AutoLinkEmail, "mailto:", "") + string(link.URL(source)))
	return open + template.HTMLEscapeString(string(link.Label(source))), closing
}

// anchor leads to the web, to mail or to another document. Any other link is text.
func (r inert) anchor(destination string) (open, closing string) {
	u, err := url.Parse(destination)
	if err != nil {
		return "", ""
	}
	if slices.Contains([]string{"http", "https", "mailto"}, u.Scheme) {
		return `<a class="outward" rel="noopener noreferrer" href="` + template.HTMLEscapeString(u.String()) + `">`, "</a>"
	}
	target := r.id
	if u.Path != "" {
		target = lo.Ternary(path.IsAbs(u.Path), u.Path[1:], path.Join(path.Dir(r.id), u.Path))
	}
	if target, err = charter.CleanID(target); err != nil || u.Scheme != "" || u.Host != "" {
		return "", ""
	}
	return `<a href="` + template.HTMLEscapeString(lo.Ternary(u.Fragment == "", documentURL(target), spanURL(target, u.Fragment))) + `">`, "</a>"
}

func (inert) image([]byte, ast.Node) (open, closing string) {
	return `<span class="image">`, "</span>"
}

func (inert) inlineHTML(source []byte, n ast.Node) (open, closing string) {
	return `<code class="html">` + template.HTMLEscapeString(string(n.(*ast.RawHTML).Segments.Value(source))), "</code>"
}

func (inert) blockHTML(source []byte, n ast.Node) (open, closing string) {
	html := string(n.Lines().Value(source))
	if block := n.(*ast.HTMLBlock); block.HasClosure() {
		html += string(block.ClosureLine.Value(source))
	}
	return `<pre class="html">` + template.HTMLEscapeString(html), "</pre>"
}
