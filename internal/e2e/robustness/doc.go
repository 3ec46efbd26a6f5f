// Package robustness tests Charter's six promises under races and faults.
//
// Worker processes do mixed work on one store and report each call to the test,
// which kills them, crashes Postgres and fills the disk meanwhile. Package model
// then judges that history. The suite needs Linux; docs/promises.md explains it.
package robustness
