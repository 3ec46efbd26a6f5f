package managed

import (
	"fmt"
	"net/url"

	"github.com/charter/charter"
)

// An Endpoint says where a model is served. The model packages take all from
// it, and nothing from the environment.
type Endpoint struct {
	// Model is its name at the provider. There is no default.
	Model string
	// BaseURL is the provider's own if empty. Only with one may Key be empty.
	BaseURL string
	Key     string
	// MaxReplyTokens limits one reply; 0 is the package's default.
	MaxReplyTokens int
}

// Check reports what is missing or malformed. It quotes no URL, as one may hold a password.
func (e Endpoint) Check() error {
	u, err := url.Parse(e.BaseURL)
	var problem string
	switch {
	case e.Model == "":
		problem = "the model has no name; give the one that its provider lists"
	case e.BaseURL == "" && e.Key == "":
		problem = "there is no API key; give one, or the base URL of a server that needs none"
	case e.BaseURL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil):
		problem = "the base URL must start with http:// or https://, and name a host and no user"
	case e.MaxReplyTokens < 0:
		problem = "the limit on a reply's tokens is negative; give a number, or 0 for the default"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", charter.ErrInvalid, problem)
}
