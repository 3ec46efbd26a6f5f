package store

import (
	"context"
	"time"

	"github.com/charter/charter/store/record"
)

// A Store keeps one project's records. It holds no rule: it reads what it is
// asked for and writes what it is given. Package store/storetest checks an
// implementation.
type Store interface {
	// View calls fn in one read transaction, which holds every Update that
	// has returned. It waits for no writer and delays none. It may call fn
	// again after a lost connection.
	View(ctx context.Context, fn func(context.Context, Reader) error) error

	// Update calls fn at most once, under the project's write lock, which
	// excludes every other Update in any process. If fn returns nil, its writes
	// are on disk when Update returns; otherwise none of them happen. The lock
	// lasts until fn returns, even if ctx ends first.
	Update(ctx context.Context, fn func(context.Context, Tx) error) error

	// Wait returns once the log holds an event after seq. It may return early.
	Wait(ctx context.Context, seq int64) error

	Close() error
}

// A Reader reads records within one transaction. Keys that match nothing are
// left out of a result, and results are in no order unless a method says so.
// Any number of keys may be asked for at once. In a query, a nil list is not
// set, and an empty one matches nothing.
type Reader interface {
	Project(ctx context.Context) (record.Project, error)

	// Documents returns the matches ordered by the bytes of their ids.
	Documents(ctx context.Context, q DocumentQuery) ([]record.Document, error)
	Paths(ctx context.Context, q PathQuery) (PathList, error)
	Versions(ctx context.Context, keys []VersionKey) ([]record.Version, error)
	Texts(ctx context.Context, sha256s []string) ([]record.Text, error)
	// Events returns the matches ordered by Seq.
	Events(ctx context.Context, q EventQuery) ([]record.Event, error)

	// Consumers, Subscriptions and Tokens return all records if given no ids.
	Consumers(ctx context.Context, ids []string) ([]record.Consumer, error)
	Subscriptions(ctx context.Context, consumerIDs []string) ([]record.Subscription, error)
	Tokens(ctx context.Context, ids []string) ([]record.Token, error)

	// Runs returns the matches newest first: by CreatedAt, then ID, descending.
	Runs(ctx context.Context, q RunQuery) ([]record.RunState, error)
	Knowledge(ctx context.Context, runID string) ([]record.Knowledge, error)
	Manifests(ctx context.Context, keys []StepKey) ([]record.Manifest, error)
	Packets(ctx context.Context, keys []StepKey) ([]record.PacketText, error)
	Deliveries(ctx context.Context, keys []StepKey) ([]record.Delivery, error)
	// Verdicts returns the matches ordered by Number.
	Verdicts(ctx context.Context, q VerdictQuery) ([]record.Verdict, error)
	Claims(ctx context.Context, q ClaimQuery) ([]record.Claim, error)

	// Scan passes every record to fn, in batches of bounded size, kind by kind
	// in the order of the fields of [Batch] and within a kind by key. While it
	// runs, fn may use the Reader.
	Scan(ctx context.Context, fn func(Batch) error) error
}

// A Tx is a [Reader] that can also write, and that reads its own writes.
type Tx interface {
	Reader
	Write(ctx context.Context, b Batch) error
}

// A Batch is a set of records. Writing one adds each record, or replaces the
// one with the same key; no key occurs twice. Versions, events and manifests
// never change, so writing one whose key exists is an error. Times are in UTC,
// in whole microseconds. A string that the store cannot keep exactly is refused
// with [record.ErrInvalid], never altered.
type Batch struct {
	Project       *record.Project       `json:"project,omitempty"`
	Texts         []record.Text         `json:"texts,omitempty"`
	Events        []record.Event        `json:"events,omitempty"`
	Versions      []record.Version      `json:"versions,omitempty"`
	Documents     []record.Document     `json:"documents,omitempty"`
	Consumers     []record.Consumer     `json:"consumers,omitempty"`
	Subscriptions []record.Subscription `json:"subscriptions,omitempty"`
	Tokens        []record.Token        `json:"tokens,omitempty"`
	Runs          []record.RunState     `json:"runs,omitempty"`
	Knowledge     []record.Knowledge    `json:"knowledge,omitempty"`
	Manifests     []record.Manifest     `json:"manifests,omitempty"`
	Packets       []record.PacketText   `json:"packets,omitempty"`
	Deliveries    []record.Delivery     `json:"deliveries,omitempty"`
	Verdicts      []record.Verdict      `json:"verdicts,omitempty"`
	Claims        []record.Claim        `json:"claims,omitempty"`

	Remove Removal `json:"-"`
	// NewRuns are those of which the store has no records yet. A store may ignore it.
	NewRuns []string `json:"-"`
}

// A Removal names the records that a [Batch] deletes.
type Removal struct {
	Subscriptions []string
	Claims        []record.ClaimKey
	Packets       []StepKey
	Texts         []string // by hash; none is that of a version
	// Runs go with their knowledge, manifests, packets, deliveries, verdicts
	// and claims.
	Runs []string
}

// A DocumentQuery matches the documents for which every field that is set
// holds. Deleted documents and paths that were only touched match too.
type DocumentQuery struct {
	IDs          []string
	FoldedIDs    []string // see [record.Document.FoldedID]
	Names        []string // LinkNames holds one of these
	Superseding  []string // SupersessionKeys holds one of these
	DependingOn  []string // DependencyKeys holds one of these
	Prefix       string   // of the id
	Prefixes     []string // one of these is a prefix of the id
	Extension    string   // of the id, as in ".md", and it IsPresent; answered through an index
	Kind         string
	Plans        bool // it has a Basis; answered through an index
	Work         WorkFilter
	ChangedAfter int64  // Seq is greater; answered through an index
	After        string // the id is greater
	Limit        int
	OnlyIDs      bool // a store may leave the other fields empty
}

// A PathQuery matches the documents for which [record.Document.IsPresent] holds, by
// the ends of their ids. A Suffix with an extension is answered through an index.
type PathQuery struct {
	Prefix, Suffix string
	Limit          int
}

// A PathList counts all of a query's matches, and has the first of their ids, ordered by bytes.
type PathList struct {
	Count int
	IDs   []string
}

// A WorkFilter matches documents by the State of their [record.Work], through an index.
type WorkFilter int

// The filters. The zero one matches every document.
const (
	Items   WorkFilter = iota + 1 // it has a state
	NoItems                       // it has none
	// ReadyItems also orders the matches by their Rank, before their ids. It is
	// given only with Prefix and Limit.
	ReadyItems
)

// An EventQuery matches the events for which every field that is set holds.
type EventQuery struct {
	Seqs         []int64
	After        int64
	Before       int64
	SkipVersions bool // only events whose NewVersion is 0
	Newest       bool // the last matches, in descending order
	Limit        int
}

// A RunQuery matches the runs for which every field that is set holds.
type RunQuery struct {
	IDs        []string
	IDPrefix   string
	ConsumerID string
	Phase      record.Phase
	Session    string
	NoSession  bool // only those with no Session
	Key        string
	Worktree   string
	IdleSince  time.Time // if set, only those for which record.RunState.IsIdleSince holds
	After      string    // the id of a run; only those that follow it in the order
	Limit      int
}

// A VerdictQuery matches one run's verdicts.
type VerdictQuery struct {
	RunID        string
	From         int    // the least Number
	Key          string // if set, only the verdict that spent it
	WithProposal bool   // otherwise Proposal is left empty
	Limit        int
}

// A ClaimQuery sets one of its fields.
type ClaimQuery struct {
	RunIDs []string
	// Near matches the claims whose [record.Claim.Ends] meet one of these, through
	// an index. It may match others too.
	Near []record.Ends
	// ExpiringAfter matches those that have no TakenBy, and expire later. It applies,
	// even if zero, when no other field is set.
	ExpiringAfter time.Time
}

// A VersionKey names a version.
type VersionKey struct {
	DocumentID string
	Number     int
}

// A StepKey names one delivery to a run, with its manifest and its packet.
type StepKey struct {
	RunID string
	Step  int
}
