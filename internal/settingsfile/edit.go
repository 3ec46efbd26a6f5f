package settingsfile

import (
	"errors"
	"slices"
	"strconv"

	"github.com/samber/lo"
)

var errLayout = errors.New("the setting is written in a way that a command cannot edit, such as an inline table; change it by hand")

// Edit returns a text with the settings that change leaves. All else stays as it
// is, comments too. The parser confirms that the result says just what was meant.
func Edit(text string, change func(*File) error) (string, error) {
	f, err := Parse(text)
	if err != nil {
		return "", err
	}
	had := f.entries()
	if err := change(f); err != nil {
		return "", err
	}
	if _, wrong := f.resolve(); wrong != nil {
		return "", wrong.err
	}
	wanted := f.entries()
	for _, e := range slices.Backward(had) {
		if !slices.ContainsFunc(wanted, e.sameKey) {
			text = document(text).without(e.key)
		}
	}
	// A table that only the tables below it implied has gone with them.
	left, err := entriesOf(text)
	for _, e := range wanted {
		if err == nil && !slices.ContainsFunc(left, e.equal) {
			text = document(text).with(e)
		}
	}
	if got, err := entriesOf(text); err != nil || !slices.EqualFunc(got, wanted, entry.equal) {
		return "", errLayout
	}
	return text, nil
}

// An entry is a setting that is not at its default: a list, a single value in
// TOML's spelling or, with neither, a table that counts even if it is empty.
type entry struct {
	key    []string
	list   []string
	single string
}

func (e entry) isTable() bool { return e.single == "" && len(e.list) == 0 }

func (e entry) sameKey(other entry) bool { return slices.Equal(e.key, other.key) }

func (e entry) equal(other entry) bool {
	return e.sameKey(other) && e.single == other.single && slices.Equal(e.list, other.list)
}

func entriesOf(text string) ([]entry, error) {
	f, err := Parse(text)
	if err != nil {
		return nil, err
	}
	return f.entries(), nil
}

// entries are in the order in which a new file has them.
func (f *File) entries() (all []entry) {
	var table []string
	add := func(name string, e entry) {
		if e.key = below(table, name); !e.isTable() {
			all = append(all, e)
		}
	}
	list := func(name string, values []string) { add(name, entry{list: slices.Clone(values)}) }
	word := func(name, value string) { add(name, entry{single: lo.Ternary(value == "", "", quote(value))}) }
	policy := func(p Policy) {
		word("stale", p.Stale)
		word("scopes", p.Scopes)
	}

	list("track", f.Track)
	list("except", f.Except)
	list("mandatory", f.Mandatory)
	table = []string{"refs"}
	for _, ref := range sortedKeys(f.Refs) {
		list(ref, f.Refs[ref])
	}
	table = []string{"policy"}
	policy(f.Policy.Policy)
	word("idle", f.Policy.Idle)
	for _, id := range sortedKeys(f.Consumers) {
		c := f.Consumer(id)
		table = []string{"consumers", id}
		all = append(all, entry{key: table})
		list("prompts", c.Prompts)
		list("may-write", c.MayWrite)
		policy(c.Policy)
		for _, selector := range sortedKeys(c.Subscriptions) {
			s := c.Subscriptions[selector]
			table = []string{"consumers", id, "subscriptions", selector}
			all = append(all, entry{key: table})
			word("include", s.Include)
			add("required", entry{single: lo.Ternary(s.Required, "true", "")})
			list("events", s.Events)
			word("mode", s.Mode)
			add("budget", entry{single: lo.Ternary(s.Budget == 0, "", strconv.Itoa(s.Budget))})
		}
	}
	return all
}
