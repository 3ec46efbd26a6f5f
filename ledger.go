package charter

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"
)

// A ledger is the project as one transaction sees it: the store's records,
// cached, under the writes staged so far. Rules work on a ledger and never on
// the store, so the same rule can be tried in a snapshot and then run again,
// cheaply, under the lock.
//
// Like a bufio.Scanner it keeps its first error. Reads then return nothing, and
// whatever a rule made of that is discarded.
type ledger struct {
	ctx    context.Context
	reader Reader
	home   Home
	locked bool
	err    error

	project Project

	documents     *table[string, Document]
	versions      *table[VersionKey, Version]
	events        *table[int64, Event]
	consumers     *table[string, Consumer]
	subscriptions *table[string, Subscription]
	runs          *table[string, RunState]
	claims        *table[ClaimKey, Claim]
	records       map[string]*runRecords
	memo          memo

	// What the tables are known to hold all of.
	answered     map[string]bool // document queries
	changedAfter int64           // documents
	subscribers  map[string]bool // subscriptions, by consumer
	claimants    map[string]bool // claims, by run
	claimsAfter  *time.Time      // claims, by expiry

	// appended holds the staged records that no rule reads back.
	appended Batch
	writes   int
	// targets are the versions that staged writes were reconciled with.
	targets  map[string]int
	homeward []HomeWrite
	// beforeCommit is a host's callback.
	beforeCommit func(context.Context) error
}

// runRecords are one run's own records. They hold for as long as the run's
// revision does.
type runRecords struct {
	knowledge  *table[string, Knowledge]
	complete   bool // knowledge holds every record
	deliveries *table[StepKey, Delivery]
	spent      *table[string, Verdict] // by key
}

func (c *Charter) openLedger(ctx context.Context, r Reader) (*ledger, error) {
	project, err := r.Project(ctx)
	l := &ledger{
		ctx: ctx, reader: r, home: c.home, project: project, memo: newMemo(), records: map[string]*runRecords{}, targets: map[string]int{},
		answered: map[string]bool{}, changedAfter: project.Seq, subscribers: map[string]bool{}, claimants: map[string]bool{},
	}
	l.documents = newTable(l, func(d Document) string { return d.ID })
	l.versions = newTable(l, func(v Version) VersionKey { return VersionKey{v.DocumentID, v.Number} })
	l.events = newTable(l, func(e Event) int64 { return e.Seq })
	l.consumers = newTable(l, func(c Consumer) string { return c.ID })
	l.subscriptions = newTable(l, func(s Subscription) string { return s.ID })
	l.runs = newTable(l, func(r RunState) string { return r.ID })
	l.claims = newTable(l, Claim.key)
	return l, err
}

func (l *ledger) fail(err error) { l.err = cmp.Or(l.err, err) }

// fetch asks the store, unless the ledger has failed already.
func fetch[Q, V any](l *ledger, q Q, query func(context.Context, Q) ([]V, error)) []V {
	if l.err != nil {
		return nil
	}
	rows, err := query(l.ctx, q)
	l.fail(err)
	return rows
}

// adopt starts a locked ledger from what the rehearsals read in their snapshots. A
// few queries then bring all of it up to date, however many rehearsals there are.
func (l *ledger) adopt(rehearsals []*ledger) {
	var runs, consumers, subscribers, claimants []string
	oldest, claims := l.project.Seq, false
	for _, d := range rehearsals {
		l.documents.adopt(d.documents)
		l.versions.adopt(d.versions)
		l.events.adopt(d.events)
		l.memo.adopt(d.memo)
		maps.Copy(l.answered, d.answered)
		oldest, l.changedAfter = min(oldest, d.snapshotSeq()), min(l.changedAfter, d.changedAfter)

		runs = slices.AppendSeq(runs, maps.Keys(d.runs.asked))
		consumers = slices.AppendSeq(consumers, maps.Keys(d.consumers.asked))
		subscribers = slices.AppendSeq(subscribers, maps.Keys(d.subscribers))
		claimants = slices.AppendSeq(claimants, maps.Keys(d.claimants))
		claims = claims || d.claimsAfter != nil
	}
	// Every change to a document raises its Seq, so this query finds all that
	// the rehearsals have wrong or lack.
	if oldest < l.project.Seq {
		l.documents.absorb(fetch(l, DocumentQuery{ChangedAfter: oldest}, l.reader.Documents))
	}
	l.loadRuns(runs)
	l.consumers.load(consumers, l.reader.Consumers)
	l.loadSubscriptions(subscribers)
	if claims {
		l.loadClaims(claimants, l.project.Now)
	}
	for _, d := range rehearsals {
		for id, theirs := range d.records {
			then, ok := d.runs.stored[id]
			if ours := l.recordsOf(id); ok && then.Progress.Revision == l.runs.stored[id].Progress.Revision {
				ours.knowledge.adopt(theirs.knowledge)
				ours.deliveries.adopt(theirs.deliveries)
				ours.spent.adopt(theirs.spent)
				ours.complete = ours.complete || theirs.complete
			}
		}
	}
}

// snapshotSeq is the last event that the store held, staged ones aside.
func (l *ledger) snapshotSeq() int64 { return l.project.Seq - int64(len(l.events.staged)) }

// batch returns all that was staged.
func (l *ledger) batch() Batch {
	b := l.appended
	b.Texts = lo.UniqBy(b.Texts, func(t Text) string { return t.SHA256 })
	b.Events = lo.Values(l.events.staged)
	slices.SortFunc(b.Events, func(a, b Event) int { return cmp.Compare(a.Seq, b.Seq) })
	b.Versions = lo.Values(l.versions.staged)
	b.Documents = lo.Values(l.documents.staged)
	b.Consumers = lo.Values(l.consumers.staged)
	b.Subscriptions, b.Remove.Subscriptions = lo.Values(l.subscriptions.staged), lo.Keys(l.subscriptions.removed)
	b.Runs = lo.Values(l.runs.staged)
	b.Claims, b.Remove.Claims = lo.Values(l.claims.staged), lo.Keys(l.claims.removed)
	for _, r := range l.records {
		b.Knowledge = slices.AppendSeq(b.Knowledge, maps.Values(r.knowledge.staged))
		b.Deliveries = slices.AppendSeq(b.Deliveries, maps.Values(r.deliveries.staged))
	}
	return b
}

// saveProject stages the project's settings as they stand at the commit.
func (l *ledger) saveProject() {
	l.appended.Project = &l.project
	l.writes++
}

// emit gives e the next number, and stages it.
func (l *ledger) emit(e Event) int64 {
	l.project.Seq++
	e.Seq, e.CreatedAt = l.project.Seq, l.project.Now
	l.events.put(e)
	return e.Seq
}

// eventsAt returns those of the events that exist, in the order asked for.
func (l *ledger) eventsAt(seqs []int64) []Event {
	seqs = lo.Filter(seqs, func(seq int64, _ int) bool { return seq <= l.project.Seq })
	l.events.load(seqs, func(ctx context.Context, seqs []int64) ([]Event, error) {
		return l.reader.Events(ctx, EventQuery{Seqs: seqs})
	})
	return lo.FilterMap(seqs, func(seq int64, _ int) (Event, bool) { return l.events.get(seq) })
}

func (l *ledger) loadSubscriptions(consumerIDs []string) {
	unknown := lo.Uniq(lo.Reject(consumerIDs, func(id string, _ int) bool { return l.subscribers[id] }))
	if len(unknown) == 0 {
		return
	}
	l.subscriptions.absorb(fetch(l, unknown, l.reader.Subscriptions))
	for _, id := range unknown {
		l.subscribers[id] = true
	}
}

// subscriptionsOf returns a consumer's subscriptions, ordered by selector.
func (l *ledger) subscriptionsOf(consumerID string) []Subscription {
	l.loadSubscriptions([]string{consumerID})
	subs := lo.Filter(slices.Collect(l.subscriptions.all()), func(s Subscription, _ int) bool { return s.ConsumerID == consumerID })
	slices.SortFunc(subs, compareSubscriptions)
	return subs
}

func (l *ledger) loadClaims(runIDs []string, expiringAfter time.Time) {
	unknown := lo.Uniq(lo.Reject(runIDs, func(id string, _ int) bool { return l.claimants[id] }))
	covered := l.claimsAfter != nil && !l.claimsAfter.After(expiringAfter)
	if covered && len(unknown) == 0 {
		return
	}
	l.claims.absorb(fetch(l, unknown, func(ctx context.Context, runIDs []string) ([]Claim, error) {
		return l.reader.Claims(ctx, runIDs, expiringAfter)
	}))
	if !covered {
		l.claimsAfter = &expiringAfter
	}
	for _, id := range unknown {
		l.claimants[id] = true
	}
}

func (l *ledger) loadRuns(ids []string) {
	l.runs.load(ids, func(ctx context.Context, ids []string) ([]RunState, error) {
		return l.reader.Runs(ctx, RunQuery{IDs: ids})
	})
}

func (l *ledger) run(id string) (RunState, error) {
	l.loadRuns([]string{id})
	run, ok := l.runs.get(id)
	if !ok {
		return run, unknownRun(id)
	}
	return run, nil
}

// saveRun must follow every change to a run's records.
func (l *ledger) saveRun(run *RunState) {
	run.Progress.Revision++
	l.runs.put(*run)
}

func (l *ledger) recordsOf(runID string) *runRecords {
	if l.records[runID] == nil {
		l.records[runID] = &runRecords{
			knowledge:  newTable(l, func(k Knowledge) string { return k.DocumentID }),
			deliveries: newTable(l, func(d Delivery) StepKey { return StepKey{d.RunID, d.Step} }),
			spent:      newTable(l, func(v Verdict) string { return v.Key }),
		}
	}
	return l.records[runID]
}

func (l *ledger) knowledgeOf(runID string) *table[string, Knowledge] {
	r := l.recordsOf(runID)
	if !r.complete {
		r.knowledge.absorb(fetch(l, runID, l.reader.Knowledge))
		r.complete = true
	}
	return r.knowledge
}

func (l *ledger) knowledgeAbout(runID, id string) Knowledge {
	k, _ := l.knowledgeOf(runID).get(id)
	k.RunID, k.DocumentID = runID, id
	return k
}

func (l *ledger) delivery(runID string, step int) Delivery {
	key, deliveries := StepKey{runID, step}, l.recordsOf(runID).deliveries
	deliveries.load([]StepKey{key}, l.reader.Deliveries)
	d, ok := deliveries.get(key)
	if !ok {
		l.fail(damaged("run %s lacks its delivery %d", runID, step))
	}
	return d
}

// spentKey returns the verdict that spent a run's key.
func (l *ledger) spentKey(runID, key string) (Verdict, bool) {
	spent := l.recordsOf(runID).spent
	spent.load([]string{key}, func(ctx context.Context, _ []string) ([]Verdict, error) {
		return l.reader.Verdicts(ctx, VerdictQuery{RunID: runID, Key: key})
	})
	return spent.get(key)
}
