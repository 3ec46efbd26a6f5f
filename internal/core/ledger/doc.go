// Package ledger is the only way from the rules to a store and a home.
//
// A [Ledger] is the project as one transaction sees it: cached reads, under the writes
// staged so far. A [DB] runs an [Operation] on one, first in a read transaction and then
// under the lock, where concurrent callers share a commit. A [Handle] does that for one run.
//
// It keeps records consistent with each other, as a version with its event and its
// links. It knows nothing of what a run has seen, and judges nothing.
package ledger
