package ledger

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// An Operation is a change to the project, written once and run twice: first as a
// rehearsal in a read transaction, where it does its parsing, hashing and merging,
// then under the lock, where it finds all that remembered and judges afresh.
type Operation struct {
	// Name, RunID and ConsumerID go into its [Report]. The name is that of the API's method.
	Name, RunID, ConsumerID string
	// Verdict is where Apply leaves one, if it does.
	Verdict *record.RunFreshness
	// Started is where a start leaves its run, which for a repeat is not that of RunID.
	Started *record.RunState
	// Routine is for upkeep that mostly finds nothing to do, and is then not reported.
	Routine bool

	// Apply stages the change. It must give its results only through variables
	// that each call sets anew.
	Apply func(*Ledger) error
	// SkipsHome is for changes that do not depend on documents, and so work when a
	// home is out of reach.
	SkipsHome bool
	// WritesNoFile is for changes that depend on documents, and change none. They share a commit even if files are tracked.
	WritesNoFile bool
	// Unrehearsed is for a change that is nearly sure to write, and has no work to do beforehand.
	Unrehearsed bool
	// Alone keeps it out of a shared commit.
	Alone bool
}

const (
	// patientAttempts is how often an operation whose target moved prepares
	// again outside the lock, before it does so inside.
	patientAttempts = 2
	// homeAttempts is how often a write is tried against a file that keeps changing.
	homeAttempts = 8
)

var errMoved = errors.New("charter: prepare again")

// Update commits op, and reports it. One that fails or stages nothing never takes the lock.
func (db *DB) Update(ctx context.Context, op Operation) error {
	return db.Measure(ctx, op, func(ctx context.Context) error { return db.Commit(ctx, op) })
}

// Commit is [DB.Update] with no report of its own, for use within [DB.Measure].
func (db *DB) Commit(ctx context.Context, op Operation) error {
	prepare := db.ReadCurrent
	if op.SkipsHome {
		prepare = db.Read
	}
	for attempt, homeMoved := 1, false; ; attempt++ {
		j := &job{ctx: ctx, op: op, patient: attempt <= patientAttempts, importFirst: homeMoved, done: make(chan struct{})}
		alone := op.Alone
		if !op.Unrehearsed {
			err := prepare(ctx, func(l *Ledger) error {
				j.rehearsal = l
				return op.Apply(l)
			})
			if err != nil || j.rehearsal.writes == 0 {
				return err
			}
			alone = alone || !op.SkipsHome && !op.WritesNoFile && len(j.rehearsal.Project.Tracked) > 0
		}
		db.run(j, alone)
		homeMoved = homeMoved || errors.Is(j.err, record.ErrHomeMoved)
		if again := errors.Is(j.err, errMoved) || errors.Is(j.err, record.ErrHomeMoved) && attempt < homeAttempts; !again {
			return j.err
		}
	}
}

// A job is one attempt at an operation.
type job struct {
	ctx context.Context
	op  Operation
	// rehearsal is its run in a read transaction, if it had one.
	rehearsal   *Ledger
	patient     bool
	importFirst bool

	// locked is when its turn under the lock came, if it did.
	locked time.Time
	err    error
	done   chan struct{}
}

// moved reports whether the job should prepare again: a document that it writes
// has changed since it did.
func (j *job) moved(l *Ledger) bool {
	if !j.patient || j.rehearsal == nil {
		return false
	}
	for id, version := range j.rehearsal.targets {
		if l.Document(id).Version != version {
			return true
		}
	}
	return false
}

// run returns once j is done, in a transaction of its own or in a shared one.
func (db *DB) run(j *job, alone bool) {
	asked := time.Now()
	if alone {
		db.commit([]*job{j}, func(int) []*job { return nil })
	} else {
		db.queue.await(db, j)
	}
	meterOf(j.ctx).waited(cmp.Or(j.locked, time.Now()).Sub(asked))
}

// commit runs jobs in one transaction. Latecomers join it, a round at a time,
// until a round ends with none waiting. Each job is left done, with its error.
func (db *DB) commit(jobs []*job, latecomers func(most int) []*job) {
	err, abandoned := errPanicked, false
	defer func() {
		for _, j := range jobs {
			j.finish(err, abandoned)
		}
	}()
	ctx, release := whileAnyWaits(jobs[0].ctx, jobs)
	defer release()

	var settle func(committed bool)
	err = db.Store.Update(ctx, func(ctx context.Context, tx store.Tx) (err error) {
		for round := jobs; len(round) > 0; jobs = append(jobs, round...) {
			for _, j := range round {
				j.locked = time.Now()
			}
			ctx, release := whileAnyWaits(ctx, round)
			settle, err = db.write(ctx, tx, round)
			abandoned = err != nil && errors.Is(err, ctx.Err())
			if release(); err != nil || settle != nil {
				return err
			}
			round = latecomers(maxBatch - len(jobs))
		}
		return nil
	})
	if settle != nil {
		settle(err == nil)
	}
}

var errPanicked = check.Errorf(record.ErrUnknownOutcome, "a call that shared this one's commit panicked; a retry with the same key settles it")

// finish takes the transaction's outcome. A job's own error may rest on what an
// earlier one staged, so it falls with the transaction, unless it is what brought
// that down. abandoned says that the callers of one round all gave up.
func (j *job) finish(err error, abandoned bool) {
	switch spoiled, isSpoiled := errors.AsType[spoiledError](err); {
	case err == nil, spoiled.by == j:
	case isSpoiled, abandoned:
		j.err = cmp.Or(j.ctx.Err(), errMoved)
	default:
		j.err = err
	}
	close(j.done)
}

// write judges jobs and writes what they stage. If that includes tracked files,
// settle has to be told the transaction's outcome.
func (db *DB) write(ctx context.Context, tx store.Tx, jobs []*job) (settle func(committed bool), err error) {
	l, err := db.openLedger(ctx, tx)
	if err != nil {
		return nil, err
	}
	l.Locked = true
	if err := db.stage(l, jobs); err != nil {
		return nil, err
	}
	if l.writes > 0 {
		if err := tx.Write(ctx, l.batch()); err != nil {
			return nil, err
		}
	}
	if l.BeforeCommit != nil {
		if err := l.BeforeCommit(ctx); err != nil {
			return nil, err
		}
	}
	return db.writeHome(l)
}

// spoiledError undoes a transaction in which a job failed after it had staged
// writes. The other jobs try again.
type spoiledError struct{ by *job }

func (e spoiledError) Error() string { return e.by.err.Error() }

func (db *DB) stage(l *Ledger, jobs []*job) error {
	l.adopt(lo.FilterMap(jobs, func(j *job, _ int) (*Ledger, bool) { return j.rehearsal, j.rehearsal != nil }),
		lo.FilterMap(jobs, func(j *job, _ int) (string, bool) { return j.op.RunID, j.op.Unrehearsed }))
	if l.Err != nil {
		return l.Err
	}
	if slices.ContainsFunc(jobs, func(j *job) bool { return j.importFirst }) {
		if err := db.importHome(l); err != nil {
			return cmp.Or(l.Err, err)
		}
	}
	for _, j := range jobs {
		if j.moved(l) {
			j.err = errMoved
			continue
		}
		before := l.writes
		j.err = j.op.Apply(l)
		if l.Err == nil && j.err != nil && l.writes > before {
			return spoiledError{j}
		}
	}
	return l.Err
}
