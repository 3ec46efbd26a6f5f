package charter

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/samber/lo"
)

// An operation is a change to the project, written once and run twice: first in
// a snapshot, where it does its parsing, hashing and merging, then under the
// lock, where it finds all that remembered and judges afresh.
type operation struct {
	// apply stages the change. It must give its results only through variables
	// that each call sets anew.
	apply func(*ledger) error
	// blind is for changes that do not depend on documents, and so work when a
	// home is out of reach.
	blind bool
	// alone keeps it out of a shared commit.
	alone bool
}

const (
	// patientAttempts is how often an operation whose target moved prepares
	// again outside the lock, before it does so inside.
	patientAttempts = 2
	// homeAttempts is how often a write is tried against a file that keeps changing.
	homeAttempts = 8
)

var errMoved = errors.New("charter: prepare again")

// snapshot runs fn on the store as it is.
func (c *Charter) snapshot(ctx context.Context, fn func(*ledger) error) error {
	return c.store.View(ctx, func(ctx context.Context, r Reader) error {
		l, err := c.openLedger(ctx, r)
		if err == nil {
			err = fn(l)
		}
		return cmp.Or(l.err, err)
	})
}

// view runs fn on a snapshot that holds what has changed at the home. If nothing
// has, that is the snapshot in which it looked.
func (c *Charter) view(ctx context.Context, fn func(*ledger) error) error {
	var behind *ledger
	err := c.snapshot(ctx, func(l *ledger) error {
		c.lastLook.Store(time.Now().UnixNano())
		if err := c.importHome(l); err != nil {
			return err
		}
		if behind = nil; l.writes > 0 {
			behind = l
			return nil
		}
		return fn(l)
	})
	if err != nil || behind == nil {
		return err
	}
	importing := &job{ctx: ctx, op: operation{apply: c.importHome}, rehearsal: behind, done: make(chan struct{})}
	if c.commitAlone(importing); importing.err != nil {
		return importing.err
	}
	return c.snapshot(ctx, fn)
}

// update commits op. One that fails or stages nothing never takes the lock.
func (c *Charter) update(ctx context.Context, op operation) error {
	prepare := lo.Ternary(op.blind, c.snapshot, c.view)
	for attempt, homeMoved := 1, false; ; attempt++ {
		j := &job{ctx: ctx, op: op, patient: attempt <= patientAttempts, importFirst: homeMoved, done: make(chan struct{})}
		err := prepare(ctx, func(l *ledger) error {
			j.rehearsal = l
			return op.apply(l)
		})
		if err != nil || j.rehearsal.writes == 0 {
			return err
		}
		if op.alone || !op.blind && len(j.rehearsal.project.Tracked) > 0 {
			c.commitAlone(j)
		} else {
			c.queue.await(c, j)
		}
		homeMoved = homeMoved || errors.Is(j.err, ErrHomeMoved)
		if again := errors.Is(j.err, errMoved) || errors.Is(j.err, ErrHomeMoved) && attempt < homeAttempts; !again {
			return j.err
		}
	}
}

// A job is one attempt at an operation.
type job struct {
	ctx context.Context
	op  operation
	// rehearsal is its run in a snapshot.
	rehearsal   *ledger
	patient     bool
	importFirst bool

	err  error
	done chan struct{}
}

// moved reports whether the job should prepare again: a document that it writes
// has changed since it did.
func (j *job) moved(l *ledger) bool {
	return j.patient && lo.SomeBy(lo.Entries(j.rehearsal.targets), func(t lo.Entry[string, int]) bool { return l.document(t.Key).Version != t.Value })
}

// commitAlone runs j in a transaction of its own.
func (c *Charter) commitAlone(j *job) { c.commit([]*job{j}, func(int) []*job { return nil }) }

// commit runs jobs in one transaction. Latecomers join it, a round at a time,
// until a round ends with none waiting. Each job is left done, with its error.
func (c *Charter) commit(jobs []*job, latecomers func(most int) []*job) {
	err, abandoned := errPanicked, false
	defer func() {
		for _, j := range jobs {
			j.finish(err, abandoned)
		}
	}()
	ctx, release := whileAnyWaits(jobs[0].ctx, jobs)
	defer release()

	var settle func(committed bool)
	err = c.store.Update(ctx, func(ctx context.Context, tx Tx) (err error) {
		for round := jobs; len(round) > 0; jobs = append(jobs, round...) {
			ctx, release := whileAnyWaits(ctx, round)
			settle, err = c.write(ctx, tx, round)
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

var errPanicked = errorf(ErrUnknownOutcome, "a call that shared this one's commit panicked; a retry with the same key settles it")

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
func (c *Charter) write(ctx context.Context, tx Tx, jobs []*job) (settle func(committed bool), err error) {
	l, err := c.openLedger(ctx, tx)
	if err != nil {
		return nil, err
	}
	l.locked = true
	if err := c.stage(l, jobs); err != nil {
		return nil, err
	}
	if l.writes > 0 {
		if err := tx.Write(ctx, l.batch()); err != nil {
			return nil, err
		}
	}
	if l.beforeCommit != nil {
		if err := l.beforeCommit(ctx); err != nil {
			return nil, err
		}
	}
	return c.writeHome(l)
}

// spoiledError undoes a transaction in which a job failed after it had staged
// writes. The other jobs try again.
type spoiledError struct{ by *job }

func (e spoiledError) Error() string { return e.by.err.Error() }

func (c *Charter) stage(l *ledger, jobs []*job) error {
	l.adopt(lo.Map(jobs, func(j *job, _ int) *ledger { return j.rehearsal }))
	if lo.SomeBy(jobs, func(j *job) bool { return j.importFirst }) {
		if err := c.importHome(l); err != nil {
			return cmp.Or(l.err, err)
		}
	}
	for _, j := range jobs {
		if j.moved(l) {
			j.err = errMoved
			continue
		}
		before := l.writes
		j.err = j.op.apply(l)
		if l.err == nil && j.err != nil && l.writes > before {
			return spoiledError{j}
		}
	}
	return l.err
}
