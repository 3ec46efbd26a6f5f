package record

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/link"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/internal/text/words"
)

// A Document is the present state of one path. A path that runs have only
// touched, or whose file could never be read, has one too, at version 0.
type Document struct {
	ID      string `json:"documentId"`
	Version int    `json:"version"`
	Deleted bool   `json:"deleted,omitempty"`
	SHA256  string `json:"sha256,omitempty"`
	Size    int    `json:"size"`

	// Kind, Name (the field "id"), Status and the links are what its text says.
	// ReplacedBy are its links to what supersedes it. A link may name nothing.
	Kind       string   `json:"kind,omitempty"`
	Name       string   `json:"name,omitempty"`
	Status     string   `json:"status,omitempty"`
	DependsOn  []string `json:"dependsOn,omitempty"`
	Supersedes []string `json:"supersedes,omitempty"`
	ReplacedBy []string `json:"replacedBy,omitempty"`
	// FrontMatterFault says on which line, and why, its front matter does not parse.
	FrontMatterFault string `json:"frontMatterFault,omitempty"`

	// Supersessions are the history of its standing, and Challenges the open proposals to supersede it.
	Supersessions []Supersession `json:"supersessions,omitempty"`
	Challenges    []Supersession `json:"challenges,omitempty"`

	// Fault says why the file at the document's home cannot be read.
	Fault string `json:"fault,omitempty"`

	// Uncommitted says that this version is an edit to its file, which no commit is known
	// to hold. Once one does, CommitSeq is the [EventCommitted] that says which.
	Uncommitted bool  `json:"uncommitted,omitempty"`
	CommitSeq   int64 `json:"commitSeq,omitempty"`

	// Basis is set if it is a plan.
	Basis *Basis `json:"basis,omitempty"`
	// Touches are the last report from each worktree, and the last edits of each run there, oldest first.
	Touches []Touch `json:"touches,omitempty"`

	Work Work `json:"work,omitzero"`
	// CompletedBy is the run that completed it as a work item, at the event CompletedSeq.
	CompletedBy  string `json:"completedBy,omitempty"`
	CompletedSeq int64  `json:"completedSeq,omitempty"`

	// Seq is the last event that changed any of the above.
	Seq int64 `json:"seq"`
}

// Exists reports whether the path holds a document now.
func (d Document) Exists() bool { return d.Version > 0 && !d.Deleted }

// IsPresent reports whether it exists, or has a file that cannot be read.
func (d Document) IsPresent() bool { return d.Exists() || d.Fault != "" }

// FoldedID is equal for ids that differ only by case.
func (d Document) FoldedID() string { return scope.Fold(d.ID) }

// LinkNames are the keys by which links find d. There are at most four.
func (d Document) LinkNames() []string { return link.NamesOf(d.ID, d.Name).List() }

// DependencyKeys are the LinkNames of all that d's dependencies could name.
func (d Document) DependencyKeys() []string { return link.Keys(d.ID, d.DependsOn...) }

// SupersessionKeys are the LinkNames of all that its Supersedes and ReplacedBy could name.
func (d Document) SupersessionKeys() []string {
	return link.Keys(d.ID, slices.Concat(d.Supersedes, d.ReplacedBy)...)
}

// SupersededBy lists the documents that supersede this one now.
func (d Document) SupersededBy() []string {
	return d.SupersededByAmong(func(Supersession) bool { return true })
}

// SupersededByAmong is [Document.SupersededBy], going by only some of the supersessions.
func (d Document) SupersededByAmong(counts func(Supersession) bool) []string {
	by := map[string]bool{}
	for _, s := range d.Supersessions {
		if s.By != "" && counts(s) {
			by[s.By] = !s.Lifted
		}
	}
	maps.DeleteFunc(by, func(_ string, holds bool) bool { return !holds })
	return slices.Sorted(maps.Keys(by))
}

// Retired is the word by which its own status says that it does not hold, such as "deprecated", or "".
func (d Document) Retired() string { return d.RetiredAmong(func(Supersession) bool { return true }) }

// RetiredAmong is [Document.Retired], going by only some of the supersessions.
func (d Document) RetiredAmong(counts func(Supersession) bool) string {
	last, _, _ := lo.FindLastIndexOf(d.Supersessions, func(s Supersession) bool { return s.By == "" && counts(s) })
	return last.Status
}

// ChallengedBy lists the proposals that would supersede it.
func (d Document) ChallengedBy() []string {
	var by []string
	for _, c := range d.Challenges {
		by = append(by, c.By)
	}
	return by
}

// Warning is what a reader has to be told, worded to follow "it is", or "" if all is well.
func (d Document) Warning() string { return warning(d.SupersededBy(), d.Retired(), d.ChallengedBy()) }

func warning(supersededBy []string, retired string, challengedBy []string) string {
	switch {
	case len(supersededBy) > 0:
		return "superseded by " + words.List(supersededBy)
	case retired == "" && len(challengedBy) > 0:
		return "in force, but would be superseded by the proposal " + words.List(challengedBy)
	}
	return retired
}

// A Supersession records that another document began, or ceased, to supersede
// this one. With no By, it records that the document's own Status retired it, or ceased to.
type Supersession struct {
	By     string `json:"by"`
	Status string `json:"status,omitempty"`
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
	// Draft says that the file is a copy of a document. The touch then only says whose work a commit holds.
	Draft bool `json:"draft,omitempty"`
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
	// PriorCommitSeq is the CommitSeq that its [Document] had at the version before.
	PriorCommitSeq int64 `json:"priorCommitSeq,omitempty"`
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
	// Retired and ChallengedBy are as for its [Document].
	Retired      string   `json:"retired,omitempty"`
	ChallengedBy []string `json:"challengedBy,omitempty"`
	// ChangedSources are those of a plan, since its last edit.
	ChangedSources []Source `json:"changedSources,omitempty"`
}

// Warning is as for its [Document], or else says that it is a plan whose sources have changed.
func (e Excerpt) Warning() string {
	return cmp.Or(warning(e.SupersededBy, e.Retired, e.ChallengedBy), Outdated(e.ChangedSources))
}

// A Text is a body, kept once under its hash.
type Text struct {
	SHA256 string `json:"sha256"`
	Body   string `json:"body"`
}
