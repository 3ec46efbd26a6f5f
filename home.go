package charter

// Tracked is a path whose documents live at a [Home]. Only the home interprets it.
type Tracked struct {
	// Path is a folder, a file or a pattern, as a document id.
	Path string `json:"path"`
	// Home is the kind of home, such as "folder", and Location is where it is.
	Home     string `json:"home"`
	Location string `json:"location"`
	// Folder says that Path is a folder, not a file or a pattern.
	Folder bool `json:"folder,omitempty"`
	// Except lists paths below Path whose documents live in the store.
	Except []string `json:"except,omitempty"`
}
