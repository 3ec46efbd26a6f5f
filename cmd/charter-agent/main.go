// Charter-agent is "charter agent". It is a program of its own because the model
// SDKs would slow the start of every hook.
package main

import (
	"os"

	"github.com/charter/charter/adapter/managed/models"
	"github.com/charter/charter/internal/cli"
)

func main() {
	os.Exit(cli.AgentMain(models.Open))
}
