package shell

import (
	"slices"
	"strings"

	"github.com/samber/lo"
)

// A usage says how a program reads its options. Each list has names without
// dashes, with spaces between them.
type usage struct {
	valued   string // take the rest of their word, or else the next word
	attached string // take the rest of their word, which may be empty
	ordered  bool   // the first operand ends the options
}

type arguments struct {
	options  map[string][]value
	operands []value
	dashes   int // how many operands stand before "--", or -1
}

func (u usage) parse(args []value) arguments {
	a := arguments{options: map[string][]value{}, dashes: -1}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		add := func(name, rest string) {
			v := known(rest)
			if rest == "" && among(name, u.valued) && len(args) > 0 {
				v, args = args[0], args[1:]
			}
			a.options[name] = append(a.options[name], v)
		}
		switch {
		case arg.text == "--":
			a.dashes, a.operands = len(a.operands), append(a.operands, args...)
			return a
		case strings.HasPrefix(arg.text, "--"):
			name, rest, _ := strings.Cut(arg.text[2:], "=")
			add(name, rest)
		case len(arg.text) > 1 && arg.text[0] == '-':
			for i := 1; i < len(arg.text); i++ {
				name := arg.text[i : i+1]
				if among(name, u.valued) || among(name, u.attached) {
					add(name, arg.text[i+1:])
					break
				}
				a.options[name] = []value{known("")}
			}
		case u.ordered:
			a.operands = append([]value{arg}, args...)
			return a
		default:
			a.operands = append(a.operands, arg)
		}
	}
	return a
}

// values returns what was given to any of these options.
func (a arguments) values(names string) []value {
	return lo.FlatMap(strings.Fields(names), func(name string, _ int) []value { return a.options[name] })
}

func (a arguments) has(names string) bool { return len(a.values(names)) > 0 }

// among reports whether a list with spaces has this name.
func among(name, list string) bool { return slices.Contains(strings.Fields(list), name) }

// shift parts the first word from the rest.
func shift(words []value) (value, []value) { return lo.FirstOrEmpty(words), words[min(1, len(words)):] }
