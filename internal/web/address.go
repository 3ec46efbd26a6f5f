package web

import (
	"fmt"
	"net/url"
	"strconv"

	"github.com/samber/lo"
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

// A pager leads to the other pages of a list. The parameter that it sets is also
// the id of that list's element.
type pager struct {
	First, Previous, Next string
	// Place says which of the items are shown, if that is known.
	Place string
	// ByTime says that the next page is older.
	ByTime bool
}

// A page is a part of a list.
type page[T any] struct {
	Items []T
	Pager pager
}

// pageOf cuts out what the parameter, an offset, asks for.
func pageOf[T any](v *visit, name string, all []T, size int) page[T] {
	skip := v.number(name)
	if skip >= len(all) { // The list has shrunk.
		skip = max(len(all)-1, 0) / size * size
	}
	return page[T]{lo.Slice(all, skip, skip+size), v.byOffset(name, skip, size, len(all))}
}

func (v *visit) byOffset(name string, skip, size, total int) (p pager) {
	if skip > 0 {
		p.Previous = v.with(name, strconv.Itoa(max(skip-size, 0)))
	}
	if skip+size < total {
		p.Next = v.with(name, strconv.Itoa(skip+size))
	}
	if skip < total {
		p.Place = fmt.Sprintf("%d–%d of %d", skip+1, min(skip+size, total), total)
	}
	if size == 1 {
		p.Place = fmt.Sprintf("Part %d of %d", skip+1, total)
	}
	return p
}

// pageByKey takes up to one item more than fit, which shows that there are more.
func pageByKey[T any, K string | int](v *visit, name string, items []T, size int, key func(T) K) page[T] {
	if len(items) <= size {
		return page[T]{items, v.byKey(name, "")}
	}
	return page[T]{items[:size], v.byKey(name, fmt.Sprint(key(items[size-1])))}
}

// byKey can lead only forwards, so the way back is to the first page.
func (v *visit) byKey(name, next string) (p pager) {
	if next != "" {
		p.Next = v.with(name, next)
	}
	if v.FormValue(name) != "" {
		p.First = v.with(name, "")
	}
	return p
}
