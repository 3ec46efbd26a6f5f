package ledger

import (
	"fmt"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/work"
	"github.com/charter/charter/internal/text/link"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A Revision is a text that is to become a document's next version. With no
// Body it is a deletion.
type Revision struct {
	ID   string
	Body Body
	By   record.Provenance
	// atHome says that the document's home holds the text already.
	atHome bool
}

// Revise stages a version for each revision that changes its document's text.
// Every version is made here.
func (l *Ledger) Revise(revisions []Revision) {
	docs := l.DocumentsByID(lo.Map(revisions, func(r Revision, _ int) string { return r.ID }))
	l.LoadTexts(lo.Map(docs, func(d record.Document, _ int) string { return d.SHA256 }))

	var relinks []relink
	for i, r := range revisions {
		old := docs[i]
		if old.SHA256 == r.Body.SHA256 {
			continue
		}
		doc := withBody(old, r.Body)
		doc.Uncommitted, doc.CommitSeq = l.awaitsCommit(old, r), 0
		doc.Seq = l.Emit(record.Event{
			Type:       VersionEventType(doc.Kind, old.Exists(), doc.Exists()),
			DocumentID: doc.ID,
			OldVersion: old.Version,
			NewVersion: doc.Version,
			Spans:      words.SpanNames(markdown.Changed(l.Current(old).Spans, r.Body.Spans)),
			Provenance: r.By,
		})
		version := record.Version{
			DocumentID: doc.ID, Number: doc.Version, Seq: doc.Seq, Deleted: doc.Deleted,
			SHA256: doc.SHA256, Size: doc.Size, Kind: doc.Kind, CreatedAt: l.Project.Now, PriorCommitSeq: old.CommitSeq, Provenance: r.By,
		}
		l.Keep(r.Body)
		l.versions.Put(version)
		l.Documents.Put(doc)
		if !r.atHome {
			l.homeward = append(l.homeward, store.HomeWrite{Version: version, Text: r.Body.Text, Replaces: old.SHA256})
		}
		relinks = append(relinks, relink{old, doc, r.By})
	}
	l.updateSupersessions(relinks)
	l.updateBlocked(relinks)
}

// withBody returns d at its next version. A deleted document keeps its kind,
// so that those who selected it by kind are told.
func withBody(old record.Document, b Body) record.Document {
	d := old
	d.Version++
	d.Deleted, d.SHA256, d.Size = !b.Exists(), b.SHA256, len(b.Text)
	if !b.Exists() {
		d.Basis = nil
		return described(old, d, markdown.Meta{Kind: d.Kind})
	}
	return described(old, d, b.Spans.Meta)
}

// described returns d with what its text says of it. old is the record before.
func described(old, d record.Document, meta markdown.Meta) record.Document {
	said := link.Read(meta)
	d.Kind, d.Status, d.FrontMatterFault = nameOrNothing(meta.Kind), said.Status, words.Line(meta.Fault, words.MaxSummary)
	d.Name, _ = scope.CleanID(meta.Name)
	d.DependsOn, d.Supersedes, d.ReplacedBy = said.DependsOn, said.Supersedes, said.SupersededBy
	return work.Learn(old, d, words.Line(meta.Priority, record.MaxNameSize))
}

func nameOrNothing(s string) string { return lo.Ternary(check.IsName(s), s, "") }

// VersionEventType returns the type of the event for a new version.
func VersionEventType(kind string, existed, exists bool) string {
	what := record.EventUpdated
	switch {
	case existed && !exists:
		what = record.EventDeleted
	case exists && !existed:
		what = record.EventCreated
	}
	if kind == "" {
		return what
	}
	return kind + "." + what
}

// caseTwins maps each document that revisions would create to another whose id
// differs only by case. Two such could not both be files on macOS or Windows.
func (l *Ledger) caseTwins(revisions []Revision) map[string]string {
	var created, folded []string
	deleted := map[string]bool{}
	for _, r := range revisions {
		if !r.Body.Exists() {
			deleted[r.ID] = true
		} else if !l.Document(r.ID).Exists() {
			created, folded = append(created, r.ID), append(folded, scope.Fold(r.ID))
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
	return check.Errorf(record.ErrInvalid, "%s differs from the document %s only by case; use that id, or another name", id, twin)
}

// CheckNewIDs fails if revisions would create a document that has a twin, or hides a file.
func (l *Ledger) CheckNewIDs(revisions []Revision) error {
	twins := l.caseTwins(revisions)
	for _, r := range revisions {
		if twin, ok := twins[r.ID]; ok {
			return caseError(r.ID, twin)
		}
	}
	return l.CheckHidesNoFile(lo.FilterMap(revisions, func(r Revision, _ int) (string, bool) { return r.ID, r.Body.Exists() }))
}

// CheckHidesNoFile fails if a write would create a document in the store, and
// leave a file of the same name as it is.
func (l *Ledger) CheckHidesNoFile(written []string) error {
	created := lo.Reject(l.DocumentsByID(written), func(d record.Document, _ int) bool { return d.Exists() })
	if l.Home == nil || len(created) == 0 {
		return nil
	}
	files, err := l.Home.Untracked(l.ctx, l.Project.Tracked, DocumentIDs(created))
	if err != nil || len(files) == 0 {
		return err
	}
	cause := fmt.Errorf("%s is a file that is not tracked, so a write would go to the store and leave the file as it is", files[0])
	return &record.Error{Kind: record.ErrInvalid, Code: record.CodeHidesFile, Path: files[0], Cause: cause, Next: "track it first"}
}
