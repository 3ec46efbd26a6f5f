package hook

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/samber/lo"

	"github.com/charter/charter/adapter/guard"
	"github.com/charter/charter/adapter/internal/abspath"
	"github.com/charter/charter/internal/text/lazy"
)

// instructionFiles are those that a program loads from its folder, and from each above it.
// Of the patterns in "a|b", b is loaded only where there is no a.
type instructionFiles struct {
	// importing are those in which the program follows @path.
	importing, plain string
}

const claudeRules = " .claude/rules/**/*.md"

var (
	claudeInstructions  = instructionFiles{importing: "{CLAUDE.md,CLAUDE.local.md,.claude/CLAUDE.md}|{AGENTS.md,.claude/AGENTS.md}" + claudeRules}
	codexInstructions   = instructionFiles{plain: "AGENTS.override.md|AGENTS.md"}
	copilotInstructions = instructionFiles{importing: "AGENTS.md CLAUDE.md .github/copilot-instructions.md", plain: "GEMINI.md" + claudeRules}
	geminiInstructions  = instructionFiles{importing: "GEMINI.md"}
	cursorInstructions  = instructionFiles{plain: "AGENTS.md CLAUDE.md .cursorrules"}
)

// forSomePaths is the front matter of a rule that is loaded only with the files that it is for.
var forSomePaths = lazy.Regexp(`\A---\r?\n([^-\n].*\n|- .*\n|\n)*paths:`)

func (f instructionFiles) reads(p place, again bool) (reads []guard.Read) {
	importing := strings.Fields(f.importing)
	for dir := abspath.Resolve(p.dir); ; dir = filepath.Dir(dir) {
		for i, choices := range append(importing, strings.Fields(f.plain)...) {
			for _, name := range firstMatches(dir, strings.Split(choices, "|")) {
				path := filepath.Join(dir, name)
				if text, err := os.ReadFile(path); err == nil && (!strings.Contains(choices, "*") || !forSomePaths().Match(text)) {
					reads = append(reads, guard.Read{Path: path, Imports: i < len(importing), Again: again, Instructions: true})
				}
			}
		}
		if len(dir) <= len(p.root) {
			return reads
		}
	}
}

// firstMatches returns the plain files of the first pattern that has any.
func firstMatches(dir string, patterns []string) []string {
	return lo.CoalesceSliceOrEmpty(lo.Map(patterns, func(pattern string, _ int) []string {
		names, _ := doublestar.Glob(os.DirFS(dir), pattern) // The patterns are valid.
		return lo.Filter(names, func(name string, _ int) bool {
			info, err := os.Stat(filepath.Join(dir, name))
			return err == nil && info.Mode().IsRegular()
		})
	})...)
}
