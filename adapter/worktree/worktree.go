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
package worktree

import (
	"fmt"
	"sync"
	"time"

	"github.com/charter/charter"
)

// Options adjust a [Home]. The zero value is ready to use. A Home makes one
// call to these functions at a time, and they must not call Charter.
type Options struct {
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
	memories map[string]*memory // by checkout
}

var _ charter.Home = (*Home)(nil)

// A memory holds what earlier looks learned of a checkout. It only saves time.
type memory struct {
	hashes  statCache
	authors authorCache
}

// New returns a Home. opts may be nil.
func New(opts *Options) *Home {
	h := &Home{now: time.Now, warned: map[string]bool{}, memories: map[string]*memory{}}
	if opts != nil {
		h.opts = *opts
	}
	return h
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
