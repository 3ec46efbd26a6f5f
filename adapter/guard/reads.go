package guard

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/abspath"
	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/internal/text/lazy"
	"github.com/charter/charter/internal/text/lines"
	"github.com/charter/charter/internal/text/scope"
)

// Reads returns the files of the project that a call may have shown, as they are now.
// [Guard.After] notes them itself; this is for a host that has to note them later.
func (g Guard) Reads(ctx context.Context, call Call) ([]charter.FileRead, error) {
	c, err := g.candidates(ctx, call)
	return c.reads, err
}

func (g Guard) candidates(ctx context.Context, call Call) (*candidates, error) {
	c := &candidates{project: g.project(ctx), taken: map[charter.File]bool{}}
	if !call.Failed {
		for _, r := range withImports(call.Dir, call.Reads) {
			c.read(ctx, absolute(call.Dir, r.Path), r, call.Output)
		}
	}
	if strings.TrimSpace(lo.FromPtr(call.Output)) == "" || call.Command == "" && len(call.Input) == 0 {
		return c, nil
	}

	command := call.command()
	n := newNames(c.project, call.Dir, command.Dirs)
	text := c.committed(ctx, n.bases, call)
	n.arguments(ctx, call.Dir, command.Named)
	n.text(ctx, text)
	named, folders := slices.Concat(n.files, n.matched), lo.Uniq(n.folders)
	// Git prints paths from the root, and a search may print them from its folder.
	n.startFrom(append([]string{c.project.root}, folders...)...)
	n.text(ctx, *call.Output)
	for _, path := range lo.Union(named, n.files, n.matched) {
		c.read(ctx, path, Read{}, call.Output)
	}
	documents, err := g.documentsBelow(ctx, c.project, folders)
	c.readShown(ctx, lo.Without(documents, n.files...), call.Output)
	return c, err
}

// candidates are the reads of one call, within [MaxFiles] and [MaxBytes].
type candidates struct {
	project project
	reads   []charter.FileRead
	taken   map[charter.File]bool
	// files and bytes count those too of which the output shows nothing.
	files, bytes int
	lastRead     time.Time
}

func (c *candidates) full() bool { return c.files >= MaxFiles || c.bytes >= MaxBytes }

func (c *candidates) add(read charter.FileRead) {
	c.reads, c.files, c.bytes, c.lastRead = append(c.reads, read), c.files+1, c.bytes+len(read.Content), time.Now()
}

// readShown passes over the files that have no line in the output, as most of a folder's have not.
func (c *candidates) readShown(ctx context.Context, paths []string, output *string) {
	var saved bytes.Buffer
	shown := sync.OnceValue(func() *lines.Output { return lines.NewOutput(*output) })
	for _, path := range paths {
		if c.full() || ctx.Err() != nil {
			return
		}
		if saved.Reset(); readInto(&saved, path) == nil && !shown().MayShow(saved.Bytes()) {
			c.files, c.bytes = c.files+1, c.bytes+saved.Len()
		} else {
			c.read(ctx, path, Read{}, output)
		}
	}
}

func (c *candidates) read(ctx context.Context, path string, r Read, output *string) {
	if c.full() || !isFile(path) {
		return
	}
	file, inProject := c.project.file(ctx, path)
	if !inProject || output != nil && c.taken[file] {
		return
	}
	c.taken[file] = true
	saved, err := content(path)
	read := charter.FileRead{File: file, Content: saved, Again: r.Again, Instructions: r.Instructions}
	switch {
	case r.Text == nil && output != nil:
		if read.Output = output; err != nil {
			return
		}
	case !r.narrow(&read):
		return
	}
	c.add(read)
}

// narrow sets the lines that were shown, as the tool found them: the file may have
// changed since. It reports whether there are any.
func (r Read) narrow(read *charter.FileRead) bool {
	first, whole := max(r.First, 1), r.First <= 1 && r.Last == 0
	text, err := charter.Decode(read.Content)
	if err != nil || read.Content == nil {
		read.Partial = !whole
		return true // What the tool made of such a file is not the file.
	}
	shown, err := charter.Decode([]byte(lo.FromPtr(r.Text)))
	if r.Text == nil || err != nil {
		count := len(linesOf(text))
		if last := min(cmp.Or(r.Last, count), count); first > 1 || last < count {
			read.First, read.Last = first, last
		}
		return whole || read.First <= read.Last
	}
	if whole {
		if strings.TrimSpace(shown) != strings.TrimSpace(text) {
			read.Content = []byte(shown)
		}
		return true
	}

	all, part := linesOf(text), linesOf(shown)
	if start := first - 1; !slices.Equal(lo.Slice(all, start, start+len(part)), part) {
		if above, _, moved := strings.Cut("\n"+text+"\n", "\n"+strings.Join(part, "\n")+"\n"); moved {
			first = strings.Count(above, "\n") + 1
		} else {
			first = min(first, len(all)+1)
			read.Content = []byte(strings.Join(slices.Concat(all[:first-1], part, lo.Drop(all, first-1+len(part))), "\n") + "\n")
		}
	}
	read.First, read.Last = first, first+len(part)-1
	return len(part) > 0
}

func linesOf(text string) []string {
	return lo.Ternary(text == "", nil, strings.Split(strings.TrimSuffix(text, "\n"), "\n"))
}

// revisionAndPath finds REF:PATH, with the path bare, in quotes, or in the same quotes as the ref.
var revisionAndPath = lazy.Regexp(`["']([\w./@^~{}-]*):([^"'\n]+)["']|([\w./@^~{}-]*):(?:["']([^"'\n]+)["']|([^\s"'` + "`" + `;|&<>()]+))`)

// committed adds the files that a call names as REF:PATH, with that commit's text. It
// returns the call's text without them, as they do not name the working files.
func (c *candidates) committed(ctx context.Context, dirs []string, call Call) string {
	text := call.text()
	if !strings.Contains(text, "git") {
		return text
	}
	matches := lo.UniqBy(revisionAndPath().FindAllStringSubmatch(text, MaxFiles), func(m []string) string { return m[0] })
	paths := lo.Map(matches, func(m []string, _ int) string { return m[2] + m[4] + m[5] })
	objects := lo.Map(matches, func(m []string, i int) string { return m[1] + m[3] + ":" + paths[i] })
	// The folder that was entered last is the likeliest.
	for _, dir := range slices.Backward(dirs) {
		root := c.project.worktreeOf(ctx, abspath.Resolve(dir))
		if root == "" || !isFolder(dir) {
			continue
		}
		reader := git.NewReader(ctx, dir, charter.MaxFileSize)
		// What git cannot read, it has not shown.
		_ = reader.Read(objects, func(i int, f git.File) {
			from := lo.Ternary(strings.HasPrefix(paths[i], "./") || strings.HasPrefix(paths[i], "../"), dir, root)
			if file, inProject := c.project.file(ctx, filepath.Join(from, paths[i])); f.Outcome == git.Found && inProject && !c.full() {
				c.add(charter.FileRead{File: file, Content: f.Content, Output: call.Output})
				text = strings.ReplaceAll(text, matches[i][0], " ")
			}
		})
		reader.Close()
		break
	}
	return text
}

// documentsBelow returns the files of the tracked documents in some folders.
func (g Guard) documentsBelow(ctx context.Context, p project, folders []string) (paths []string, err error) {
	for _, folder := range lo.Uniq(lo.Map(folders, func(folder string, _ int) string { return abspath.Resolve(folder) })) {
		root := p.worktreeOf(ctx, folder)
		relative, outside := filepath.Rel(root, folder)
		if root == "" || outside != nil || len(paths) >= MaxFiles {
			continue
		}
		q := charter.Listing{Limit: MaxFiles - len(paths)}
		if relative != "." {
			id, unfit := charter.CleanID(filepath.ToSlash(relative))
			if unfit != nil {
				continue
			}
			q.Selector = "./" + scope.Literal(id).String() + "/**"
		}
		documents, err := g.Charter.Documents(ctx, q)
		if err != nil {
			return paths, err
		}
		paths = lo.Union(paths, lo.Map(documents, func(d charter.Document, _ int) string { return filepath.Join(root, d.ID) }))
	}
	return paths, nil
}
