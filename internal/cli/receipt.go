package cli

import "github.com/spf13/cobra"

func (a *app) receiptCommands() []*cobra.Command { return nil }
