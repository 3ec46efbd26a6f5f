package charter

import (
	"maps"
	"sync"

	"github.com/samber/lo"
)

// A shelf keeps the ledger of the last commit. While the store bears that
// commit's stamp nobody else has written, so the next starts from all that it
// read and wrote. A run whose last proposal it holds is then cheap enough to judge
// under the lock alone, with no snapshot before.
type shelf struct {
	mu     sync.Mutex
	ledger *ledger
	// ready are those runs. It is a hint, and the commit decides.
	ready map[string]bool
	// lasted says that the last commit found the stamp of the one before.
	lasted bool
}

// Past these limits the shelf starts again.
const (
	maxShelvedRuns  = 2 * maxBatch
	maxShelvedRows  = 1 << 12 // of one kind, and of one run's knowledge
	maxShelvedBytes = 8 << 20 // of texts
)

// quickBytes bounds the text that a job with no rehearsal may go through, counted at
// each use. One that needs more is sent back to prepare outside the lock.
const quickBytes = 1 << 20

func (s *shelf) isReady(runID string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ready[runID]
}

// resume gives l what is on the shelf, if that still holds, and empties it. own
// is the stamp of l's transaction.
func (s *shelf) resume(l *ledger, own int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := s.ledger
	if s.ledger = nil; last == nil || last.project.Stamp != l.project.Stamp {
		s.ready, s.lasted = nil, false
		return
	}
	l.cache, s.lasted = last.cache, s.lasted || l.project.Stamp != own
}

// keep takes a ledger that has been written. If its commit fails, the store never
// bears its stamp.
func (s *shelf) keep(l *ledger, jobs []*job) {
	worthKeeping := l.project.Stamp != 0 && len(l.project.Tracked) == 0 && l.settle(jobs)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !worthKeeping {
		s.ready = nil
		return
	}
	s.ledger = &ledger{project: l.project, cache: l.cache}
	if s.ready == nil {
		s.ready = map[string]bool{}
	}
	maps.DeleteFunc(s.ready, func(id string, _ bool) bool { return l.records[id] == nil })
	for _, j := range jobs {
		// Beside other processes that write, the shelf would seldom hold.
		if id := j.op.proposer; id != "" && j.err == nil {
			s.ready[id] = s.lasted && j.textBytes <= quickBytes
		}
	}
}

// settle takes what was staged as stored, and reports whether the result is small
// enough to keep.
func (l *ledger) settle(jobs []*job) bool {
	// Other operations hand records to their callers, who may alter them.
	if lo.SomeBy(jobs, func(j *job) bool { return j.op.proposer == "" }) {
		l.forgetSettings()
		for id := range l.runs.staged {
			l.forgetRun(id)
		}
	}
	for id, run := range l.runs.staged {
		if run.Phase != Open {
			l.forgetRun(id)
		}
	}
	for id, r := range l.records {
		if r.knowledge.settle(); r.knowledge.size() > maxShelvedRows {
			l.forgetRun(id)
		}
		r.deliveries.clear()
		r.spent.clear()
	}
	l.documents.settle()
	l.versions.settle()
	l.runs.settle()
	l.consumers.settle()
	l.subscriptions.settle()
	l.claims.settle()
	l.events.clear()
	if l.versions.size() > maxShelvedRows {
		l.versions.clear()
	}
	l.memo.trim(l.homeward)
	return max(l.runs.size(), len(l.records)) <= maxShelvedRuns &&
		max(l.documents.size(), l.claims.size(), l.subscriptions.size(), len(l.answered)) <= maxShelvedRows
}

func (l *ledger) forgetRun(id string) {
	l.runs.forget(id)
	delete(l.records, id)
}

func (l *ledger) forgetSettings() {
	l.consumers.clear()
	l.subscriptions.clear()
	l.claims.clear()
	clear(l.subscribers)
	clear(l.claimants)
	l.claimsAfter = nil
}

// trim drops the texts that have been replaced, and what served only this commit.
func (m memo) trim(written []HomeWrite) {
	for _, w := range written {
		delete(m.texts, w.Replaces)
		delete(m.parsed, parseKey{w.Replaces, IsMarkdown(w.Version.DocumentID)})
	}
	clear(m.hashes)
	clear(m.merged)
	clear(m.diffs)
	clear(m.composed)
	size := 0
	for _, text := range m.texts {
		size += len(text)
	}
	if size > maxShelvedBytes || max(len(m.parsed), len(m.texts), len(m.numbers), len(m.scopes)) > maxShelvedRows {
		clear(m.texts)
		clear(m.parsed)
		clear(m.numbers)
		clear(m.scopes)
	}
}
