// Package agents connects a project to the coding agents on one machine. It
// edits their settings, and keeps the small records that a hook leaves for
// other commands.
package agents
