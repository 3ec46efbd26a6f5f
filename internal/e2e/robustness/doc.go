// Package robustness tests Charter's six promises under races and faults.
//
// Worker processes do mixed work on one store and report each call to the test,
// which kills them, crashes Postgres and fills the disk meanwhile. Package model
// then judges that history. The suite needs Linux; docs/promises.md explains it.
//
// Each worker has several agents, so some calls share a commit and others compete
// for the lock. A worker reports each call through a pipe before it makes it, when it
// gets a packet, and when the call ends, so the record is complete even if it is killed.
// The test then takes over its runs, and settles unanswered proposals by their keys.
// Each section holds one word that is never written twice, which shows who wrote
// what, and who had seen it.
//
// One packet in ten is dropped, and one in ten is acknowledged late, out of order,
// twice or never. Most leases last 5 ms. With a tracked folder, most kills fall in or
// just after a write of two files. To fill the disk, the test shrinks a tmpfs. If it may
// not mount one, or with -tmpfs=false, it limits SQLite's workers with RLIMIT_FSIZE,
// and leaves the disk of Postgres alone. Ctrl-C ends the work early, and still judges it.
package robustness
