package ledger

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A CopyState is a copy with the three texts that were compared.
type CopyState struct {
	record.Copy
	DraftKeys, BehindKeys []markdown.Key
	File, Base, Home      Body
}

// Copies returns the copies that differ from their homes, by document and worktree.
func (l *Ledger) Copies(q store.CopyQuery) []CopyState {
	if q.DocumentIDs != nil && len(q.DocumentIDs) == 0 || !l.HasHome() {
		return nil
	}
	found, err := l.Home.Copies(l.ctx, l.Project.Tracked, l.reader, q)
	l.Fail(err)
	docs := l.DocumentsByID(lo.Map(found, func(c store.HomeCopy, _ int) string { return c.DocumentID }))
	l.LoadTexts(lo.Map(docs, func(d record.Document, _ int) string { return d.SHA256 }))

	var states []CopyState
	earlier := map[string][]int{} // by document: the first copy of each kind, as many are alike
	compared := make([]CopyState, len(found))
	for i, c := range found {
		twin, ok := lo.Find(earlier[c.DocumentID], func(j int) bool { return sameFile(c.File, found[j].File) && sameFile(c.Base, found[j].Base) })
		if !ok {
			twin, compared[i] = i, l.compareCopy(c, docs[i])
			earlier[c.DocumentID] = append(earlier[c.DocumentID], i)
		}
		if s := compared[twin]; s.Differs() {
			s.Worktree, s.Branch = c.Worktree, c.Branch
			states = append(states, s)
		}
	}
	slices.SortFunc(states, func(a, b CopyState) int {
		return cmp.Or(cmp.Compare(a.DocumentID, b.DocumentID), cmp.Compare(a.Worktree, b.Worktree))
	})
	return states
}

// CopiesOf returns those of the files that are copies, and differ from their homes.
func (l *Ledger) CopiesOf(files ...record.File) map[record.File]CopyState {
	copies := map[record.File]CopyState{}
	elsewhere := lo.Filter(files, func(f record.File, _ int) bool { tracked, atHome := l.PlaceOf(f); return tracked && !atHome })
	for worktree, group := range lo.GroupBy(elsewhere, func(f record.File) string { return f.Worktree }) {
		ids := set.Sorted(lo.Map(group, func(f record.File, _ int) string { return f.Path }))
		for _, c := range l.Copies(store.CopyQuery{DocumentIDs: ids, Worktree: worktree}) {
			copies[record.File{Worktree: worktree, Path: c.DocumentID}] = c
		}
	}
	return copies
}

// Narrow leaves only the spans that lie in a region.
func (s *CopyState) Narrow(r region.Region) {
	versions := []*markdown.Doc{s.File.Spans, s.Base.Spans, s.Home.Spans}
	s.DraftKeys, s.BehindKeys = r.Among(s.DraftKeys, versions...), r.Among(s.BehindKeys, versions...)
	s.Draft, s.Behind = markdown.Strings(s.DraftKeys), markdown.Strings(s.BehindKeys)
	if !r.Whole && len(s.Draft) == 0 {
		s.Created, s.Deleted = false, false
	}
}

// PlainCopies returns the copies without their texts.
func PlainCopies(states []CopyState) []record.Copy {
	return lo.Map(states, func(s CopyState, _ int) record.Copy { return s.Copy })
}

func sameFile(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// compareCopy finds no difference if either side cannot be a document.
func (l *Ledger) compareCopy(c store.HomeCopy, doc record.Document) CopyState {
	file, err := l.SavedBody(doc.ID, c.File)
	if err != nil || doc.Fault != "" {
		return CopyState{}
	}
	base := file
	if !sameFile(c.Base, c.File) {
		base, _ = l.SavedBody(doc.ID, c.Base) // What was no document counts as absent.
	}
	s := CopyState{Copy: record.Copy{DocumentID: doc.ID}, File: file, Base: base, Home: l.Current(doc)}
	s.DraftKeys, s.BehindKeys = differsFromBoth(file, s.Home, base), differsFromBoth(s.Home, file, base)
	s.Created = file.Exists() && !base.Exists() && !s.Home.Exists()
	s.Deleted = !file.Exists() && base.Exists() && s.Home.Exists()
	s.Narrow(region.Region{Whole: true})
	return s
}

// differsFromBoth returns the spans in which a is like neither of the others.
func differsFromBoth(a, other, base Body) []markdown.Key {
	if a.SHA256 == base.SHA256 || a.SHA256 == other.SHA256 {
		return nil
	}
	apart := markdown.Changed(other.Spans, a.Spans)
	if other.SHA256 == base.SHA256 {
		return apart
	}
	return set.Intersect(apart, markdown.Changed(base.Spans, a.Spans))
}

// PlaceOf says whether a home binds a file, and if so whether this file is the truth.
func (l *Ledger) PlaceOf(f record.File) (tracked, atHome bool) {
	t, tracked := l.Holder(f.Path)
	atHome = tracked && t.Ref == "" && t.Location == f.Worktree
	return atHome || tracked && !t.Away, atHome
}

// LagOf is the change from a text that is no longer the document's. dated says
// that it was a recent version, which the change's events then start from.
func (l *Ledger) LagOf(doc record.Document, from Body) (lag record.Change, dated bool) {
	recent := RecentVersions(doc, 0, MaxChangeEvents)
	l.LoadVersions(recent)
	then, _, dated := lo.FindLastIndexOf(recent, func(k store.VersionKey) bool { return l.Version(doc.ID, k.Number).SHA256 == from.SHA256 })
	if !dated {
		then.Number = max(doc.Version-1, 0)
	}
	return l.ChangeFrom(doc, then.Number, from), dated
}
