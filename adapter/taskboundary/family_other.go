//go:build !unix

package taskboundary

import (
	"os"
	"os/exec"
	"strconv"
)

// A family is a program and its descendants, whom Windows can find by itself.
type family struct{ head *os.Process }

func startFamily(cmd *exec.Cmd) (*family, error) {
	err := cmd.Start()
	return &family{cmd.Process}, err
}

func (*family) watch() {}

func (f *family) end() {
	// A handle is given only while the id is still the program's.
	_ = f.head.WithHandle(func(uintptr) {
		_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(f.head.Pid)).Run()
	})
	_ = f.head.Kill() // It may have exited by now.
}
