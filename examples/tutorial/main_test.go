package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The page's first text block is the program with no steps, and each go block is a step.
func TestThePageBuildsThisProgram(t *testing.T) {
	start, end, found := strings.Cut(blocks(t, "text")[0], "\t// The steps go here.\n")
	require.True(t, found)
	built := start + strings.Join(blocks(t, "go"), "") + end

	source, err := os.ReadFile("main.go")
	require.NoError(t, err)
	_, program, _ := strings.Cut(string(source), "\npackage main\n")
	assert.Equal(t, strings.Fields("package main\n"+program), strings.Fields(built))
}

func TestThePageShowsWhatItPrints(t *testing.T) {
	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	require.NoError(t, err)
	stdout := os.Stdout
	os.Stdout = out
	err = inNewStore(t.Context())
	os.Stdout = stdout
	require.NoError(t, err)
	require.NoError(t, out.Close())
	printed, err := os.ReadFile(out.Name())
	require.NoError(t, err)

	assert.Equal(t, steady(strings.Join(blocks(t, "text")[1:], "")), steady(string(printed)))
}

var (
	changing  = regexp.MustCompile(`"[0-9a-f]{16}"|"(manifestSha256|createdAt)": "[^"]+"`)
	endOfLine = regexp.MustCompile(` +\n`)
)

// steady leaves out what differs from run to run, and the spaces that editors trim.
func steady(text string) string {
	return endOfLine.ReplaceAllString(changing.ReplaceAllString(text, "$1"), "\n")
}

// blocks returns the texts of the tutorial's fenced blocks in one language.
func blocks(t *testing.T, language string) []string {
	page, err := os.ReadFile("../../docs/tutorial.md")
	require.NoError(t, err)
	found := regexp.MustCompile("(?s)\n```"+language+"\n(.*?\n)```\n").FindAllStringSubmatch(string(page), -1)
	require.NotEmpty(t, found)
	return lo.Map(found, func(match []string, _ int) string { return match[1] })
}
