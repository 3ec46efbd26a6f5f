package charter

import (
	"fmt"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/scope"
)

// A revision is a text that is to become a document's next version. With no
// body it is a deletion.
type revision struct {
	id   string
	body body
	by   Provenance
	// atHome says that the document's home holds the text already.
	atHome bool
}

// revise stages a version for each revision that changes its document's text.
// Every version is made here.
func (l *ledger) revise(revisions []revision) {
	docs := l.documentsByID(lo.Map(revisions, func(r revision, _ int) string { return r.id }))
	l.loadTexts(lo.Map(docs, func(d Document, _ int) string { return d.SHA256 }))

	var relinks []relink
	for i, r := range revisions {
		old := docs[i]
		if old.SHA256 == r.body.sha256 {
			continue
		}
		doc := old.withBody(r.body)
		doc.Seq = l.emit(Event{
			Type:       versionEventType(doc.Kind, old.Exists(), doc.Exists()),
			DocumentID: doc.ID,
			OldVersion: old.Version,
			NewVersion: doc.Version,
			Spans:      spanNames(markdown.Changed(l.current(old).spans, r.body.spans)),
			Provenance: r.by,
		})
		version := Version{
			DocumentID: doc.ID, Number: doc.Version, Seq: doc.Seq, Deleted: doc.Deleted,
			SHA256: doc.SHA256, Size: doc.Size, Kind: doc.Kind, CreatedAt: l.project.Now, Provenance: r.by,
		}
		l.keep(r.body)
		l.versions.put(version)
		l.documents.put(doc)
		if !r.atHome {
			l.homeward = append(l.homeward, HomeWrite{Version: version, Text: r.body.text, Replaces: old.SHA256})
		}
		relinks = append(relinks, relink{old, doc, r.by})
	}
	l.updateSupersessions(relinks)
}

// withBody returns d at its next version. A deleted document keeps its kind,
// so that those who selected it by kind are told.
func (d Document) withBody(b body) Document {
	d.Version++
	d.Deleted, d.SHA256, d.Size = !b.exists(), b.sha256, len(b.text)
	d.Name, d.Status, d.DependsOn, d.Supersedes = "", "", nil, nil
	if b.exists() {
		meta := b.spans.Meta
		d.Kind, d.Status = nameOrNothing(meta.Kind), nameOrNothing(meta.Status)
		d.Name, _ = scope.CleanID(meta.Name)
		d.DependsOn, d.Supersedes = cleanLinks(meta.DependsOn), cleanLinks(meta.Supersedes)
	}
	return d
}

func nameOrNothing(s string) string { return lo.Ternary(isName(s), s, "") }

func versionEventType(kind string, existed, exists bool) string {
	what := EventUpdated
	switch {
	case existed && !exists:
		what = EventDeleted
	case exists && !existed:
		what = EventCreated
	}
	if kind == "" {
		return what
	}
	return kind + "." + what
}

// maxSpanNames bounds the spans that an event or a change lists.
const maxSpanNames = 100

func spanNames(keys []markdown.Key) []string {
	if len(keys) > maxSpanNames {
		return append(keyStrings(keys[:maxSpanNames]), fmt.Sprintf("(%d more)", len(keys)-maxSpanNames))
	}
	return keyStrings(keys)
}

func keyStrings(keys []markdown.Key) []string {
	if len(keys) == 0 {
		return nil
	}
	return lo.Map(keys, func(k markdown.Key, _ int) string { return string(k) })
}

func spanKeys(names []string) []markdown.Key {
	return lo.Map(names, func(name string, _ int) markdown.Key { return markdown.Key(name) })
}

// caseTwins maps each document that revisions would create to another whose id
// differs only by case. Two such could not both be files on macOS or Windows.
func (l *ledger) caseTwins(revisions []revision) map[string]string {
	var created, folded []string
	deleted := map[string]bool{}
	for _, r := range revisions {
		if !r.body.exists() {
			deleted[r.id] = true
		} else if !l.document(r.id).Exists() {
			created, folded = append(created, r.id), append(folded, scope.Fold(r.id))
		}
	}
	holders := map[string]string{}
	for _, doc := range l.withFoldedID(folded) {
		if !deleted[doc.ID] {
			holders[doc.FoldedID()] = doc.ID
		}
	}
	twins := map[string]string{}
	for i, id := range created {
		if holder, taken := holders[folded[i]]; taken {
			twins[id] = holder
		} else {
			holders[folded[i]] = id
		}
	}
	return twins
}

func caseError(id, twin string) error {
	return errorf(ErrInvalid, "%s differs from the document %s only by case; use that id, or another name", id, twin)
}

// checkNewIDs fails if revisions would create a document that has a twin, or hides a file.
func (l *ledger) checkNewIDs(revisions []revision) error {
	twins := l.caseTwins(revisions)
	for _, r := range revisions {
		if twin, ok := twins[r.id]; ok {
			return caseError(r.id, twin)
		}
	}
	return l.checkHidesNoFile(lo.FilterMap(revisions, func(r revision, _ int) (string, bool) { return r.id, r.body.exists() }))
}

// checkHidesNoFile fails if a write would create a document in the store, and
// leave a file of the same name as it is.
func (l *ledger) checkHidesNoFile(written []string) error {
	created := lo.Reject(l.documentsByID(written), func(d Document, _ int) bool { return d.Exists() })
	if l.home == nil || len(created) == 0 {
		return nil
	}
	files, err := l.home.Untracked(l.ctx, l.project.Tracked, documentIDs(created))
	if err != nil || len(files) == 0 {
		return err
	}
	return errorf(ErrInvalid, "%s is a file that is not tracked, so a write would go to the store and leave the file as it is; track it first, with: charter init %[1]s", files[0])
}
