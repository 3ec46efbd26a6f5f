package tools

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
)

func decode[Args any](schema *jsonschema.Resolved, arguments string) (args Args, err error) {
	arguments = cmp.Or(strings.TrimSpace(arguments), "{}")
	var value any
	if err := json.Unmarshal([]byte(arguments), &value); err != nil {
		return args, err
	}
	if err := cmp.Or(checkExact(json.NewDecoder(strings.NewReader(arguments)), arguments), schema.Validate(value)); err != nil {
		return args, err
	}
	err = json.Unmarshal([]byte(arguments), &args)
	return args, err
}

// checkExact refuses, in the next value that d reads from source, what
// encoding/json would mend silently: it replaces a broken character, and blends
// the values of a name that is given twice.
func checkExact(d *json.Decoder, source string) error {
	start := d.InputOffset()
	token, err := d.Token()
	if text, ok := token.(string); ok {
		written := source[start:d.InputOffset()]
		if strings.Count(text, replacement) > strings.Count(written, replacement)+strings.Count(strings.ToLower(written), `\ufffd`) {
			return errors.New("a text has a character that is not valid Unicode")
		}
	}
	if _, nested := token.(json.Delim); !nested {
		return err
	}
	for names := map[json.Token]bool{}; d.More(); {
		if token == json.Delim('{') {
			name, _ := d.Token() // The syntax has been checked.
			if names[name] {
				return fmt.Errorf("%.60q is given twice", name)
			}
			names[name] = true
		}
		if err := checkExact(d, source); err != nil {
			return err
		}
	}
	_, err = d.Token()
	return err
}

const replacement = string(utf8.RuneError)
