package charter

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text"
)

// A Manifest is the receipt for one delivery: exactly what the packet held, and
// what was left out of it. It never changes. A run's manifests form a chain.
type Manifest struct {
	ID         string `json:"id"`
	RequestID  string `json:"requestId"`
	PacketID   string `json:"packetId"`
	ConsumerID string `json:"consumerId"`
	Adapter    string `json:"adapter"`
	Mode       Mode   `json:"mode"`
	// Step is its place in the chain, from 1.
	Step int `json:"step"`
	Via  Via `json:"via"`
	// Seq is the last event in the snapshot that the packet was cut from.
	Seq int64 `json:"seq"`

	WorkItemID     string   `json:"workItemId"`
	SourceEventIDs []int64  `json:"sourceEventIds"`
	ReadScopes     []string `json:"readScopes"`
	WriteScopes    []string `json:"writeScopes"`

	// DocumentVersions are the versions whose text the packet gave, in full or
	// as a diff. PromptDocumentVersions are the prompt documents among them.
	DocumentVersions       map[string]int `json:"documentVersions"`
	PromptDocumentVersions map[string]int `json:"promptDocumentVersions"`
	MandatoryDocuments     []string       `json:"mandatoryDocuments"`
	// Entries list all that it held of documents, and EventIDs the events it told.
	Entries  []Entry `json:"entries"`
	EventIDs []int64 `json:"eventIds"`
	// SubscriptionCursors are the events after which it took up each subscription.
	SubscriptionCursors map[string]int64 `json:"subscriptionCursors"`

	// Omissions are the documents whose text it did not give. Past
	// [MaxOmissions] they are counted in OmissionGroups, and [Run.Omissions]
	// lists them.
	Omissions      []Omission      `json:"omissions"`
	OmissionGroups []OmissionGroup `json:"omissionGroups,omitempty"`
	// Notes record other decisions, such as a checkpoint or a missing mode.
	Notes []string `json:"notes,omitempty"`

	// Budget and PacketBytes are in bytes. A pulled read has no budget.
	Budget          int  `json:"budget"`
	PacketBytes     int  `json:"packetBytes"`
	PacketTokens    int  `json:"packetTokens"`
	TokensEstimated bool `json:"tokensEstimated"`

	PacketSHA256 string `json:"packetSha256"`
	ParentSHA256 string `json:"parentSha256"`
	// ManifestSHA256 is the hash of the manifest's JSON with this field empty.
	// A field that is added later must therefore be omitted when empty.
	ManifestSHA256 string    `json:"manifestSha256"`
	CreatedAt      time.Time `json:"createdAt"`
}

// An Entry is what a packet held of one document.
type Entry struct {
	DocumentID string `json:"documentId"`
	Version    int    `json:"version"`
	Form       Form   `json:"form"`
	Role       Role   `json:"role"`
	// Spans limits the entry; with none it is of the whole document.
	Spans []string `json:"spans,omitempty"`
	Part  *Part    `json:"part,omitempty"`
}

// Form is the shape in which a document was delivered.
type Form string

// The forms. Only the first two give text. The last two record that the runner
// read the file with its own tools, whole or in part.
const (
	FormText    Form = "text"
	FormDiff    Form = "diff"
	FormOutline Form = "outline"
	FormNotice  Form = "notice"
	FormFile    Form = "file"
	FormGlimpse Form = "glimpse"
)

// Role is why a document concerns a run.
type Role string

// The roles, in order of priority. The first three are never cut.
const (
	RolePrompt     Role = "prompt"
	RoleMandatory  Role = "mandatory"
	RoleWorkItem   Role = "work item"
	RoleReliedOn   Role = "relied on"
	RoleAttached   Role = "attached"
	RoleInScope    Role = "in scope"
	RoleDependency Role = "dependency"
	RoleGiven      Role = "given"
	RoleSubscribed Role = "subscribed"
)

// A Part is the bytes from Start to End of a text or diff that was too large
// for one packet.
type Part struct {
	Form   Form   `json:"form"`
	Start  int    `json:"start"`
	End    int    `json:"end"`
	Size   int    `json:"size"`
	SHA256 string `json:"sha256"` // of the whole
}

// An Omission is a document whose text a packet did not give.
type Omission struct {
	DocumentID string `json:"documentId"`
	Version    int    `json:"version"`
	Reason     string `json:"reason"`
	// Outlined says that its outline went instead.
	Outlined bool `json:"outlined,omitempty"`
	// Evicted says that a resident surface held its text until this snapshot.
	Evicted bool `json:"evicted,omitempty"`
}

// An OmissionGroup stands for the documents that matched Selector at Seq, had
// changed after ChangedAfter, and are named nowhere else in the manifest.
type OmissionGroup struct {
	Selector     string `json:"selector"`
	Seq          int64  `json:"seq"`
	ChangedAfter int64  `json:"changedAfter,omitempty"`
	Reason       string `json:"reason"`
	Count        int    `json:"count"`
}

var roles = []Role{RolePrompt, RoleMandatory, RoleWorkItem, RoleReliedOn, RoleAttached, RoleInScope, RoleDependency, RoleGiven, RoleSubscribed}

func compareRoles(a, b Role) int { return slices.Index(roles, a) - slices.Index(roles, b) }

func (r Role) neverCut() bool { return r == RolePrompt || r == RoleMandatory || r == RoleWorkItem }

// complete reports whether the entry gives text, and is not a part before the last.
func (e Entry) complete() bool {
	return (e.Form == FormText || e.Form == FormDiff || e.Form == FormFile) && (e.Part == nil || e.Part.End == e.Part.Size)
}

func manifestID(runID string, step int) string { return derivedID(runID, "manifest", fmt.Sprint(step)) }
func packetID(runID string, step int) string   { return derivedID(runID, "packet", fmt.Sprint(step)) }

// stepOf finds the step whose manifestID or packetID is id, or starts with it.
func (run RunState) stepOf(idOf func(string, int) string, id string) (int, error) {
	var steps []int
	for step := run.Progress.Steps; step > 0 && len(id) >= minIDPrefix; step-- {
		if full := idOf(run.ID, step); full == id {
			return step, nil
		} else if strings.HasPrefix(full, id) {
			steps = append(steps, step)
		}
	}
	if len(steps) != 1 {
		return 0, errorf(ErrNotFound, "%.60q names no one delivery to run %s; take the whole id from the run's manifests", id, run.ID)
	}
	return steps[0], nil
}

// seal makes m the next link of the run's chain.
func (m *Manifest) seal(run RunState, caps Capabilities, now time.Time) {
	m.Step, m.ParentSHA256, m.CreatedAt = run.Progress.Steps, run.Progress.ChainSHA256, now
	m.ID, m.PacketID, m.RequestID = manifestID(run.ID, m.Step), packetID(run.ID, m.Step), run.ID
	m.ConsumerID, m.Adapter, m.Mode, m.WorkItemID = run.ConsumerID, caps.Adapter, caps.Mode, run.WorkItemID
	m.SourceEventIDs = append([]int64{}, run.SourceEventIDs...)
	m.ReadScopes, m.WriteScopes = append([]string{}, run.Read...), append([]string{}, run.Write...)
	m.ManifestSHA256 = m.hash()
}

func (m Manifest) hash() string {
	m.ManifestSHA256 = ""
	return text.Hash(string(lo.Must(json.Marshal(m))))
}

// Manifests returns up to limit links of the run's chain after a step, oldest
// first. A limit of 0 is no limit.
func (r *Run) Manifests(ctx context.Context, afterStep, limit int) (chain []Manifest, err error) {
	err = r.snapshot(ctx, func(l *ledger, run RunState) error {
		var keys []StepKey
		for step := min(max(afterStep, 0), run.Progress.Steps) + 1; step <= run.Progress.Steps && (limit <= 0 || len(keys) < limit); step++ {
			keys = append(keys, StepKey{run.ID, step})
		}
		chain = append([]Manifest{}, fetch(l, keys, l.reader.Manifests)...)
		slices.SortFunc(chain, func(a, b Manifest) int { return a.Step - b.Step })
		return nil
	})
	return chain, err
}

// Manifest returns one of the run's manifests, by its id or its packet's, which
// may be shortened. With no id it is the first.
func (r *Run) Manifest(ctx context.Context, id string) (m Manifest, err error) {
	err = r.snapshot(ctx, func(l *ledger, run RunState) (err error) {
		m, err = l.manifest(run, id)
		return err
	})
	return m, err
}

func (l *ledger) manifest(run RunState, id string) (m Manifest, err error) {
	step := 1
	if id != "" {
		if step, err = run.stepOf(manifestID, id); err != nil {
			step, err = run.stepOf(packetID, id)
		}
	}
	if err != nil {
		return m, err
	}
	found := fetch(l, []StepKey{{run.ID, step}}, l.reader.Manifests)
	if len(found) == 0 {
		return m, damaged("run %s lacks its manifest %d", run.ID, step)
	}
	return found[0], nil
}

// Omissions lists all that one of the run's manifests left out, those in its
// groups too. The id is as for [Run.Manifest].
func (r *Run) Omissions(ctx context.Context, id string) (omissions []Omission, err error) {
	err = r.snapshot(ctx, func(l *ledger, run RunState) error {
		m, err := l.manifest(run, id)
		omissions = m.Omissions
		named := lo.Keyify(append(
			lo.Map(m.Entries, func(e Entry, _ int) string { return e.DocumentID }),
			lo.Map(m.Omissions, func(o Omission, _ int) string { return o.DocumentID })...,
		))
		for _, g := range m.OmissionGroups {
			for _, v := range l.groupMembers(g) {
				if !lo.HasKey(named, v.DocumentID) {
					named[v.DocumentID] = struct{}{}
					omissions = append(omissions, Omission{DocumentID: v.DocumentID, Version: v.Number, Reason: g.Reason})
				}
			}
		}
		return err
	})
	return omissions, err
}

// groupMembers returns the versions that a group's selector matched at the time.
func (l *ledger) groupMembers(g OmissionGroup) []Version {
	s := l.storedScope(g.Selector)
	// A document's kind may have been another then.
	docs := l.within(lo.Ternary(s.Kind() == "", s, l.storedScope("**")))
	keys := lo.Map(l.versionsAt(docs, g.Seq), func(number, i int) VersionKey { return VersionKey{docs[i].ID, number} })
	l.loadVersions(keys)
	return lo.FilterMap(keys, func(k VersionKey, _ int) (Version, bool) {
		v := l.version(k.DocumentID, k.Number)
		return v, v.Seq > g.ChangedAfter && (v.exists() || g.ChangedAfter > 0) && s.Match(v.DocumentID, v.Kind)
	})
}
