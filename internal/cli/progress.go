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
	var line string
	var drawn time.Time
	return func(done, total int) {
		switch {
		case total < longImport:
		case done == total:
			fmt.Fprintf(os.Stderr, "\r%*s\r", len(line), "")
		case time.Since(drawn) >= redrawInterval:
			line, drawn = fmt.Sprintf("Importing %s: %2d%%", count(total, "file"), 100*done/total), time.Now()
			fmt.Fprint(os.Stderr, "\r", line)
		}
	}
}
