package charter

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
}

// A Sighting is one occasion on which a run was shown a version.
type Sighting struct {
	Step    int `json:"step"`
	Via     Via `json:"via"`
	Version int `json:"version"`
	// Spans limits the sighting; with none it is of the whole document.
	Spans []string `json:"spans,omitempty"`
	// Seq is the event up to which it also told of supersessions and touches.
	Seq int64 `json:"seq,omitempty"`
	// Pending means sent, and not acknowledged.
	Pending bool  `json:"pending,omitempty"`
	Part    *Part `json:"part,omitempty"`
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
	ViaNotice   Via = "notice" // told, with no text
	ViaWrite    Via = "write"  // its own
)
