package httpapi

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/httpapi/internal/param"
)

// A page is part of a list.
type page[T any] struct {
	Items []T    `json:"items" nullable:"false"`
	Next  string `json:"next,omitempty" doc:"Pass it as after for the next page. The last page has none."`
}

// pageOf takes the items that follow the previous page. The caller fetches one
// more than the limit, which shows whether there is a next.
func pageOf[T any, K cmp.Ordered](items []T, limit int, key func(T) K) page[T] {
	if len(items) <= limit {
		return page[T]{Items: lo.CoalesceSliceOrEmpty(items)}
	}
	return page[T]{Items: items[:limit], Next: fmt.Sprint(key(items[limit-1]))}
}

// pageWithin cuts a page from a whole list, in the order of its keys.
func pageWithin[T any, K cmp.Ordered](all []T, q param.Page[K], key func(T) K) page[T] {
	rest := lo.Filter(all, func(item T, _ int) bool { return key(item) > q.After })
	slices.SortFunc(rest, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
	return pageOf(rest, q.Limit, key)
}
