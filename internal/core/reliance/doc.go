// Package reliance says what a run relied on in a form that needs no store, so that it
// can travel in a commit and be checked in another clone. It changes nothing.
package reliance
