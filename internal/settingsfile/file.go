// Package settingsfile reads and edits charter.toml, the settings that a team commits.
//
// The file names no store, URL or command, and no path outside the checkout, so a commit
// cannot make Charter take in a teammate's secrets. What cannot hold in a clone stays in
// the store alone: a file that git ignores, that such a file or a document with no file is
// mandatory, and a consumer that a hook made. An inline table is read, but never edited.
package settingsfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/settings"
)

// A File holds the settings as they are spelled. Its words are those of the commands' flags.
type File struct {
	Track     []string            `toml:"track"`
	Except    []string            `toml:"except"`
	Mandatory []string            `toml:"mandatory"`
	Refs      map[string][]string `toml:"refs"`
	Policy    struct {
		Policy
		Idle string `toml:"idle"`
	} `toml:"policy"`
	Consumers map[string]*Consumer `toml:"consumers"`
}

// A Policy is how strict the verdicts are. An empty word is the default.
type Policy struct {
	Stale  string `toml:"stale"`
	Scopes string `toml:"scopes"`
}

// A Consumer has its subscriptions by selector.
type Consumer struct {
	Prompts  []string `toml:"prompts"`
	MayWrite []string `toml:"may-write"`
	Policy
	Subscriptions map[string]subscription `toml:"subscriptions"`
}

type subscription struct {
	Include  string   `toml:"include"`
	Required bool     `toml:"required"`
	Events   []string `toml:"events"`
	Mode     string   `toml:"mode"`
	Budget   int      `toml:"budget"`
}

// Parse reads a text, and checks all that can be without a project. An error names its line.
func Parse(text string) (*File, error) {
	f := &File{}
	err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(f)
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := at.Position()
		cause := strings.TrimPrefix(at.Error(), "toml: ")
		if _, unknown := errors.AsType[*toml.StrictMissingError](err); unknown {
			cause = keyText(at.Key()) + " is no setting of this file; check the spelling, and the table that it stands in"
		} else if strings.HasPrefix(cause, "cannot ") && len(at.Key()) > 0 { // The rest speaks of Go's types.
			cause = keyText(at.Key()) + ` has the wrong kind of value; a list is written ["a", "b"], and a word "a"`
		}
		return nil, check.Errorf(charter.ErrInvalid, "line %d: %s", line, cause)
	} else if err != nil {
		return nil, err
	}
	if _, wrong := f.resolve(); wrong != nil {
		return nil, check.Errorf(charter.ErrInvalid, "line %d: %v", lineOf(text, wrong.key, wrong.value), wrong.err)
	}
	return f, nil
}

// Paths returns what the file tracks.
func (f *File) Paths() worktree.Paths {
	return worktree.Paths{Track: f.Track, Refs: f.Refs, Except: f.Except}
}

// A mistake is a value that its setting cannot have.
type mistake struct {
	key   []string
	value string
	err   error
}

// A resolver tidies values, and keeps the first mistake.
type resolver struct{ wrong *mistake }

func (r *resolver) note(err error, value string, key ...string) {
	if err != nil && r.wrong == nil {
		r.wrong = &mistake{key, value, err}
	}
}

func (r *resolver) list(values []string, tidy func(string) (string, error), key ...string) []string {
	r.note(check.Count("entries", len(values), charter.MaxScopes), "", key...)
	return lo.Uniq(lo.Map(values, func(value string, _ int) string {
		tidied, err := tidy(value)
		r.note(err, value, key...)
		return tidied
	}))
}

// chooses reports whether a word is the strict one of two.
func (r *resolver) chooses(word, lax, strict string, key ...string) bool {
	if !slices.Contains([]string{"", lax, strict}, word) {
		r.note(fmt.Errorf("%s is %.60q; use %q or %q", lo.LastOrEmpty(key), word, lax, strict), "", key...)
	}
	return word == strict
}

func (r *resolver) policy(p Policy, table ...string) charter.Policy {
	return charter.Policy{
		RefuseStale:   r.chooses(p.Stale, "accept", "refuse", below(table, "stale")...),
		RequireScopes: r.chooses(p.Scopes, "optional", "required", below(table, "scopes")...),
	}
}

func (f *File) resolve() (settings.Shared, *mistake) {
	var r resolver
	path := func(name string) (string, error) { return name, worktree.CheckPath(name) }
	r.list(f.Track, path, "track")
	r.list(f.Except, path, "except")
	for _, ref := range sortedKeys(f.Refs) {
		r.note(lo.Ternary(ref == "", errors.New("a ref needs a name, such as origin/main"), nil), "", "refs", ref)
		r.list(f.Refs[ref], path, "refs", ref)
	}
	s := settings.Shared{Policy: r.policy(f.Policy.Policy, "policy"), Mandatory: r.list(f.Mandatory, charter.CleanID, "mandatory")}
	if f.Policy.Idle != "" {
		idle, err := time.ParseDuration(f.Policy.Idle)
		if err != nil || idle <= 0 {
			r.note(fmt.Errorf(`idle is %.60q; give a time such as "30m" or "2h"`, f.Policy.Idle), "", "policy", "idle")
		}
		s.Policy.Idle = idle
	}
	for _, id := range sortedKeys(f.Consumers) {
		c, table := f.Consumer(id), []string{"consumers", id}
		r.note(check.ConsumerID(id), "", table...)
		s.Consumers = append(s.Consumers, charter.Consumer{
			ID: id, Policy: r.policy(c.Policy, table...),
			Prompts:  r.list(c.Prompts, charter.CleanID, below(table, "prompts")...),
			MayWrite: r.list(c.MayWrite, tidyScope, below(table, "may-write")...),
		})
		for _, selector := range sortedKeys(c.Subscriptions) {
			terms := c.Subscriptions[selector]
			tidied, err := settings.TidySubscription(charter.Subscription{
				ConsumerID: id, DocumentSelector: selector, Include: charter.Include(terms.Include), Required: terms.Required,
				EventTypes: terms.Events, DeliveryMode: charter.Mode(terms.Mode), ContextBudgetHint: terms.Budget,
			})
			r.note(err, "", below(table, "subscriptions", selector)...)
			s.Subscriptions = append(s.Subscriptions, tidied)
		}
	}
	return s, r.wrong
}

func tidyScope(raw string) (string, error) {
	s, err := check.ParsePathScope(raw)
	return s.String(), err
}

func below(table []string, names ...string) []string { return slices.Concat(table, names) }

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
