// Package param holds the parameters that several routes share. They have a
// package of their own because huma looks only into embedded types that are
// exported.
package param

import "cmp"

// Page asks for a page of a list whose items have keys of type K.
type Page[K cmp.Ordered] struct {
	After K   `query:"after" doc:"The next of the previous page."`
	Limit int `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

// Document names a document.
type Document struct {
	DocumentID string `path:"document" doc:"The document's id, percent-encoded. Its slashes may stay as they are."`
}

// Consumer names a consumer.
type Consumer struct {
	ConsumerID string `path:"consumer"`
}

// Manifest names one of a run's manifests.
type Manifest struct {
	ManifestID string `path:"manifest" doc:"The id of the manifest, or of its packet."`
}
