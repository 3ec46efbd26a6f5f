package model

import (
	"sort"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/samber/lo"

	"github.com/charter/charter"
)

// Lasting is a lease that no test outlives.
const Lasting = 1000 * time.Hour

// A tenure says who holds a path from one event on: a run, or nobody.
type tenure struct {
	seq int64
	run string
}

// tenuresUpTo returns the tenures of a path that began at or before seq.
func (w *world) tenuresUpTo(path string, seq int64) []tenure {
	all := w.tenures[path]
	return all[:sort.Search(len(all), func(i int) bool { return all[i].seq > seq })]
}

// replayClaims builds the tenures, and checks that nobody took or changed a
// path within its holder's lease. Each of the holder's events renews that.
func (w *world) replayClaims() {
	for _, e := range w.Store.Events {
		path := lo.CoalesceOrEmpty(e.Scope, e.DocumentID)
		if holder := lo.LastOrEmpty(w.tenures[path]).run; holder != "" && holder != e.RunID {
			expiry := lastUpTo(w.events[holder], e.Seq).CreatedAt.Add(w.leases[holder])
			w.require(!e.CreatedAt.Before(expiry), Exclusion, "event %d (%s %s) falls within the lease of run %s", e.Seq, e.Type, path, holder)
		}
		switch e.Type {
		case charter.EventClaimed:
			w.tenures[path] = append(w.tenures[path], tenure{e.Seq, e.RunID})
		case charter.EventReleased:
			w.tenures[path] = append(w.tenures[path], tenure{seq: e.Seq})
		}
	}
}

// lost reports whether, by seq, another run had taken the path from this one.
func (w *world) lost(run, path string, seq int64) bool {
	claim, _, claimed := lo.FindLastIndexOf(w.events[run], func(e charter.Event) bool { return e.Type == charter.EventClaimed && e.Seq <= seq })
	return claimed && lo.LastOrEmpty(w.tenuresUpTo(path, seq)).seq > claim.Seq
}

// A move is what one call did, or found, at a claimed path.
type move struct {
	kind moveKind
	run  string
}

type moveKind int

const (
	takes moveKind = iota
	mayTake
	leaves
	blocks
)

// lock is a path: one holder at most, who can be displaced if its lease is brief.
func (w *world) lock() porcupine.Model {
	model := porcupine.NondeterministicModel{
		Init: func() []any { return []any{""} },
		Step: func(state, input, _ any) (next []any) {
			holder, m := state.(string), input.(move)
			free := holder == "" || holder == m.run || w.leases[holder] < Lasting
			if free && (m.kind == takes || m.kind == mayTake) {
				next = append(next, m.run)
			}
			if m.kind == mayTake || m.kind == blocks && holder == m.run {
				next = append(next, holder)
			}
			if m.kind == leaves {
				next = append(next, lo.Ternary(holder == m.run, "", holder))
			}
			return next
		},
	}
	return model.ToModel()
}

// checkClaimOrder checks that grants, releases and the refusals that name a
// holder are linearizable.
func (w *world) checkClaimOrder() {
	histories, claimed := map[string][]porcupine.Operation{}, map[string]string{}
	for _, c := range w.Calls {
		add := func(path string, kind moveKind, run string) {
			histories[path] = append(histories[path], porcupine.Operation{Input: move{kind, run}, Call: c.Begin, Return: c.End})
		}
		for _, f := range lo.FromPtr(c.Verdict).Findings {
			if f.HeldBy != "" {
				add(f.DocumentID, blocks, f.HeldBy)
			}
		}
		if c.Kind == Claim {
			if claimed[c.Run] = c.Target; c.Tries > 1 {
				add(c.Target, mayTake, c.Run)
			}
			if c.Outcome == Done {
				add(c.Target, takes, c.Run)
			}
		}
		if path := claimed[c.Run]; path != "" && c.Outcome == Done && (c.Kind == Release || c.Kind == Cancel || lo.FromPtr(c.Proposal).Done) {
			add(path, leaves, c.Run)
		}
	}
	for path, history := range histories {
		w.require(porcupine.CheckOperations(w.lock(), history), Exclusion, "the claims of %s are not linearizable", path)
	}
}
