package worktree

import (
	"crypto/sha256"
	"encoding/binary"
	"io/fs"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A stamp is what the system says of a file without opening it. No file has the zero stamp.
type stamp struct {
	Type              fs.FileMode
	Size              int64
	Modified, Changed int64 // Unix nanoseconds
	Inode             uint64
}

// clockTick exceeds the step of the coarsest file system's clock, which is two seconds.
const clockTick = 3 * time.Second

// settledBy reports whether any save after t must alter the stamp.
func (s stamp) settledBy(t time.Time) bool {
	return max(s.Modified, s.Changed) < t.Add(-clockTick).UnixNano()
}

// A mark is a short hash, by which to tell that something is as it was.
type mark uint64

// unknown is the mark of what cannot be told, and so never counts as unchanged.
const unknown mark = 0

func (m mark) matches(other mark) bool { return m == other && m != unknown }

// with returns the mark of something together with more that is known of it.
func (m mark) with(more ...string) mark {
	if m == unknown {
		return unknown
	}
	return markOf(append(more, strconv.FormatUint(uint64(m), 16))...)
}

// markOf is too short to withstand a forger, unless a part is one that nobody can choose.
func markOf(parts ...string) mark {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return mark(binary.LittleEndian.Uint64(sum[:]))
}

// markAt is unknown for a stamp that a save after t may leave as it is.
func (s stamp) markAt(t time.Time) mark {
	if !s.settledBy(t) {
		return unknown
	}
	const odd = 0x9e3779b97f4a7c15
	sum := uint64(odd)
	for _, field := range [...]uint64{uint64(s.Type), uint64(s.Size), uint64(s.Modified), uint64(s.Changed), s.Inode} {
		sum = (sum ^ field) * odd
		sum ^= sum >> 32
	}
	return mark(sum)
}

// sweep returns the marks that the entries' stamps have now. Their names are absolute,
// or start from dir. This is most of a scan's time, so it uses every core.
func sweep(dir string, entries []entry, followLinks bool, now time.Time) []mark {
	const batch, worthOpening = 256, 5
	marks := make([]mark, len(entries))
	var taken atomic.Int64
	work := func() {
		files := openStatter(dir, followLinks)
		defer files.close()
		for {
			first := int(taken.Add(batch)) - batch
			if first >= len(entries) {
				return
			}
			for i := first; i < min(first+batch, len(entries)); i++ {
				if s, err := files.stat(entries[i].name, entries[min(i+worthOpening, len(entries)-1)].name); err == nil || isAbsent(err) {
					marks[i] = s.markAt(now)
				}
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, len(entries)/batch) {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	return marks
}
