package postgres

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/charter/charter/internal/text/lazy"
	"github.com/charter/charter/store/record"
)

const hidden = "xxxxx"

var (
	scheme = lazy.Regexp(`^\s*[\w+.-]+:/+`)
	// A parameter's name that is percent-encoded may spell "password" too.
	passwordParameter = lazy.Regexp(`(?i)password\s*=|[?&][^?&=]*%[^?&=]*=`)
	// notAPort is how user:password looks when @host was left out.
	notAPort = lazy.Regexp(`^[^/?\[:]*:\d*[^\d/?,]`)
)

// Redact returns a connection URL with its password hidden, for display. It
// does not need the URL to be well formed, and in doubt it hides more: all that
// follows a password parameter, for one.
func Redact(url string) string {
	start, end, inUserinfo := userPassword(url)
	parameter := passwordParameter().FindStringIndex(url)
	switch {
	case parameter != nil && inUserinfo && parameter[1] <= end:
		return url[:min(start, parameter[1])] + hidden // either may be part of the other
	case parameter != nil:
		url = url[:parameter[1]] + hidden
	}
	if inUserinfo {
		url = url[:start] + hidden + url[end:]
	}
	return url
}

// userPassword finds the most that could be the password in user:password@host.
func userPassword(url string) (start, end int, found bool) {
	user := len(scheme().FindString(url))
	colon := strings.IndexByte(url[user:], ':')
	start, end = user+colon+1, strings.LastIndexByte(url, '@')
	if end < 0 && user > 0 && notAPort().MatchString(url[user:]) {
		end = len(url)
	}
	return start, end, colon >= 0 && start <= end
}

func parse(url string) (*pgx.ConnConfig, error) {
	refuse := func(why string) (*pgx.ConnConfig, error) {
		return nil, fmt.Errorf("%w: cannot use the URL %s: %s", record.ErrInvalid, Redact(url), why)
	}
	const encode = "write it as postgres://user:password@host/database, and percent-encode characters such as @, /, ?, # and % within a part"
	if !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		return refuse("it must start with postgres://")
	}
	// A parser would take part of such a password for the host or the database,
	// and errors name those.
	if start, end, ok := userPassword(url); ok && (end == len(url) || strings.ContainsAny(url[start:end], "@/?#")) {
		return refuse(encode)
	}
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// Only an error about the redacted URL is sure to hold no password.
		if _, err := pgx.ParseConfig(Redact(url)); err != nil {
			return refuse(err.Error())
		}
		return refuse(encode)
	}
	// A host's queries in OnAccept must not be prepared either; see open.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "charter")
	return config, nil
}

var (
	searchPathOption = lazy.Regexp(`(?:-c\s*|--)search[_-]path=((?:\\.|\S)+)`)
	escaped          = lazy.Regexp(`\\(.)`)
	schemaName       = lazy.Regexp(`"((?:[^"]|"")+)"|[^\s,"]+`)
)

// takeSearchPath returns the URL's search_path, and takes it out of what a new
// connection sends, where PgBouncer would refuse it.
func takeSearchPath(config *pgx.ConnConfig) string {
	params := config.RuntimeParams
	path := params["search_path"]
	if option := searchPathOption().FindStringSubmatch(params["options"]); path == "" && option != nil {
		path = escaped().ReplaceAllString(option[1], "$1")
	}
	delete(params, "search_path")
	if params["options"] = searchPathOption().ReplaceAllString(params["options"], ""); strings.TrimSpace(params["options"]) == "" {
		delete(params, "options")
	}
	return path
}

// firstSchema returns the first schema that a search_path names, if any.
func firstSchema(path string) string {
	for _, match := range schemaName().FindAllStringSubmatch(path, -1) {
		name := cmp.Or(strings.ReplaceAll(match[1], `""`, `"`), strings.ToLower(match[0]))
		if name != "$user" {
			return name
		}
	}
	return ""
}
