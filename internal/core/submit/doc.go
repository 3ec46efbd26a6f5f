// Package submit sets a proposal, or a person's edit, against the current text. It
// gathers the evidence for the judge, and then applies the writes or keeps the refusal.
// It also rebases a refused proposal, and makes a patch of one.
package submit
