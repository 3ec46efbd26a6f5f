package toolcall

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/samber/lo"
)

// Arguments are those of one tool: the struct Args, with its json and jsonschema tags.
type Arguments[Args any] struct {
	// Schema is the JSON Schema that a model is shown.
	Schema   json.RawMessage
	tool     string
	resolved *jsonschema.Resolved
}

// ArgumentsOf derives the schema of a tool's arguments.
func ArgumentsOf[Args any](tool string) (Arguments[Args], error) {
	schema, err := jsonschema.For[Args](nil)
	if err != nil {
		return Arguments[Args]{}, err
	}
	if schema.Type != "object" {
		return Arguments[Args]{}, errors.New("its arguments must be a struct")
	}
	shown, marshalErr := json.Marshal(withoutNulls(schema.CloneSchemas()))
	resolved, err := schema.Resolve(nil)
	return Arguments[Args]{shown, tool, resolved}, errors.Join(marshalErr, err)
}

// withoutNulls gives each property of s one type, since some model APIs refuse a list.
func withoutNulls(s *jsonschema.Schema) *jsonschema.Schema {
	if types := lo.Without(s.Types, "null"); len(types) == 1 {
		s.Type, s.Types = types[0], nil
	}
	for _, child := range lo.Compact(append(slices.Collect(maps.Values(s.Properties)), s.Items)) {
		withoutNulls(child)
	}
	return s
}

// Decode takes only JSON that matches the schema exactly.
func (a Arguments[Args]) Decode(written string) (args Args, err error) {
	// For no arguments, some clients send nothing and others null.
	if written = strings.TrimSpace(written); written == "" || written == "null" {
		written = "{}"
	}
	var value any
	if err = json.Unmarshal([]byte(written), &value); err == nil {
		err = cmp.Or(checkExact(json.NewDecoder(strings.NewReader(written)), written), a.resolved.Validate(value), json.Unmarshal([]byte(written), &args))
	}
	if err != nil {
		err = fmt.Errorf("nothing was done, because the arguments of %s are wrong: %w", a.tool, err)
	}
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
