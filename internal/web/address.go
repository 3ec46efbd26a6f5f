package web

import (
	"fmt"
	"net/url"
)

// Addresses are relative to the page's base.

func runURL(id string) string { return "runs/" + url.PathEscape(id) }

func packetURL(runID string, step int) string {
	return fmt.Sprintf("%s/packets/%d", runURL(runID), step)
}

func proposalURL(runID string, number, write int) string {
	return fmt.Sprintf("%s/proposals/%d/%d", runURL(runID), number, write)
}

// eventURL shows an event with the few that followed it.
func eventURL(seq int64) string {
	return fmt.Sprintf("timeline?before=%d#e%d", seq+timelineSize/4, seq)
}

func escaped(path string) string { return (&url.URL{Path: path}).EscapedPath() }

func documentURL(id string) string { return escaped("documents/" + id) }

func versionURL(id string, version int) string {
	return fmt.Sprintf("%s?version=%d", documentURL(id), version)
}

// spanURL leaves it to the server to find the span, which may be on a later page.
func spanURL(id, span string) string {
	return documentURL(id) + "?span=" + url.QueryEscape(span) + "#span"
}

func diffPath(id string) string { return escaped("diff/" + id) }

func diffURL(id string, from, to int) string {
	return fmt.Sprintf("%s?from=%d&to=%d", diffPath(id), from, to)
}

func (v *visit) self() string { return "." + v.URL.RequestURI() }

// with is the visit's address with one parameter changed, and at that list.
func (v *visit) with(name, value string) string {
	query := v.URL.Query()
	query.Set(name, value)
	return "." + v.URL.EscapedPath() + "?" + query.Encode() + "#" + name
}
