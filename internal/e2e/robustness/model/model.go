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
	Overwrite = Rule{NoLostUpdate, "overwrite"}
	Order     = Rule{NoLostUpdate, "order"}

	Assumption = Rule{NoStaleTruth, "assumption"}
	Fence      = Rule{NoStaleTruth, "fence"}
	Exclusion  = Rule{NoStaleTruth, "exclusion"}

	Cause  = Rule{NoNeedlessRefusal, "cause"}
	WayOut = Rule{NoNeedlessRefusal, "way out"}

	Contents  = Rule{HonestManifests, "contents"}
	Omissions = Rule{HonestManifests, "omissions"}
	Chain     = Rule{HonestManifests, "chain"}

	Sequence   = Rule{NoGaps, "sequence"}
	Watcher    = Rule{NoGaps, "watcher"}
	Cursor     = Rule{NoGaps, "cursor"}
	Subscriber = Rule{NoGaps, "subscriber"}

	Kept   = Rule{NothingThrownAway, "kept"}
	Once   = Rule{NothingThrownAway, "once"}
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
	packets    map[store.StepKey]string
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
		packets: lo.Associate(st.Packets, func(p record.PacketText) (store.StepKey, string) {
			return store.StepKey{RunID: p.RunID, Step: p.Step}, p.Text
		}),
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
