package agents

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// ownTool returns the name that Charter's MCP server has for a tool, given the
// name that a program has for it.
func ownTool(name string) (tool string, ok bool) {
	for _, prefix := range []string{"mcp__charter__", "mcp_charter_"} {
		if tool, ok := strings.CutPrefix(name, prefix); ok {
			return tool, true
		}
	}
	return name, false
}

// IsOwnTool reports whether a program means one of Charter's MCP tools by this name.
func IsOwnTool(name string) bool {
	_, ok := ownTool(name)
	return ok
}

// AnnounceCall leaves word in the local folder dir that a run is about to call
// one of Charter's MCP tools, so that the server acts as that run.
func AnnounceCall(dir, runID, tool string, input json.RawMessage) error {
	tool, _ = ownTool(tool)
	folder := filepath.Join(dir, "calls")
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	f, err := os.CreateTemp(folder, callKey(tool, input)+"."+runID+".*")
	if err != nil {
		return err
	}
	return f.Close()
}

// callKey is equal for calls that differ only in how their JSON is laid out.
func callKey(tool string, input json.RawMessage) string {
	arguments := map[string]any{}
	_ = json.Unmarshal(input, &arguments) // What is no object counts as no arguments.
	if len(arguments) == 0 {
		return tool
	}
	canonical, _ := json.Marshal(arguments) // It has just been JSON.
	return fmt.Sprintf("%s-%.12x", tool, sha256.Sum256(canonical))
}
