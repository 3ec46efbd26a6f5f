// Package set treats slices as sets, in a stable order.
package set
