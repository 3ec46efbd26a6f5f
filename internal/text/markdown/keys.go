package markdown

import (
	"github.com/samber/lo"
)

// Strings returns the keys as they are stored.
func Strings(keys []Key) []string {
	if len(keys) == 0 {
		return nil
	}
	return lo.Map(keys, func(k Key, _ int) string { return string(k) })
}

// Keys undoes [Strings].
func Keys(names []string) []Key {
	return lo.Map(names, func(name string, _ int) Key { return Key(name) })
}
