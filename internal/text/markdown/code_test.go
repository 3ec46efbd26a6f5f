package markdown_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/internal/text/markdown"
)

const (
	authGo = `package auth

// Renew extends a session.
func Renew() {}

func renew() {}

type Server struct{}

func (Server) Renew() {}

func (Server) Close() {}

func (Client) Close() {}

var low, high int

func init() {}
func init() {}
`
	sessionPy = `
import time

class Session:
    limit = 1

    @cached
    def renew(self):
        pass

    register(renew)

    def close(self):
        pass

    register(close)


setup()

def main():
    pass

main()
`
)

func parseAs(t require.TestingT, id, text string) *markdown.Doc {
	d, err := markdown.Parse(id, text)
	require.NoError(t, err)
	return d
}

func TestSourceIsCutByDeclarations(t *testing.T) {
	d := parseAs(t, "a.py", sessionPy)
	inSession := keys{"Session", "Session.renew", "(before Session.close)", "Session.close", "Session (end)"}
	assert.Equal(t, append(append(keys{"(intro)"}, inSession...), "(before main)", "main", "(end)"), d.Keys())
	assert.Equal(t, inSession, d.Covered("Session"))
	assert.Equal(t, "    @cached\n    def renew(self):\n        pass\n\n", d.Extract(d.Covered("renew")))
	assert.Equal(t, "Session\nSession.renew\nSession.close\nmain\n", d.Outline())
	assert.Equal(t, keys{"Session.close"}, d.Only(keys{"Session.close", "main"}).Covered("Session"))
	for _, text := range []string{"", "\n", "print(1)\n", "# @generated\ndef f(): pass\n"} {
		assert.Equal(t, keys{markdown.Body}, parseAs(t, "a.py", text).Keys())
	}
}

func TestFindADeclaration(t *testing.T) {
	d := parseAs(t, "auth.go", authGo)
	for ref, want := range map[string]markdown.Key{
		"Renew": "Renew", "renew": "renew", "server.renew": "Server.Renew", "Server": "Server",
		"high": "low", "init[1]": "init", "init[2]": "init[2]", "(intro)": markdown.Intro,
	} {
		found, err := d.Find(ref)
		require.NoError(t, err)
		assert.Equal(t, keys{want}, found, ref)
	}
	for ref, want := range map[string]string{
		"Close":   `ambiguous declaration "Close"; name one of: /Server.Close, /Client.Close`,
		"RENEW":   "ambiguous declaration",
		"init":    "ambiguous declaration",
		"/Close":  "unknown declaration",
		"@status": `unknown declaration "@status"; the file has: Renew, renew, Server,`,
	} {
		_, err := d.Replace(ref, "status: done")
		assert.ErrorContains(t, err, want)
	}
	_, err := parseAs(t, "a.go", "package a\n").Find("Renew")
	assert.ErrorContains(t, err, "no declarations")
}

func TestReplaceADeclaration(t *testing.T) {
	text, err := parseAs(t, "auth.go", authGo).Replace("Renew", "func Renew(n int) {}")
	require.NoError(t, err)
	assert.Equal(t, strings.Replace(authGo, "// Renew extends a session.\nfunc Renew()", "func Renew(n int)", 1), text)
}

func TestDeclarationOfASpan(t *testing.T) {
	edited := parseAs(t, "a.py", strings.Replace(sessionPy, "close(self)", "close(self, now)", 1))
	d := markdown.Overlay(parseAs(t, "a.py", sessionPy), edited, keys{"Session.close"})
	for key, want := range map[markdown.Key]string{"Session.close": "Session.close", "Session (end)": "Session", "(before main)": "", "gone": ""} {
		declaration, ok := d.Declaration(key)
		assert.Equal(t, want, declaration.Path)
		assert.Equal(t, want != "", ok)
	}
	declaration, _ := d.Declaration("Session.close")
	assert.Contains(t, declaration.Head, "now")
}

func TestKeysAt(t *testing.T) {
	d := parse(t, "---\na: 1\n---\n\n# T\n\n## B")
	assert.Equal(t, keys{"@a", markdown.Title, "B"}, d.KeysAt(0, 99))
	assert.Equal(t, keys{markdown.Title}, d.KeysAt(5, 6))
	for _, lines := range [][2]int{{0, 1}, {2, 4}, {5, 5}, {7, 8}} {
		assert.Empty(t, d.KeysAt(lines[0], lines[1]), lines)
	}
	assert.Equal(t, keys{markdown.Body}, parseAs(t, "a.txt", "a\nb").KeysAt(1, 2))
}

func TestFormat(t *testing.T) {
	assert.Equal(t, markdown.Format("a.js"), markdown.Format("b.MJS"))
	assert.NotEqual(t, markdown.Format("a.ts"), markdown.Format("a.tsx"))
	assert.False(t, markdown.HasSpans("a.txt"))
}
