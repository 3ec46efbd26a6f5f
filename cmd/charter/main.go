// Charter keeps agents that share a project from overwriting one another, and
// from building on what no longer holds. See "charter help".
package main

import (
	"os"

	"github.com/charter/charter/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
