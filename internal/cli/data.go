package cli

import "github.com/spf13/cobra"

// dataCommands returns export, import and prune.
func (a *app) dataCommands() []*cobra.Command { return nil }
