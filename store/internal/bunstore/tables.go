package bunstore

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/store/record"
)

// A table maps one kind of record to its rows.
type table[R any] struct {
	name string
	// keys is how many of the first columns make a record's key. They are the
	// primary key too, unless primaryKey names that.
	keys       int
	primaryKey string
	conflict   conflict
	columns    func(*R) []column
	// bulk, if rows can be large, is an expression for about how large.
	bulk string
	// steady are indexed columns that seldom change. SQLite rewrites the index of
	// every column that a statement sets, so it is first given one that leaves them.
	steady []string
	// lacks is the column that [table.without] took out.
	lacks string
}

// conflict says what becomes of a record whose key exists.
type conflict int

const (
	replace conflict = iota
	keep
	refuse
)

func names(columns []column) []string {
	return lo.Map(columns, func(c column, _ int) string { return c.name })
}

func (tb table[R]) keyList() string    { return tb.sql().keys }
func (tb table[R]) selectList() string { return tb.sql().selected }

// without is the table less one column, which reads then leave empty.
func (tb table[R]) without(name string) table[R] {
	all := tb.columns
	tb.lacks = name
	tb.columns = func(r *R) []column {
		return slices.DeleteFunc(all(r), func(c column) bool { return c.name == name })
	}
	return tb
}

func policy(p *record.Policy) []column {
	return []column{{"refuse_stale", &p.RefuseStale}, {"require_scopes", &p.RequireScopes}, {"idle_ns", (*int64)(&p.Idle)}}
}

func provenance(p *record.Provenance) []column {
	return []column{
		{"actor", &p.Actor}, {"authority", &p.Authority}, {"run_id", &p.RunID},
		{"summary", &p.Summary}, {"git_commit", &p.Commit}, {"stale", &p.Stale},
	}
}

var project = table[record.Project]{name: "project", keys: 1, columns: func(p *record.Project) []column {
	return append([]column{
		{"id", derived(func() string { return "project" })},
		{"mandatory", nested{&p.Mandatory}}, {"prompts", nested{&p.Prompts}}, {"tracked", nested{&p.Tracked}}, {"reread", &p.Reread},
		{"settings_file", nested{&p.SettingsFile}},
	}, policy(&p.Policy)...)
}}

var texts = table[storedText]{name: "texts", keys: 1, conflict: keep, bulk: "length(body) + full_size", columns: func(t *storedText) []column {
	return []column{{"sha256", &t.SHA256}, {"body", body{&t.Body}}, {"base", &t.base}, {"full_size", &t.fullSize}}
}}

var events = table[record.Event]{name: "events", keys: 1, conflict: refuse, columns: func(e *record.Event) []column {
	return append([]column{
		{"seq", &e.Seq}, {"type", &e.Type}, {"document_id", &e.DocumentID},
		{"old_version", &e.OldVersion}, {"new_version", &e.NewVersion},
		{"spans", nested{&e.Spans}}, {"scope", &e.Scope}, {"kept_as", &e.KeptAs}, {"created_at", at(&e.CreatedAt)},
	}, provenance(&e.Provenance)...)
}}

var versions = table[record.Version]{name: "versions", keys: 2, conflict: refuse, columns: func(v *record.Version) []column {
	return append([]column{
		{"document_id", &v.DocumentID}, {"number", &v.Number}, {"seq", &v.Seq}, {"deleted", &v.Deleted},
		{"sha256", &v.SHA256}, {"size", &v.Size}, {"kind", &v.Kind}, {"prior_commit_seq", &v.PriorCommitSeq}, {"created_at", at(&v.CreatedAt)},
	}, provenance(&v.Provenance)...)
}}

var documents = table[record.Document]{name: "documents", keys: 1, steady: append([]string{"made_by", "folded_id", "extension", "kind", "work_state", "work_rank"}, nameColumns...), columns: func(d *record.Document) []column {
	return []column{
		{"id", &d.ID}, {"folded_id", derived(func() string { return d.FoldedID() })}, {"version", &d.Version}, {"deleted", &d.Deleted},
		{"sha256", &d.SHA256}, {"size", &d.Size}, {"kind", &d.Kind}, {"name", &d.Name}, {"status", &d.Status},
		{"depends_on", nested{&d.DependsOn}}, {"supersedes", nested{&d.Supersedes}}, {"supersessions", nested{&d.Supersessions}},
		{"replaced_by", nested{&d.ReplacedBy}}, {"challenges", nested{&d.Challenges}}, {"front_matter_fault", &d.FrontMatterFault},
		linkName(d, 0), linkName(d, 1), linkName(d, 2), linkName(d, 3),
		{"extension", derived(func() string { return extensionOf(*d) })},
		{"uncommitted", &d.Uncommitted}, {"commit_seq", &d.CommitSeq},
		{"fault", &d.Fault}, {"touches", nested{&d.Touches}},
		{"basis", nested{&d.Basis}}, {"made_by", derived(func() string { return lo.FromPtr(d.Basis).RunID })},
		{"work_state", &d.Work.State}, {"work_priority", &d.Work.Priority}, {"work_attempts", &d.Work.Attempts}, {"work_rank", &d.Work.Rank},
		{"completed_by", &d.CompletedBy}, {"completed_seq", &d.CompletedSeq}, {"seq", &d.Seq},
	}
}}

// nameColumns hold a document's LinkNames. Unlike rows of links, they cost a new version nothing.
var nameColumns = []string{"link_name_1", "link_name_2", "link_name_3", "link_name_4"}

func linkName(d *record.Document, i int) column {
	return column{nameColumns[i], derived(func() string { return lo.NthOrEmpty(d.LinkNames(), i) })}
}

// A link is one of a document's DependencyKeys or SupersessionKeys.
type link struct {
	documentID string
	relation   string
	position   int
	target     string
}

// The relations of links.
const dependsOn, supersedes = "depends_on", "supersedes"

var links = table[link]{name: "links", keys: 3, conflict: refuse, columns: func(l *link) []column {
	return []column{{"document_id", &l.documentID}, {"relation", &l.relation}, {"position", &l.position}, {"target", &l.target}}
}}

var consumers = table[record.Consumer]{name: "consumers", keys: 1, columns: func(c *record.Consumer) []column {
	return append([]column{
		{"id", &c.ID}, {"prompts", nested{&c.Prompts}}, {"may_write", nested{&c.MayWrite}},
		{"created_at", at(&c.CreatedAt)}, {"updated_at", at(&c.UpdatedAt)},
	}, policy(&c.Policy)...)
}}

var subscriptions = table[record.Subscription]{name: "subscriptions", keys: 1, columns: func(s *record.Subscription) []column {
	return []column{
		{"id", &s.ID}, {"consumer_id", &s.ConsumerID}, {"selector", &s.DocumentSelector},
		{"event_types", nested{&s.EventTypes}}, {"mode", &s.DeliveryMode}, {"include", &s.Include},
		{"required", &s.Required}, {"budget_hint", &s.ContextBudgetHint}, {"since_seq", &s.Since}, {"cursor_seq", &s.Cursor},
		{"created_at", at(&s.CreatedAt)}, {"updated_at", at(&s.UpdatedAt)},
	}
}}

var tokens = table[record.Token]{name: "tokens", keys: 1, columns: func(t *record.Token) []column {
	return []column{
		{"id", &t.ID}, {"name", &t.Name}, {"role", &t.Role}, {"consumer_id", &t.ConsumerID}, {"sha256", &t.SHA256},
		{"created_at", at(&t.CreatedAt)}, {"revoked_at", maybeAt(&t.RevokedAt)},
	}
}}

var runs = table[record.RunState]{name: "runs", keys: 1, steady: []string{"consumer_id", "phase", "session", "start_key", "created_at"}, bulk: "length(CAST(progress AS text))", columns: func(r *record.RunState) []column {
	return []column{
		{"id", &r.ID}, {"consumer_id", &r.ConsumerID}, {"adapter", &r.Adapter}, {"mode", &r.Mode}, {"phase", &r.Phase},
		{"worktree", &r.Worktree}, {"branch", &r.Branch}, {"session", &r.Session}, {"parent_id", &r.Parent}, {"continues_id", &r.Continues},
		{"work_item_id", &r.WorkItemID}, {"source_events", nested{&r.SourceEventIDs}}, {"attached", nested{&r.Attach}},
		{"read_scopes", nested{&r.Read}}, {"write_scopes", nested{&r.Write}}, {"lease_ns", (*int64)(&r.Lease)}, {"budget", &r.Budget},
		{"status", &r.Status}, {"stale", &r.Stale}, {"report", &r.Report}, {"start_seq", &r.StartSeq}, {"end_seq", &r.EndSeq},
		{"created_at", at(&r.CreatedAt)}, {"ended_at", maybeAt(&r.EndedAt)}, {"progress", nested{&r.Progress}},
		{"ends_when_idle", &r.EndsWhenIdle}, {"active_at", maybeAt(&r.ActiveAt)}, {"edited_at", maybeAt(&r.EditedAt)}, {"start_key", &r.Key},
	}
}}

var knowledge = table[record.Knowledge]{name: "knowledge", keys: 2, columns: func(k *record.Knowledge) []column {
	return []column{
		{"run_id", &k.RunID}, {"document_id", &k.DocumentID}, {"sightings", sightings{&k.Sightings}},
		{"in_first_packet", &k.InFirstPacket}, {"pulled", nested{&k.Pulled}},
		{"own_version", &k.OwnVersion}, {"own_sha256", &k.OwnSHA256}, {"file", nested{&k.File}},
	}
}}

// A manifest is hashed as JSON, so its body is the whole of it. The other
// columns repeat what a host is likely to search by.
var manifests = table[record.Manifest]{name: "manifests", keys: 2, conflict: refuse, bulk: "length(CAST(body AS text))", columns: func(m *record.Manifest) []column {
	return []column{
		{"run_id", &m.RequestID}, {"step", &m.Step}, {"id", &m.ID}, {"via", &m.Via}, {"seq", &m.Seq},
		{"sha256", &m.ManifestSHA256}, {"created_at", at(&m.CreatedAt)}, {"body", nested{m}},
	}
}}

var packets = table[record.PacketText]{name: "packets", keys: 2, bulk: "length(body)", columns: func(p *record.PacketText) []column {
	return []column{{"run_id", &p.RunID}, {"step", &p.Step}, {"body", packed{&p.Text}}, {"quotes", nested{&p.Quotes}}}
}}

var deliveries = table[record.Delivery]{name: "deliveries", keys: 2, columns: func(d *record.Delivery) []column {
	return []column{
		{"run_id", &d.RunID}, {"step", &d.Step}, {"position", &d.Position}, {"cursors", nested{&d.Cursors}},
		{"outlines", nested{&d.Outlines}}, {"drafts", nested{&d.ToldOnce}}, {"acknowledged_at", maybeAt(&d.AcknowledgedAt)},
		{"given", nested{&d.Given}}, {"runner", &d.Runner},
	}
}}

var verdicts = table[record.Verdict]{
	name: "verdicts", keys: 2,
	bulk: "coalesce(length(CAST(proposal AS text)), 0) + coalesce(length(CAST(freshness AS text)), 0)",
	columns: func(v *record.Verdict) []column {
		return []column{
			{"run_id", &v.RunID}, {"number", &v.Number}, {"seq", &v.Seq}, {"status", derived(func() string { return string(v.Freshness.Status) })},
			{"spent_key", &v.Key}, {"proposal_sha256", &v.ProposalSHA256},
			{"freshness", nested{&v.Freshness}}, {"proposal", nested{&v.Proposal}},
		}
	},
}

// A scope can be longer than an entry of a Postgres index, so its hash stands in.
var claims = table[record.Claim]{name: "claims", keys: 2, primaryKey: "run_id, scope_sha256", columns: func(c *record.Claim) []column {
	return []column{
		{"run_id", &c.RunID}, {"scope", &c.Scope}, {"consumer_id", &c.ConsumerID}, {"work_item", &c.WorkItem},
		{"expires_at", at(&c.ExpiresAt)}, {"taken_by", &c.TakenBy}, {"reservation", nested{&c.Reservation}},
		{"scope_sha256", derived(func() string { return scopeHash(c.Scope) })},
	}
}}

func scopeHash(scope string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(scope))) }
