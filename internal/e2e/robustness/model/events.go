package model

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/charter/charter"
)

// checkSequence checks that events and versions count from 1, and name each other.
func (w *world) checkSequence() {
	announced := map[string]int{}
	for i, e := range w.Store.Events {
		if !w.require(e.Seq == int64(i+1), Sequence, "event %d follows event %d", e.Seq, i) {
			return
		}
		if e.NewVersion > 0 {
			announced[e.DocumentID]++
			w.require(e.NewVersion == announced[e.DocumentID] && e.NewVersion == w.versionAt(e.DocumentID, e.Seq), Sequence, "event %d announces %s v%d out of turn", e.Seq, e.DocumentID, e.NewVersion)
		}
	}
	for id, versions := range w.versions {
		w.require(len(versions) == announced[id], Sequence, "%s has %d versions, and %d events for them", id, len(versions), announced[id])
	}
	for _, v := range w.Store.Verdicts {
		w.require(lastUpTo(w.events[v.RunID], v.Seq).Seq == v.Seq && v.Seq > 0, Sequence, "verdict %d of run %s has no event", v.Number, v.RunID)
	}
}

// checkWatchers checks that each watcher got the log itself, from where it asked.
func (w *world) checkWatchers() {
	for _, c := range w.Calls {
		for i, e := range c.Events {
			seq := c.After + int64(i) + 1
			w.require(reflect.DeepEqual(e, lastUpTo(w.Store.Events, seq)) && e.Seq == seq, Watcher, "watch %s got %+v as event %d", c.ID, e, seq)
		}
	}
}

// checkCursors checks that a run takes up a subscription only where a packet
// that reached its consumer left off.
func (w *world) checkCursors() {
	type position struct {
		consumer string
		seq      int64
	}
	sent, reached := map[string]*charter.Manifest{}, map[position]int64{}
	for _, c := range w.Calls {
		m := sent[c.Target]
		if c.Packet != nil {
			if sent[c.Packet.Manifest.PacketID] = &c.Packet.Manifest; c.Fate == Arrives {
				m = &c.Packet.Manifest
			}
		}
		if m != nil {
			p := position{m.ConsumerID, m.Seq}
			reached[p] = min(cmp.Or(reached[p], c.Begin), c.Begin)
		}
	}
	for _, c := range w.Calls {
		if c.Kind != Start || c.Packet == nil {
			continue
		}
		for _, s := range w.subscribed[c.Request.Consumer] {
			cursor := c.Packet.Manifest.SubscriptionCursors[s.ID]
			at, ok := reached[position{s.ConsumerID, cursor}]
			w.require(cursor == s.Since || ok && (at <= c.End || c.Outcome == Unknown), Cursor, "run %s starts after event %d, but no packet had brought %s that far", c.Run, cursor, s.ConsumerID)
			w.checkNews(c.Packet.Manifest, s.DocumentSelector, cursor)
		}
	}
}

// checkNews checks that a first packet tells of each version since a cursor, or
// says that it skips them.
func (w *world) checkNews(m charter.Manifest, id string, cursor int64) {
	for _, note := range m.Notes {
		var from, to int64
		if _, err := fmt.Sscanf(note, "checkpoint: events %d to %d", &from, &to); err == nil && from <= cursor+1 {
			cursor = max(cursor, to)
		}
	}
	for _, v := range w.versions[id][w.versionAt(id, min(cursor, m.Seq)):w.versionAt(id, m.Seq)] {
		w.require(slices.Contains(m.EventIDs, v.Seq), Subscriber, "the first packet of run %s does not tell of event %d", m.RequestID, v.Seq)
	}
}
