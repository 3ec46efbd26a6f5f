package cli

import "github.com/spf13/cobra"

// serverCommands returns serve and token.
func (a *app) serverCommands() []*cobra.Command { return nil }
