package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/samber/lo"
)

// A Definition is what a model is told of a tool.
type Definition struct {
	Name, Description string
	// Schema is the JSON Schema of its arguments.
	Schema json.RawMessage
}

// A Tool is a definition with the code behind it.
type Tool struct {
	Definition
	do func(context.Context, Call) (Result, error)
}

// Define makes a tool whose arguments are the struct Args, with its json and
// jsonschema tags. do is called only with arguments that match that exactly.
func Define[Args any](name, description string, do func(context.Context, Call, Args) (Result, error)) (Tool, error) {
	schema, err := jsonschema.For[Args](nil)
	if err != nil {
		return Tool{}, err
	}
	if schema.Type != "object" {
		return Tool{}, errors.New("its arguments must be a struct")
	}
	told, marshalErr := json.Marshal(WithoutNulls(schema.CloneSchemas()))
	resolved, err := schema.Resolve(nil)
	return Tool{Definition{name, description, told}, func(ctx context.Context, call Call) (Result, error) {
		args, err := decode[Args](resolved, call.Arguments)
		if err != nil {
			return Result{}, fmt.Errorf("nothing was done, because the arguments of %s are wrong: %w", name, err)
		}
		return do(ctx, call, args)
	}}, errors.Join(marshalErr, err)
}

// WithoutNulls gives each property of s one type, since some model APIs refuse a list.
func WithoutNulls(s *jsonschema.Schema) *jsonschema.Schema {
	if types := lo.Without(s.Types, "null"); len(types) == 1 {
		s.Type, s.Types = types[0], nil
	}
	for _, child := range lo.Compact(append(slices.Collect(maps.Values(s.Properties)), s.Items)) {
		WithoutNulls(child)
	}
	return s
}

// Use writes a call as the model is to make it.
func Use[Args any](tool string, args Args) string {
	return tool + " " + string(lo.Must(json.Marshal(args)))
}
