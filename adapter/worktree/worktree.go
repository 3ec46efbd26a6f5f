// Package worktree keeps a project's documents in the files of a folder, which
// stay the truth: Charter imports what people and git do to them, and writes
// what it accepts back to them.
//
//	home := worktree.New(nil)
//	c := charter.New(store, &charter.Options{Home: home})
//	err := home.Track(ctx, c, ".", "docs")
//
// The store records which checkout holds each path, so every process that opens
// it sees the same files, whichever directory or git worktree it runs in.
//
// With [Home.TrackRef] the truth is the files at a git ref instead, and changes
// reach it by a merge. Either way, [charter.Charter.Copies] says what the other
// worktrees are changing.
package worktree

import (
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/abspath"
)

// Options adjust a [Home]. The zero value is ready to use. A Home makes one
// call to these functions at a time, and they must not call Charter.
type Options struct {
	// Root is the checkout that the store itself lies in, if any. The paths that
	// are tracked there then follow the store when the checkout is moved or copied.
	Root string
	// Dir is where the process works. If that is in a clone of a project that is
	// tracked at a ref, its ref is scanned, so that clones can share a store.
	Dir string
	// Progress is told how many of the files that may have changed have been read.
	Progress func(done, total int)
	// Warn is told of what a person should look into, such as a file that cannot
	// be a document. A Home gives each message once.
	Warn func(message string)
}

// A Home is the [charter.Home] for tracked folders, files and patterns. It is
// safe for concurrent use.
type Home struct {
	opts Options
	now  func() time.Time

	mu       sync.Mutex
	warned   map[string]bool
	memories map[string]*memory // by home
	checkout *Checkout          // of opts.Dir, once it is known
}

var _ charter.Home = (*Home)(nil)

// A memory holds what earlier scans learned of a checkout. It only saves time.
type memory struct {
	survey  atomic.Pointer[survey]
	authors authorCache

	loadHashes sync.Once
	hashes     hashCache
}

// New returns a Home. opts may be nil.
func New(opts *Options) *Home {
	h := &Home{now: time.Now, warned: map[string]bool{}, memories: map[string]*memory{}}
	if opts != nil {
		h.opts = *opts
	}
	if h.opts.Root != "" {
		h.opts.Root = abspath.Resolve(h.opts.Root)
	}
	if h.opts.Dir != "" {
		h.opts.Dir, _ = filepath.Abs(h.opts.Dir) // A folder that is gone is in no clone.
	}
	return h
}

// Located returns the tracked paths with the places where they are now.
func (h *Home) Located(tracked []charter.Tracked) []charter.Tracked {
	return lo.Map(tracked, func(t charter.Tracked, _ int) charter.Tracked {
		if t.WithStore && h.opts.Root != "" {
			t.Location = h.opts.Root
		}
		return t
	})
}

// Holder implements [charter.Home].
func (h *Home) Holder(tracked []charter.Tracked, id string) (t charter.Tracked, ok bool, err error) {
	l, err := newLayout(h.Located(tracked))
	if r := l.holder(id); r != nil {
		return r.Tracked, true, err
	}
	return t, false, err
}

// layout marks a folder that followed the store and is not in the new place. The
// store may have been put into another project, and that is no deletion.
func (h *Home) layout(tracked []charter.Tracked) (layout, error) {
	l, err := newLayout(h.Located(tracked))
	for i, r := range l {
		if r.Location != tracked[i].Location && r.Folder && r.Ref == "" && !exists(filepath.Join(r.Location, searchFrom(r.Path))) {
			l[i].strayedFrom = tracked[i].Location
		}
	}
	return l, err
}

func (h *Home) memoryOf(location string) *memory {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.memories[location] == nil {
		h.memories[location] = &memory{}
	}
	return h.memories[location]
}

func (h *Home) warnf(format string, args ...any) {
	if h.opts.Warn == nil {
		return
	}
	message := fmt.Sprintf(format, args...)
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.warned[message] {
		h.warned[message] = true
		h.opts.Warn(message)
	}
}

func (h *Home) progress(done, total int) {
	if h.opts.Progress != nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.opts.Progress(done, total)
	}
}

// errorf returns an error of a kind, whose own words %.0w leaves out.
func errorf(kind error, format string, args ...any) error {
	return fmt.Errorf("%.0w%s", kind, fmt.Sprintf(format, args...))
}

func invalidf(format string, args ...any) error { return errorf(charter.ErrInvalid, format, args...) }
