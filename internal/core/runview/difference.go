package runview

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/region"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A Difference is a path that is not as a run knows it, with all that a verdict or
// a refresh needs to know of that.
type Difference struct {
	record.Change
	Doc   record.Document
	Drift Drift
	Role  record.Role
	// Types are all the event types that the change amounts to.
	Types []string

	// Declared says that it breaks an assumption which a rebase does not clear.
	Declared bool
	Given    bool
	// Subscribed are the run's subscriptions that it concerns.
	Subscribed []ActiveSubscription
	// Owed says that a packet or a refusal has promised the run this path.
	Owed bool
	// Selector is the scope through which it concerns the run, if any.
	Selector string
	// Focus are the spans that concern the run, if not the whole document does.
	Focus []markdown.Key
	// Stops are the changed spans that stop the run, if not any change to the document would.
	Stops []markdown.Key
	// stakes is the part that the run relies on or may write.
	stakes region.Region

	// File is set if a file differs, and not a document. Doc then has only its path and hash.
	File *FileText
	// Unseen are the spans that the run has read in the file, and that have changed in
	// substance. OnlyRead says that it relies on the path for no other reason.
	Unseen   []markdown.Key
	OnlyRead bool
}

// BearsOnVerdict is false for a path that is merely owed.
func (d Difference) BearsOnVerdict() bool {
	return d.Assumption || d.InWriteScope || d.Given || len(d.Subscribed) > 0 || len(d.Drift.touches) > 0 && !d.Drift.Touched || len(d.Drift.challenges) > 0
}

// Drifts are one path's drift, under each [Filter] that a verdict uses.
type Drifts struct{ ApartFromRebase, Seen, Told Drift }

// Classify sets a path's drifts against what the run relies on, may write, was
// given and subscribes to. It serves real changes and supposed ones alike.
// concern is the part of the path in which a change would matter.
func (v *View) Classify(doc record.Document, kinds []string, d Drifts, given region.Region) (c Difference, concern region.Region) {
	declared, acquired, written := v.Declared(doc.ID, kinds...), v.pulled(doc.ID), v.Write.In(doc.ID)
	written.Whole = written.Whole || len(v.Write) == 0 && v.Proposed[doc.ID]

	c = Difference{Doc: doc, Drift: d.Seen, Declared: d.ApartFromRebase.breaks(declared), Given: d.Seen.hits(given)}
	c.Assumption, c.InWriteScope = c.Declared || d.Seen.breaks(acquired), d.Seen.hits(written)
	if v.readsDocument(doc.ID) {
		read := v.FileRegion(doc.ID)
		v.weighRead(&c, d.Seen, read)
		acquired = acquired.Union(read)
	}
	c.stakes = declared.Union(acquired).Widened(d.Seen.Now).Union(written)
	concern = c.stakes.Union(d.Seen.From.Given())
	for _, sub := range v.Subscribed {
		if r := (region.Scopes{sub.Selector}).In(doc.ID, kinds...); doc.Seq > sub.Since && d.Told.hits(r) {
			c.Subscribed, concern = append(c.Subscribed, sub), concern.Union(r)
		}
	}
	return c, concern
}

func (d Difference) ordinaryRole(blocked bool) record.Role {
	switch {
	case d.Assumption, blocked:
		return record.RoleReliedOn
	case d.InWriteScope:
		return record.RoleInScope
	case d.Owed:
		return record.RoleAttached
	case len(d.Subscribed) == 0, d.Given:
		return record.RoleGiven
	}
	return record.RoleSubscribed
}

var roles = []record.Role{
	record.RolePrompt, record.RoleMandatory, record.RoleWorkItem, record.RoleReliedOn, record.RoleAttached,
	record.RoleInScope, record.RoleDependency, record.RoleGiven, record.RoleSubscribed,
}

// CompareRoles orders roles by priority, the highest first.
func CompareRoles(a, b record.Role) int { return slices.Index(roles, a) - slices.Index(roles, b) }

// Describe fills in the change and its types from the drift.
func (d *Difference) Describe() {
	drift, doc := d.Drift, d.Doc
	d.DocumentID, d.OldVersion, d.NewVersion, d.Spans = doc.ID, drift.From.Version, doc.Version, words.SpanNames(ledger.StopsFirst(drift.Spans, d.Stops))
	if drift.Edited() {
		d.Types = append(d.Types, ledger.VersionEventType(doc.Kind, drift.existence != doc.Exists(), doc.Exists()))
	}
	d.describeStanding()
	if len(drift.touches) > 0 {
		d.Types = append(d.Types, record.EventTouched)
		if !drift.Touched {
			d.TouchedIn = lo.Uniq(lo.Map(drift.touches, func(t record.Touch, _ int) string { return cmp.Or(t.Branch, t.Worktree) }))
		}
	}
	d.Type = lo.FirstOrEmpty(d.Types)
}

// AddEvents says who made each change, going back up to limit versions.
func AddEvents(l *ledger.Ledger, changes []Difference, limit int) {
	addEvents(l, changes, limit, func(c Difference) []int64 { return l.Causes(c.Doc, c.OldVersion, nil, limit) })
}

// AddCauses is [AddEvents] for a verdict. Where a change stops the run in some spans
// only, it passes over the edits to the others.
func AddCauses(l *ledger.Ledger, changes []Difference) {
	addEvents(l, changes, ledger.MaxChangeEvents, func(c Difference) []int64 { return l.Causes(c.Doc, c.OldVersion, c.Stops, ledger.MaxChangeEvents) })
}

func addEvents(l *ledger.Ledger, changes []Difference, limit int, edits func(Difference) []int64) {
	l.LoadVersions(lo.FlatMap(changes, func(c Difference, _ int) []store.VersionKey { return ledger.RecentVersions(c.Doc, c.OldVersion, limit) }))
	causes := lo.Map(changes, func(c Difference, _ int) []int64 {
		var seqs []int64
		if c.Drift.Edited() {
			seqs = edits(c)
		}
		for _, s := range c.Doc.Supersessions {
			if c.Drift.Superseded && s.Seq > c.Drift.From.Seq {
				seqs = append(seqs, s.Seq)
			}
		}
		for _, s := range c.Drift.challenges {
			seqs = append(seqs, s.Seq)
		}
		for _, t := range c.Drift.touches {
			seqs = append(seqs, t.Seq)
		}
		slices.Sort(seqs)
		return slices.Compact(seqs)
	})
	l.EventsAt(lo.Flatten(causes))
	for i := range changes {
		changes[i].Events = l.WithCommits(l.EventsAt(causes[i]))
	}
}
