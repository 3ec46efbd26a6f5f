package worktree

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
)

// A blob is a file as a commit or an index has it.
type blob struct {
	mode fs.FileMode
	hash string
}

// parseBlob takes git's mode. ok is false for a submodule.
func parseBlob(mode, hash string) (b blob, ok bool) {
	switch mode {
	case "120000":
		return blob{fs.ModeSymlink, hash}, true
	case "100755":
		return blob{0o755, hash}, true
	}
	return blob{0o644, hash}, mode != "160000"
}

func (b blob) isLink() bool { return b.mode == fs.ModeSymlink }

// holdsSameAs is false for a link, which says nothing of the text that it leads to.
func (b blob) holdsSameAs(other blob) bool {
	return b.hash == other.hash && b.hash != "" && !b.isLink() && !other.isLink()
}

// treeOf returns a commit's files at or below some names.
func treeOf(ctx context.Context, dir, commit string, names []string) (map[string]blob, error) {
	out, err := git.Run(ctx, dir, "", git.WithPaths(pathsCovering(names), "ls-tree", "-r", "-z", commit)...)
	tree := map[string]blob{}
	for _, record := range git.Records(out) {
		about, name, _ := strings.Cut(record, "\t")
		mode, _, _ := strings.Cut(about, " ")
		if b, ok := parseBlob(mode, about[strings.LastIndexByte(about, ' ')+1:]); ok {
			tree[name] = b
		}
	}
	return tree, err
}

// An object is the content of a file in git, or why it has none.
type object struct {
	content []byte
	err     error
}

// readObjects reads files, each named by its hash or as COMMIT:NAME, through one
// process. A link is followed within its commit.
func (r *repository) readObjects(ctx context.Context, names []string, each func(i int, o object)) error {
	if len(names) == 0 {
		return nil
	}
	var stderr strings.Builder
	cmd := git.Command(ctx, r.dir, "cat-file", "--batch", "--follow-symlinks", "--buffer")
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(names, "\n")+"\n"), &stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("git cannot be run in %s: %w", r.dir, err)
	}
	in := bufio.NewReaderSize(out, 64<<10)
	for i := 0; i < len(names) && err == nil; i++ {
		var o object
		if o, err = readObject(in); err == nil {
			each(i, o)
		}
	}
	_, _ = io.Copy(io.Discard, in)
	if err = lo.CoalesceOrEmpty(ctx.Err(), cmd.Wait(), err); err != nil && ctx.Err() == nil {
		return fmt.Errorf("git cat-file in %s: %w: %s", r.dir, err, strings.TrimSpace(stderr.String()))
	}
	return err
}

func readObject(in *bufio.Reader) (object, error) {
	header, err := in.ReadString('\n')
	if err != nil || strings.HasSuffix(header, " missing\n") {
		return object{err: fs.ErrNotExist}, err
	}
	// "HASH blob SIZE", or what became of a link and the size of its name.
	fields := strings.Fields(header)
	size, err := strconv.Atoi(lo.LastOrEmpty(fields))
	if err != nil || len(fields) < 2 {
		return object{}, errors.New("unexpected answer " + strconv.Quote(header))
	}
	var o object
	switch kind := fields[len(fields)-2]; {
	case kind == "symlink":
		o.err = errLinkOut
	case kind == "dangling", kind == "loop":
		o.err = errDangling
	case kind != "blob":
		o.err = fs.ErrNotExist
	case size > charter.MaxFileSize:
		o.err = errTooLarge
	default:
		o.content = make([]byte, size)
		size, err = io.ReadFull(in, o.content)
		size = len(o.content) - size
	}
	if err == nil {
		_, err = in.Discard(size + len("\n"))
	}
	return o, err
}

// mergeBases returns, by head, where each parted from tip. One that shares no history with it has none.
func (r *repository) mergeBases(ctx context.Context, heads []string, tip string) (map[string]string, error) {
	const perCall = 256 // Windows takes 32 KiB of arguments.
	bases := map[string]string{tip: tip}
	if tip == "" {
		return bases, nil
	}
	for some := range slices.Chunk(lo.Without(lo.Uniq(heads), tip, ""), perCall) {
		// For HEAD...TIP, git prints the two commits, and then each merge base after a caret.
		ranges := lo.Map(some, func(head string, _ int) string { return head + "..." + tip })
		out, err := git.Run(ctx, r.dir, "", slices.Concat([]string{"rev-parse"}, ranges)...)
		if err != nil {
			return nil, err
		}
		var head string
		for line := range strings.FieldsSeq(out) {
			if base, ok := strings.CutPrefix(line, "^"); ok && bases[head] == "" {
				bases[head] = base
			} else if !ok && line != tip {
				head = line
			}
		}
	}
	return bases, nil
}

// present returns those of the commits that the repository has.
func (r *repository) present(ctx context.Context, commits []string) ([]string, error) {
	out, err := git.Run(ctx, r.dir, strings.Join(commits, "\n")+"\n", "rev-list", "--no-walk", "--ignore-missing", "--stdin")
	return strings.Fields(out), err
}

// changedSince returns some of each base's files at or below some names: all that
// tip has otherwise. One that the base lacks has the zero blob. Each base is
// compared with the one before it, so those nearest to tip should come first.
func (r *repository) changedSince(ctx context.Context, bases []string, tip string, names []string) (map[string]map[string]blob, error) {
	changed := map[string]map[string]blob{}
	chain := lo.Compact(lo.Uniq(append([]string{tip}, bases...)))
	if len(chain) < 2 {
		return changed, nil
	}
	pairs := lo.Map(chain[1:], func(base string, i int) string { return base + " " + chain[i] + "\n" })
	out, err := git.Run(ctx, r.dir, strings.Join(pairs, ""), git.WithPaths(pathsCovering(names), "diff-tree", "--stdin", "-r", "-z", "--no-abbrev")...)
	// A base's hash comes before its changes, each ":MODE MODE HASH HASH STATUS" and a name.
	var files map[string]blob
	for records := git.Records(out); len(records) > 1; records = records[1:] {
		fields := strings.Fields(records[0])
		if len(fields) < 5 {
			files = map[string]blob{}
			changed[records[0]] = files
			continue
		}
		b, _ := parseBlob(fields[1], fields[3])
		records = records[1:]
		files[records[0]] = lo.Ternary(fields[4] == "D", blob{}, b)
	}
	for i, base := range chain[1:] {
		changed[base] = lo.Assign(changed[chain[i]], changed[base])
	}
	return changed, err
}
