// Package model judges a recorded history by Charter's six promises.
//
// It takes only types from Charter. The store's log says in which order things
// happened; the model checks that order against what clients saw, and works out
// for itself what each run knew and which verdict it deserved.
package model

import (
	"fmt"
	"sort"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A Promise is one of the six.
type Promise string

// The promises.
const (
	NoLostUpdate      Promise = "no lost update"
	NoStaleTruth      Promise = "no stale truth"
	NoNeedlessRefusal Promise = "no needless refusal"
	HonestManifests   Promise = "honest manifests"
	NoGaps            Promise = "no gaps"
	NothingThrownAway Promise = "nothing is thrown away"
)

// A Rule is one check, and the promise that it serves.
type Rule struct {
	Promise Promise
	Name    string
}

// The rules.
var (
	// Overwrite holds if every word that a version replaces was in the text that its
	// writer worked from, and no colliding write was accepted.
	Overwrite = Rule{NoLostUpdate, "overwrite"}
	// Order holds if the reads and writes of each document are linearizable.
	Order = Rule{NoLostUpdate, "order"}

	// Assumption holds if at an acceptance, each section that the run relied on is as it
	// was last delivered, and nobody has touched a path without the run seeing that.
	Assumption = Rule{NoStaleTruth, "assumption"}
	// Fence holds if no run was accepted after its claim had lapsed and another had taken it.
	Fence = Rule{NoStaleTruth, "fence"}
	// Exclusion holds if nothing was written outside a write scope, nothing was taken or
	// changed while another run had claimed it, and claims are linearizable.
	Exclusion = Rule{NoStaleTruth, "exclusion"}

	// Cause holds if the model finds the cause of each finding, at that point in the log.
	Cause = Rule{NoNeedlessRefusal, "cause"}
	// WayOut holds if the remedy fits the cause, and a refresh brings all that stops the run.
	WayOut = Rule{NoNeedlessRefusal, "way out"}

	// Contents holds if each packet has the versions and events that its manifest lists,
	// all from one read transaction.
	Contents = Rule{HonestManifests, "contents"}
	// Omissions holds if each document that was asked for is given, or listed with a reason.
	Omissions = Rule{HonestManifests, "omissions"}
	// Chain holds if each packet and manifest is stored as delivered, and their hashes link up.
	Chain = Rule{HonestManifests, "chain"}

	// Sequence holds if events and versions count from 1, and name each other.
	Sequence = Rule{NoGaps, "sequence"}
	// Watcher holds if a watcher got exactly the log, across kills and reconnects.
	Watcher = Rule{NoGaps, "watcher"}
	// Cursor holds if a subscription resumes only where an acknowledged packet left off.
	Cursor = Rule{NoGaps, "cursor"}
	// Subscriber holds if packets tell of each subscribed change, or say that they skip it.
	Subscriber = Rule{NoGaps, "subscriber"}

	// Kept holds if each answered write, verdict, acknowledgement and refused text is stored.
	Kept = Rule{NothingThrownAway, "kept"}
	// Once holds if a repeated key gets its first verdict, and no version comes from a call
	// that failed or was refused.
	Once = Rule{NothingThrownAway, "once"}
	// Intact holds if Verify finds nothing, a tracked folder's files equal its documents,
	// and no call was told that its run or its data is missing.
	Intact = Rule{NothingThrownAway, "intact"}
)

// Violations describe each breach of a rule.
type Violations map[Rule][]string

// Check returns the rules that h breaks.
func Check(h History) Violations {
	w := index(h)
	w.checkIntact()
	// The other checks find their way by these numbers.
	if w.checkSequence(); len(w.found[Sequence]) > 0 {
		return w.found
	}
	w.checkWatchers()
	w.checkCursors()
	w.checkVersions()
	w.checkPersons()
	w.checkOrder()
	w.replayClaims()
	w.checkClaimOrder()
	w.checkChains()
	for _, calls := range w.calls {
		w.follow(calls)
	}
	return w.found
}

// A world is a history with its indexes.
type world struct {
	History
	found Violations

	calls      map[string][]*Call // by run
	events     map[string][]charter.Event
	verdicts   map[string][]charter.Verdict
	manifests  map[string][]charter.Manifest
	leases     map[string]time.Duration
	subscribed map[string][]charter.Subscription // by consumer
	texts      map[string]string                 // by hash
	versions   map[string][]charter.Version      // by path, from version 1
	touches    map[string][]charter.Event
	tenures    map[string][]tenure
	packets    map[store.StepKey]record.PacketText
	arrivals   map[store.StepKey]bool
	// writers are the calls that may have made a version, by summary.
	writers map[string]*Call
}

func index(h History) *world {
	st := h.Store
	w := &world{
		History: h, found: Violations{}, tenures: map[string][]tenure{}, writers: map[string]*Call{},
		calls:      lo.GroupBy(h.Calls, func(c *Call) string { return c.Run }),
		events:     lo.GroupBy(st.Events, func(e charter.Event) string { return e.RunID }),
		verdicts:   lo.GroupBy(st.Verdicts, func(v charter.Verdict) string { return v.RunID }),
		manifests:  lo.GroupBy(st.Manifests, func(m charter.Manifest) string { return m.RequestID }),
		leases:     lo.Associate(st.Runs, func(r charter.RunState) (string, time.Duration) { return r.ID, r.Lease }),
		subscribed: lo.GroupBy(st.Subscriptions, func(s charter.Subscription) string { return s.ConsumerID }),
		texts:      lo.Associate(st.Texts, func(t record.Text) (string, string) { return t.SHA256, t.Body }),
		versions:   lo.GroupBy(st.Versions, func(v charter.Version) string { return v.DocumentID }),
		touches: lo.GroupBy(lo.Filter(st.Events, func(e charter.Event, _ int) bool { return e.Type == charter.EventTouched }),
			func(e charter.Event) string { return e.DocumentID }),
		packets: lo.KeyBy(st.Packets, func(p record.PacketText) store.StepKey { return store.StepKey{RunID: p.RunID, Step: p.Step} }),
		arrivals: lo.Associate(st.Deliveries, func(d record.Delivery) (store.StepKey, bool) {
			return store.StepKey{RunID: d.RunID, Step: d.Step}, !d.AcknowledgedAt.IsZero()
		}),
	}
	delete(w.calls, "")
	for _, c := range h.Calls {
		if len(c.Edits) > 0 && (c.Outcome == Done || c.Outcome == Unknown) && w.writers[c.Summary()] == nil {
			w.writers[c.Summary()] = c
		}
	}
	return w
}

// require records a breach unless ok, and returns ok.
func (w *world) require(ok bool, rule Rule, format string, args ...any) bool {
	if !ok {
		w.found[rule] = append(w.found[rule], fmt.Sprintf(format, args...))
	}
	return ok
}

// versionAt returns the version that a document had after an event.
func (w *world) versionAt(id string, seq int64) int {
	versions := w.versions[id]
	return sort.Search(len(versions), func(i int) bool { return versions[i].Seq > seq })
}

// text is empty for a version that the store lacks.
func (w *world) text(id string, version int) string {
	if version < 1 || version > len(w.versions[id]) {
		return ""
	}
	return w.texts[w.versions[id][version-1].SHA256]
}

func (w *world) tokens(id string, version int) Tokens { return Parse(w.text(id, version)) }

// lastUpTo returns the last of events at or before seq, or a zero one.
func lastUpTo(events []charter.Event, seq int64) charter.Event {
	return lo.LastOrEmpty(events[:sort.Search(len(events), func(i int) bool { return events[i].Seq > seq })])
}
