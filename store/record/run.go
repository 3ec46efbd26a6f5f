package record

import (
	"time"

	"github.com/charter/charter/internal/text/ident"
)

// RunState is the stored record of a run.
type RunState struct {
	ID         string `json:"requestId"`
	ConsumerID string `json:"consumerId"`
	Adapter    string `json:"adapter"`
	Mode       Mode   `json:"mode"`
	Phase      Phase  `json:"phase"`

	// Worktree, Branch, Session, Parent and Key are as in its charter.Request. Continues is
	// the run that it carries on from: see charter.Run.Continue.
	Worktree  string `json:"worktree,omitempty"`
	Branch    string `json:"branch,omitempty"`
	Session   string `json:"session,omitempty"`
	Parent    string `json:"parent,omitempty"`
	Key       string `json:"key,omitempty"`
	Continues string `json:"continues,omitempty"`

	WorkItemID     string        `json:"workItemId,omitempty"`
	SourceEventIDs []int64       `json:"sourceEventIds,omitempty"`
	Attach         []string      `json:"attach,omitempty"`
	Read           []string      `json:"read,omitempty"`
	Write          []string      `json:"write,omitempty"`
	Lease          time.Duration `json:"lease"`
	Budget         int           `json:"budget"`
	EndsWhenIdle   bool          `json:"endsWhenIdle,omitempty"`

	// Status is that of its last verdict. Stale says that any was [Stale].
	Status Status `json:"status,omitempty"`
	Stale  bool   `json:"stale,omitempty"`
	// Report is the summary of its completion, or why else it ended.
	Report string `json:"report,omitempty"`

	StartSeq  int64     `json:"startSeq"`
	EndSeq    int64     `json:"endSeq,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	// ActiveAt is when it last spoke, to within a minute, and EditedAt when it last changed something.
	ActiveAt time.Time `json:"activeAt,omitzero"`
	EditedAt time.Time `json:"editedAt,omitzero"`
	EndedAt  time.Time `json:"endedAt,omitzero"`

	Progress Progress `json:"progress,omitzero"`
}

// IsIdleSince reports whether the run ends when idle, and has been silent since a time.
func (run RunState) IsIdleSince(t time.Time) bool { return run.EndsWhenIdle && !run.ActiveAt.After(t) }

// JustReminded reports whether the run's last delivery was a snapshot in place of
// a lost context, and has arrived.
func (run RunState) JustReminded() bool {
	return run.Progress.Forgot > 0 && run.Progress.Shown == run.Progress.Steps
}

// NotesTurns reports whether charter.Run.NoteTurn has marked a turn of the run.
func (run RunState) NotesTurns() bool { return run.Progress.Turn > 0 }

// TurnManifestID names the manifest that the model's present reply was made
// under, if charter.Run.NoteTurn marked one and later deliveries have followed it.
func (run RunState) TurnManifestID() string {
	if !run.Progress.OvertookTurn() {
		return ""
	}
	return ident.Manifest(run.ID, run.Progress.Turn)
}

// Phase is where a run is in its life.
type Phase string

// The phases. All but the first are final.
const (
	Open      Phase = "open"
	Completed Phase = "completed"
	Cancelled Phase = "cancelled"
	Failed    Phase = "failed"
	Abandoned Phase = "abandoned" // it was idle for too long
)

// Phases lists them all.
func Phases() []Phase { return []Phase{Open, Completed, Cancelled, Failed, Abandoned} }

// CarriesOn reports whether the work is unfinished, so that a successor gets all that the run had.
func (p Phase) CarriesOn() bool { return p == Open || p == Abandoned }
