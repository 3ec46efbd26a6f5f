package worktree

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// A hashCache spares reading a working file, or a commit's, to learn that it has not
// changed. A key stands for a file with one stamp or at one commit, so no hash is ever out of date.
type hashCache struct {
	file string

	mu sync.Mutex
	// records are a key and a hash each, oldest first. No file has the zero hash.
	records []byte
	places  map[mark]int
	// unsaved is the work that a new process would do again, in bytes.
	unsaved int
}

const (
	hashesFile = "hashes"
	recordSize = 8 + sha256.Size
	// keptHashes is how many outlast a trim, unless one call needs more.
	keptHashes = 1024
	// Opening a file takes about as long as hashing openCost bytes.
	openCost = 16 << 10
	// worthSaving is the least work for which the cache's file is written.
	worthSaving = 256 << 10
)

// hashCacheOf returns the cache of one checkout.
func (h *Home) hashCacheOf(f *folder) *hashCache {
	m := h.memoryOf(f.location)
	m.loadHashes.Do(func() {
		m.hashes.file = f.cacheFile(hashesFile)
		saved, _ := loadCache(m.hashes.file)
		m.hashes.index(saved)
	})
	return &m.hashes
}

func (c *hashCache) index(records []byte) {
	c.records, c.places = records, make(map[mark]int, len(records)/recordSize)
	for at := 0; at+recordSize <= len(records); at += recordSize {
		c.places[mark(binary.LittleEndian.Uint64(records[at:]))] = at
	}
}

// lookUp returns the hash of each id's text, or "" if it has no file. For those that are
// not cached it asks read, which may leave some out. So does it with those that are no text.
func (c *hashCache) lookUp(ids []string, keys []mark, read func(ids []string, found func(id string, content []byte))) map[string]string {
	hashes, missed := make(map[string]string, len(ids)), map[string]mark{}
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, id := range ids {
		if at, cached := c.places[keys[i]]; cached {
			sum := c.records[at+recordSize-sha256.Size : at+recordSize]
			hashes[id] = lo.Ternary([sha256.Size]byte(sum) == [sha256.Size]byte{}, "", hex.EncodeToString(sum))
		} else {
			missed[id] = keys[i]
		}
	}
	if len(missed) == 0 {
		return hashes
	}
	read(lo.Keys(missed), func(id string, content []byte) {
		text, err := charter.Decode(content)
		if err != nil {
			return
		}
		var sum [sha256.Size]byte
		if hashes[id] = ""; content != nil {
			sum = sha256.Sum256([]byte(text))
			hashes[id] = hex.EncodeToString(sum[:])
		}
		if key := missed[id]; key != unknown {
			c.places[key], c.unsaved = len(c.records), c.unsaved+openCost+len(content)
			c.records = append(binary.LittleEndian.AppendUint64(c.records, uint64(key)), sum[:]...)
		}
	})
	if c.unsaved >= worthSaving {
		if kept := max(keptHashes, 4*len(ids)) * recordSize; len(c.records) > 2*kept {
			c.index(c.records[len(c.records)-kept:])
		}
		c.unsaved = 0
		saveCache(c.file, c.records)
	}
	return hashes
}

// hashesIn returns those of a checkout's working files, as [hashCache.lookUp] does.
func (h *Home) hashesIn(ctx context.Context, f *folder, ids []string, now time.Time) map[string]string {
	ids = lo.Filter(ids, func(id string, _ int) bool { return isWorkingPath(id) })
	files := lo.Map(ids, func(id string, _ int) entry { return entry{name: f.spell(id)} })
	var present []string
	var keys []mark
	absent := map[string]string{}
	for i, found := range sweep(f.location, files, false, now) {
		// The stamp of no file comes back, so no text may be kept under it.
		if found == (stamp{}).markAt(now) {
			absent[ids[i]] = ""
			continue
		}
		present, keys = append(present, ids[i]), append(keys, found.with(files[i].name))
	}
	return lo.Assign(absent, h.hashCacheOf(f).lookUp(present, keys, func(ids []string, found func(string, []byte)) {
		for _, id := range ids {
			// The stamp of a link says nothing of the file that it leads to.
			if !f.isLinked(f.spell(id)) {
				if content, err := f.working(ctx, id, now); err == nil && content != nil {
					found(id, content)
				}
			}
		}
	}))
}

// Hashes implements [store.Checkout].
func (h *Home) Hashes(worktree string, paths []string) map[string]string {
	ctx := context.Background()
	f, err := openFolder(nil, h.rootOf(ctx, worktree))
	if err != nil {
		return nil
	}
	defer f.close()
	return h.hashesIn(ctx, f, paths, h.now())
}

// unlike returns those of the ids whose files in a checkout may differ from these hashes.
func unlike(ids []string, files, others map[string]string) []string {
	return lo.Reject(ids, func(id string, _ int) bool {
		return lo.HasKey(files, id) && lo.HasKey(others, id) && files[id] == others[id]
	})
}

// changedSinceParting returns those of the ids whose files, which have these hashes, may
// differ from what they were at the merge base of their worktree's HEAD and a commit.
func (h *Home) changedSinceParting(ctx context.Context, w *workplace, commit string, ids []string, hashes map[string]string) []string {
	hashed := lo.Filter(ids, func(id string, _ int) bool { return lo.HasKey(hashes, id) })
	if len(hashed) == 0 || commit == "" {
		return ids
	}
	base, _ := w.repo.mergeBase(ctx, commit, w.head) // If git fails, it will again for those that are left.
	if base == "" {
		return ids
	}
	keys := lo.Map(hashed, func(id string, _ int) mark { return markOf(base, id) })
	return unlike(ids, hashes, h.hashCacheOf(w.folder).lookUp(hashed, keys, func(ids []string, found func(string, []byte)) {
		files, err := w.repo.filesAt(ctx, lo.Map(ids, func(id string, _ int) revision { return revision{base, id} }))
		for _, id := range lo.Ternary(err == nil, ids, nil) {
			found(id, files[revision{base, id}])
		}
	}))
}
