// Package resident keeps a run's documents on a surface that the model always
// has before it: a system prompt, a memory block, or a block in a file.
//
//	surface := resident.File{Path: "AGENTS.md"}
//	r, err := resident.Start(ctx, c, charter.Request{Consumer: "planner", Attach: pinned}, surface)
//	_, err = r.Refresh(ctx, nil) // before each of the model's turns
//
// Each delivery is a whole snapshot that replaces the last. Its room goes to the
// documents that are never cut (if they do not fit, that is [charter.ErrBudget]),
// then to the pinned ones, then to what the run relies on, and then to the most
// recently changed. The rest step down to outlines, or are left out. The order
// on the surface does not depend on recency, so prompt caches keep hitting, and
// the manifest marks each document that lost its place as evicted.
//
// If a document that the run relies on changes and is too large, the surface gets
// only its changed sections. If those do not fit either, the next refresh is an
// ErrBudget that names it: read it through the session, pin less, or narrow the
// read scope.
package resident

import (
	"context"
	"fmt"
	"sync"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/pull"
)

// A Surface is a piece of a model's standing context. It serves one run at a time.
// If it has a method Adapter() string, that gives the name in manifests.
type Surface interface {
	// Limit is the most bytes that it holds, or 0 to leave that to the run's budget.
	Limit() int
	// Load returns what it holds now, which is "" at first.
	Load(ctx context.Context) (string, error)
	// Replace makes it hold text and nothing else. If it fails, it changes nothing.
	// It may return [charter.ErrAcknowledgeLater], as a transport may.
	Replace(ctx context.Context, text string) error
}

var errNoSurface = fmt.Errorf("%w: a projection needs a surface; give a File, a Memory or one of your own", charter.ErrInvalid)

// Transport returns the transport that puts packets on s, for a host that calls
// the core itself. It is nil if s is.
func Transport(s Surface) charter.Transport {
	if s == nil {
		return nil
	}
	caps := charter.Capabilities{Adapter: "resident", Mode: charter.PromptResident, MaxBytes: s.Limit()}
	if named, ok := s.(interface{ Adapter() string }); ok {
		caps.Adapter = named.Adapter()
	}
	return charter.NewTransport(caps, func(ctx context.Context, p charter.Packet) error { return s.Replace(ctx, p.Text) })
}

// A Projection is a run whose context is on a surface. It is safe for
// concurrent use. The embedded session reads what the surface has no room for,
// and returns that to the caller.
type Projection struct {
	*pull.Session
	c       *charter.Charter
	surface Surface

	// mu keeps an older snapshot from replacing a newer one.
	mu sync.Mutex
	// shown is the snapshot that the surface should hold, or "" if unknown.
	shown string
}

// Start opens a run, and puts its first packet on s. req.Attach are the pinned
// documents.
func Start(ctx context.Context, c *charter.Charter, req charter.Request, s Surface) (*Projection, error) {
	if s == nil {
		return nil, errNoSurface
	}
	if err := checkUntracked(ctx, c, s); err != nil {
		return nil, err
	}
	session, first, err := pull.Start(ctx, c, req, Transport(s))
	if err != nil {
		return nil, err
	}
	return &Projection{Session: pull.New(c, session.Run, nil), c: c, surface: s, shown: first.Text}, nil
}

// Resume picks up a run by its id. The next refresh puts a snapshot on s.
func Resume(ctx context.Context, c *charter.Charter, runID string, s Surface) (*Projection, error) {
	if s == nil {
		return nil, errNoSurface
	}
	session, err := pull.Resume(ctx, c, runID, nil)
	if err != nil {
		return nil, err
	}
	return New(c, session.Run, s), nil
}

// New is [Resume] for a run of c that is at hand, and a surface that is not nil.
// The projection is then the same runner as that handle.
func New(c *charter.Charter, run *charter.Run, s Surface) *Projection {
	return &Projection{Session: pull.New(c, run, nil), c: c, surface: s}
}

// Refresh puts a new snapshot on the surface and returns it, if there is news or
// the surface has lost the last one. Otherwise it returns nil. opts may be nil.
//
// The snapshot counts as seen at once, so refresh between the model's turns. A
// proposal that the model made before a refresh must name the manifest that it
// was made under.
func (r *Projection) Refresh(ctx context.Context, opts *charter.RefreshOptions) (*charter.Packet, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := checkUntracked(ctx, r.c, r.surface); err != nil {
		return nil, err
	}
	held, err := r.surface.Load(ctx)
	if err != nil {
		return nil, err
	}
	o := lo.FromPtr(opts)
	o.Full = o.Full || r.shown == "" || held != r.shown
	p, err := r.Run.Refresh(ctx, Transport(r.surface), &o)
	if p != nil {
		r.shown = p.Text
	}
	return p, err
}

// Pin makes ids the run's only pinned documents, and refreshes.
func (r *Projection) Pin(ctx context.Context, ids ...string) (*charter.Packet, error) {
	return r.Refresh(ctx, &charter.RefreshOptions{Attach: append([]string{}, ids...)})
}
