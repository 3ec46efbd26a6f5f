package source

import (
	"path"
	"strings"
)

// A Language is a family of files whose names can refer to each other.
type Language string

// The languages that have an outline.
const (
	Go         Language = "Go"
	Python     Language = "Python"
	JavaScript Language = "JavaScript" // TypeScript too
	Rust       Language = "Rust"
	Java       Language = "Java"
)

// LanguageOf returns the language of a file, or "" if it is not source.
func LanguageOf(file string) Language { return grammarOf(file).language }

// Syntax is the same for the files that [Outline] reads alike, and "" if the
// file is not source.
func Syntax(file string) string {
	g := grammarOf(file)
	if g.markup {
		return "JSX"
	}
	return string(g.language)
}

// IndentationMatters reports whether the white space at the start of a line is
// syntax in this file.
func IndentationMatters(file string) bool {
	name := strings.ToLower(path.Base(file))
	switch path.Ext(name) {
	case ".py", ".pyi", ".pyw", ".pyx", ".bzl", ".star", ".yaml", ".yml", ".mk", ".mak", ".hs", ".elm", ".fs", ".fsx",
		".nim", ".gd", ".coffee", ".sass", ".styl", ".pug", ".haml", ".slim", ".rst":
		return true
	}
	stem, _, _ := strings.Cut(name, ".")
	return LanguageOf(file) == "" && (stem == "makefile" || stem == "gnumakefile" || stem == "justfile" || stem == "snakefile")
}

// A grammar is all that differs between languages.
type grammar struct {
	language Language
	comment  string  // starts a comment that ends with its line
	blocks   bool    // there are /* comments */
	nested   bool    // and they nest
	quotes   []quote // the longest mark first
	prefixes string  // the letters that can stand before a quote
	generics bool    // < and > can be brackets
	patterns bool    // there are /regular expressions/
	markup   bool    // there is JSX
	find     func(*file) []node
}

// A quote is a kind of string.
type quote struct {
	mark      string
	multiline bool
	raw       bool   // a backslash escapes nothing
	hole      string // starts an expression, which ends at a closing brace
}

func grammarOf(file string) grammar {
	switch ext := strings.ToLower(path.Ext(file)); ext {
	case ".go":
		return grammar{
			language: Go, find: findGo, comment: "//", blocks: true,
			quotes: []quote{{mark: `"`}, {mark: `'`}, {mark: "`", multiline: true, raw: true}},
		}
	case ".py", ".pyi", ".pyw":
		return grammar{
			language: Python, find: findPython, comment: "#", prefixes: "rbuftRBUFT",
			quotes: []quote{{mark: `"""`, multiline: true}, {mark: `'''`, multiline: true}, {mark: `"`}, {mark: `'`}},
		}
	case ".js", ".mjs", ".cjs", ".jsx", ".tsx", ".ts", ".mts", ".cts":
		return grammar{
			language: JavaScript, find: findJavaScript, comment: "//", blocks: true,
			generics: true, patterns: true, markup: !strings.HasSuffix(ext, "ts"),
			quotes: []quote{{mark: `"`}, {mark: `'`}, {mark: "`", multiline: true, hole: "${"}},
		}
	case ".rs":
		return grammar{
			language: Rust, find: findRust, comment: "//", blocks: true, nested: true, generics: true, prefixes: "rbc",
			quotes: []quote{{mark: `"`, multiline: true}, {mark: `'`}},
		}
	case ".java":
		return grammar{
			language: Java, find: findJava, comment: "//", blocks: true, generics: true,
			quotes: []quote{{mark: `"""`, multiline: true}, {mark: `"`}, {mark: `'`}},
		}
	}
	return grammar{}
}
