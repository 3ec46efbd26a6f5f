package markdown_test

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"github.com/charter/charter/internal/text/markdown"
)

// TestMain fixes the seed, which -rapid.seed still overrides.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var documents = rapid.Custom(func(t *rapid.T) string {
	front := rapid.SampledFrom([]string{
		"", "", "---\n---\n", "---\na: 1\n---\n", "---\n\n# c\nb:\n- 1\n\na: 2\n---\n", "---\n{a: 1}\n---\n",
	}).Draw(t, "front")
	lines := rapid.SliceOfN(rapid.SampledFrom([]string{
		"# A", "## A", "## a", "## B", "### A", "### B", "## A/B", "## A[2]", "## @a", "## (title)", "##", "## *A*", "## a-1", `## A\`,
		"", "", " ", "text", "more", "===", "---", "```", "> # Q", "- item", "<div>", "[a]: b",
	}), 0, 20).Draw(t, "lines")
	return front + strings.Join(lines, "\n")
})

var sourceIDs = []string{"a.go", "a.py", "a.tsx", "a.rs", "a.java"}

// sources are often half written, or in another language than they are read as.
var sources = rapid.Custom(func(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{
		"package a", "func f() {}", "func (a A) f() {", "var a, b int", "class A:", "  def f(): pass", "def F():", "    def g(): pass", "  @d",
		"class A {", "  f() {}", "  '(end)'() {}", "  void f() {}", "function f() {", "const g = () => {}", "export default {}", "impl A {", "  fn f() {}", "mod a {",
		"}", "}", "}}", "", "", " ", "\r", "// c", "# c", "/*", "*/", "x()", "  x = 1",
	}), 0, 20).Draw(t, "lines"), "\n")
})

func TestSpansOfAnySource(t *testing.T) {
	for _, id := range sourceIDs {
		rapid.Check(t, func(t *rapid.T) { checkSpans(t, id, sources.Draw(t, "text")) })
	}
}

// checkSpans holds for any text: the spans give it back, stand where they say,
// and can each be named and written back.
func checkSpans(t require.TestingT, id, source string) {
	d := parseAs(t, id, source)
	require.Equal(t, source, d.Text())
	if d.Has(markdown.Body) {
		require.Len(t, d.Spans, 1)
		return
	}
	lines := strings.SplitAfter(source, "\n")
	seen := map[markdown.Key]bool{markdown.Order: true, markdown.Body: true}
	for _, s := range d.Spans[:min(len(d.Spans), 50)] {
		require.False(t, seen[s.Key], "key %q is taken", s.Key)
		seen[s.Key] = true
		require.True(t, utf8.ValidString(string(s.Key)) && !strings.ContainsAny(string(s.Key), "\r\n"), "key %q", s.Key)
		require.NotEmpty(t, strings.Trim(s.Text, " \t\r\n"))
		require.True(t, strings.HasPrefix(strings.Join(lines[s.Line-1:], ""), s.Text), "line of %q", s.Key)
		start, end := d.Lines(s.Key)
		content, _ := s.Split()
		require.Equal(t, content, strings.Join(lines[start:end], ""))
		require.Equal(t, keys{s.Key}, d.KeysAt(start, end))

		found, err := d.Find(d.Ref(s.Key))
		require.NoError(t, err)
		require.Equal(t, s.Key, found[0])
		same, err := d.Replace(d.Ref(s.Key), d.Extract(found))
		require.NoError(t, err)
		require.Equal(t, source, same)
	}
}

// checkHeadings compares the sections with what goldmark finds unaided.
func checkHeadings(t require.TestingT, source string) {
	source = "Intro.\n\n" + source
	var want, got []int
	for n := goldmark.DefaultParser().Parse(text.NewReader([]byte(source))).FirstChild(); n != nil; n = n.NextSibling() {
		if n.Kind() == ast.KindHeading {
			want = append(want, 1+strings.Count(source[:n.Pos()], "\n"))
		}
	}
	for _, s := range parse(t, source).Spans[1:] {
		got = append(got, s.Line)
	}
	require.Equal(t, want, got)
}

func TestSpansOfAnyDocument(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := documents.Draw(t, "text")
		checkSpans(t, "doc.md", source)
		checkHeadings(t, source)
	})
}

func TestOverlayTakesJustTheNamedSpans(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		id, texts := "doc.md", documents
		if rapid.Bool().Draw(t, "source") {
			id, texts = rapid.SampledFrom(sourceIDs).Draw(t, "id"), sources
		}
		a, b := parseAs(t, id, texts.Draw(t, "a")), parseAs(t, id, texts.Draw(t, "b"))
		changed := markdown.Changed(a, b)
		require.Empty(t, markdown.Changed(markdown.Overlay(a, b, changed), b))

		named := slices.DeleteFunc(slices.Clone(changed), func(markdown.Key) bool { return rapid.Bool().Draw(t, "skip") })
		partial := markdown.Overlay(a, b, named)
		for _, key := range changed {
			source := a
			if slices.Contains(named, key) {
				source = b
			}
			require.True(t, markdown.Same(partial, source, key), "%s", key)
		}
		if markdown.Same(a, b, markdown.Order) {
			require.True(t, markdown.Same(partial, b, markdown.Order), "an insertion changed the order")
		}
	})
}

// maxFuzzed keeps fuzzed input within every limit of Parse.
const maxFuzzed = 2048

func FuzzSpans(f *testing.F) {
	for _, seed := range []string{api, manual, authGo, sessionPy, "class A {\n  'b.c'() {}\n  b() {}\n}\nimpl A {\n  fn f() {}\n}", "A\n=\n- b\n\n  # c\n```\n# d", "[a]: b\nc\n---\n<!--\n# x\n-->\n## *a* &amp; [b](c)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		source = source[:min(len(source), maxFuzzed)]
		checkSpans(t, "doc.md", source)
		for _, id := range sourceIDs {
			checkSpans(t, id, source)
		}
		checkHeadings(t, source)
	})
}

func FuzzFrontMatter(f *testing.F) {
	for _, seed := range []string{"id: 001\ndepends_on: [a, b]", "# c\na: &x |\n  t\n\nb: *x", "{a: 1,\nb: 2}", "? a\n: b\n\"c\\n\": !!str d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, yaml string) {
		source := "---\n" + yaml[:min(len(yaml), maxFuzzed)] + "\n---\n"
		checkSpans(t, "doc.md", source)
		before := parse(t, source)
		if written, err := before.Replace("@status", "status: done"); err == nil {
			after := parse(t, written)
			require.Equal(t, "done", after.Meta.Status)
			require.Subset(t, keys{"@status"}, markdown.Changed(before, after))
		}
	})
}
