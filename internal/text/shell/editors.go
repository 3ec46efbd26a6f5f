package shell

import (
	"slices"
	"strings"

	"github.com/samber/lo"
)

func (r *reader) sed(args []value) {
	// The sed of BSD takes an empty suffix as a word of its own.
	if i := slices.Index(texts(args), "-i"); i >= 0 && i+1 < len(args) && args[i+1] == known("") {
		args = slices.Delete(slices.Clone(args), i+1, i+2)
	}
	a := usage{valued: "e f l expression file", attached: "i"}.parse(args)
	scripts, files := a.values("e expression"), a.operands
	if !a.has("e expression f file") {
		var script value
		script, files = shift(files)
		scripts = append(scripts, script)
	}
	// A script that is not known is mostly a range, as in "${n}p".
	if a.has("f file") || slices.ContainsFunc(texts(scripts), sedWrites) {
		r.Opaque = true
	}
	if a.has("i in-place") {
		r.write(Write{Kind: Edit}, files...)
	}
}

// sedWrites reports whether a script of sed writes a file or runs a command.
func sedWrites(script string) bool {
	for script != "" {
		command := script[0]
		switch script = script[1:]; command {
		case 'w', 'W', 'e':
			return true
		case '/':
			script = pastDelimiter(script, '/')
		case '\\', 's', 'y':
			if script == "" {
				return false
			}
			delimiter := script[0]
			if script = pastDelimiter(script[1:], delimiter); command != '\\' {
				script = strings.TrimLeft(pastDelimiter(script, delimiter), "gpiImM0123456789")
			}
		case 'a', 'i', 'c', 'r', 'R', '#':
			script = pastDelimiter(script, '\n')
		case ':', 'b', 't', 'T':
			script = strings.TrimLeftFunc(script, func(c rune) bool { return c != ';' && c != '\n' })
		}
	}
	return false
}

// pastDelimiter returns what follows the first delimiter that is not escaped.
func pastDelimiter(text string, delimiter byte) string {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case delimiter:
			return text[i+1:]
		case '\\':
			i++
		}
	}
	return ""
}

// awkWrites reports whether a program of awk redirects what it prints, or runs a command.
func awkWrites(program string) bool {
	for printing := false; program != ""; {
		if strings.HasPrefix(program, "system") || strings.HasPrefix(program, "getline") {
			return true
		}
		printing = printing || strings.HasPrefix(program, "print")
		c := program[0]
		switch program = program[1:]; {
		case !printing:
		case c == '"':
			program = pastDelimiter(program, '"')
		case c == '>' || c == '|':
			return true
		case c == ';' || c == '}':
			printing = false
		}
	}
	return false
}

// perl knows only the one-liner that edits in place.
func (r *reader) perl(args []value) {
	a := usage{valued: "e E I", attached: "i M m F C", ordered: true}.parse(args)
	if !a.has("i") || !a.has("e E") || lo.SomeBy(texts(a.values("e E")), perlWrites) {
		r.Opaque = true
	}
	if a.has("i") {
		r.write(Write{Kind: Edit}, lo.Drop(a.operands, lo.Ternary(a.has("e E"), 0, 1))...)
	}
}

// perlWrites takes anything but a substitution or a filter for a program that may write elsewhere.
func perlWrites(script string) bool {
	script = strings.TrimSpace(script)
	substitutes := len(script) > 1 && script[0] == 's' && strings.ContainsRune("/|#{!,@~", rune(script[1]))
	return !substitutes && !strings.HasPrefix(script, "print if") && !strings.HasPrefix(script, "print unless")
}
