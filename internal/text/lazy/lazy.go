// Package lazy puts off work that would otherwise delay the start of every process, such as each hook.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles a valid expression when it is first used.
func Regexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
