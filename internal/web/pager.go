package web

import (
	"fmt"
	"strconv"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/pack"
)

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

// chunks cuts a text, at the ends of lines where it can.
func chunks(text string, size int) (all []string) {
	for text != "" {
		n := pack.Cut(text, size)
		all, text = append(all, text[:n]), text[n:]
	}
	return all
}
