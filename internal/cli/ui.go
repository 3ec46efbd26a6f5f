package cli

import "github.com/spf13/cobra"

func (a *app) uiCommands() []*cobra.Command { return []*cobra.Command{a.impactCommand()} }
