package record

// A File is a path in one checkout, which a runner reads and edits with its own
// tools. It may be a document at its home, a copy of one, or any other file.
type File struct {
	// Worktree is the checkout's absolute root, and Path the way from there.
	Worktree string `json:"worktree"`
	Path     string `json:"path"`
}

// A FileEdit is a change that the runner is about to make with its own tools.
type FileEdit struct {
	File
	// Whole says that it replaces or deletes the file, whatever is in it.
	Whole, Delete bool
	// Read returns the file as it is now, or nil if there is none. It may be called
	// under the write lock. If it is nil, the project's home reads the file.
	Read func() ([]byte, error)
	// Apply returns what the edit would make of the file's decoded text. If it is nil
	// or cannot tell, the edit is taken to lie in every span that the run relies on.
	Apply func(text string) (string, bool)
	// Means says how surely the call writes the file. By default it plainly does.
	Means Means
	// MovedFrom is the path in the same worktree that the file is renamed from, if any.
	MovedFrom string
	// Call names the tool call, so that all its edits can be settled together.
	Call string
	// Replaced, once the edit is made, is the text that the tool found there, if it says.
	Replaced *string
}

// Means is the way in which a tool call comes to change a file.
type Means string

// The means, beside a plain write.
const (
	// ByRevert puts the file back as git has it, along with others.
	ByRevert Means = "revert"
	// ByScript may or may not write the file, which it names singly.
	ByScript Means = "script"
	// ByPattern is a script that names the file only by a glob or a folder.
	ByPattern Means = "pattern"
)

// A FileRead is a read that the runner has made with its own tools.
type FileRead struct {
	File
	// Content is the whole file, and may be as it was saved.
	Content []byte
	// Output, if set, is all that the tool gave the model. Only the lines of Content
	// that it really shows are read.
	Output *string
	// First and Last, if set, are the lines that were shown, counted from 1.
	First, Last int
	// Partial, with none of those, says that an unknown part was shown. Otherwise all was.
	Partial bool
	// Again says that the runner may have an older text in place of this one, as of
	// its instructions after a resume. The read then counts only if it is the first.
	Again bool
	// Instructions says that the program loaded the file unasked, as it does CLAUDE.md.
	Instructions bool
	// Hash stands for the Content of an ignored file. Only charter.Charter.Redact sets it.
	Hash string
}

// A Reservation holds a file from charter.Run.Permit until charter.Run.Settle. A store keeps
// it as a [Claim], but it is neither announced nor renewed, and fences nobody.
type Reservation struct {
	File
	// AtHome says that the file is the document's truth, and no copy of it.
	AtHome bool `json:"atHome,omitempty"`
	// These are as in the [FileEdit].
	Call      string `json:"call,omitempty"`
	Means     Means  `json:"means,omitempty"`
	Whole     bool   `json:"whole,omitempty"`
	MovedFrom string `json:"movedFrom,omitempty"`
	// Version is the document's when the edit was allowed, and Seq the last event then.
	Version int   `json:"version,omitempty"`
	Seq     int64 `json:"seq,omitempty"`
	// HashOnly says that no text of the file is kept, and Discards that uncommitted changes of others go.
	HashOnly bool `json:"hashOnly,omitempty"`
	Discards bool `json:"discards,omitempty"`
	// BeforeSHA256 and AfterSHA256 are the texts around the edit, "" for no file.
	// Unforeseen says that the second is not known, and Made that the tool has since succeeded.
	BeforeSHA256 string `json:"beforeSha256,omitempty"`
	AfterSHA256  string `json:"afterSha256,omitempty"`
	Unforeseen   bool   `json:"blind,omitempty"`
	Made         bool   `json:"made,omitempty"`
	// Status is the verdict that allowed the edit.
	Status Status `json:"status"`
}

// A Loss is what a run has done to a file, could not be kept from, and has yet to put right.
type Loss struct {
	Path string `json:"path"`
	// KeptAs names the text that it replaced, for charter.Charter.Kept.
	KeptAs string `json:"keptAs"`
	// Trespass says that its script wrote where it may not. Otherwise it undid a change.
	Trespass bool `json:"trespass,omitempty"`
	// Diff goes from the text as it should be to the text as it is.
	Diff string `json:"diff"`
}

// Phrase says to the run what has happened, and what to do.
func (l Loss) Phrase() string {
	if l.Trespass {
		return "your script changed " + l.Path + ", which you may not write; tell the user (the earlier text is kept as " + l.KeptAs + ")"
	}
	return "your write undid someone else's change to " + l.Path + "; restore it (the earlier text is kept as " + l.KeptAs + ")"
}
