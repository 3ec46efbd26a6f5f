package record

import (
	"encoding/json"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text"
)

// A Manifest is the record of one delivery: exactly what the packet held, and
// what was left out of it. It never changes. A run's manifests form a chain.
type Manifest struct {
	ID         string `json:"id"`
	RequestID  string `json:"requestId"` // the run's id
	PacketID   string `json:"packetId"`
	ConsumerID string `json:"consumerId"`
	Adapter    string `json:"adapter"`
	Mode       Mode   `json:"mode"`
	// Step is its place in the chain, from 1.
	Step int `json:"step"`
	Via  Via `json:"via"`
	// Seq is the last event at the moment that the packet shows.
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
	// [MaxOmissions] they are counted in OmissionGroups, and charter.Run.Omissions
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

// Hash returns what ManifestSHA256 should be.
func (m Manifest) Hash() string {
	m.ManifestSHA256 = ""
	return text.Hash(string(lo.Must(json.Marshal(m))))
}

// An Entry is what a packet held of one document.
type Entry struct {
	DocumentID string `json:"documentId"`
	Version    int    `json:"version"`
	Form       Form   `json:"form"`
	Role       Role   `json:"role"`
	// SHA256 names the text of a file that is no version.
	SHA256 string `json:"sha256,omitempty"`
	// Spans limits the entry; with none it is of the whole document.
	Spans []string `json:"spans,omitempty"`
	Part  *Part    `json:"part,omitempty"`
}

// Complete reports whether the entry gives text, and is not a part before the last.
func (e Entry) Complete() bool {
	return (e.Form == FormText || e.Form == FormDiff || e.Form == FormFile) && (e.Part == nil || e.Part.End == e.Part.Size)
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

// NeverCut reports whether a document in this role has to be given in full.
func (r Role) NeverCut() bool { return r == RolePrompt || r == RoleMandatory || r == RoleWorkItem }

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

// The reasons for an omission.
const (
	ReasonBudget     = "over the budget"
	ReasonShare      = "over the budget, or the subscription's share of it"
	ReasonSummary    = "the subscription includes only a summary"
	ReasonNone       = "the subscription includes no text"
	ReasonPull       = "the subscription is delivered by pull"
	ReasonOwed       = "did not fit this delivery; a later refresh brings it"
	ReasonMissing    = "named by depends_on, and does not exist"
	ReasonUnwanted   = "no longer asked for"
	ReasonIndexed    = "in the index; the runner reads its file"
	ReasonUnreadable = "its file cannot be read"
)

// An OmissionGroup stands for the documents that matched Selector at Seq, had
// changed after ChangedAfter, and are named nowhere else in the manifest.
type OmissionGroup struct {
	Selector     string `json:"selector"`
	Seq          int64  `json:"seq"`
	ChangedAfter int64  `json:"changedAfter,omitempty"`
	Reason       string `json:"reason"`
	Count        int    `json:"count"`
}

// A Tally counts each document of a manifest once, by how much of it was given.
type Tally struct {
	Whole, InPart, Outlined int
	// LeftOut is the number that the packet itself gives.
	LeftOut int
}

// Tally counts the documents. A link that leads nowhere is an omission, but none of them.
func (m Manifest) Tally() Tally {
	inPart := givenInPart(m.Entries)
	return Tally{
		Whole:    len(lo.OmitByKeys(m.DocumentVersions, lo.Keys(inPart))),
		InPart:   len(inPart),
		Outlined: lo.CountBy(m.Omissions, func(o Omission) bool { return o.Outlined }),
		LeftOut:  len(m.LeftOut()) + lo.SumBy(m.OmissionGroups, func(g OmissionGroup) int { return g.Count }),
	}
}

// LeftOut returns the documents among m.Omissions of which the packet holds nothing.
func (m Manifest) LeftOut() []string {
	inPart := givenInPart(m.Entries)
	return lo.FilterMap(m.Omissions, func(o Omission, _ int) (string, bool) {
		return o.DocumentID, !o.Outlined && !inPart[o.DocumentID] && o.Reason != ReasonMissing
	})
}

// givenInPart returns the documents of which the entries give some text, but not all.
func givenInPart(entries []Entry) map[string]bool {
	ids := map[string]bool{}
	for _, e := range entries {
		if e.Form == FormText && (len(e.Spans) > 0 || !e.Complete()) {
			ids[e.DocumentID] = true
		}
	}
	return ids
}
