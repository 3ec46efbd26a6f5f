package record

import (
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/scope"
)

// A Document is the present state of one path. A path that runs have only
// touched, or whose file could never be read, has one too, at version 0.
type Document struct {
	ID      string `json:"documentId"`
	Version int    `json:"version"`
	Deleted bool   `json:"deleted,omitempty"`
	SHA256  string `json:"sha256,omitempty"`
	Size    int    `json:"size"`

	// Kind, Name (the field "id"), Status and the links come from front matter.
	Kind       string   `json:"kind,omitempty"`
	Name       string   `json:"name,omitempty"`
	Status     string   `json:"status,omitempty"`
	DependsOn  []string `json:"dependsOn,omitempty"`
	Supersedes []string `json:"supersedes,omitempty"`

	Supersessions []Supersession `json:"supersessions,omitempty"`

	// Fault says why the file at the document's home cannot be read.
	Fault string `json:"fault,omitempty"`

	// Touches are the last report from each worktree, and the last edits of each run there, oldest first.
	Touches []Touch `json:"touches,omitempty"`

	// CompletedBy is the run that last completed it as a work item, at the event CompletedSeq.
	CompletedBy  string `json:"completedBy,omitempty"`
	CompletedSeq int64  `json:"completedSeq,omitempty"`

	// Seq is the last event that changed any of the above.
	Seq int64 `json:"seq"`
}

// Exists reports whether the path holds a document now.
func (d Document) Exists() bool { return d.Version > 0 && !d.Deleted }

// FoldedID is equal for ids that differ only by case.
func (d Document) FoldedID() string { return scope.Fold(d.ID) }

// LinkNames are what a link to d may say.
func (d Document) LinkNames() []string { return lo.Compact([]string{d.ID, d.Name}) }

// SupersededBy lists the documents that supersede this one now.
func (d Document) SupersededBy() []string {
	return d.SupersededByAmong(func(Supersession) bool { return true })
}

// SupersededByAmong is [Document.SupersededBy], going by only some of the supersessions.
func (d Document) SupersededByAmong(counts func(Supersession) bool) []string {
	by := map[string]bool{}
	for _, s := range d.Supersessions {
		if counts(s) {
			by[s.By] = !s.Lifted
		}
	}
	maps.DeleteFunc(by, func(_ string, holds bool) bool { return !holds })
	return slices.Sorted(maps.Keys(by))
}

// A Supersession records that another document began, or ceased, to supersede
// this one.
type Supersession struct {
	By     string `json:"by"`
	Lifted bool   `json:"lifted,omitempty"`
	Seq    int64  `json:"seq"`
	RunID  string `json:"requestId,omitempty"`
}

// A Touch is a run's report that it changed a path outside Charter.
type Touch struct {
	RunID string `json:"requestId"`
	// These are as in the run's charter.Request.
	Session  string `json:"session,omitempty"`
	Parent   string `json:"parent,omitempty"`
	Worktree string `json:"worktree,omitempty"`
	Branch   string `json:"branch,omitempty"`
	Seq      int64  `json:"seq"`
	// Settled says that Charter saw the edit made, from the text BeforeSHA256 to SHA256 if those are kept.
	Settled      bool   `json:"settled,omitempty"`
	BeforeSHA256 string `json:"beforeSha256,omitempty"`
	SHA256       string `json:"sha256,omitempty"`
}

// A Version is one state of a document. It never changes. A deletion is a
// version too.
type Version struct {
	DocumentID string    `json:"documentId"`
	Number     int       `json:"version"`
	Seq        int64     `json:"seq"`
	Deleted    bool      `json:"deleted,omitempty"`
	SHA256     string    `json:"sha256,omitempty"`
	Size       int       `json:"size"`
	Kind       string    `json:"kind,omitempty"`
	CreatedAt  time.Time `json:"createdAt"`
	Provenance
}

// Exists reports whether the version has a text.
func (v Version) Exists() bool { return v.Number > 0 && !v.Deleted }

// Provenance says who caused a version or an event, and why.
type Provenance struct {
	Actor     string    `json:"actor,omitempty"`
	Authority Authority `json:"authority"`
	RunID     string    `json:"requestId,omitempty"`
	Summary   string    `json:"summary,omitempty"`
	// Commit is the git commit that an import came from, where there is one.
	Commit string `json:"commit,omitempty"`
	// Stale marks the effects of a proposal that was accepted as [Stale].
	Stale bool `json:"stale,omitempty"`
}

// Authority is the right by which an actor acted.
type Authority string

// The authorities.
const (
	ByPerson Authority = "person" // an edit that passed the checks
	ByForce  Authority = "forced" // an edit that skipped them
	ByAgent  Authority = "agent"  // a run; the actor is its consumer
	ByImport Authority = "import" // a change found at the document's home
	ByHost   Authority = "host"   // an event that the host published
)

// An Excerpt is the answer to a charter.Lookup.
type Excerpt struct {
	DocumentID string `json:"documentId"`
	Version    int    `json:"version"`
	// Spans are those that Text holds; with none it is the whole document.
	Spans        []string `json:"spans,omitempty"`
	Text         string   `json:"text"`
	SupersededBy []string `json:"supersededBy,omitempty"`
}

// A Text is a body, kept once under its hash.
type Text struct {
	SHA256 string `json:"sha256"`
	Body   string `json:"body"`
}
