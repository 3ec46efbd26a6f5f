package ledger

import (
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A file is often imported when it is saved, and committed later. Its version and
// event stay as they were stored, and a further event names the commit. The document
// points to that event, and hands the pointer to its next version.

func imported(commit, author, subject string) record.Provenance {
	return record.Provenance{
		Actor: words.Line(author, record.MaxNameSize), Authority: record.ByImport, Commit: words.Line(commit, record.MaxNameSize), Summary: words.Line(subject, words.MaxSummary),
	}
}

func isAnonymousImport(p record.Provenance) bool {
	return p.Authority == record.ByImport && p.Commit == "" && p.Actor == ""
}

// awaitsCommit reports whether a commit may yet say who made a revision. None removes a file that was in none.
func (l *Ledger) awaitsCommit(old record.Document, r Revision) bool {
	return isAnonymousImport(r.By) && (r.Body.Exists() || l.VersionWithCommit(old.ID, old.Version).Commit != "")
}

func (l *Ledger) applyCommits(commits []store.Commit) {
	l.DocumentsByID(lo.Map(commits, func(c store.Commit, _ int) string { return c.DocumentID }))
	for _, c := range commits {
		if doc := l.Document(c.DocumentID); doc.Uncommitted && doc.Version == c.Number {
			doc.Seq = l.Emit(record.Event{Type: record.EventCommitted, DocumentID: doc.ID, OldVersion: doc.Version, Provenance: imported(c.Hash, c.Author, c.Subject)})
			doc.Uncommitted, doc.CommitSeq = false, doc.Seq
			l.Documents.Put(doc)
		}
	}
}

// withCommit returns the provenance of the commit that a version has gone into, or else the stored one.
func (l *Ledger) withCommit(id string, number int, stored record.Provenance) record.Provenance {
	if number == 0 || !isAnonymousImport(stored) {
		return stored
	}
	doc := l.Document(id)
	seq := doc.CommitSeq
	if number < doc.Version {
		seq = l.Version(id, number+1).PriorCommitSeq
	}
	if seq == 0 {
		return stored
	}
	return lo.FirstOr(l.EventsAt([]int64{seq}), record.Event{Provenance: stored}).Provenance
}

// VersionWithCommit returns a version with the author and subject of the commit that it has since gone into.
func (l *Ledger) VersionWithCommit(id string, number int) record.Version {
	v := l.Version(id, number)
	v.Provenance = l.withCommit(id, number, v.Provenance)
	return v
}

// WithCommits returns a copy of events, in which those of versions are as in [Ledger.VersionWithCommit].
func (l *Ledger) WithCommits(events []record.Event) []record.Event {
	events = slices.Clone(events)
	for i, e := range events {
		events[i].Provenance = l.withCommit(e.DocumentID, e.NewVersion, e.Provenance)
	}
	return events
}
