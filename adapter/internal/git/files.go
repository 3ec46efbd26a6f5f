package git

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
)

// An Outcome is what came of asking for a file.
type Outcome int

// Only a File that is Found has content.
const (
	Found    Outcome = iota
	Missing          // the repository lacks it
	NoFile           // it is a folder, say, or lies below a file
	TooLarge         // it is past the reader's limit
	LinkOut          // it is a link that leads out of its commit
	Dangling         // it is a link that leads nowhere
)

// A File is an answer of a [Reader].
type File struct {
	Outcome Outcome
	Content []byte
	// Digest is the [Digest] of one that is TooLarge.
	Digest string
}

// A Reader reads a repository's files through one process, which it starts when
// first asked. After an error it is good only to be closed.
type Reader struct {
	cmd      *exec.Cmd
	ctx      context.Context
	limit    int
	requests io.WriteCloser
	answers  *bufio.Reader
	stderr   strings.Builder
}

// NewReader returns a reader of files of at most limit bytes.
func NewReader(ctx context.Context, dir string, limit int) *Reader {
	return &Reader{cmd: Command(ctx, dir, "cat-file", "--batch", "--follow-symlinks"), ctx: ctx, limit: limit}
}

// Read takes files by their hashes or as COMMIT:NAME, which follows a link within its commit.
func (r *Reader) Read(names []string, each func(i int, f File)) error {
	if len(names) == 0 {
		return nil
	}
	if r.answers == nil {
		if err := r.start(); err != nil {
			return fmt.Errorf("git cannot be run in %s: %w", r.cmd.Dir, err)
		}
	}
	// Git takes no more requests while its answers wait. If the write fails, they end.
	go func() { _, _ = io.WriteString(r.requests, strings.Join(names, "\n")+"\n") }()
	for i := range names {
		f, err := r.next()
		if err != nil {
			r.Close()
			return cmp.Or(r.ctx.Err(), fmt.Errorf("git cat-file in %s: %w: %s", r.cmd.Dir, err, strings.TrimSpace(r.stderr.String())))
		}
		each(i, f)
	}
	return nil
}

func (r *Reader) start() (err error) {
	r.cmd.Stderr = &r.stderr
	if r.requests, err = r.cmd.StdinPipe(); err != nil {
		return err
	}
	out, err := r.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := r.cmd.Start(); err != nil {
		return err
	}
	r.answers = bufio.NewReaderSize(out, 64<<10)
	return nil
}

func (r *Reader) next() (f File, err error) {
	header, err := r.answers.ReadString('\n')
	if err != nil || strings.HasSuffix(header, " missing\n") {
		return File{Outcome: Missing}, err
	}
	// "HASH blob SIZE", or what became of a link and the size of its name.
	fields := strings.Fields(header)
	if len(fields) < 2 {
		return f, fmt.Errorf("unexpected answer %q", header)
	}
	size, err := strconv.Atoi(fields[len(fields)-1])
	switch kind := fields[len(fields)-2]; {
	case err != nil:
		return f, fmt.Errorf("unexpected answer %q", header)
	case kind == "symlink":
		f.Outcome = LinkOut
	case kind == "dangling", kind == "loop":
		f.Outcome = Dangling
	case kind != "blob":
		f.Outcome = NoFile
	case size > r.limit:
		f.Outcome = TooLarge
		if f.Digest, err = Digest(io.LimitReader(r.answers, int64(size))); err != nil {
			return f, err
		}
		size = 0
	default:
		f.Content = make([]byte, size)
		if _, err := io.ReadFull(r.answers, f.Content); err != nil {
			return f, err
		}
	}
	_, err = r.answers.Discard(size - len(f.Content) + len("\n"))
	return f, err
}

// Close ends the process. It may be repeated.
func (r *Reader) Close() {
	if r.answers == nil {
		return
	}
	_ = r.requests.Close()
	_, _ = io.Copy(io.Discard, r.answers)
	_ = r.cmd.Wait() // Every answer was checked.
	r.answers = nil
}
