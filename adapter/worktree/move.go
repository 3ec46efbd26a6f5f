package worktree

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A move is a change of the tracked paths. It travels in the context to the scan
// that Charter makes in the same transaction, where it can see what the change
// would do to the documents.
type move struct {
	home      *Home
	releasing bool
	before    layout

	after    layout
	fileless []store.Import // documents of the store that the new home lacks
	kept     []string       // scopes of those that cannot have a file
	notes    []string       // to be told once it is committed
}

type moveKey struct{}

var errFileless = errors.New("documents keep being added to the store under the paths to track; try again")

func (m *move) run(ctx context.Context, c *charter.Charter, change func([]charter.Tracked) ([]charter.Tracked, error)) error {
	err := c.Track(context.WithValue(ctx, moveKey{}, m), func(tracked []charter.Tracked) (_ []charter.Tracked, err error) {
		m.fileless, m.notes, tracked = nil, nil, m.home.Located(tracked)
		if m.before, err = newLayout(tracked); err != nil {
			return nil, err
		}
		return change(tracked)
	})
	if err == nil {
		lo.ForEach(m.notes, func(note string, _ int) { m.home.warnf("%s", note) })
	}
	return err
}

func (m *move) scan(ctx context.Context, after layout, r store.Reader, locked bool) (s store.ScanResult, err error) {
	m.after = after
	from, at, atRef := after, m.adopt, m.adoptRef
	if m.releasing {
		from, at, atRef = m.before, m.release, m.releaseRef
	}
	for _, home := range from.refHomes() {
		if err := atRef(ctx, home, r, &s); err != nil {
			return s, err
		}
	}
	for _, location := range from.locations() {
		found, err := at(ctx, location, r, locked)
		if err != nil {
			return s, err
		}
		s.Imports = append(s.Imports, found...)
	}
	return s, lo.Ternary(len(m.fileless) > 0, errFileless, nil)
}

func (m *move) notef(format string, args ...any) {
	m.notes = append(m.notes, fmt.Sprintf(format, args...))
}

func (m *move) adopt(ctx context.Context, location string, r store.Reader, locked bool) ([]store.Import, error) {
	found, err := m.home.scanFolder(ctx, m.after, location, r, locked)
	if m.passesOver(location, err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	docs, err := documentsAt(ctx, r, m.after, location)
	if err != nil {
		return nil, err
	}
	for _, i := range found.imports {
		switch doc := docs[i.DocumentID]; {
		case !doc.Exists() || i.Fault != "" || m.before.home(doc.ID) != "":
		case i.Deleted:
			stored, err := asStored(ctx, r, doc)
			if err != nil {
				return nil, err
			}
			m.fileless = append(m.fileless, stored)
		default:
			m.notef("%s now has its file's text; the store's is kept as version %d", doc.ID, doc.Version)
		}
	}
	return found.imports, nil
}

// passesOver reports whether err only holds back a home that the move leaves alone.
// Tracking a missing home's paths again is an attempt to move it, which has to fail.
func (m *move) passesOver(home string, err error) bool {
	why, held := errors.AsType[*holdError](err)
	return held && sameAt(home, m.before, m.after) && (!why.hold.Missing || len(m.after) > len(m.before))
}

func sameAt(home string, a, b layout) bool {
	elsewhere := func(r rule, _ int) bool { return r.home != home }
	return slices.EqualFunc(lo.Reject(a, elsewhere), lo.Reject(b, elsewhere), func(a, b rule) bool {
		return a.Path == b.Path && slices.Equal(a.Except, b.Except)
	})
}

// export gives the fileless documents their files.
func (m *move) export(ctx context.Context) error {
	for location, docs := range lo.GroupBy(m.fileless, func(i store.Import) string { return m.after.home(i.DocumentID) }) {
		if m.after.holder(docs[0].DocumentID).Ref != "" {
			m.keepInStore(docs)
		} else if err := m.exportTo(ctx, location, docs); err != nil {
			return err
		}
	}
	return nil
}

func (m *move) exportTo(ctx context.Context, location string, docs []store.Import) error {
	f, err := openFolder(m.after, location)
	if err != nil {
		return err
	}
	defer f.close()
	l := newListing()
	if _, err := l.place(ctx, f, lo.Map(docs, func(i store.Import, _ int) string { return i.DocumentID })); err != nil {
		return err
	}
	j := newJournal(f) // never recorded: the store holds these texts either way
	for _, doc := range docs {
		id, name := doc.DocumentID, l.names[doc.DocumentID]
		c := change{Name: name, content: doc.Content}
		if name != "" {
			c.NewFolders, err = f.foldersFor(name)
		}
		if name == "" || l.aliases[id] || f.isLinked(path.Dir(name)) || errors.Is(err, charter.ErrInvalid) {
			m.kept = append(m.kept, escape(id))
			m.home.warnf("%s stays in the store, as no file by that name could be tracked", id)
			continue
		}
		if err := j.make(c); errors.Is(err, record.ErrHomeMoved) {
			continue // it has a file by now
		} else if err != nil {
			return f.cannotWrite(id, err)
		}
		j.changes = append(j.changes, c)
		m.home.warnf("%s was only in the store, and is now a file too", id)
	}
	return j.syncFolders()
}

// release makes the last import.
func (m *move) release(ctx context.Context, location string, r store.Reader, locked bool) ([]store.Import, error) {
	last, err := m.home.scanFolder(ctx, m.before, location, r, locked)
	if errors.Is(err, record.ErrHomeMoved) {
		return nil, err
	}
	if err != nil {
		m.notef(unreachableNote, location)
	}
	return m.withoutFaults(ctx, location, r, last.imports)
}

const unreachableNote = "the documents stay as they were last imported, since %s cannot be read now"

// withoutFaults amends a home's last imports. The store has no use for a file's
// fault, which nothing would ever clear.
func (m *move) withoutFaults(ctx context.Context, home string, r store.Reader, imports []store.Import) ([]store.Import, error) {
	docs, err := documentsAt(ctx, r, m.before, home)
	if err != nil {
		return nil, err
	}
	leaves := func(id string) bool { return m.after.home(id) == "" }
	imports = slices.DeleteFunc(imports, func(i store.Import) bool { return i.Fault != "" && leaves(i.DocumentID) })
	imported := lo.KeyBy(imports, func(i store.Import) string { return i.DocumentID })
	for id, doc := range docs {
		if doc.Fault == "" || !leaves(id) || lo.HasKey(imported, id) {
			continue
		}
		cleared, err := asStored(ctx, r, doc)
		if err != nil {
			return nil, err
		}
		imports = append(imports, cleared)
	}
	return imports, nil
}
