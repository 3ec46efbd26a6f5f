package cli

import "github.com/spf13/cobra"

// mcpCommands returns mcp.
func (a *app) mcpCommands() []*cobra.Command { return nil }
