package record

import (
	"slices"

	"github.com/charter/charter/internal/text/markdown"
)

// Knowledge is what one run has been given of one path, and has written there.
type Knowledge struct {
	RunID      string     `json:"requestId"`
	DocumentID string     `json:"documentId"`
	Sightings  []Sighting `json:"sightings,omitempty"`
	// InFirstPacket says that the run started with the document's text.
	InFirstPacket bool `json:"inFirstPacket,omitempty"`
	// Pulled are the spans that the run read; "" is the whole document.
	Pulled []string `json:"pulled,omitempty"`
	// OwnVersion is the version that its last accepted write led to, and
	// OwnSHA256 the text as it wrote it, before any join or rebase.
	OwnVersion int    `json:"ownVersion,omitempty"`
	OwnSHA256  string `json:"ownSha256,omitempty"`
	// File is set once the runner has read or edited the file with its own tools.
	File FileKnowledge `json:"file,omitzero"`
}

// FileKnowledge is what a runner knows of a file, which may be a draft or
// behind, and so be no version.
type FileKnowledge struct {
	// FirstRead is the step at which a read of the file made the run rely on it.
	FirstRead int `json:"firstRead,omitempty"`
	// BaseSHA256 is the text that it last read, with its own edits since, and
	// BaseVersion the document's version at that time.
	BaseSHA256  string `json:"baseSha256,omitempty"`
	BaseVersion int    `json:"baseVersion,omitempty"`
	// BaseGone says that it knows the file to have been deleted since.
	BaseGone bool `json:"baseGone,omitempty"`
	// BaseDrafts are the spans of that text which it read in full, or wrote, as drafts.
	BaseDrafts []string `json:"baseDrafts,omitempty"`
	// LeftSHA256 is the file as its last edit left it, and Drafted are the spans
	// that it has edited in a copy. Of an ignored file there is only LeftSHA256,
	// which a read sets too, and whose text is not kept.
	LeftSHA256 string   `json:"leftSha256,omitempty"`
	Drafted    []string `json:"drafted,omitempty"`
	// Warned are the spans in which a denial has said that its copy is behind
	// the version WarnedOf.
	Warned   []string `json:"warned,omitempty"`
	WarnedOf int      `json:"warnedOf,omitempty"`
	// Owed says that its file lacks too much to be told as a diff, and that the
	// document's text has yet to arrive.
	Owed bool `json:"owed,omitempty"`
}

// A Sighting is one occasion on which a run was shown a version.
type Sighting struct {
	Step    int `json:"step"`
	Via     Via `json:"via"`
	Version int `json:"version"`
	// Spans limits the sighting; with none it is of the whole document.
	Spans []string `json:"spans,omitempty"`
	// Edited are the spans of an own write after which the run knew the whole.
	Edited []string `json:"edited,omitempty"`
	// Seq is the event up to which it also told of supersessions and touches.
	Seq int64 `json:"seq,omitempty"`
	// Pending means sent, and not acknowledged.
	Pending bool  `json:"pending,omitempty"`
	Part    *Part `json:"part,omitempty"`
	// Runner is the one that it was shown to.
	Runner string `json:"runner,omitempty"`
}

// Arrived reports whether all of it is known to have reached the runner.
func (s Sighting) Arrived() bool { return !s.Pending && (s.Part == nil || s.Part.End == s.Part.Size) }

// Covers reports whether the sighting includes a span.
func (s Sighting) Covers(key markdown.Key) bool {
	return len(s.Spans) == 0 || slices.Contains(s.Spans, string(key)) || slices.Contains(s.Spans, string(markdown.Body))
}

// Via is the way by which a run came to see something.
type Via string

// The ways. Manifests use the first five, and sightings all but ViaSnapshot.
const (
	ViaStart    Via = "start"
	ViaRefresh  Via = "refresh"
	ViaSnapshot Via = "snapshot"
	ViaPull     Via = "pull"
	ViaRebase   Via = "rebase"
	ViaNotice   Via = "notice"  // told, with no text
	ViaWrite    Via = "write"   // its own
	ViaGlimpse  Via = "glimpse" // it read some of the file, which part is unknown
)
