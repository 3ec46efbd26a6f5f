package hook

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"
	"mvdan.cc/sh/v3/syntax"

	"github.com/charter/charter/adapter/internal/abspath"
)

// The commands that print the files they name: those that may print all of one,
// and those that pick from it. A wrapper runs a command among its arguments.
var (
	printers = []string{"cat", "sed", "less", "more", "bat", "Get-Content", "type"}
	pickers  = []string{"head", "tail", "grep", "egrep", "fgrep", "rg", "ag", "awk", "nl", "cut", "tac", "sort", "diff", "yq", "jq", "Select-String"}
	shells   = []string{"sh", "bash", "zsh"}
	wrappers = []string{"env", "command", "timeout", "nice", "sudo"}
)

// maxAlternatives bounds what the braces in one word can stand for.
const maxAlternatives = 256

// shellReads returns the files that a command line plainly names to a program
// that prints them. Words that are no files do no harm. output may be nil.
func shellReads(command, dir string, output *string) (reads []read) {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	// A program may report the folder in which the command began, or the one in
	// which it ended, so a word is tried both before and after each cd.
	dirs := []string{dir}
	syntax.Walk(script, func(node syntax.Node) bool {
		statement, ok := node.(*syntax.Stmt)
		if !ok {
			return true
		}
		switch name, args := call(statement, dir); {
		case name == "cd" && len(args) > 0:
			dirs = append(dirs, abspath.Under(lo.LastOrEmpty(dirs), lo.LastOrEmpty(args)))
		case slices.Contains(shells, name) && len(args) > 1 && strings.HasSuffix(args[0], "c"):
			reads = append(reads, shellReads(args[1], lo.LastOrEmpty(dirs), output)...)
		case name == "sed" && slices.ContainsFunc(args, editsInPlace):
		case slices.Contains(printers, name) || slices.Contains(pickers, name):
			// With no output to go by, only a cat on its own is sure to have shown all.
			alone := name == "cat" && slices.Equal(script.Stmts, []*syntax.Stmt{statement}) && len(statement.Redirs) == 0
			for _, word := range args {
				for _, path := range lo.Uniq(lo.FlatMap(dirs, func(dir string, _ int) []string { return matching(dir, word) })) {
					reads = append(reads, read{path: path, output: output, partial: slices.Contains(pickers, name) || output == nil && !alone})
				}
			}
		}
		return true
	})
	return reads
}

// call returns the program that a statement runs, if it is a simple command, and
// its arguments with the files that are its input.
func call(statement *syntax.Stmt, dir string) (name string, args []string) {
	simple, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok {
		return "", nil
	}
	inputs := lo.FilterMap(statement.Redirs, func(r *syntax.Redirect, _ int) (*syntax.Word, bool) { return r.Word, r.Op == syntax.RdrIn })
	words := lo.FlatMap(slices.Concat(simple.Args, inputs), func(w *syntax.Word, _ int) []string {
		braced := &syntax.Word{Parts: w.Parts} // The walk is still in the original.
		syntax.SplitBraces(braced)
		return spellings(braced.Parts, dir, false)
	})
	if len(words) > 0 && slices.Contains(wrappers, filepath.Base(words[0])) {
		words = lo.DropWhile(words, func(w string) bool { return !slices.Contains(slices.Concat(printers, pickers, shells), w) })
	}
	if len(words) == 0 {
		return "", nil
	}
	return filepath.Base(words[0]), words[1:]
}

func editsInPlace(flag string) bool {
	return strings.HasPrefix(flag, "-i") || strings.HasPrefix(flag, "--in-place")
}

// spellings returns what a word stands for, less its quotes. It is nothing if
// only running the command would tell.
func spellings(parts []syntax.WordPart, dir string, inQuotes bool) []string {
	words := []string{""}
	for _, part := range parts {
		var pieces []string
		switch part := part.(type) {
		case *syntax.Lit:
			pieces = []string{lo.Ternary(inQuotes, part.Value, strings.ReplaceAll(part.Value, `\`, ""))}
		case *syntax.SglQuoted:
			pieces = []string{part.Value}
		case *syntax.DblQuoted:
			pieces = spellings(part.Parts, dir, true)
		case *syntax.BraceExp:
			pieces = lo.FlatMap(part.Elems, func(w *syntax.Word, _ int) []string { return spellings(w.Parts, dir, false) })
		case *syntax.ParamExp:
			pieces = lo.Ternary(part.Param != nil && part.Param.Value == "PWD", []string{dir}, nil)
		}
		words = lo.Slice(lo.CrossJoinBy2(words, pieces, func(start, piece string) string { return start + piece }), 0, maxAlternatives)
	}
	return words
}

// matching returns the paths that a word stands for: itself, or its matches if it is a pattern.
func matching(dir, word string) []string {
	if word == "" || strings.HasPrefix(word, "-") {
		return nil
	}
	if strings.ContainsAny(word, "*?") {
		matches, _ := filepath.Glob(abspath.Under(dir, word)) // A bad pattern matches nothing.
		return matches
	}
	return []string{abspath.Under(dir, word)}
}
