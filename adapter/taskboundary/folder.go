package taskboundary

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/charter/charter"
)

// An OutputError says that a program succeeded, and that its output could not
// be submitted. The output is left in Dir, for the caller to remove: the files
// in its folder "out", and standard output in the file "stdout".
type OutputError struct {
	Dir string
	Err error
}

func (e *OutputError) Error() string {
	return fmt.Sprintf("%v; the command's output is kept in %s", e.Err, e.Dir)
}

func (e *OutputError) Unwrap() error { return e.Err }

// A folder is one attempt's private, temporary folder.
type folder string

const (
	packetFile   = "packet.txt"
	manifestFile = "manifest.json"
	stdoutFile   = "stdout"
	outFolder    = "out"
)

func newFolder() (folder, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, "charter-run-")
	return folder(dir), err
}

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// hold delivers the packet: the program can read it for as long as it lives.
func (f folder) hold(p charter.Packet) error {
	manifest, err := json.Marshal(p.Manifest)
	return errors.Join(err,
		os.WriteFile(f.path(packetFile), []byte(p.Text), 0o600),
		os.WriteFile(f.path(manifestFile), manifest, 0o600),
		os.Mkdir(f.path(outFolder), 0o700))
}

// maxOutput is more than any proposal could take as files, however they were saved.
const maxOutput = charter.MaxProposalSize * (charter.MaxFileSize / charter.MaxDocumentSize)

// writes returns what the program left, with its standard output as out, if set.
func (f folder) writes(out string) ([]charter.Write, error) {
	var writes []charter.Write
	total := 0
	add := func(target, path string, entry fs.DirEntry) error {
		text, err := readRegular(path, entry)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		writes, total = append(writes, charter.Write{Target: target, Text: text}), total+len(text)
		if total > maxOutput || len(writes) > charter.MaxPaths {
			return fmt.Errorf("%w: the output is over the limit of %d files or %d MiB; share the work among several runs",
				charter.ErrInvalid, charter.MaxPaths, charter.MaxProposalSize>>20)
		}
		return nil
	}

	// WalkDir follows no link, not even one in place of its root.
	root := f.path(outFolder)
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		id, err := filepath.Rel(root, path)
		if err != nil {
			return err
		}
		return add(filepath.ToSlash(id), path, entry)
	})
	if err != nil || out == "" {
		return writes, err
	}
	info, err := os.Lstat(f.path(stdoutFile))
	if err == nil {
		err = add(out, f.path(stdoutFile), fs.FileInfoToDirEntry(info))
	}
	return writes, err
}

// readRegular reads one byte more than a document could take, for Charter to refuse.
func readRegular(path string, entry fs.DirEntry) (string, error) {
	if !entry.Type().IsRegular() {
		return "", fmt.Errorf("%w: it is a link or a special file; leave only regular files in CHARTER_OUT", charter.ErrInvalid)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, int64(charter.MaxFileSize)+1))
	return string(content), err
}

// A capture saves standard output, and aborts the program when it can save no more.
type capture struct {
	file  *os.File
	room  int
	abort func(error)
}

func (c *capture) Write(p []byte) (n int, err error) {
	if c.room -= len(p); c.room < 0 {
		err = fmt.Errorf("it printed more than a document's limit of %d MiB", charter.MaxDocumentSize>>20)
	} else {
		n, err = c.file.Write(p)
	}
	if err != nil {
		c.abort(err)
	}
	return n, err
}
