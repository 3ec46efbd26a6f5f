package bunstore

import (
	"strconv"
	"strings"

	"github.com/uptrace/bun"
)

// SQLite takes several times longer to compile a statement than to run it, and a
// connection can keep only those whose text recurs. So its values are bound. Bun inlines
// values, so each is formatted between two NULs, which no stored string holds, and is
// lifted out once the statement is whole.
const (
	valueMark              = "\x00"
	textValue, numberValue = "t", "n"
)

// literal formats a string to search for. One that could not have been stored
// becomes NULL, which matches nothing; bun would alter it into another's key.
func (d dialect) literal(s string) bun.Safe {
	switch {
	case !storable(s):
		return "NULL"
	case d.postgres:
		return bun.Safe(d.gen.Dialect().AppendString(nil, s))
	}
	return bun.Safe(valueMark + textValue + s + valueMark)
}

// number formats a number to search for.
func (d dialect) number(n int64) bun.Safe {
	digits := strconv.FormatInt(n, 10)
	if d.postgres {
		return bun.Safe(digits)
	}
	return bun.Safe(valueMark + numberValue + digits + valueMark)
}

// liftValues returns a statement with a parameter for each marked value, and those values.
func liftValues(marked string) (statement string, values []any) {
	var text strings.Builder
	for {
		before, rest, found := strings.Cut(marked, valueMark)
		if text.WriteString(before); !found {
			return text.String(), values
		}
		var value string
		value, marked, _ = strings.Cut(rest, valueMark)
		if digits, isNumber := strings.CutPrefix(value, numberValue); isNumber {
			n, _ := strconv.ParseInt(digits, 10, 64) // They come from number.
			values = append(values, n)
		} else {
			values = append(values, value[len(textValue):])
		}
		text.WriteByte('?')
	}
}
