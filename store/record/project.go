package record

import (
	"cmp"
	"time"
)

// Project holds what applies to all consumers.
type Project struct {
	// Seq is the last event, and Now the store's clock, as the transaction saw
	// them. The store supplies both, and ignores them in a store.Batch.
	Seq int64     `json:"seq"`
	Now time.Time `json:"now,omitzero"`

	Policy Policy `json:"policy"`
	// Mandatory documents go to every run, uncut.
	Mandatory []string `json:"mandatory,omitempty"`
	// Prompts are the prompt documents of all consumers.
	Prompts []string `json:"prompts,omitempty"`
	// Tracked are the paths whose documents live at a charter.Home.
	Tracked []Tracked `json:"tracked,omitempty"`
	// Reread says that an earlier Charter read the documents' status and links. Whatever
	// migrates a store sets it, and the next call reads them again from their texts.
	Reread bool `json:"reread,omitempty"`
	// SettingsFile is the copy of [SettingsFileName] that was last adopted, if any was.
	SettingsFile SettingsFile `json:"settingsFile,omitzero"`
}

// SettingsFileName is the file at a checkout's root that holds the settings which a team commits.
// A run may write it only if its consumer's MayWrite names it.
const SettingsFileName = "charter.toml"

// A SettingsFile is one text of [SettingsFileName], and where that has its home.
type SettingsFile struct {
	Text string `json:"text"`
	// Commit is where the main branch stood, if the text came from there.
	Commit string `json:"commit,omitempty"`
	// Branch is where the file began, if the main branch lacked it. Worktree is the
	// checkout in which it did, unless that is the main one.
	Branch   string `json:"branch,omitempty"`
	Worktree string `json:"worktree,omitempty"`
}

// Policy tightens the verdicts. A run is held to its project's and its
// consumer's together.
type Policy struct {
	// RefuseStale rejects what would have been accepted as [Stale].
	RefuseStale bool `json:"refuseStale"`
	// RequireScopes rejects the writes of a run with no declared write scope.
	RequireScopes bool `json:"requireScopes"`
	// Idle is how long a run that ends when idle may be silent. Zero is two hours.
	// Only the project's counts.
	Idle time.Duration `json:"idle,omitempty"`
}

// IdleLimit is Idle, or its default.
func (p Policy) IdleLimit() time.Duration { return cmp.Or(max(p.Idle, 0), 2*time.Hour) }

// A Token lets a remote client act in a role. Only its secret's hash is kept.
type Token struct {
	ID         string    `json:"id"`
	Name       string    `json:"name,omitempty"`
	Role       TokenRole `json:"role"`
	ConsumerID string    `json:"consumerId,omitempty"`
	SHA256     string    `json:"sha256,omitempty"`
	CreatedAt  time.Time `json:"createdAt"`
	RevokedAt  time.Time `json:"revokedAt,omitzero"`
}

// TokenRole says whose a token is.
type TokenRole string

// The roles of a token.
const (
	TokenAdmin    TokenRole = "admin"    // may do anything
	TokenReader   TokenRole = "reader"   // may read anything, and change nothing
	TokenConsumer TokenRole = "consumer" // acts through the runs of one consumer
)
