package ledger

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A Ledger is the project as one transaction sees it: the store's records,
// cached, under the writes staged so far. Rules work on a ledger and never on
// the store, so the same rule can be rehearsed without the lock, and then run again,
// cheaply, under the lock.
//
// Like a bufio.Scanner it keeps its first error. Reads then return nothing, and
// whatever a rule made of that is discarded.
type Ledger struct {
	ctx    context.Context
	reader store.Reader
	Home   store.Home
	Locked bool
	Err    error

	Project record.Project
	// Worktree is that of the run whose call this is, if it has one.
	Worktree string

	Documents     *Table[string, record.Document]
	versions      *Table[store.VersionKey, record.Version]
	Events        *Table[int64, record.Event]
	Consumers     *Table[string, record.Consumer]
	Subscriptions *Table[string, record.Subscription]
	Runs          *Table[string, record.RunState]
	Claims        *Table[record.ClaimKey, record.Claim]
	records       map[string]*runRecords
	memo          memo
	working       map[record.File]Saved
	workingHashes map[record.File]string

	// What the tables are known to hold all of.
	answered    map[string][]string // the ids that each query of documents found
	subscribers map[string]bool     // subscriptions, by consumer
	claimants   map[string]bool     // claims, by run
	claimedNear []record.Ends       // claims, by scope

	// No answer is older than the event answeredAt, and movedSince are the documents that have changed after it.
	answeredAt int64
	movedSince []string

	// appended holds the staged records that no rule reads back.
	appended store.Batch
	writes   int
	// targets are the versions that staged writes were reconciled with.
	targets  map[string]int
	homeward []store.HomeWrite
	// BeforeCommit is a host's callback.
	BeforeCommit func(context.Context) error
}

func (db *DB) openLedger(ctx context.Context, r store.Reader) (*Ledger, error) {
	project, err := r.Project(ctx)
	return newLedger(ctx, r, db.Home, project, newMemo(&db.library)), err
}

func newLedger(ctx context.Context, r store.Reader, home store.Home, project record.Project, m memo) *Ledger {
	l := &Ledger{
		ctx: ctx, reader: r, Home: home, Project: project, memo: m, records: map[string]*runRecords{}, targets: map[string]int{}, working: map[record.File]Saved{},
		answered: map[string][]string{}, answeredAt: project.Seq, workingHashes: map[record.File]string{}, subscribers: map[string]bool{}, claimants: map[string]bool{},
	}
	l.Documents = newTable(l, func(d *record.Document) string { return d.ID })
	l.versions = newTable(l, func(v *record.Version) store.VersionKey {
		return store.VersionKey{DocumentID: v.DocumentID, Number: v.Number}
	})
	l.Events = newTable(l, func(e *record.Event) int64 { return e.Seq })
	l.Consumers = newTable(l, func(c *record.Consumer) string { return c.ID })
	l.Subscriptions = newTable(l, func(s *record.Subscription) string { return s.ID })
	l.Runs = newTable(l, func(r *record.RunState) string { return r.ID })
	l.Claims = newTable(l, (*record.Claim).Key)
	return l
}

// Over returns a ledger within a transaction of the caller's. It knows neither the project's settings nor its home.
func Over(ctx context.Context, r store.Reader) *Ledger {
	return newLedger(ctx, r, nil, record.Project{}, newMemo(new(library)))
}

// Anew returns a ledger of the same transaction that has only the texts which were read lately, and no error.
func (l *Ledger) Anew() *Ledger {
	return newLedger(l.ctx, l.reader, l.Home, l.Project, newMemo(l.memo.library))
}

// Apart runs fn on a ledger of the same transaction with empty tables. It shares l's
// texts only while fn runs, and then forgets its documents, so whatever holds on to it holds neither.
func (l *Ledger) Apart(fn func(*Ledger)) error {
	apart := newLedger(l.ctx, l.reader, l.Home, l.Project, l.memo)
	apart.working, apart.workingHashes = l.working, l.workingHashes
	fn(apart)
	apart.memo, apart.working, apart.workingHashes = newMemo(l.memo.library), map[record.File]Saved{}, map[record.File]string{}
	apart.Documents = newTable(apart, apart.Documents.key)
	return apart.Err
}

// Target notes the version that a write was set against. If the document has moved on
// when the lock is taken, the operation is rehearsed again.
func (l *Ledger) Target(doc record.Document) { l.targets[doc.ID] = doc.Version }

// Fail keeps err, unless the ledger has failed already.
func (l *Ledger) Fail(err error) { l.Err = cmp.Or(l.Err, err) }

// Fetch puts a query, such as [store.Reader.Events], to the store, unless the ledger has
// failed already. The answer is not cached, and lacks what is staged.
func Fetch[Q, V any](l *Ledger, q Q, query func(store.Reader, context.Context, Q) ([]V, error)) []V {
	return fetch(l, q, func(ctx context.Context, q Q) ([]V, error) { return query(l.reader, ctx, q) })
}

func fetch[Q, V any](l *Ledger, q Q, query func(context.Context, Q) ([]V, error)) []V {
	if l.Err != nil {
		return nil
	}
	rows, err := query(l.ctx, q)
	l.Fail(err)
	return rows
}

// adopt starts a locked ledger from what the rehearsals read. A
// few queries then bring all of it up to date, however many rehearsals there are.
// runs are those of the jobs that had none.
func (l *Ledger) adopt(rehearsals []*Ledger, runs []string) {
	var consumers, subscribers, claimants []string
	var claimedNear []record.Ends
	oldest := l.Project.Seq
	for _, d := range rehearsals {
		l.Documents.adopt(d.Documents)
		l.versions.adopt(d.versions)
		l.Events.adopt(d.Events)
		l.memo.adopt(d.memo)
		maps.Copy(l.answered, d.answered)
		oldest = min(oldest, d.StoredSeq())

		runs = slices.AppendSeq(runs, maps.Keys(d.Runs.stored))
		consumers = slices.AppendSeq(consumers, maps.Keys(d.Consumers.stored))
		subscribers = slices.AppendSeq(subscribers, maps.Keys(d.subscribers))
		claimants = slices.AppendSeq(claimants, maps.Keys(d.claimants))
		claimedNear = append(claimedNear, d.claimedNear...)
	}
	// Every change to a document raises its Seq, so this query finds all that
	// the rehearsals have wrong or lack.
	if oldest < l.Project.Seq {
		changed := fetch(l, store.DocumentQuery{ChangedAfter: oldest}, l.reader.Documents)
		l.Documents.absorb(changed)
		l.answeredAt, l.movedSince = oldest, DocumentIDs(changed)
	}
	l.LoadRuns(runs)
	l.Consumers.load(consumers, l.reader.Consumers)
	l.LoadSubscriptions(subscribers)
	l.LoadClaimsOf(claimants...)
	l.LoadClaimsNear(claimedNear...)
	for _, d := range rehearsals {
		for id, theirs := range d.records {
			then, now := d.Runs.stored[id], l.Runs.stored[id]
			if ours := l.recordsOf(id); then != nil && now != nil && then.Progress.Revision == now.Progress.Revision {
				ours.knowledge.adopt(theirs.knowledge)
				ours.deliveries.adopt(theirs.deliveries)
				ours.spent.adopt(theirs.spent)
				ours.complete = ours.complete || theirs.complete
				if len(theirs.deliveries.staged) == 0 {
					ours.knowledge.implied = theirs.knowledge.implied
				}
			}
		}
	}
}

// StoredSeq is the last event that the store held, staged ones aside.
func (l *Ledger) StoredSeq() int64 { return l.Project.Seq - int64(len(l.Events.staged)) }

// batch returns all that was staged.
func (l *Ledger) batch() store.Batch {
	b := l.appended
	b.Texts = lo.UniqBy(b.Texts, func(t record.Text) string { return t.SHA256 })
	b.Events = l.Events.written()
	slices.SortFunc(b.Events, func(a, b record.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	b.Versions = l.versions.written()
	b.Documents = l.Documents.written()
	b.Consumers = l.Consumers.written()
	b.Subscriptions, b.Remove.Subscriptions = l.Subscriptions.changes()
	b.Runs = l.Runs.written()
	b.Claims, b.Remove.Claims = l.Claims.changes()
	for id, r := range l.records {
		if r.isNew {
			b.NewRuns = append(b.NewRuns, id)
		}
		b.Knowledge = append(b.Knowledge, r.knowledge.written()...)
		b.Deliveries = append(b.Deliveries, r.deliveries.written()...)
	}
	return b
}

// SaveProject stages the project's settings as they stand at the commit.
func (l *Ledger) SaveProject() {
	l.appended.Project = &l.Project
	l.writes++
}

// Emit gives e the next number, and stages it.
func (l *Ledger) Emit(e record.Event) int64 {
	l.Project.Seq++
	e.Seq, e.CreatedAt = l.Project.Seq, l.Project.Now
	l.Events.Put(e)
	return e.Seq
}

// EventsAt returns those of the events that exist, in the order asked for.
func (l *Ledger) EventsAt(seqs []int64) []record.Event {
	seqs = lo.Filter(seqs, func(seq int64, _ int) bool { return seq <= l.Project.Seq })
	l.Events.load(seqs, func(ctx context.Context, seqs []int64) ([]record.Event, error) {
		return l.reader.Events(ctx, store.EventQuery{Seqs: seqs})
	})
	return lo.FilterMap(seqs, func(seq int64, _ int) (record.Event, bool) { return l.Events.Get(seq) })
}

// SaveToken stages a token.
func (l *Ledger) SaveToken(t record.Token) {
	l.appended.Tokens = append(l.appended.Tokens, t)
	l.writes++
}
