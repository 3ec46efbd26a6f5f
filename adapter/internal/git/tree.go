package git

import (
	"context"
	"strings"
)

// A Mode is the type of an [Entry], as git prints it.
type Mode string

// These are the modes besides that of a plain file.
const (
	Executable Mode = "100755"
	Link       Mode = "120000"
	Submodule  Mode = "160000"
)

// An Entry is a file or a submodule of a commit. The zero Entry is an absent one.
type Entry struct {
	Name   string
	Mode   Mode
	Object string
}

// Tree returns a commit's entries at or below some names, where "." is all.
func Tree(ctx context.Context, dir, commit string, names []string) ([]Entry, error) {
	out, err := Run(ctx, dir, "", WithPaths(names, "ls-tree", "-r", "-z", "--full-tree", commit)...)
	records := Records(out)
	entries := make([]Entry, len(records))
	for i, record := range records {
		// "MODE TYPE HASH", a tab and the name.
		about, name, _ := strings.Cut(record, "\t")
		mode, _, _ := strings.Cut(about, " ")
		entries[i] = Entry{name, Mode(mode), about[strings.LastIndexByte(about, ' ')+1:]}
	}
	return entries, err
}

// A Step is from one commit to another.
type Step struct{ From, To string }

// A Change is what a [Step] does to one name.
type Change struct {
	Name     string
	Old, New Entry
}

// Changes returns, by the commit that each step leads to, how it changes what
// lies at or below some names.
func Changes(ctx context.Context, dir string, steps []Step, names []string) (map[string][]Change, error) {
	if len(steps) == 0 {
		return nil, nil
	}
	var pairs strings.Builder
	for _, step := range steps {
		pairs.WriteString(step.To + " " + step.From + "\n")
	}
	out, err := Run(ctx, dir, pairs.String(), WithPaths(names, "diff-tree", "--stdin", "-r", "-z", "--raw", "--no-renames", "--no-abbrev")...)

	// A commit's hash comes before its changes, each ":MODE MODE HASH HASH STATUS" and a name.
	changes := map[string][]Change{}
	var commit string
	for records := Records(out); len(records) > 1; records = records[1:] {
		about, isChange := strings.CutPrefix(records[0], ":")
		if !isChange {
			commit = records[0]
			continue
		}
		records = records[1:]
		changes[commit] = append(changes[commit], changeOf(about, records[0]))
	}
	return changes, err
}

// Raw are the options with which a diff is fit for [RawChanges].
var Raw = []string{"-z", "--raw", "--no-renames", "--no-abbrev"}

// RawChanges reads the output of one diff.
func RawChanges(out string) (changes []Change) {
	for records := Records(out); len(records) > 1; records = records[2:] {
		changes = append(changes, changeOf(strings.TrimPrefix(records[0], ":"), records[1]))
	}
	return changes
}

func changeOf(about, name string) Change {
	f := strings.Fields(about)
	return Change{name, entryOf(name, f[0], f[2]), entryOf(name, f[1], f[3])}
}

func entryOf(name, mode, object string) Entry {
	if mode == "000000" {
		return Entry{}
	}
	return Entry{name, Mode(mode), object}
}
