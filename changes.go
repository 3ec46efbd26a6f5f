package charter

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
	"github.com/charter/charter/internal/scope"
)

// A change is a path that is not as a run knows it, with all that a verdict or
// a refresh needs to know of that.
type change struct {
	Change
	doc   Document
	drift drift
	role  Role
	// types are all the event types that the change amounts to.
	types []string

	// declared says that it breaks an assumption which a rebase does not clear.
	declared bool
	given    bool
	// subscribed are the run's subscriptions that it concerns.
	subscribed []interest
	// owed says that a packet or a refusal has promised the run this path.
	owed bool
	// selector is the scope through which it concerns the run, if any.
	selector string
	// focus are the spans that concern the run, if not the whole document does.
	focus []markdown.Key
}

// bearsOnVerdict is false for a path that is merely owed.
func (c change) bearsOnVerdict() bool {
	return c.Assumption || c.InWriteScope || c.given || len(c.subscribed) > 0 || len(c.drift.touches) > 0 && !c.drift.touched
}

// A survey is what became of all that concerns a run.
type survey struct {
	// changes are ordered by priority.
	changes []change
	// versions are the current ones of what the run has, relies on or missed.
	versions map[string]int
	// faults are the files that it relies on and that cannot be read.
	faults []Document
}

// survey reads by key the documents that the run has or must have, and through
// the index those that changed since its position.
func (v *viewpoint) survey() survey {
	progress := v.run.Progress
	named := lo.Compact(slices.Concat(
		v.consumer.Prompts, v.project.Mandatory, []string{v.run.WorkItemID},
		progress.Owed, progress.Blocked, lo.Keys(v.proposed), v.newlyRequired(),
	))
	for k := range v.knowledge.all() {
		if k.InFirstPacket || k.File.Owed || slices.ContainsFunc(k.Sightings, func(s Sighting) bool { return s.Via != ViaNotice }) {
			named = append(named, k.DocumentID)
		}
	}
	isNamed := lo.Keyify(named)
	docs := v.documentsByID(sortedUnion(named))
	docs = append(docs, v.changedSince(v.position, func(d Document) bool { return !lo.HasKey(isNamed, d.ID) && v.mayConcern(d.ID) })...)

	s := survey{versions: make(map[string]int, len(isNamed))}
	owed, blocked := lo.Keyify(progress.Owed), lo.Keyify(progress.Blocked)
	var suspects []Document
	for _, doc := range docs {
		if doc.Version > 0 && lo.HasKey(isNamed, doc.ID) {
			s.versions[doc.ID] = doc.Version
		}
		if doc.Fault != "" && !v.reliedOn(doc).empty() {
			s.faults = append(s.faults, doc)
		}
		if lo.HasKey(owed, doc.ID) || lo.HasKey(blocked, doc.ID) || v.neverCut(doc.ID, doc.Kind) != "" || !v.undisturbed(doc) {
			suspects = append(suspects, doc)
		}
	}
	v.preload(suspects)
	for _, doc := range suspects {
		if c, differs := v.compare(doc, lo.HasKey(owed, doc.ID), lo.HasKey(blocked, doc.ID)); differs {
			s.changes = append(s.changes, c)
			if doc.Version > 0 {
				s.versions[doc.ID] = doc.Version
			}
		}
	}
	slices.SortFunc(s.changes, func(a, b change) int {
		return cmp.Or(compareRoles(a.role, b.role), cmp.Compare(b.doc.Seq, a.doc.Seq), compareIDs(a.doc, b.doc))
	})
	return s
}

// newlyRequired lists the matches of the required subscriptions that the run's
// packets have not taken into account.
func (v *viewpoint) newlyRequired() []string {
	var ids []string
	for _, in := range v.interests {
		if in.Required && !slices.Contains(v.run.Progress.Required, in.DocumentSelector) {
			ids = append(ids, documentIDs(v.selected(in.selector))...)
		}
	}
	return ids
}

func documentIDs(docs []Document) []string {
	return lo.Map(docs, func(d Document, _ int) string { return d.ID })
}

// mayConcern rules a path out by its name alone. Its kind may have been another.
func (v *viewpoint) mayConcern(id string) bool {
	if _, known := v.knowledge.get(id); known {
		return true
	}
	may := func(s scope.Scope) bool { return s.Kind() != "" || s.Match(id, "") }
	return slices.ContainsFunc(v.read, may) || slices.ContainsFunc(v.write, may) ||
		slices.ContainsFunc(v.interests, func(in interest) bool { return may(in.selector) })
}

// undisturbed reports whether a document cannot have drifted, which is so for
// most: it is as at the run's start, and no other version was shown.
func (v *viewpoint) undisturbed(doc Document) bool {
	k := v.known(doc.ID)
	return !k.File.Owed && doc.Seq <= v.run.StartSeq && !slices.ContainsFunc(k.Sightings, func(s Sighting) bool { return s.Version != doc.Version })
}

// preload reads in three queries what compare would read one by one.
func (v *viewpoint) preload(docs []Document) {
	v.versionsAt(lo.Reject(docs, func(d Document, _ int) bool { return v.sighted(d.ID, v.considered).whole }), v.run.StartSeq)
	var keys []VersionKey
	var moved []Document
	for _, doc := range docs {
		if p := v.picture(doc, v.seen); p.version != doc.Version {
			keys, moved = append(keys, VersionKey{doc.ID, p.version}), append(moved, doc)
		}
	}
	v.loadVersions(keys)
	var hashes []string
	for i, doc := range moved {
		old := v.version(doc.ID, keys[i].Number)
		if old.SHA256 != doc.SHA256 && v.concerns(doc.ID, doc.Kind, old.Kind) {
			hashes = append(hashes, old.SHA256, doc.SHA256)
		}
	}
	v.loadTexts(hashes)
}

// concerns reports whether any change to the path could matter to the run.
func (v *viewpoint) concerns(id string, kinds ...string) bool {
	_, known := v.knowledge.get(id)
	return known || v.proposed[id] || !v.declared(id, kinds...).union(v.write.in(id)).empty() ||
		slices.ContainsFunc(v.interests, func(in interest) bool { return matches(in.selector, id, kinds) })
}

// kindsOf returns a document's kind, and those that the run may take it to have.
func (v *viewpoint) kindsOf(doc Document) []string {
	numbers := []int{v.picture(doc, v.considered).version, v.picture(doc, v.told).version}
	for _, s := range v.known(doc.ID).Sightings {
		if !s.arrived() && s.Version > numbers[0] {
			numbers = append(numbers, s.Version)
		}
	}
	return append(lo.Map(lo.Without(numbers, doc.Version), func(n, _ int) string { return v.version(doc.ID, n).Kind }), doc.Kind)
}

// compare works out how one path concerns the run, and whether it differs there.
func (v *viewpoint) compare(doc Document, owed, blocked bool) (change, bool) {
	kinds := v.kindsOf(doc)
	if !owed && !blocked && !v.concerns(doc.ID, kinds...) {
		return change{}, false
	}
	considered, seen, told := v.drift(doc, v.considered), v.drift(doc, v.seen), v.drift(doc, v.told)
	held := v.sighted(doc.ID, v.held)
	lacking := doc.Exists() && !held.whole

	c, concern := v.bearing(doc, kinds, drifts{considered, seen, told}, lo.Ternary(owed, seen.from, held).given())
	c.role = v.neverCut(doc.ID, doc.Kind)
	c.Missing = (c.role != "" || v.known(doc.ID).File.Owed) && lacking
	c.declared, c.Assumption = c.declared || c.Missing, c.Assumption || c.Missing
	c.owed = (owed || blocked) && lacking || blocked && seen.hits(region{whole: true})
	if !c.bearsOnVerdict() && !c.owed {
		return c, false
	}

	switch {
	case c.declared:
		c.drift = considered
	case !c.Assumption && !c.InWriteScope && !c.given && !c.owed:
		c.drift = told
	}
	if !concern.whole && !c.owed && !c.Missing {
		c.focus = c.drift.within(concern)
	}
	c.role = cmp.Or(c.role, c.ordinaryRole(blocked))
	if s, ok := slices.Concat(v.read, v.write).first(doc.ID, kinds...); ok {
		c.selector = s.String()
	} else if len(c.subscribed) > 0 {
		c.selector = c.subscribed[0].DocumentSelector
	}
	c.describe()
	return c, true
}

func (c change) ordinaryRole(blocked bool) Role {
	switch {
	case c.Assumption, blocked:
		return RoleReliedOn
	case c.InWriteScope:
		return RoleInScope
	case c.owed:
		return RoleAttached
	case len(c.subscribed) == 0, c.given:
		return RoleGiven
	}
	return RoleSubscribed
}

func (c *change) describe() {
	d, doc := c.drift, c.doc
	c.DocumentID, c.OldVersion, c.NewVersion, c.Spans = doc.ID, d.from.version, doc.Version, spanNames(d.spans)
	if d.edited() {
		c.types = append(c.types, versionEventType(doc.Kind, d.existence != doc.Exists(), doc.Exists()))
	}
	if d.superseded {
		c.SupersededBy = doc.SupersededBy()
		c.types = append(c.types, supersessionEventType(doc.Kind, len(c.SupersededBy) == 0))
	}
	if len(d.touches) > 0 {
		c.types = append(c.types, EventTouched)
		if !d.touched {
			c.TouchedIn = lo.Uniq(lo.Map(d.touches, func(t Touch, _ int) string { return cmp.Or(t.Branch, t.Worktree) }))
		}
	}
	c.Type = lo.FirstOrEmpty(c.types)
}

// addEvents says who caused each change, going back up to limit versions.
func (l *ledger) addEvents(changes []change, limit int) {
	l.loadVersions(lo.FlatMap(changes, func(c change, _ int) []VersionKey { return recentVersions(c.doc, c.OldVersion, limit) }))
	causes := lo.Map(changes, func(c change, _ int) []int64 {
		var seqs []int64
		if c.drift.edited() {
			seqs = l.versionSeqs(recentVersions(c.doc, c.OldVersion, limit))
		}
		for _, s := range c.doc.Supersessions {
			if c.drift.superseded && s.Seq > c.drift.from.seq {
				seqs = append(seqs, s.Seq)
			}
		}
		for _, t := range c.drift.touches {
			seqs = append(seqs, t.Seq)
		}
		slices.Sort(seqs)
		return seqs
	})
	l.eventsAt(lo.Flatten(causes))
	for i := range changes {
		changes[i].Events = l.eventsAt(causes[i])
	}
}
