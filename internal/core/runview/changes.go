package runview

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Differences are what became of all that concerns a run.
type Differences struct {
	// Changes are ordered by priority.
	Changes []Difference
	// Versions are the current ones of what the run has, relies on or missed.
	Versions map[string]int
	// Faults are the files that it relies on and that cannot be read.
	Faults []record.Document
}

// Changes returns how the project differs from what the run knows. It reads by key
// the documents that the run has or must have, and through the index those that
// changed since its position.
func (v *View) Changes() Differences {
	progress := v.Run.Progress
	named := lo.Compact(slices.Concat(v.NeverCutIDs(), progress.Owed, progress.Blocked, lo.Keys(v.Proposed), v.newlyRequired()))
	for k := range v.Knowledge.All() {
		if k.InFirstPacket || k.File.Owed || slices.ContainsFunc(k.Sightings, func(s record.Sighting) bool { return s.Via != record.ViaNotice }) {
			named = append(named, k.DocumentID)
		}
	}
	isNamed := lo.Keyify(named)
	docs := v.DocumentsByID(set.Sorted(named))
	docs = append(docs, v.ChangedSince(v.Position, func(id string) bool { return !lo.HasKey(isNamed, id) && v.mayConcern(id) })...)

	s := Differences{Versions: make(map[string]int, len(isNamed))}
	owed, blocked := lo.Keyify(progress.Owed), lo.Keyify(progress.Blocked)
	var suspects []record.Document
	for _, doc := range docs {
		if doc.Version > 0 && lo.HasKey(isNamed, doc.ID) {
			s.Versions[doc.ID] = doc.Version
		}
		if doc.Fault != "" && !v.ReliedOn(doc).Empty() {
			s.Faults = append(s.Faults, doc)
		}
		if lo.HasKey(owed, doc.ID) || lo.HasKey(blocked, doc.ID) || v.NeverCut(doc.ID, doc.Kind) != "" || !v.undisturbed(doc) {
			suspects = append(suspects, doc)
		}
	}
	v.Preload(suspects)
	for _, doc := range suspects {
		if c, differs := v.compare(doc, lo.HasKey(owed, doc.ID), lo.HasKey(blocked, doc.ID)); differs {
			s.Changes = append(s.Changes, c)
			if doc.Version > 0 {
				s.Versions[doc.ID] = doc.Version
			}
		}
	}
	s.Changes = append(s.Changes, v.fileDifferences()...)
	slices.SortStableFunc(s.Changes, func(a, b Difference) int {
		return cmp.Or(CompareRoles(a.Role, b.Role), cmp.Compare(b.Doc.Seq, a.Doc.Seq), ledger.CompareIDs(a.Doc, b.Doc))
	})
	return s
}

// newlyRequired lists the matches of the required subscriptions that the run's
// packets have not taken into account.
func (v *View) newlyRequired() []string {
	var ids []string
	for _, sub := range v.Subscribed {
		if sub.Required && !slices.Contains(v.Run.Progress.Required, sub.DocumentSelector) {
			ids = append(ids, ledger.DocumentIDs(v.Selected(sub.Selector))...)
		}
	}
	return ids
}

// mayConcern rules a path out by its name alone. Its kind may have been another.
func (v *View) mayConcern(id string) bool {
	if v.Knowledge.Has(id) {
		return true
	}
	may := func(s scope.Scope) bool { return s.Kind() != "" || s.Match(id, "") }
	return slices.ContainsFunc(v.Read, may) || slices.ContainsFunc(v.Write, may) ||
		slices.ContainsFunc(v.Subscribed, func(sub ActiveSubscription) bool { return may(sub.Selector) })
}

// undisturbed reports whether a document cannot have drifted, which is so for
// most: it is as at the run's start, and no other version was shown.
func (v *View) undisturbed(doc record.Document) bool {
	k := v.Known(doc.ID)
	return !k.File.Owed && doc.Seq <= v.Run.StartSeq && !slices.ContainsFunc(k.Sightings, func(s record.Sighting) bool { return s.Version != doc.Version })
}

// Preload reads in three queries what compare would read one by one.
func (v *View) Preload(docs []record.Document) {
	v.VersionsAt(lo.Reject(docs, func(d record.Document, _ int) bool { return v.Sighted(d.ID, v.SeenApartFromRebase).Whole }), v.Run.StartSeq)
	var keys []store.VersionKey
	var moved []record.Document
	for _, doc := range docs {
		if known := v.KnownVersion(doc, v.Seen); known.Version != doc.Version {
			keys, moved = append(keys, store.VersionKey{DocumentID: doc.ID, Number: known.Version}), append(moved, doc)
		}
	}
	v.LoadVersions(keys)
	var hashes []string
	for i, doc := range moved {
		old := v.Version(doc.ID, keys[i].Number)
		if old.SHA256 != doc.SHA256 && v.concerns(doc.ID, doc.Kind, old.Kind) {
			hashes = append(hashes, old.SHA256, doc.SHA256)
		}
	}
	v.LoadTexts(hashes)
}

// concerns reports whether any change to the path could matter to the run.
func (v *View) concerns(id string, kinds ...string) bool {
	return v.Knowledge.Has(id) || v.Proposed[id] || !v.Declared(id, kinds...).Union(v.Write.In(id)).Empty() ||
		slices.ContainsFunc(v.Subscribed, func(sub ActiveSubscription) bool { return region.Matches(sub.Selector, id, kinds) })
}

// KindsOf returns a document's kind, and those that the run may take it to have.
func (v *View) KindsOf(doc record.Document) []string {
	numbers := []int{v.KnownVersion(doc, v.SeenApartFromRebase).Version, v.KnownVersion(doc, v.Told).Version}
	for _, s := range v.Known(doc.ID).Sightings {
		if !s.Arrived() && s.Version > numbers[0] {
			numbers = append(numbers, s.Version)
		}
	}
	return append(lo.Map(lo.Without(numbers, doc.Version), func(n, _ int) string { return v.Version(doc.ID, n).Kind }), doc.Kind)
}

// compare works out how one path concerns the run, and whether it differs there.
func (v *View) compare(doc record.Document, owed, blocked bool) (Difference, bool) {
	kinds := v.KindsOf(doc)
	if !owed && !blocked && !v.concerns(doc.ID, kinds...) {
		return Difference{}, false
	}
	apartFromRebase, seen, told := v.Drift(doc, v.SeenApartFromRebase), v.Drift(doc, v.Seen), v.Drift(doc, v.Told)
	inContext := v.Sighted(doc.ID, v.InContext)
	lacking := doc.Exists() && !inContext.Whole

	c, concern := v.Classify(doc, kinds, Drifts{apartFromRebase, seen, told}, lo.Ternary(owed, seen.From, inContext).Given())
	c.Role = v.NeverCut(doc.ID, doc.Kind)
	c.Missing = (c.Role != "" || v.Known(doc.ID).File.Owed) && lacking
	c.Declared, c.Assumption = c.Declared || c.Missing, c.Assumption || c.Missing
	c.Owed = (owed || blocked) && lacking || blocked && seen.hits(region.Region{Whole: true})
	if !c.Owed && (!c.BearsOnVerdict() || !c.Missing && !v.Proposed[doc.ID] && v.homeIsAway(doc.ID)) {
		return c, false
	}

	switch {
	case c.Declared:
		c.Drift = apartFromRebase
	case !c.Assumption && !c.InWriteScope && !c.Given && !c.Owed:
		c.Drift = told
	}
	if !concern.Whole && !c.Owed && !c.Missing {
		c.Focus = c.Drift.within(concern)
	}
	if !c.stakes.Whole && (c.Assumption || c.InWriteScope) {
		c.Stops = c.Drift.within(c.stakes)
	}
	c.Role = cmp.Or(c.Role, c.ordinaryRole(blocked))
	if s, ok := slices.Concat(v.Read, v.Write).First(doc.ID, kinds...); ok {
		c.Selector = s.String()
	} else if len(c.Subscribed) > 0 {
		c.Selector = c.Subscribed[0].DocumentSelector
	}
	c.Describe()
	return c, true
}
