package worktree

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"encoding/gob"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// A stamp is what the system says of a file without opening it.
type stamp struct {
	Type              fs.FileMode
	Size              int64
	Modified, Changed int64 // Unix nanoseconds
	Inode             uint64
}

// stampSize is the length of a stamp in bytes.
const stampSize = 5 * 8

func (s stamp) appendTo(b []byte) []byte {
	for _, field := range [...]uint64{uint64(s.Type), uint64(s.Size), uint64(s.Modified), uint64(s.Changed), s.Inode} {
		b = binary.LittleEndian.AppendUint64(b, field)
	}
	return b
}

// clockTick exceeds the step of the coarsest file system's clock, which is two seconds.
const clockTick = 3 * time.Second

// settledBy reports whether any save after t must alter the stamp.
func (s stamp) settledBy(t time.Time) bool {
	return max(s.Modified, s.Changed) < t.Add(-clockTick).UnixNano()
}

// A reading is what a file held when it had a stamp: a text, or a fault.
type reading struct {
	Stamp         stamp
	SHA256, Fault string
}

// A statCache spares reading the files that have not changed. A reading is
// trusted only where it agrees with the store, so a cache that is lost, old or
// damaged costs time and nothing else.
type statCache struct {
	mu       sync.Mutex
	readings map[string]reading // by id; replaced, never changed
	unsaved  int64              // the work that a new process would do again, in bytes
}

const (
	statCacheFile = "stat-cache"
	// Opening a file takes about as long as hashing openCost bytes.
	openCost = 8 << 10
	// worthSaving is the least work for which the cache's file is written.
	worthSaving = 256 << 10
)

// cacheFile lies where git status does not look. It is "" if there is no such place.
func (f *folder) cacheFile(name string) string {
	if f.gitDir != "" {
		return filepath.Join(f.gitDir, "charter-"+name)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "charter", name+"-"+hash([]byte(f.location)))
}

func (c *statCache) load(f *folder) map[string]reading {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.readings == nil {
		c.readings = map[string]reading{}
		if saved, err := os.ReadFile(f.cacheFile(statCacheFile)); err == nil && gob.NewDecoder(bytes.NewReader(saved)).Decode(&c.readings) != nil {
			clear(c.readings)
		}
	}
	return c.readings
}

// update adds fresh readings, and forgets the ids that are no longer among names.
func (c *statCache) update(f *folder, fresh map[string]reading, names map[string]string) {
	if len(fresh) == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.readings = maps.Clone(c.readings)
	maps.DeleteFunc(c.readings, func(id string, _ reading) bool { return names[id] == "" })
	for id, r := range fresh {
		c.readings[id] = r
		c.unsaved += openCost + r.Stamp.Size
	}
	var encoded bytes.Buffer
	if c.unsaved >= worthSaving && gob.NewEncoder(&encoded).Encode(c.readings) == nil {
		c.unsaved = 0
		saveCache(f.cacheFile(statCacheFile), encoded.Bytes())
	}
}

// saveCache replaces a file whole, if it can.
func saveCache(file string, content []byte) {
	if file == "" || os.MkdirAll(filepath.Dir(file), 0o700) != nil {
		return
	}
	temp := file + "." + rand.Text()
	if os.WriteFile(temp, content, 0o600) != nil || os.Rename(temp, file) != nil {
		_ = os.Remove(temp)
	}
}
