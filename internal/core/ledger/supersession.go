package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/link"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Supersedes returns, by id, the documents that doc supersedes, whichever of the two says so.
func (l *Ledger) Supersedes(doc record.Document) []record.Document {
	docs := distinct(l.Named(link.Keys(doc.ID, doc.Supersedes...)), l.superseding(doc.LinkNames()))
	slices.SortFunc(docs, CompareIDs)
	return lo.Filter(docs, func(d record.Document, _ int) bool { return slices.Contains(d.SupersededBy(), doc.ID) })
}

// WouldSupersede returns the ids of the documents that id would supersede, if this were its text.
func (l *Ledger) WouldSupersede(id string, b Body) []string {
	if !b.Exists() {
		return nil
	}
	said := link.Read(b.Spans.Meta)
	said.SupersededBy = nil
	successors := l.LinkIndex(link.Keys(id, said.Supersedes...)).Successors([]link.Doc{{ID: id, Statements: said}})
	return slices.Sorted(maps.Keys(lo.PickBy(successors, func(_ string, s link.Successors) bool { return len(s.Binding) > 0 })))
}

// A relink is a document before and after a new version.
type relink struct {
	old, now record.Document
	by       record.Provenance
}

// renames reports whether links may now reach the document otherwise, or find it with another force.
func (r relink) renames() bool {
	return r.old.Exists() != r.now.Exists() || r.old.Name != r.now.Name || link.ForceOf(r.old.Status) != link.ForceOf(r.now.Status)
}

func (r relink) matters() bool {
	return r.renames() || r.old.Status != r.now.Status || !slices.Equal(r.old.Supersedes, r.now.Supersedes) || !slices.Equal(r.old.ReplacedBy, r.now.ReplacedBy)
}

// updateSupersessions brings up to date the standing of each document that the new versions may bear on.
func (l *Ledger) updateSupersessions(relinks []relink) {
	if relinks = lo.Filter(relinks, func(r relink, _ int) bool { return r.matters() }); len(relinks) == 0 {
		return
	}
	revised := lo.SliceToMap(relinks, func(r relink) (string, record.Provenance) { return r.now.ID, r.by })
	affected, causes := l.affectedBy(relinks)
	successors := l.successorsOf(affected)
	for _, doc := range affected {
		l.setStanding(doc, successors[doc.ID], func(by string) record.Provenance { return cmp.Or(revised[by], causes[doc.ID]) })
	}
}

// affectedBy returns the documents whose standing new versions may change, each
// with the cause. They are the revised ones, what those say they supersede, and both ends
// of any link that could name a revised one, as it may have to give way or become ambiguous.
func (l *Ledger) affectedBy(relinks []relink) (affected []record.Document, causes map[string]record.Provenance) {
	causes = map[string]record.Provenance{}
	renamed, reached := map[string]record.Provenance{}, map[string]record.Provenance{} // by key
	blame := func(keys []string, cause record.Provenance, in map[string]record.Provenance) {
		for _, key := range keys {
			in[key] = cause
		}
	}
	note := func(doc record.Document, keys []string, from map[string]record.Provenance) (cause record.Provenance, ok bool) {
		key, ok := lo.Find(keys, func(key string) bool { return lo.HasKey(from, key) })
		if ok && !lo.HasKey(causes, doc.ID) {
			causes[doc.ID], affected = from[key], append(affected, doc)
		}
		return from[key], ok
	}
	for _, r := range relinks {
		if causes[r.now.ID] = r.by; r.now.Exists() {
			affected = append(affected, r.now)
		}
		blame(link.Keys(r.now.ID, slices.Concat(r.old.Supersedes, r.now.Supersedes)...), r.by, reached)
		if r.renames() {
			blame(slices.Concat(r.old.LinkNames(), r.now.LinkNames()), r.by, renamed)
		}
	}
	for _, doc := range l.superseding(lo.Keys(renamed)) {
		for _, target := range slices.Concat(doc.Supersedes, doc.ReplacedBy) {
			keys := link.Keys(doc.ID, target)
			if cause, ok := note(doc, keys, renamed); ok {
				blame(keys, cause, reached)
			}
		}
	}
	for _, doc := range l.Named(slices.Sorted(maps.Keys(reached))) {
		note(doc, doc.LinkNames(), reached)
	}
	return affected, causes
}

// successorsOf follows only the links that bear on docs, so its answer holds for no others.
func (l *Ledger) successorsOf(docs []record.Document) map[string]link.Successors {
	names := keysOf(docs, record.Document.LinkNames)
	isName := lo.Keyify(names)
	var linkers []link.Doc
	for _, doc := range l.superseding(names) {
		linkers = append(linkers, link.Doc{ID: doc.ID, Statements: link.Statements{Status: doc.Status, Supersedes: reaching(doc.ID, doc.Supersedes, isName)}})
	}
	for _, doc := range docs {
		linkers = append(linkers, link.Doc{ID: doc.ID, Statements: link.Statements{SupersededBy: doc.ReplacedBy}})
	}
	keys := lo.FlatMap(linkers, func(d link.Doc, _ int) []string {
		return link.Keys(d.ID, slices.Concat(d.Supersedes, d.SupersededBy)...)
	})
	return l.LinkIndex(keys).Successors(linkers)
}

func (l *Ledger) superseding(keys []string) []record.Document {
	keys = set.Sorted(keys) // so that the same keys make the same query
	return l.findAny(store.DocumentQuery{Superseding: keys}, keys, record.Document.SupersessionKeys)
}

// setStanding records how a document's successors and its own status differ from what it has on record.
func (l *Ledger) setStanding(doc record.Document, now link.Successors, causeOf func(by string) record.Provenance) {
	changed, told := false, false
	tell := func(what, summary string, s record.Supersession) record.Supersession {
		cause := causeOf(s.By)
		if changed, cause.Summary = true, summary; what != "" {
			told = true
			l.Emit(record.Event{Type: eventOfKind(doc.Kind, what), DocumentID: doc.ID, Provenance: cause})
		}
		s.Seq, s.RunID = l.Project.Seq, cause.RunID
		return s
	}
	log := func(what, summary string, s record.Supersession) {
		doc.Supersessions = append(slices.Clip(doc.Supersessions), tell(what, summary, s))
	}

	lifted, added := lo.Difference(doc.SupersededBy(), now.Binding)
	for _, by := range added {
		log(record.EventSuperseded, "superseded by "+by, record.Supersession{By: by})
	}
	for _, by := range lifted {
		log(record.EventReinstated, "no longer superseded by "+by, record.Supersession{By: by, Lifted: true})
	}
	if was, is := doc.Retired(), link.Retired(doc.Status); was != is {
		what, summary := record.EventSuperseded, is
		if is == "" {
			what, summary = record.EventReinstated, "no longer "+was
		}
		// Where there is a successor to name, the status is no news.
		log(lo.Ternary(told || len(now.Binding) > 0, "", what), summary, record.Supersession{Status: is, Lifted: is == ""})
	}

	dropped, raised := lo.Difference(doc.ChallengedBy(), now.Proposed)
	if len(dropped) > 0 {
		changed, doc.Challenges = true, lo.Reject(doc.Challenges, func(c record.Supersession, _ int) bool { return slices.Contains(dropped, c.By) })
		if len(doc.Challenges) == 0 {
			doc.Challenges = nil
		}
	}
	for _, by := range raised {
		doc.Challenges = append(slices.Clip(doc.Challenges), tell(record.EventChallenged, by+" proposes to supersede it", record.Supersession{By: by}))
	}
	if changed {
		doc.Seq = l.Project.Seq
		l.Documents.Put(doc)
	}
}

// SupersessionEventType returns the type of the event for a supersession that begins or is lifted.
func SupersessionEventType(kind string, lifted bool) string {
	return eventOfKind(kind, lo.Ternary(lifted, record.EventReinstated, record.EventSuperseded))
}

// ChallengeEventType returns the type of the event for a proposal to supersede a document.
func ChallengeEventType(kind string) string { return eventOfKind(kind, record.EventChallenged) }

func eventOfKind(kind, what string) string {
	return cmp.Or(kind, "document") + strings.TrimPrefix(what, "document")
}
