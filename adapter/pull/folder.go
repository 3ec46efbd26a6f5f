package pull

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charter/charter"
)

// A Folder is a transport that lays packets out as files. Each delivery gets a
// folder of its own, at [Folder.Path], which appears whole or not at all:
//
//	packet.txt              the packet
//	manifest.json           its manifest
//	index.txt               what each of the files below holds
//	documents/specs/api.md  a document's whole text, under its id
//	entries/2.outline.txt   an outline, diff, span or part, numbered as in the manifest
//
// A document whose id cannot safely be a file's name is among the entries. The
// files are for their owner alone.
// A later delivery does not update an earlier folder, and the host removes them.
type Folder struct {
	// Dir is created if need be. Any number of runs may share it.
	Dir string
	// MaxBytes limits one packet; 0 is no limit.
	MaxBytes int
}

const (
	fileMode   = 0o600
	folderMode = 0o700
)

// Capabilities implements [charter.Transport].
func (f Folder) Capabilities() charter.Capabilities {
	return charter.Capabilities{Adapter: adapterName, Mode: charter.Pull, MaxBytes: f.MaxBytes}
}

// Path returns the folder of the delivery that m is the receipt for: Dir, the
// run's id, and the step, as in 0001.
func (f Folder) Path(m charter.Manifest) string { return filepath.Join(f.Dir, deliveryName(m)) }

func deliveryName(m charter.Manifest) string {
	return filepath.Join(m.RequestID, fmt.Sprintf("%04d", m.Step))
}

// Deliver implements [charter.Transport].
func (f Folder) Deliver(ctx context.Context, p charter.Packet) error {
	if f.Dir == "" {
		return fmt.Errorf("%w: the Folder has no Dir; name one for the packets", charter.ErrInvalid)
	}
	if len(p.Texts) != len(p.Manifest.Entries) {
		return fmt.Errorf("%w: the packet lacks the texts of its entries; refresh in full for one that has them", charter.ErrInvalid)
	}
	if err := f.layOut(ctx, p); err != nil {
		return fmt.Errorf("cannot lay the packet out in %s: %w", f.Dir, err)
	}
	return nil
}

func (f Folder) layOut(ctx context.Context, p charter.Packet) (err error) {
	if err := os.MkdirAll(f.Dir, folderMode); err != nil {
		return err
	}
	root, err := os.OpenRoot(f.Dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, root.Close()) }()

	final := deliveryName(p.Manifest)
	draft := filepath.Join(filepath.Dir(final), ".draft-"+rand.Text())
	defer func() { err = errors.Join(err, root.RemoveAll(draft)) }()
	if err := cmp.Or(layout{root, draft}.fill(ctx, p), ctx.Err()); err != nil {
		return err
	}
	// The same packet may be delivered twice.
	if err := root.RemoveAll(final); err != nil {
		return err
	}
	return root.Rename(draft, final)
}

// A layout is one delivery's folder, while it is being written.
type layout struct {
	root *os.Root
	dir  string
}

func (l layout) fill(ctx context.Context, p charter.Packet) error {
	var index strings.Builder
	for i, e := range p.Manifest.Entries {
		if e.Form == charter.FormNotice {
			continue
		}
		name, err := l.addEntry(i+1, e, p.Texts[i])
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		fmt.Fprintf(&index, "%s\t%s\n", name, describe(e))
	}
	manifest, err := json.MarshalIndent(p.Manifest, "", "  ")
	if err != nil {
		return err
	}
	return cmp.Or(l.create("packet.txt", p.Text), l.create("manifest.json", string(manifest)+"\n"), l.create("index.txt", index.String()))
}

// addEntry returns the name of the file that it wrote.
func (l layout) addEntry(number int, e charter.Entry, text string) (string, error) {
	// An id can be too long for the file system, or the folder of another id.
	if name := path.Join("documents", e.DocumentID); kindOf(e) == "text" && isPlainPath(e.DocumentID) && l.create(name, text) == nil {
		return name, nil
	}
	name := fmt.Sprintf("entries/%d.%s.txt", number, kindOf(e))
	return name, l.create(name, text)
}

// create never overwrites, since a file system may take two ids for one name.
func (l layout) create(name, content string) error {
	name = filepath.Join(l.dir, filepath.FromSlash(name))
	if err := l.root.MkdirAll(filepath.Dir(name), folderMode); err != nil {
		return err
	}
	file, err := l.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, l.root.Remove(name))
	}
	return nil
}

// isPlainPath rules out a device's name, and a .git folder, whose settings git would obey.
func isPlainPath(id string) bool {
	_, err := filepath.Localize(id)
	return err == nil && !slices.ContainsFunc(strings.Split(id, "/"), func(name string) bool {
		return strings.EqualFold(strings.TrimRight(name, ". "), ".git")
	})
}

// kindOf is "text" only for a document's whole text.
func kindOf(e charter.Entry) string {
	switch {
	case e.Part != nil:
		return "part"
	case e.Form == charter.FormText && len(e.Spans) > 0:
		return "span"
	}
	return string(e.Form)
}

func describe(e charter.Entry) string {
	description := fmt.Sprintf("%s of %s, version %d", e.Form, e.DocumentID, e.Version)
	if len(e.Spans) > 0 {
		description += fmt.Sprintf(", only %q", e.Spans)
	}
	if e.Part != nil {
		description += fmt.Sprintf(", bytes %d to %d of %d", e.Part.Start, e.Part.End, e.Part.Size)
	}
	return description
}
