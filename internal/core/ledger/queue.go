package ledger

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/samber/lo"
)

// A commitQueue lets concurrent callers share a commit: those who arrive during
// one join it or, if it is being synced already, are served together by the next.
type commitQueue struct {
	mu      sync.Mutex
	waiting []*job
	serving bool
}

const maxBatch = 256

func (q *commitQueue) await(db *DB, j *job) {
	if !q.join(j) {
		defer q.handOn(db)
		db.commit([]*job{j}, q.latecomers)
		return
	}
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

// join queues j, unless no commit is under way. Its caller then makes one.
func (q *commitQueue) join(j *job) (queued bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if queued, q.serving = q.serving, true; queued {
		q.waiting = append(q.waiting, j)
	}
	return queued
}

func (q *commitQueue) handOn(db *DB) {
	if jobs := q.next(); len(jobs) > 0 {
		go q.serve(db, jobs)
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

// next returns the jobs for another commit. With none, the queue falls idle.
func (q *commitQueue) next() []*job {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.serving = len(q.waiting) > 0
	return q.take(maxBatch)
}

func (q *commitQueue) latecomers(most int) []*job {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.take(most)
}

func (q *commitQueue) take(most int) []*job {
	jobs := slices.Clone(lo.Slice(q.waiting, 0, most))
	q.waiting = slices.Delete(q.waiting, 0, len(jobs))
	return jobs
}

func (q *commitQueue) serve(db *DB, jobs []*job) {
	for ; len(jobs) > 0; jobs = q.next() {
		db.commit(jobs, q.latecomers)
	}
}

// whileAnyWaits returns a context with parent's values, that ends once those of
// all the jobs have.
func whileAnyWaits(parent context.Context, jobs []*job) (ctx context.Context, release func()) {
	if len(jobs) == 1 && parent.Done() == jobs[0].ctx.Done() {
		return parent, func() {}
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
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
