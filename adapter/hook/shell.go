package hook

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"
	"mvdan.cc/sh/v3/syntax"
)

// The commands that print the files they name: those that may print all of one,
// and those that pick from it.
var (
	printers = []string{"cat", "sed", "less", "more", "bat", "Get-Content", "type"}
	pickers  = []string{"head", "tail", "grep", "egrep", "fgrep", "rg", "ag", "awk", "nl", "cut", "tac", "sort", "diff", "yq", "jq", "Select-String"}
)

// shellReads returns the files that a command line plainly names to a program
// that prints them. Words that are no files do no harm. output may be empty.
func shellReads(command, dir, output string) (reads []read) {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	piped := map[*syntax.Stmt]bool{}
	syntax.Walk(script, func(node syntax.Node) bool {
		if pipe, ok := node.(*syntax.BinaryCmd); ok && (pipe.Op == syntax.Pipe || pipe.Op == syntax.PipeAll) {
			piped[pipe.X] = true
		}
		statement, ok := node.(*syntax.Stmt)
		if !ok {
			return true
		}
		call, ok := statement.Cmd.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return true
		}
		words := lo.Map(call.Args, func(w *syntax.Word, _ int) string { return literal(w) })
		switch name := filepath.Base(words[0]); {
		case name == "cd" && len(words) > 1:
			dir = under(dir, words[len(words)-1])
		case slices.Contains([]string{"sh", "bash", "zsh"}, name) && len(words) > 2 && strings.HasSuffix(words[1], "c"):
			reads = append(reads, shellReads(words[2], dir, output)...)
		case name == "sed" && slices.ContainsFunc(words, editsInPlace):
		case slices.Contains(printers, name) || slices.Contains(pickers, name):
			inputs, diverted := redirections(statement)
			// With no output to go by, only a plain cat is sure to have shown all.
			plain := name == "cat" && !piped[statement] && !diverted
			for _, word := range append(words[1:], inputs...) {
				for _, path := range matching(dir, word) {
					reads = append(reads, read{path: path, output: output, partial: slices.Contains(pickers, name) || output == "" && !plain})
				}
			}
		}
		return true
	})
	return reads
}

func editsInPlace(flag string) bool {
	return strings.HasPrefix(flag, "-i") || strings.HasPrefix(flag, "--in-place")
}

// redirections returns the files that are a command's input, and whether its output goes elsewhere.
func redirections(statement *syntax.Stmt) (inputs []string, diverted bool) {
	for _, r := range statement.Redirs {
		if r.Op == syntax.RdrIn {
			inputs = append(inputs, literal(r.Word))
		} else if r.N == nil || r.N.Value == "1" {
			diverted = true
		}
	}
	return inputs, diverted
}

// literal returns a word less its quotes, or "" if only running the command would tell it.
func literal(word *syntax.Word) string {
	text, _ := unquoted(word.Parts, false)
	return text
}

func unquoted(parts []syntax.WordPart, inQuotes bool) (text string, plain bool) {
	for _, part := range parts {
		var piece string
		switch part := part.(type) {
		case *syntax.Lit:
			piece, plain = lo.Ternary(inQuotes, part.Value, strings.ReplaceAll(part.Value, `\`, "")), true
		case *syntax.SglQuoted:
			piece, plain = part.Value, true
		case *syntax.DblQuoted:
			piece, plain = unquoted(part.Parts, true)
		default:
			plain = false
		}
		if !plain {
			return "", false
		}
		text += piece
	}
	return text, true
}

// matching returns the paths that a word stands for: itself, or its matches if it is a pattern.
func matching(dir, word string) []string {
	if word == "" || strings.HasPrefix(word, "-") {
		return nil
	}
	if strings.ContainsAny(word, "*?") {
		matches, _ := filepath.Glob(under(dir, word)) // A bad pattern matches nothing.
		return matches
	}
	return []string{under(dir, word)}
}
