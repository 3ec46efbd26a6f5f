package agents

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// A part is something that Charter adds to one settings file. A text of "" is a
// file that is absent, or that has no reason to remain.
type part interface {
	file() string
	add(text string) (string, error)
	remove(text string) (string, error)
}

// A Change says what became of one settings file.
type Change struct {
	// File is relative to the project's root, with forward slashes.
	File   string `json:"file"`
	Action Action `json:"action"`
}

// An Action is what was done to a file.
type Action string

// The actions.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Removed   Action = "removed"
	Unchanged Action = "unchanged"
)

// Install adds the hooks and the MCP server to the settings under root, where
// they are missing. Unless every file can take its change, none is changed.
// All else stays as it was: order, layout, comments, encoding, line ends and mode. An
// inline mcp_servers table in TOML is refused.
func (p Program) Install(root string) ([]Change, error) { return p.edit(root, part.add) }

// Uninstall undoes [Program.Install], and removes the files that held nothing else.
// The "version": 1 that Install adds for Cursor or Copilot CLI stays unless it is all that
// is left, since nothing tells it from one that the user wrote.
func (p Program) Uninstall(root string) ([]Change, error) { return p.edit(root, part.remove) }

func (p Program) edit(root string, change func(part, string) (string, error)) ([]Change, error) {
	var files []*settingsFile
	for _, part := range []part{p.hooks, p.server} {
		f, found := lo.Find(files, func(f *settingsFile) bool { return f.name == part.file() })
		var err error
		if !found {
			f, err = readSettings(root, part.file())
			files = append(files, f)
		}
		if err == nil {
			f.private = p.private
			f.text, err = change(part, f.text)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w; nothing was changed, so mend that and repeat the command", part.file(), err)
		}
	}
	return lo.Map(files, func(f *settingsFile, _ int) Change { return Change{f.name, f.action()} }), save(files)
}

// A Setup says how much of Charter a program's settings hold.
type Setup struct {
	// Hooked are the events that call Charter, and Unhooked those that should.
	Hooked, Unhooked []string
	Server           Server
	// Off is what keeps every hook from running, or nil.
	Off *Switch
}

// Inspect reads the settings under root.
func (p Program) Inspect(root string) (s Setup, err error) {
	if s.Hooked, err = inspect(root, p.hooks.file(), p.hooks.hooked); err != nil {
		return s, err
	}
	s.Unhooked = lo.Without(lo.Map(p.hooks.events, func(e event, _ int) string { return e.name }), s.Hooked...)
	s.Off = p.switchedOff(root)
	s.Server, err = inspect(root, p.server.file(), p.server.state)
	return s, err
}

// ServerFile is the file that holds the program's MCP servers.
func (p Program) ServerFile() string { return p.server.file() }

func inspect[T any](root, name string, look func(text string) (T, error)) (found T, err error) {
	f, err := readSettings(root, name)
	if err == nil {
		found, err = look(f.text)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return found, err
}

// A settingsFile is a file as it was read, and the text that it is to have.
type settingsFile struct {
	name string
	// path is the file itself, if name is a symbolic link.
	path   string
	linked bool
	// private gives a new file to its owner alone.
	private bool
	// info is nil if there is no such file.
	info  fs.FileInfo
	saved []byte

	before, text string
}

func readSettings(root, name string) (*settingsFile, error) {
	f := &settingsFile{name: name, path: filepath.Join(lo.Ternary(filepath.IsAbs(name), "", root), filepath.FromSlash(name))}
	link, err := os.Lstat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	} else if err != nil {
		return nil, err
	}
	f.linked = link.Mode()&fs.ModeSymlink != 0
	if f.info, err = os.Stat(f.path); err != nil {
		return nil, fmt.Errorf("the symbolic link leads nowhere: %w", err)
	}
	if !f.info.Mode().IsRegular() {
		return nil, errors.New("it is not a plain file")
	}
	if f.path, err = filepath.EvalSymlinks(f.path); err != nil {
		return nil, err
	}
	if f.saved, err = os.ReadFile(f.path); err != nil {
		return nil, err
	}
	f.before, err = charter.Decode(f.saved)
	f.text = f.before
	return f, err
}

func (f *settingsFile) action() Action {
	switch {
	case f.text == f.before:
		return Unchanged
	case f.info == nil:
		return Created
	case f.text == "" && !f.linked:
		return Removed
	}
	return Updated
}

// save writes every new text beside its file before it replaces the first.
func save(files []*settingsFile) error {
	drafts := map[*settingsFile]string{}
	for _, f := range files {
		if slices.Contains([]Action{Created, Updated}, f.action()) {
			drafts[f] = f.path + "." + rand.Text()
			defer os.Remove(drafts[f]) //nolint:errcheck // After the rename there is nothing to remove.
			if err := f.writeTo(drafts[f]); err != nil {
				return fmt.Errorf("%s cannot be written, so nothing was changed: %w", f.name, cmp.Or(errors.Unwrap(err), err))
			}
		}
	}
	var failures []error
	for _, f := range files {
		if draft, ok := drafts[f]; ok {
			failures = append(failures, os.Rename(draft, f.path))
		} else if f.action() == Removed {
			failures = append(failures, os.Remove(f.path))
			if filepath.Base(f.name) != f.name {
				_ = os.Remove(filepath.Dir(f.path)) // The program's folder stays unless it is empty.
			}
		}
	}
	return errors.Join(failures...)
}

func (f *settingsFile) writeTo(draft string) error {
	if err := os.MkdirAll(filepath.Dir(draft), 0o777); err != nil {
		return err
	}
	mode := lo.Ternary[fs.FileMode](f.private, 0o600, 0o666)
	if f.info != nil {
		mode = f.info.Mode().Perm()
	}
	out, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	text := f.text
	if text == "" && filepath.Ext(f.name) == ".json" {
		text = emptyJSON // A link keeps its file.
	}
	_, err = out.Write(charter.EncodeLike(text, f.saved))
	if f.info != nil {
		err = errors.Join(err, out.Chmod(mode)) // in spite of the umask
	}
	return errors.Join(err, out.Sync(), out.Close())
}
