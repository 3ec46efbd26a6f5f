package doctest

import (
	"encoding/json"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/syntax"

	"github.com/charter/charter/internal/settingsfile"
)

func TestEveryBlockHasACheck(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) {
		for _, b := range p.blocks {
			switch b.language {
			case "sh", "go", "sql": // Each has a test of its own.
			case "text", "md": // Nobody runs these.
			case "ts":
				assert.Contains(t, b.place, "jazz.md:", "only the TypeScript of the page on Jazz is run")
			case "json":
				assert.True(t, json.Valid([]byte(b.text)), "%s is not JSON", b.place)
			case "toml":
				_, err := settingsfile.Parse(b.text)
				assert.NoError(t, err, b.place)
			case "yaml":
				assert.NoError(t, yaml.Unmarshal([]byte(b.text), new(yaml.Node)), b.place)
			default:
				t.Errorf("%s: nothing checks a block in the language %q; doc.go says which there are", b.place, b.language)
			}
		}
	})
}

func TestShellBlocksHaveNoComments(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) {
		for _, b := range p.blocksIn("sh") {
			script, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(b.text), b.place)
			require.NoError(t, err)
			syntax.Walk(script, func(n syntax.Node) bool {
				if comment, ok := n.(*syntax.Comment); ok {
					t.Errorf("%s: zsh takes #%s for arguments when it is pasted; say that in the prose", b.place, comment.Text)
				}
				return true
			})
		}
	})
}

func TestGoSnippetsAreRun(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) {
		for _, b := range p.blocksIn("go") {
			assert.True(t, sources().runs(b.text), "%s: no function that a test runs has these lines; add an Example with an Output:\n%s", b.place, b.text)
		}
	})
}

func TestGoNamesExist(t *testing.T) {
	qualified := regexp.MustCompile(`\b(\w+)\.([A-Z]\w*)`)
	eachPage(t, func(t *testing.T, p page) {
		for _, span := range p.spans {
			for _, name := range qualified.FindAllStringSubmatch(span, -1) {
				assert.False(t, sources().lacks(name[1], name[2]), "%s: there is no %s", p.name, name[0])
			}
		}
	})
}

func TestSourcePathsExist(t *testing.T) {
	isPath, isFile := regexp.MustCompile(`^(adapter|cmd|examples|internal|scripts|store)/[\w./-]*$`), regexp.MustCompile(`^\w+\.go$`)
	files := lo.FlatMap(lo.Values(sources()), func(f *folder, _ int) []string { return f.files })
	eachPage(t, func(t *testing.T, p page) {
		for _, span := range p.spans {
			if isPath.MatchString(span) {
				assert.NoError(t, lo.T2(os.Stat(filepath.Join(root, span))).B, p.name)
			}
			assert.False(t, isFile.MatchString(span) && !slices.Contains(files, span), "%s: there is no %s", p.name, span)
		}
	})
}

func TestLinksLeadSomewhere(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) {
		for _, link := range p.links {
			address, err := url.Parse(link)
			require.NoError(t, err)
			if address.IsAbs() {
				continue
			}
			file := filepath.Join(root, lo.Ternary(address.Path == "", p.name, path.Join(path.Dir(p.name), address.Path)))
			if _, err := os.Stat(file); assert.NoError(t, err, "%s links to %s", p.name, link) && address.Fragment != "" {
				assert.True(t, readPage(t, file).anchors[address.Fragment], "%s links to %s, and there is no such heading", p.name, link)
			}
		}
	})
}

func TestReadmeLeadsToEveryPage(t *testing.T) {
	readme := readPage(t, filepath.Join(root, "README.md"))
	for _, p := range manual(t) {
		assert.True(t, p.name == readme.name || slices.Contains(readme.links, p.name), "README.md has no link to %s", p.name)
	}
}

func TestTheChecksOfGoCanFail(t *testing.T) {
	s := sources()
	assert.True(t, s.runs("api := httpapi.New(c, nil)\ndefer api.Close()"))
	assert.False(t, s.runs("fmt.Println(charter.New(st, nil).Consumers(ctx))"), "that Example has no Output, so it is only compiled")
	assert.False(t, s.runs("defer api.Close()\napi := httpapi.New(c, nil)"), "the order counts")
	assert.True(t, s.lacks("Run", "Fly"))
	assert.True(t, s.lacks("sqlite", "WithSchema"))

	for command, fault := range map[string]string{
		"test ./nowhere":                      "no package",
		"test . -run NoSuchTest":              "no Test",
		"test . -run ^$ -bench Check|Gone":    "no Benchmark",
		"test ./internal/e2e/compat -rewrite": "no flag",
		"run ./examples/team -count 1":        "no flag",
		"run ./store/sqlite":                  "no program",
		"tset ./...":                          "no command",
	} {
		assert.ErrorContains(t, checkGo(strings.Fields(command)), fault, command)
	}
}
