package model

import (
	"math"
	"strings"

	"github.com/anishathalye/porcupine"
	"github.com/samber/lo"

	"github.com/charter/charter"
)

func (w *world) checkIntact() {
	w.require(len(w.Damage) == 0, Intact, "Verify found %q", w.Damage)
	for _, c := range w.Calls {
		w.require(c.Outcome != Wrong, Intact, "%s %s failed, and no fault explains it: %s", c.Kind, c.ID, c.Error)
	}
	if w.Files == nil {
		return
	}
	for _, id := range lo.Union(lo.Keys(w.Files), lo.Keys(w.versions)) {
		text, exists := w.Files[id]
		w.require(exists && len(w.versions[id]) > 0 && text == w.text(id, len(w.versions[id])), Intact, "the file %s is not its document: %q", id, text)
	}
}

// checkVersions sets each version against the one before, and against what its
// writer had in hand.
func (w *world) checkVersions() {
	for id, versions := range w.versions {
		applied := map[string]bool{}
		for _, v := range versions[1:] {
			edit, found := lo.Find(lo.FromPtr(w.writers[v.Summary]).Edits, func(e Edit) bool { return e.Document == id })
			if !w.require(found && !applied[v.Summary], Once, "%s v%d comes from %q, which was refused, failed, or applied before", id, v.Number, v.Summary) {
				continue
			}
			applied[v.Summary] = true
			before, after := w.tokens(id, v.Number-1), w.tokens(id, v.Number)
			replaced := differing(before, after)
			w.require(replaced&differing(before, edit.From) == 0, Overwrite, "%s v%d replaces %v with %v, but its writer started from %v", id, v.Number, before, after, edit.From)
			edited := differing(edit.From, edit.To)
			w.require(edited&differing(after, edit.To) == 0 && replaced&^edited == 0, Kept, "%s v%d holds %v, which is not %v with the edit %v", id, v.Number, after, before, edit)
		}
	}
}

// checkPersons finds the gets and puts in the store.
func (w *world) checkPersons() {
	for _, c := range w.Calls {
		switch {
		case (c.Kind == Get || c.Kind == Put) && c.Outcome == Done:
			w.require(c.Text == w.text(c.Target, c.Version), Kept, "%s %s had %s v%d as %q, and the store has not", c.Kind, c.ID, c.Target, c.Version, c.Text)
		case c.Kind == Put && c.Outcome == Refused:
			w.require(c.Text == w.texts[c.Verdict.KeptAs], Kept, "the text of the refused put %s is gone", c.ID)
		}
	}
}

// An access is what one call says of a document's current version.
type access struct {
	// saw is that version or, if differs, is not. A write makes the next one.
	saw             int
	differs, writes bool
}

// register is a document: a version number that writes raise by one.
var register = porcupine.Model{
	Init: func() any { return 1 },
	Step: func(state, input, _ any) (bool, any) {
		version, a := state.(int), input.(access)
		return (version == a.saw) != a.differs, lo.Ternary(a.writes, version+1, version)
	},
}

// checkOrder checks that each document's reads and writes are linearizable.
func (w *world) checkOrder() {
	histories := map[string][]porcupine.Operation{}
	add := func(id string, c *Call, a access) {
		end := lo.Ternary(c.Outcome == Unknown, math.MaxInt64, c.End)
		histories[id] = append(histories[id], porcupine.Operation{Input: a, Call: c.Begin, Return: end})
	}
	for id, versions := range w.versions {
		for _, v := range versions[1:] {
			if c := w.writers[v.Summary]; c != nil {
				add(id, c, access{saw: lo.Ternary(c.Kind == Put, c.Base, v.Number-1), writes: true})
			}
		}
	}
	for _, c := range w.Calls {
		id, _, _ := strings.Cut(c.Target, "#")
		switch {
		case (c.Kind == Get && c.Base == 0 || c.Kind == Pull) && c.Outcome == Done:
			add(id, c, access{saw: c.Version})
		case c.Kind == Put && c.Outcome == Refused && c.Verdict.Status == charter.Conflict:
			add(id, c, access{saw: c.Base, differs: true})
		case c.Kind == Start && c.Packet != nil:
			for id, version := range c.Packet.Manifest.DocumentVersions {
				add(id, c, access{saw: version})
			}
		}
	}
	for id, history := range histories {
		w.require(porcupine.CheckOperations(register, decisive(history)), Order, "the reads and writes of %s are not linearizable", id)
	}
}

// decisive keeps, of the reads of each version, the one that ended first and the
// one that began last. A version is current for one stretch of time, so if those
// two fit, all do. Porcupine would try every subset of the reads that overlap.
func decisive(history []porcupine.Operation) (kept []porcupine.Operation) {
	for a, same := range lo.GroupBy(history, func(op porcupine.Operation) access { return op.Input.(access) }) {
		if !a.writes && !a.differs && len(same) > 2 {
			same = []porcupine.Operation{
				lo.MinBy(same, func(x, y porcupine.Operation) bool { return x.Return < y.Return }),
				lo.MaxBy(same, func(x, y porcupine.Operation) bool { return x.Call > y.Call }),
			}
		}
		kept = append(kept, same...)
	}
	return kept
}
