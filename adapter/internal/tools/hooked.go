package tools

// RunArgument is added to a call of an MCP tool by the hook that runs before it.
// One server serves an agent and all its subagents, and only the hook knows which
// is calling.
const RunArgument = "charterRun"
