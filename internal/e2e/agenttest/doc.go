// Package agenttest holds the tests that run Charter inside the real Claude
// Code, Codex and Gemini CLI. Only the model's replies are scripted.
package agenttest
