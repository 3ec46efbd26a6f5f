package shell

import (
	"strings"

	"github.com/samber/lo"
)

func (r *reader) echo(args []value) value {
	flags := ""
	for len(args) > 0 && len(args[0].text) > 1 && args[0].text[0] == '-' && strings.Trim(args[0].text[1:], "neE") == "" {
		flags, args = flags+args[0].text, args[1:]
	}
	line := r.join(args, " ")
	switch {
	case !line.known:
	case strings.Contains(flags, "e") && !strings.Contains(flags, "E") && !strings.Contains(line.text, `\'`) && !strings.Contains(line.text, `\"`):
		line = decode(line.text)
	case strings.Contains(line.text, `\`): // Shells differ on whether it escapes.
		return value{}
	}
	return r.join([]value{line, known(lo.Ternary(strings.Contains(flags, "n"), "", "\n"))}, "")
}

// printf foresees formats with nothing but %s and %%.
func (r *reader) printf(args []value) value {
	format, args := shift(args)
	switch format.text {
	case "--":
		format, args = shift(args)
	case "-v":
		clear(r.variables)
		return value{}
	}
	if !format.exact() {
		return value{}
	}
	var pieces []value
	for r.spend(len(format.text)) {
		before := len(args)
		for rest, more := format.text, true; more; {
			var plain string
			plain, rest, more = strings.Cut(rest, "%")
			pieces = append(pieces, decode(plain))
			switch {
			case !more:
				continue
			case !r.spend(0):
				return value{}
			case strings.HasPrefix(rest, "%"):
				pieces = append(pieces, known("%"))
			case !strings.HasPrefix(rest, "s"):
				return value{}
			case len(args) > 0:
				pieces, args = append(pieces, args[0]), args[1:]
			}
			rest = rest[1:]
		}
		if len(args) == 0 || len(args) == before { // Otherwise the format is used again.
			return r.join(pieces, "")
		}
	}
	return value{}
}

// decode reads the common escapes of C. Text with any other is not known.
func decode(text string) value {
	var out strings.Builder
	for {
		plain, rest, found := strings.Cut(text, `\`)
		if out.WriteString(plain); !found {
			return known(out.String())
		}
		i := strings.IndexAny(`ntr\'"`, rest[:min(1, len(rest))])
		if i < 0 {
			return value{}
		}
		out.WriteByte("\n\t\r\\'\""[i])
		text = rest[1:]
	}
}
