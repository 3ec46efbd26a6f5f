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
	// Read returns the file as it is now, or nil if there is none. It is called
	// only for a tracked path or an ignored file, and in the end under the write lock.
	Read func() ([]byte, error)
	// Apply returns what the edit would make of the file's decoded text. If it
	// is nil or cannot tell, the edit is taken to change every span.
	Apply func(text string) (string, bool)
}

// A FileRead is a read that the runner has made with its own tools.
type FileRead struct {
	File
	// Content is the whole file, and may be as it was saved.
	Content []byte
	// Partial says that the runner may not have been shown all of that.
	Partial bool
	// Hash stands for the Content of an ignored file. Only charter.Charter.Redact sets it.
	Hash string
}

// A Reservation holds a file from charter.Run.Permit until charter.Run.Settle. A store keeps
// it as a [Claim], but it is neither announced nor renewed, and fences nobody.
type Reservation struct {
	File
	// AtHome says that the file is the document's truth, and no copy of it.
	AtHome bool `json:"atHome,omitempty"`
	// Version is the document's when the edit was allowed.
	Version int `json:"version,omitempty"`
	// BeforeSHA256 and AfterSHA256 are the texts around the edit, "" for no file.
	// Unforeseen says that the second is not known, and Made that the tool has since succeeded.
	BeforeSHA256 string `json:"beforeSha256,omitempty"`
	AfterSHA256  string `json:"afterSha256,omitempty"`
	Unforeseen   bool   `json:"blind,omitempty"`
	Made         bool   `json:"made,omitempty"`
	// Status is the verdict that allowed the edit.
	Status Status `json:"status"`
}
