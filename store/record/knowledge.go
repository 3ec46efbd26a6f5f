package record

import (
	"slices"

	"github.com/samber/lo"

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
	// Worktree is the one in which it last read or edited the file.
	Worktree string `json:"worktree,omitempty"`
	// The run relies on the Whole file, or on some Spans, since the step FirstRead.
	Whole     bool     `json:"whole,omitempty"`
	Spans     []string `json:"spans,omitempty"`
	FirstRead int      `json:"firstRead,omitempty"`
	// Instructions says that the program loaded the file unasked.
	Instructions bool `json:"instructions,omitempty"`
	// Texts are the sightings of texts that are no versions.
	Texts []Sighting `json:"texts,omitempty"`
	// RenamedFrom is the path under which it read the file, if git has renamed that.
	RenamedFrom string `json:"renamedFrom,omitempty"`
	// Hash is all that it knows of a file that is no text, or that git ignores.
	Hash string `json:"hash,omitempty"`

	// BaseSHA256 is the text that it last read, with its own edits since, and
	// BaseVersion the document's version at that time.
	BaseSHA256  string `json:"baseSha256,omitempty"`
	BaseVersion int    `json:"baseVersion,omitempty"`
	// Unread are the lines of that text which it was never shown, from 0 and less their end.
	Unread [][2]int `json:"unread,omitempty"`
	// BaseWithOwnSHA256 is that text with its unforeseen edits too, if it has made any.
	BaseWithOwnSHA256 string `json:"baseWithOwnSha256,omitempty"`
	// A read at the step BaseStep moved the base from EarlierBaseSHA256. The rest of that
	// reply of the model's was still written from the earlier one.
	BaseStep          int    `json:"baseStep,omitempty"`
	EarlierBaseSHA256 string `json:"earlierBaseSha256,omitempty"`
	// BaseGone says that it knows the file to have been deleted since.
	BaseGone bool `json:"baseGone,omitempty"`
	// BaseDrafts are the spans of that text which it read in full, or wrote, as drafts.
	BaseDrafts []string `json:"baseDrafts,omitempty"`

	// LeftSHA256 is the file as its last edit left it. Only its own edits led there from BeforeSHA256.
	LeftSHA256   string `json:"leftSha256,omitempty"`
	BeforeSHA256 string `json:"beforeSha256,omitempty"`
	// Delegated says that its subagent made that edit.
	Delegated bool `json:"delegated,omitempty"`
	// Drafted are the spans that it has edited in a copy, and Own those that it has
	// plainly edited with a result that Charter could not foresee.
	Drafted []string `json:"drafted,omitempty"`
	Own     []string `json:"own,omitempty"`
	// Uses are the identifiers in the lines of source that it has added.
	Uses []string `json:"uses,omitempty"`
	// Lost are the texts that its edits wrongly replaced.
	Lost []LostText `json:"lost,omitempty"`

	// MayDiscard is the text whose uncommitted changes a denial has told it of.
	MayDiscard string `json:"mayDiscard,omitempty"`
	// Warned are the spans in which a denial has said that its copy is behind
	// the version WarnedOf.
	Warned   []string `json:"warned,omitempty"`
	WarnedOf int      `json:"warnedOf,omitempty"`
	// Owed says that its file lacks too much to be told as a diff, and that the
	// document's text has yet to arrive.
	Owed bool `json:"owed,omitempty"`
	// Kept are the texts that the store keeps for the run's sake, each as its [KeptKey].
	Kept []string `json:"kept,omitempty"`
}

// Hashes names the texts that the record refers to.
func (f FileKnowledge) Hashes() []string {
	hashes := []string{f.BaseSHA256, f.BaseWithOwnSHA256, f.EarlierBaseSHA256, f.LeftSHA256}
	for _, s := range f.Texts {
		hashes = append(hashes, s.SHA256)
	}
	for _, lost := range f.Lost {
		hashes = append(hashes, lost.KeptAs, lost.BaseSHA256)
	}
	return lo.Compact(hashes)
}

// KeptKey is the start of a text's hash. A long run keeps many texts, and this keeps their list short.
func KeptKey(sha256 string) string { return sha256[:min(len(sha256), 16)] }

// A LostText is a text that an edit should not have replaced.
type LostText struct {
	KeptAs string `json:"keptAs"`
	// The edit undid some of the changes from BaseSHA256 to that text, or else it was a Trespass.
	BaseSHA256 string `json:"baseSha256,omitempty"`
	Trespass   bool   `json:"trespass,omitempty"`
}

// A Sighting is one occasion on which a run was shown a version, or a file's text.
type Sighting struct {
	Step    int `json:"step"`
	Via     Via `json:"via"`
	Version int `json:"version"`
	// SHA256 names a file's text, and Main says that it was the main branch's.
	SHA256 string `json:"sha256,omitempty"`
	Main   bool   `json:"main,omitempty"`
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
	ViaGlimpse  Via = "glimpse" // it read some of the span or file, which part is unknown
)
