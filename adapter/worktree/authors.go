package worktree

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/abspath"
	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// An origin is the commit that gave a file its state at HEAD.
type origin struct{ commit, author, subject string }

// An authorCache holds the origins found at one HEAD, so that git's history is
// searched before the store's lock is taken and not again under it.
type authorCache struct {
	mu      sync.Mutex
	head    string
	origins map[string]origin // by name; the zero origin if there is none
	blobs   map[string]string // by name; "" if there is none
}

// attribute gives an author and a commit to the imports that are as committed.
// They are worth having, but not worth failing an import for.
func (sc *scan) attribute(ctx context.Context) error {
	var names, deleted []string
	for _, i := range sc.imports {
		if name := sc.listing.names[i.DocumentID]; name != "" && i.Fault == "" {
			names = append(names, name)
			if i.Deleted {
				deleted = append(deleted, i.DocumentID)
			}
		}
	}
	if sc.gitDir == "" || len(names) == 0 {
		return nil
	}
	versions, err := sc.currentVersions(ctx, deleted)
	if err != nil {
		return err
	}
	head, blobs := sc.committedBlobs(ctx, names)
	if head == "" || blobs == nil {
		return ctx.Err()
	}

	committed := map[string]*store.Import{}
	for n, i := range sc.imports {
		name := sc.listing.names[i.DocumentID]
		// No commit removed a file that was never in one.
		removed := i.Deleted && blobs[name] == "" && (versions[i.DocumentID].Commit != "" || sc.docs[i.DocumentID].CommitSeq > 0)
		if removed || !i.Deleted && i.Fault == "" && isBlob(i.Content, blobs[name]) {
			committed[name] = &sc.imports[n]
		}
	}
	wanted := lo.MapValues(committed, func(_ *store.Import, name string) string { return blobs[name] })
	origins := sc.origins(ctx, head, wanted)
	for name, i := range committed {
		i.Commit, i.Actor, i.Summary = origins[name].commit, origins[name].author, origins[name].subject
	}
	return ctx.Err()
}

// committedBlobs returns HEAD's commit and its blobs at these names, or nil if git cannot tell.
// It asks for the imports too, so that a scan takes one process.
func (sc *scan) committedBlobs(ctx context.Context, names []string) (head string, blobs map[string]string) {
	if head = sc.headCommit(); head == "" {
		return "", nil
	}
	c := &sc.home.memoryOf(sc.location).authors
	c.mu.Lock()
	defer c.mu.Unlock()
	c.moveTo(head)
	imported := lo.Map(sc.imports, func(i store.Import, _ int) string { return sc.listing.names[i.DocumentID] })
	if wanted := lo.Reject(lo.Union(names, imported), func(name string, _ int) bool { return name == "" || lo.HasKey(c.blobs, name) }); len(wanted) > 0 {
		tree, err := treeOf(ctx, sc.location, head, wanted)
		if err != nil {
			return head, nil
		}
		for _, name := range wanted {
			c.blobs[name] = tree[name].hash
		}
	}
	return head, lo.PickByKeys(c.blobs, names)
}

func (c *authorCache) moveTo(head string) {
	if c.head != head {
		c.head, c.origins, c.blobs = head, map[string]origin{}, map[string]string{}
	}
}

func (sc *scan) origins(ctx context.Context, head string, blobs map[string]string) map[string]origin {
	return sc.home.memoryOf(sc.location).authors.find(ctx, &repository{dir: sc.location, common: commonDirOf(sc.gitDir)}, head, blobs)
}

// findCommits looks at HEAD for the texts that were imported before they were
// committed. A file may have been edited again since, so it goes by the store's text.
func (sc *scan) findCommits(ctx context.Context) error {
	if len(sc.uncommitted) == 0 {
		return nil
	}
	docs := lo.MapKeys(sc.uncommitted, func(_ charter.Document, id string) string { return cmp.Or(sc.listing.names[id], id) })
	head, blobs := sc.committedBlobs(ctx, lo.Keys(docs))
	if head == "" || blobs == nil {
		return ctx.Err()
	}
	maps.DeleteFunc(docs, func(name string, doc charter.Document) bool { return doc.Exists() != (blobs[name] != "") })
	texts, err := sc.reader.Texts(ctx, lo.Compact(lo.MapToSlice(docs, func(_ string, doc charter.Document) string { return doc.SHA256 })))
	if err != nil {
		return err
	}
	bodies := lo.SliceToMap(texts, func(t record.Text) (string, string) { return t.SHA256, t.Body })
	wanted := map[string]string{}
	for name, doc := range docs {
		saved, _, _ := sc.read(name) // only for its encoding
		if !doc.Exists() || isBlob(charter.EncodeLike(bodies[doc.SHA256], saved), blobs[name]) {
			wanted[name] = blobs[name]
		}
	}
	origins := sc.origins(ctx, head, wanted)
	for _, name := range slices.Sorted(maps.Keys(origins)) {
		if o, doc := origins[name], docs[name]; o.commit != "" {
			sc.commits = append(sc.commits, store.Commit{VersionKey: store.VersionKey{DocumentID: doc.ID, Number: doc.Version}, Hash: o.commit, Author: o.author, Subject: o.subject})
		}
	}
	return ctx.Err()
}

// maxPaths is how many paths one command is given.
const maxPaths = 24

// pathsCovering keeps a command line short, by naming folders where the files are many.
func pathsCovering(names []string) []string {
	if len(names) > maxPaths {
		names = lo.UniqMap(names, func(name string, _ int) string { return strings.SplitN(name, "/", 2)[0] })
	}
	return lo.Ternary(len(names) > maxPaths, []string{"."}, names)
}

// isBlob reports whether content is git's blob, as saved or as git tidies a text.
func isBlob(content []byte, blob string) bool {
	hashesTo := func(content []byte) bool {
		h := lo.Ternary(len(blob) == 2*sha1.Size, sha1.New, sha256.New)()
		fmt.Fprintf(h, "blob %d\x00", len(content))
		h.Write(content)
		return hex.EncodeToString(h.Sum(nil)) == blob
	}
	if blob == "" || hashesTo(content) {
		return blob != ""
	}
	text, err := charter.Decode(content)
	return err == nil && hashesTo([]byte(text))
}

// find takes the blob that each name has at head, where "" is none.
func (c *authorCache) find(ctx context.Context, r *repository, head string, blobs map[string]string) map[string]origin {
	c.mu.Lock()
	c.moveTo(head)
	origins := lo.PickByKeys(c.origins, lo.Keys(blobs))
	c.mu.Unlock()

	wanted := map[string]string{}
	for name := range blobs {
		if !lo.HasKey(origins, name) {
			wanted[name], origins[name] = blobs[name], origin{}
		}
	}
	if len(wanted) == 0 {
		return origins
	}
	maps.Copy(origins, r.searchLog(ctx, head, wanted))

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.head == head && ctx.Err() == nil {
		maps.Copy(c.origins, origins)
	}
	return origins
}

// searchLog finds the latest commit that gave each name its wanted blob, where
// "" is a removal. It reads one log, and only as far as it must.
func (r *repository) searchLog(ctx context.Context, head string, wanted map[string]string) map[string]origin {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := git.Command(ctx, r.dir, git.WithPaths(pathsCovering(lo.Keys(wanted)),
		"log", "-z", "-c", "--raw", "--root", "--no-abbrev", "--no-renames", "--no-follow", "--no-show-signature", "--no-color",
		"--encoding=UTF-8", "--format=%H%x1f%aN%x1f%s", head)...)
	out, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		return nil
	}
	origins := readLog(out, wanted)
	stop()
	_ = cmd.Wait()

	// The oldest commits of a shallow clone only seem to have written all they hold.
	shallow := r.shallowCommits()
	return lo.MapValues(origins, func(o origin, _ string) origin {
		return lo.Ternary(slices.Contains(shallow, o.commit), origin{commit: o.commit}, o)
	})
}

func readLog(log io.Reader, wanted map[string]string) map[string]origin {
	in := bufio.NewReader(log)
	next := func() (string, bool) {
		record, err := in.ReadString(0)
		return strings.TrimSuffix(record, "\x00"), err == nil
	}
	origins := map[string]origin{}
	var current origin
	for record, ok := next(); ok && len(origins) < len(wanted); record, ok = next() {
		record = strings.TrimPrefix(record, "\n")
		if !strings.HasPrefix(record, ":") {
			if parts := strings.SplitN(record, "\x1f", 3); len(parts) == 3 {
				current = origin{parts[0], parts[1], parts[2]}
			}
			continue
		}
		// A change ends with the new blob and a status, and its name follows.
		fields := strings.Fields(record)
		blob := fields[max(len(fields)-2, 0)]
		if strings.Trim(blob, "0") == "" {
			blob = ""
		}
		name, _ := next()
		if want, ok := wanted[name]; ok && want == blob && !lo.HasKey(origins, name) {
			origins[name] = current
		}
	}
	return origins
}

func (r *repository) shallowCommits() []string {
	list, _ := os.ReadFile(abspath.Under(r.common, "shallow"))
	return strings.Fields(string(list))
}
