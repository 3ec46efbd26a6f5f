// Package packet builds a run's packets from its view, and delivers them: a snapshot,
// a delta or a pulled read. It records each with its manifest, and only an acknowledgement
// moves what the run has seen. It changes no document.
package packet
