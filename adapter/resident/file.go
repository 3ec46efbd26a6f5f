package resident

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/charter/charter"
)

// File is a surface in a text file that people also edit, such as AGENTS.md. It
// owns the lines from one marker to the other, and no other byte:
//
//	<!-- charter:begin -->
//	<!-- charter:end -->
//
// A missing block is added at the end, and a missing file is created. A block
// that is doubled, unbalanced or edited by hand is an error, and is left as it
// is. The file is replaced by a rename, and keeps its mode, encoding and line
// ends. If Path is a symbolic link, its target is replaced.
//
// The file cannot be one that Charter tracks, since each snapshot would then be
// news that calls for another. [Start] and [Projection.Refresh] refuse it.
//
// If someone saves the file during an update, the update starts again from their
// text. Editors take no lock, so a save in the instant between that check and the
// rename can still be lost.
type File struct {
	Path string
	// MaxBytes is its [Surface.Limit], which covers the text between the markers.
	MaxBytes int
}

// Limit implements [Surface].
func (f File) Limit() int { return f.MaxBytes }

// Load implements [Surface].
func (f File) Load(context.Context) (string, error) {
	saved, err := readFile(f.Path)
	if err != nil {
		return "", f.named(err)
	}
	marked, err := parseFile(saved.content)
	if err != nil {
		return "", f.named(err)
	}
	return marked.text(), nil
}

// Replace implements [Surface]. A text that lacks a final newline gets one.
func (f File) Replace(ctx context.Context, text string) error {
	return f.named(rewrite(ctx, f.Path, func(content []byte) ([]byte, error) {
		marked, err := parseFile(content)
		if err != nil {
			return nil, err
		}
		content = marked.with(text)
		// What is written must be found next time.
		if marked, err = parseFile(content); err == nil && marked.begin < 0 {
			err = fmt.Errorf("%w: a code fence is left open, and would swallow the block; close it", charter.ErrInvalid)
		}
		return content, err
	}))
}

func (f File) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot use the block in %q: %w", f.Path, err)
}

// A savedFile is a file as it was at one moment.
type savedFile struct {
	// path leads through no link.
	path    string
	exists  bool
	mode    fs.FileMode
	content []byte
}

func readFile(path string) (savedFile, error) {
	if path == "" {
		return savedFile{}, fmt.Errorf("%w: the File has no Path; name one", charter.ErrInvalid)
	}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return savedFile{path: path, mode: 0o666}, nil
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return savedFile{}, fmt.Errorf("it is a link that leads to no file; create that, or remove the link: %w", err)
	}
	info, err := os.Stat(path)
	if err != nil {
		return savedFile{}, err
	}
	if !info.Mode().IsRegular() || info.Size() > int64(charter.MaxFileSize) {
		return savedFile{}, fmt.Errorf("%w: it is not a text file; name one", charter.ErrInvalid)
	}
	content, err := os.ReadFile(path)
	return savedFile{path, true, info.Mode().Perm(), content}, err
}

const maxAttempts = 5

// rewrite starts again if someone saves the file in the meantime.
func rewrite(ctx context.Context, path string, change func([]byte) ([]byte, error)) error {
	for range maxAttempts {
		saved, err := readFile(path)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		content, err := change(saved.content)
		if err != nil || bytes.Equal(content, saved.content) {
			return err
		}
		if replaced, err := saved.replace(content); replaced || err != nil {
			return err
		}
	}
	return errors.New("someone keeps saving the file; try again")
}

// replace does nothing unless the file is still as it was. Editors take no lock,
// so it checks as late as it can.
func (s savedFile) replace(content []byte) (bool, error) {
	draft, err := os.OpenFile(filepath.Join(filepath.Dir(s.path), ".charter-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, s.mode)
	if err != nil {
		return false, err
	}
	defer os.Remove(draft.Name()) //nolint:errcheck // After the rename there is nothing to remove.
	_, err = draft.Write(content)
	if s.exists {
		err = errors.Join(err, draft.Chmod(s.mode)) // in spite of the umask
	}
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return false, err
	}
	now, err := readFile(s.path)
	if err != nil || now.exists != s.exists || now.mode != s.mode || !bytes.Equal(now.content, s.content) {
		return false, err
	}
	return true, os.Rename(draft.Name(), s.path)
}
