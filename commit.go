package charter

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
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
	maxBatch     = 256
)

var errMoved = errors.New("charter: prepare again")

// snapshot runs fn on the store as it is.
func (c *Charter) snapshot(ctx context.Context, fn func(*ledger) error) error {
	return c.store.View(ctx, func(ctx context.Context, r Reader) error {
		l, err := c.openLedger(ctx, r, false)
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
	importing := &job{ctx: ctx, op: operation{apply: c.importHome}, draft: behind}
	if c.commit(ctx, []*job{importing}); importing.err != nil {
		return importing.err
	}
	return c.snapshot(ctx, fn)
}

// update commits op. One that fails, or stages nothing, never takes the lock.
func (c *Charter) update(ctx context.Context, op operation) error {
	prepare := lo.Ternary(op.blind, c.snapshot, c.view)
	for attempt, homeMoved := 1, false; ; attempt++ {
		j := &job{ctx: ctx, op: op, patient: attempt <= patientAttempts, importFirst: homeMoved, done: make(chan struct{})}
		err := prepare(ctx, func(l *ledger) error {
			j.draft = l
			return op.apply(l)
		})
		if err != nil || j.draft.writes == 0 {
			return err
		}
		if op.alone || !op.blind && len(j.draft.project.Tracked) > 0 {
			c.commit(ctx, []*job{j})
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
	ctx         context.Context
	op          operation
	draft       *ledger
	patient     bool
	importFirst bool
	err         error
	done        chan struct{}
}

// moved reports whether a document that the job writes has changed since it
// was prepared.
func (j *job) moved(l *ledger) bool {
	return lo.SomeBy(lo.Entries(j.draft.targets), func(t lo.Entry[string, int]) bool { return l.document(t.Key).Version != t.Value })
}

// commit runs jobs in one transaction, and leaves each its error.
func (c *Charter) commit(ctx context.Context, jobs []*job) {
	var settle func(committed bool)
	err := c.store.Update(ctx, func(ctx context.Context, tx Tx) error {
		l, err := c.openLedger(ctx, tx, true)
		if err != nil {
			return err
		}
		if err := c.stage(l, jobs); err != nil || l.writes == 0 {
			return err
		}
		if err := tx.Write(ctx, l.batch()); err != nil {
			return err
		}
		if l.beforeCommit != nil {
			if err := l.beforeCommit(ctx); err != nil {
				return err
			}
		}
		settle, err = c.writeHome(l)
		return err
	})
	if settle != nil {
		settle(err == nil)
	}
	if err != nil {
		// A job's own error may rest on what an earlier one staged, so it falls
		// with the transaction, unless it is what brought that down.
		var spoiled spoiledError
		for _, j := range jobs {
			switch {
			case !errors.As(err, &spoiled):
				j.err = err
			case spoiled.by != j:
				j.err = errMoved
			}
		}
	}
}

// spoiledError undoes a transaction in which a job failed after it had staged
// writes. The other jobs try again.
type spoiledError struct{ by *job }

func (e spoiledError) Error() string { return e.by.err.Error() }

func (c *Charter) stage(l *ledger, jobs []*job) error {
	l.adopt(lo.Map(jobs, func(j *job, _ int) *ledger { return j.draft }))
	if lo.SomeBy(jobs, func(j *job) bool { return j.importFirst }) {
		if err := c.importHome(l); err != nil {
			return cmp.Or(l.err, err)
		}
	}
	for _, j := range jobs {
		if j.patient && j.moved(l) {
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

// A commitQueue lets concurrent callers share a commit: those who arrive during
// one are served together by the next.
type commitQueue struct {
	mu      sync.Mutex
	waiting []*job
	serving bool
}

func (q *commitQueue) await(c *Charter, j *job) {
	q.mu.Lock()
	q.waiting = append(q.waiting, j)
	if !q.serving {
		q.serving = true
		go q.serve(c)
	}
	q.mu.Unlock()

	select {
	case <-j.done:
	case <-j.ctx.Done():
		if q.withdraw(j) {
			j.err = j.ctx.Err()
			return
		}
		<-j.done // It may be committing, and the caller has to learn of that.
	}
}

func (q *commitQueue) withdraw(j *job) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.Index(q.waiting, j)
	if i >= 0 {
		q.waiting = slices.Delete(q.waiting, i, i+1)
	}
	return i >= 0
}

func (q *commitQueue) next() []*job {
	q.mu.Lock()
	defer q.mu.Unlock()
	n := min(len(q.waiting), maxBatch)
	jobs := slices.Clone(q.waiting[:n])
	q.waiting = slices.Delete(q.waiting, 0, n)
	q.serving = n > 0
	return jobs
}

func (q *commitQueue) serve(c *Charter) {
	for jobs := q.next(); len(jobs) > 0; jobs = q.next() {
		ctx, release := whileAnyWaits(jobs)
		c.commit(ctx, jobs)
		release()
		for _, j := range jobs {
			close(j.done)
		}
	}
}

// whileAnyWaits returns a context that ends once those of all the jobs have.
func whileAnyWaits(jobs []*job) (ctx context.Context, release func()) {
	if len(jobs) == 1 {
		return jobs[0].ctx, func() {}
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(jobs[0].ctx))
	var gone atomic.Int64
	stops := lo.Map(jobs, func(j *job, _ int) func() bool {
		return context.AfterFunc(j.ctx, func() {
			if gone.Add(1) == int64(len(jobs)) {
				cancel()
			}
		})
	})
	return ctx, func() {
		for _, stop := range stops {
			stop()
		}
		cancel()
	}
}
