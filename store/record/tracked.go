package record

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/charter/charter/internal/text/scope"
)

// Tracked is a path whose documents live at a charter.Home. Only the home interprets it.
type Tracked struct {
	// Path is a folder, a file or a pattern, as a document id.
	Path string `json:"path"`
	// Home is the kind of home, such as "folder", and Location is where it is.
	Home     string `json:"home"`
	Location string `json:"location"`
	// Ref is set if the truth is the files at this git ref, such as "origin/main".
	// Such a home takes no write. Commit is where the ref stood at the last import.
	Ref    string `json:"ref,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Memo is whatever else the home has to remember of its last import.
	Memo json.RawMessage `json:"memo,omitempty"`
	// WithStore says that the store lies at Location too, and moves with it.
	WithStore bool `json:"withStore,omitempty"`
	// Folder says that Path is a folder, not a file or a pattern.
	Folder bool `json:"folder,omitempty"`
	// Except lists paths below Path whose documents live in the store.
	Except []string `json:"except,omitempty"`
	// Branch is the one on which a folder was tracked. Away says that its checkout is now on
	// neither that nor the main branch, which then binds the other worktrees in its place.
	Branch string `json:"branch,omitempty"`
	Away   bool   `json:"away,omitempty"`
	// Hold says what the last scan could not import.
	Hold Hold `json:"hold,omitzero"`
}

// Selector returns a scope that covers the documents of a tracked path.
func (t Tracked) Selector() string {
	switch {
	case !t.Folder:
		return "./" + t.Path
	case t.Path == ".":
		return scope.AnyMarkdown
	}
	return scope.Literal(t.Path).String() + "/"
}

// A Hold says that a tracked path's files are in no state to be imported, as
// during a rebase. Their documents stay as last imported, and runs are told so.
// The zero Hold holds nothing back.
type Hold struct {
	// Reason is a clause, such as "its checkout is in the middle of a rebase".
	Reason string `json:"reason"`
	// DocumentIDs, unless empty, are the only documents that it holds back.
	DocumentIDs []string `json:"documentIds,omitempty"`
	// Missing says that the home is gone, and so each of its documents has a fault.
	Missing bool      `json:"missing,omitempty"`
	Since   time.Time `json:"since"`
}

// Covers reports whether a document of the tracked path is held back.
func (h Hold) Covers(id string) bool {
	return h.Reason != "" && (len(h.DocumentIDs) == 0 || slices.Contains(h.DocumentIDs, id))
}

// A Copy is a tracked document's file in a git worktree that is not its home,
// where the two differ. With a ref for a home, every working file is a copy.
// Copies inform, and never change a verdict.
type Copy struct {
	DocumentID string `json:"documentId"`
	// Worktree is the checkout's root: absolute, with no symbolic links.
	Worktree string `json:"worktree"`
	// Branch is the short name of its branch or, if it is on none, of its commit.
	Branch string `json:"branch"`
	// Draft names the spans in which the file differs from both the home and
	// their merge base, and Behind those in which the home differs from both.
	// A span that each side changed in its own way is in both lists.
	Draft  []string `json:"draft,omitempty"`
	Behind []string `json:"behind,omitempty"`
	// Created and Deleted say that the draft adds or removes the file itself.
	Created bool `json:"created,omitempty"`
	Deleted bool `json:"deleted,omitempty"`
}

// IsDraft reports whether the worktree is changing the document.
func (c Copy) IsDraft() bool { return len(c.Draft) > 0 || c.Created || c.Deleted }

// Differs reports whether the copy is a draft, or behind.
func (c Copy) Differs() bool { return c.IsDraft() || len(c.Behind) > 0 }
