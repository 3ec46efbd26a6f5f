//go:build unix

package cli

import (
	"fmt"
	"os"
	"syscall"
)

// become replaces this process, so that every signal reaches the program.
func become(path string, args []string) error {
	return fmt.Errorf("run %s: %w", path, syscall.Exec(path, append([]string{path}, args...), os.Environ()))
}
