package sqlite

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"io"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	modernc "modernc.org/sqlite"
	"modernc.org/sqlite/vfs"
)

// A memory is a database in memory, and makes the connections to it.
//
// SQLite's own have no write-ahead log, so their readers and their writer shut
// each other out, which a store must not. Here each connection has a file to
// itself, which starts each transaction as the last commit's image. Nothing
// locks those files: the store lets in one writer at a time.
type memory struct {
	committed atomic.Pointer[image]
}

const blockSize = 4096

// An image is a file's bytes. Images share the blocks that they have in common,
// so a block never changes.
type image struct {
	blocks []*[blockSize]byte
	size   int64
}

func newMemory() *memory {
	m := new(memory)
	m.committed.Store(new(image))
	return m
}

func (*memory) Driver() driver.Driver { return new(modernc.Driver) }

func (m *memory) Connect(ctx context.Context) (driver.Conn, error) {
	system, err := registerMemoryFiles()
	if err != nil {
		return nil, err
	}
	name, file := rand.Text(), &memoryFile{memory: m}
	file.catchUp()
	opening.Store(name, file)
	defer opening.Delete(name)
	connector, err := modernc.NewConnector("file:" + name + "?vfs=" + system + "&_pragma=journal_mode(MEMORY)&_pragma=synchronous(FULL)")
	if err != nil {
		return nil, err
	}
	conn, err := connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return memoryConn{conn.(baseConn), file}, nil
}

type memoryConn struct {
	baseConn
	file *memoryFile
}

// BeginTx changes the file under SQLite, which takes that for another process's commit.
func (c memoryConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	c.file.catchUp()
	return c.baseConn.BeginTx(ctx, options)
}

// A memoryFile is one connection's [vfs.File].
type memoryFile struct {
	image
	memory *memory
	// shared says that others may be reading the list of blocks.
	shared bool
}

func (f *memoryFile) catchUp() { f.image, f.shared = *f.memory.committed.Load(), true }

// Sync is how SQLite ends a commit, or the rollback of what it had written.
func (f *memoryFile) Sync(vfs.SyncFlag) error {
	if !f.shared {
		f.shared = true
		f.memory.committed.Store(new(f.image))
	}
	return nil
}

func (f *memoryFile) ReadAt(p []byte, offset int64) (n int, err error) {
	if left := max(0, f.size-offset); left < int64(len(p)) {
		p, err = p[:left], io.EOF
	}
	for n < len(p) {
		at := offset + int64(n)
		n += copy(p[n:], f.blocks[at/blockSize][at%blockSize:])
	}
	return n, err
}

func (f *memoryFile) WriteAt(p []byte, offset int64) (n int, err error) {
	f.resize(max(f.size, offset+int64(len(p))))
	for n < len(p) {
		at := offset + int64(n)
		block := *f.blocks[at/blockSize]
		n += copy(block[at%blockSize:], p[n:])
		f.blocks[at/blockSize] = &block
	}
	return n, nil
}

func (f *memoryFile) Truncate(size int64) error {
	f.resize(size)
	return nil
}

var emptyBlock [blockSize]byte

// resize also makes the list of blocks this file's own.
func (f *memoryFile) resize(size int64) {
	if f.shared {
		f.blocks, f.shared = slices.Clone(f.blocks), false
	}
	count := int((size + blockSize - 1) / blockSize)
	for len(f.blocks) < count {
		f.blocks = append(f.blocks, &emptyBlock)
	}
	f.blocks, f.size = f.blocks[:count], size
}

func (f *memoryFile) Size() (int64, error) { return f.size, nil }

func (*memoryFile) Close() error { return nil }

// opening holds, by name, each file that SQLite is about to ask for.
var opening sync.Map

var registerMemoryFiles = sync.OnceValues(func() (string, error) {
	name, _, err := vfs.Register(memoryFiles{})
	return name, err
})

// memoryFiles is the [vfs.VFS] of every store in memory. It has no journals.
type memoryFiles struct{}

func (memoryFiles) Open(name string, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, ok := opening.Load(name)
	if !ok {
		return nil, 0, fs.ErrNotExist
	}
	return file.(*memoryFile), flags, nil
}

func (memoryFiles) Delete(string, bool) error                   { return fs.ErrNotExist }
func (memoryFiles) Access(string, vfs.AccessFlag) (bool, error) { return false, nil }
func (memoryFiles) FullPathname(name string) (string, error)    { return name, nil }
