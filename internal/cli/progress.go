package cli

import (
	"fmt"
	"os"
	"time"
)

// longImport is the number of files from which an import shows its progress.
const longImport = 100

// importProgress returns nil unless standard error is a terminal.
func importProgress() func(done, total int) {
	if !isTerminal(os.Stderr) {
		return nil
	}
	const clearLine = "\r\x1b[K"
	var drawn time.Time
	return func(done, total int) {
		switch {
		case total < longImport:
		case done == total:
			fmt.Fprint(os.Stderr, clearLine)
		case time.Since(drawn) >= redrawInterval:
			drawn = time.Now()
			fmt.Fprintf(os.Stderr, "%sImporting %s: %d%%", clearLine, count(total, "file"), 100*done/total)
		}
	}
}
