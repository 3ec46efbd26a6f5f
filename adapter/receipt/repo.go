package receipt

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path"
	"strconv"
	"strings"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/adapter/worktree"
)

// A repo reads one repository, for the length of one call. After a failure its
// methods give empty answers, and close returns the error.
type repo struct {
	ctx context.Context
	dir string
	err error

	// extensions are those of the files that matter besides Markdown.
	extensions map[string]bool
	editions   map[editionKey]*charter.Edition
	pasts      map[string][]commit

	catFile  *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
}

type editionKey struct{ id, object string }

// openRepo also takes a bare repository, for which the checkout is empty.
func openRepo(ctx context.Context, dir string) (*repo, worktree.Checkout, error) {
	checkout, _, err := worktree.Locate(ctx, dir)
	return &repo{
		ctx: ctx, dir: cmp.Or(checkout.Root, dir),
		extensions: map[string]bool{}, editions: map[editionKey]*charter.Edition{}, pasts: map[string][]commit{},
	}, checkout, err
}

func (r *repo) fail(err error) { r.err = cmp.Or(r.err, err) }

func (r *repo) close() error {
	if r.catFile != nil {
		_ = r.requests.Close()
		_, _ = io.Copy(io.Discard, r.answers)
		_ = r.catFile.Wait() // Every answer was checked.
	}
	return cmp.Or(r.ctx.Err(), r.err)
}

func (r *repo) run(stdin string, args ...string) string { return r.call(git.Run, stdin, args) }

// ask is for the commands that exit with 1 when the answer is empty.
func (r *repo) ask(stdin string, args ...string) string { return r.call(git.Ask, stdin, args) }

func (r *repo) call(command func(context.Context, string, string, ...string) (string, error), stdin string, args []string) string {
	if r.err != nil {
		return ""
	}
	out, err := command(r.ctx, r.dir, stdin, args...)
	r.fail(err)
	return strings.TrimSuffix(out, "\n")
}

// resolve returns the commit that a name stands for, or "".
func (r *repo) resolve(name string) string {
	if id := r.ask("", "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}"); isHex(id) {
		return id
	}
	return ""
}

// want makes the trees that are read from now on hold the files that x may name.
func (r *repo) want(x charter.Extent) {
	name, spelled := x.Path()
	if !spelled {
		name = x.String()
	}
	r.extensions[path.Ext(name)] = true
}

func (r *repo) wants(id string) bool { return charter.IsMarkdown(id) || r.extensions[path.Ext(id)] }

// edition returns an object, named by its hash or as COMMIT:PATH, as a document.
func (r *repo) edition(id, object string) *charter.Edition {
	key := editionKey{id, object}
	if r.editions[key] == nil && r.err == nil {
		content, err := r.read(object)
		if err != nil {
			r.fail(fmt.Errorf("git cannot give the text of %s (%w); if this is a partial clone, complete it with: git fetch --refetch --no-filter", id, err))
			return nil
		}
		r.editions[key] = charter.NewEdition(id, content)
	}
	return r.editions[key]
}

// read asks the one git process that serves all objects. For what is no file,
// such as a link that leads nowhere, it returns bytes that no document holds.
func (r *repo) read(object string) ([]byte, error) {
	if r.catFile == nil {
		if err := r.startCatFile(); err != nil {
			return nil, err
		}
	}
	if _, err := io.WriteString(r.requests, object+"\n"); err != nil {
		return nil, err
	}
	header, err := r.answers.ReadString('\n')
	if err != nil {
		return nil, err
	}
	header = strings.TrimSpace(header)
	size, err := strconv.Atoi(header[strings.LastIndexByte(header, ' ')+1:])
	if err != nil {
		return nil, fmt.Errorf("%s", header)
	}
	if !strings.Contains(header, " blob ") || size > charter.MaxFileSize {
		_, err = r.answers.Discard(size + 1)
		return []byte("\x00" + header), err
	}
	content := make([]byte, size+1)
	_, err = io.ReadFull(r.answers, content)
	return content[:size], err
}

func (r *repo) startCatFile() error {
	cmd := git.Command(r.ctx, r.dir, "cat-file", "--batch", "--follow-symlinks")
	requests, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	r.catFile, r.requests, r.answers = cmd, requests, bufio.NewReader(answers)
	return nil
}
