package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
)

const shownPlain = "Shown as plain text"

// costlySections are each up to 60 KB on which goldmark's work or result is quadratic.
func costlySections() map[string]string {
	fill := func(unit string) string { return strings.Repeat(unit, 60_000/len(unit)) }
	return map[string]string{
		"emphasis": fill("*a_ "), "threes": "a**b" + fill("c* "), "strikes": fill("~a* "), "brackets": fill("[a\n"), "images": fill("![[]()"),
		"destinations": fill("[a](<b"), "parentheses": fill("[a]("), "titles": fill("[ (]("), "comments": "a" + fill(" <!--"), "tags": fill("a <?\n"),
		"code":   strings.Join(lo.Times(340, func(i int) string { return strings.Repeat("`", i+1) }), "e"),
		"quotes": fill(">") + "a", "lists": fill("- ") + "a", "blanks": strings.Repeat("- ", 200) + "a" + fill("\n") + "b",
		"definitions": fill("[a]: b\n"), "label": "[" + fill("a\n") + "]", "pipes": "|a|\n|-|\n" + fill("`\\|\\|\\|\\|`\n"),
		"cells":      strings.Repeat("|a", 2000) + "\n" + strings.Repeat("|-", 2000) + "\n" + strings.Repeat("a\n", 2000),
		"references": "[a]: http://" + strings.Repeat("x", 2000) + "\n\n" + fill("[a]\n\n"),
	}
}

func (p *project) putCostly() *project {
	for name, text := range costlySections() {
		p.put(name+".md", "This is *rendered*.\n\n## Costly\n\n"+text, "")
	}
	return p
}

func TestACostlySectionIsPlainText(t *testing.T) {
	p := newProject(t).putCostly().serve()
	for name := range costlySections() {
		page := p.page("documents/" + name + ".md")
		assert.Equal(t, 1, strings.Count(page, shownPlain), name)
		assert.Equal(t, 1, strings.Count(page, "<em>rendered</em>"), name)
		assert.Less(t, len(page), 1<<20, name)
	}
	p.put("first.md", costlySections()["brackets"]+"\n## Next\n\n*rendered*]\n", "")
	assert.Contains(t, p.page("documents/first.md"), "<p><em>rendered</em>]</p>", "a parse that is given up leaves nothing behind")
}

func TestAmpleMarkupIsRendered(t *testing.T) {
	rows := func(n int, format string) string {
		return strings.Join(lo.Times(n, func(i int) string { return fmt.Sprintf(format, i) }), "\n") + "\n\n"
	}
	p := newProject(t)
	p.put("ample.md", "# Table\n\n| a | b | c |\n|-|-|-|\n"+rows(1000, "| `name_%[1]d` | **%[1]d** | [see](other.md) |")+
		"## List\n\n"+rows(1000, "  - [x] *item* [%d][7]")+rows(200, "[%[1]d]: https://example.com/%[1]d"), "")
	page := p.serve().page("documents/ample.md")
	assert.Equal(t, 1000, strings.Count(page, "<strong>"))
	assert.Equal(t, 1000, strings.Count(page, `href="https://example.com/7"`))
}

func TestTheCorpusIsRendered(t *testing.T) {
	p := newProject(t)
	ids := p.putCorpus()
	if ids == nil {
		t.Skip("CHARTER_CORPUS is not set")
	}
	p.serve()
	assert.Empty(t, lo.Filter(ids, func(id string, _ int) bool { return strings.Contains(p.page("documents/"+id), shownPlain) }))
}

func BenchmarkCostlySections(b *testing.B) {
	p := newProject(b).putCostly().serve()
	for name := range costlySections() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				p.page("documents/" + name + ".md")
			}
		})
	}
}
