package shell

import (
	"regexp"
	"strings"
	"sync"
)

var needsNoQuotes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\pL\pN_@%+:,./-][\pL\pN_@%+=:,./-]*$`)
})

// Quote returns a word as it has to be typed into a POSIX shell.
func Quote(word string) string {
	if needsNoQuotes().MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
