// Package inspect answers an observer: documents, events, manifests, and where runs
// stand. It renews no claim, and moves nothing that a run has seen.
package inspect
