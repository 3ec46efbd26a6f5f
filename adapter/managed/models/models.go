// Package models opens a model that a user names, as "charter agent" does. It
// links the SDKs of all providers: to link only one, use that provider's package.
package models

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/managed"
	"github.com/charter/charter/adapter/managed/anthropic"
	"github.com/charter/charter/adapter/managed/openai"
)

// Open returns the model that e.Model names as anthropic:NAME or openai:NAME.
//
// A server that e names gets only e's key, if any. Otherwise the provider's usual
// variables fill in, such as OPENAI_BASE_URL and OPENAI_API_KEY.
func Open(e managed.Endpoint) (managed.Model, error) {
	provider, name, _ := strings.Cut(e.Model, ":")
	if name == "" || provider != "anthropic" && provider != "openai" {
		return nil, fmt.Errorf("%w: %.60q names no model; write anthropic:NAME or openai:NAME", charter.ErrInvalid, e.Model)
	}
	prefix := strings.ToUpper(provider)
	if e.Model = name; e.BaseURL == "" {
		e.BaseURL, e.Key = os.Getenv(prefix+"_BASE_URL"), cmp.Or(e.Key, strings.TrimSpace(os.Getenv(prefix+"_API_KEY")))
	}
	switch {
	case e.Key == "" && e.BaseURL == "":
		return nil, fmt.Errorf("%w: %s_API_KEY is not set; set it, or give the base URL of a server that needs no key", charter.ErrInvalid, prefix)
	case provider == "anthropic":
		return anthropic.New(e)
	}
	return openai.New(e)
}
