package charter

import (
	"context"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/inspect"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/submit"
	"github.com/charter/charter/store/record"
)

// A Document is the present state of one path. A path that runs have only
// touched, or whose file could never be read, has one too, at version 0.
type Document = record.Document

// A Version is one state of a document. It never changes. A deletion is a
// version too.
type Version = record.Version

// Provenance says who caused a version or an event, and why.
type Provenance = record.Provenance

// Authority is the right by which an actor acted.
type Authority = record.Authority

// The authorities.
const (
	ByPerson = record.ByPerson // an edit that passed the checks
	ByForce  = record.ByForce  // an edit that skipped them
	ByAgent  = record.ByAgent  // a run; the actor is its consumer
	ByImport = record.ByImport // a change found at the document's home
	ByHost   = record.ByHost   // an event that the host published
)

// An Edit is a person's write, made outside any run.
type Edit struct {
	DocumentID string
	// Text may be as a file was saved: see [Decode].
	Text   string
	Delete bool
	// Base is the version that the edit was made from, which must be the
	// current one. It is 0 for a new document.
	Base int
	// Force disregards Base and claims.
	Force   bool
	Actor   string
	Summary string
}

// Put applies a person's edit, and returns the document's version afterwards.
// The same text again makes no version. An edit from the wrong base, or in a
// run's claim, gets a [*RefusalError], and its text is kept.
func (c *Charter) Put(ctx context.Context, e Edit) (Version, error) {
	return submit.Put(ctx, c.db(), submit.Edit(e))
}

// Kept returns the text of a refused [Edit], by the KeptAs of its refusal.
func (c *Charter) Kept(ctx context.Context, keptAs string) (string, error) {
	return inspect.Kept(ctx, c.db(), keptAs)
}

// A Lookup names a text to read.
type Lookup struct {
	// Target is ID or ID#SPAN.
	Target string
	// Version is the current one if 0.
	Version int
	// Outline asks for only the fields and headings, or the declarations.
	Outline bool
}

// An Excerpt is the answer to a [Lookup].
type Excerpt = record.Excerpt

// Get reads a document or a span, for no run. A run reads with [Run.Pull].
func (c *Charter) Get(ctx context.Context, q Lookup) (Excerpt, error) {
	return inspect.Get(ctx, c.db(), ledger.Lookup(q))
}

// A Listing selects documents.
type Listing struct {
	// Selector is a scope or a kind; with none, all documents match.
	Selector string
	// Containing, if set, is a part of the id, in any case.
	Containing string
	// Deleted includes the deleted ones.
	Deleted bool
	// After is the last id of the previous page, and Limit a page's size.
	After string
	Limit int
}

// Documents lists documents by id, with the tracked files that cannot be read.
func (c *Charter) Documents(ctx context.Context, q Listing) ([]Document, error) {
	return inspect.Documents(ctx, c.db(), inspect.Listing(q))
}

// History returns a document's versions below before, newest first, and at
// most limit of them. Zero sets no bound for either.
func (c *Charter) History(ctx context.Context, id string, before, limit int) ([]Version, error) {
	return inspect.History(ctx, c.db(), id, before, limit)
}

// Diff compares two versions of a document. A to of 0 is the current version,
// and a from of 0 the one before to.
func (c *Charter) Diff(ctx context.Context, id string, from, to int) (Change, error) {
	return inspect.Diff(ctx, c.db(), id, from, to)
}

// CleanID returns a path as a document id: relative, with forward slashes, in
// Unicode NFC.
func CleanID(path string) (string, error) { return check.CleanID(path) }

// SplitTarget takes ID or ID#SPAN apart. The id is as from [CleanID].
func SplitTarget(target string) (id, span string, err error) { return check.SplitTarget(target) }

// ScopeOf returns the scope of just the document with this clean id, whatever
// characters it holds.
func ScopeOf(id string) string { return check.ScopeOf(id) }

// Matcher returns a function that reports whether a scope matches a document id
// or a path. It disregards any span, and takes no "kind:" selector.
func Matcher(pattern string) (func(id string) bool, error) { return check.Matcher(pattern) }

// Decode returns a file's content as Charter stores it: UTF-8 with LF line
// ends. It honours a byte-order mark (UTF-8, UTF-16) and changes nothing else.
// Every text that Charter takes goes through it.
func Decode(content []byte) (string, error) { return check.Decode(content) }

// EncodeLike returns a document's text as original was saved: with its
// byte-order mark, its encoding and its line ends.
func EncodeLike(document string, original []byte) []byte { return check.EncodeLike(document, original) }

// Validate returns the reason why a decoded text cannot be a document, if any.
func Validate(id, decoded string) error { return ledger.Validate(id, decoded) }
