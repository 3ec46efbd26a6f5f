package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"
)

const (
	agentProgram = "charter-agent"
	agentPackage = "github.com/charter/charter/cmd/" + agentProgram
)

// handToAgentProgram passes on all arguments but the command's name.
func handToAgentProgram(cmd *cobra.Command) error {
	_, args, err := cmd.Root().Find(os.Args[1:])
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for _, name := range []string{filepath.Join(filepath.Dir(self), agentProgram), agentProgram} {
		if path, err := exec.LookPath(name); err == nil {
			return become(path, args)
		}
	}
	return fmt.Errorf("this command needs the program %s, which is neither beside charter nor on the PATH; install it with: go install %s@latest (in a clone, go install ./cmd/%[1]s)",
		agentProgram, agentPackage)
}
