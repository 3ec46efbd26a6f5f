package agents

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/tailscale/hujson"
)

// A hookList is the part of the settings that has a program call charter hook.
type hookList struct {
	jsonFile
	program string
	events  []event
	// grouped says that an event lists groups of hooks, and not the hooks themselves.
	grouped bool
	// piped says that the program may put the command after a pipe, so charter has to come first in it.
	piped bool
	// runByCursor says that Cursor runs these hooks too, after a pipe that would leave charter without its input.
	runByCursor bool
}

// A committed command has to run in a POSIX shell and in PowerShell, which most of these programs
// use on Windows. To PowerShell, all from <# to #> is a comment. To the other, the first # is one
// within backquotes, and the last takes the rest of the line. Each half is silent where Charter is
// missing, and exits 0 because the programs take some exit codes for a denial.
const (
	posixStart      = "echo `# <#` >/dev/null; "
	commandGuard    = "command -v charter >/dev/null && "
	commandEnd      = "; exit 0"
	powerShellStart = " #> | Out-Null; "
)

func (h hookList) command() string {
	call := "charter hook " + h.program
	if h.piped {
		return call + commandEnd
	}
	inPowerShell := "if (Get-Command charter -ErrorAction Ignore) { " + call + " }" + commandEnd
	if h.runByCursor {
		inPowerShell = "if (Test-Path Env:CURSOR_PROJECT_DIR) { exit 0 }; " + inPowerShell
	}
	return posixStart + commandGuard + call + commandEnd + powerShellStart + inPowerShell
}

// isOutdated knows the command that the first release wrote, which PowerShell cannot run.
func (h hookList) isOutdated(hook node) bool {
	return hook.get("command").text() == commandGuard+"charter hook "+h.program+" || true"
}

func (h hookList) entry(e event) json.RawMessage {
	type hook struct {
		Type    string `json:"type,omitempty"`
		Command string `json:"command"`
		Timeout int    `json:"timeout"`
	}
	command := h.command()
	if !h.grouped {
		return encode(hook{"", command, e.timeout})
	}
	return encode(map[string][]hook{"hooks": {{"command", command, e.timeout}}})
}

// isOurs also knows a hook that a user has given variables, a path or flags. One
// that does other work as well is the user's own.
func (h hookList) isOurs(hook node) bool {
	command, _, _ := strings.Cut(strings.TrimPrefix(hook.get("command").text(), posixStart), powerShellStart)
	command = strings.TrimSuffix(command, commandEnd)
	return regexp.MustCompile(`^(` + commandGuard + `)?(\w+=\S* +)*(\S*/)?charter +hook +` + h.program + `( [^;&|]*)?(\|\| *true)?$`).MatchString(command)
}

// dropFrom takes Charter out of an entry of an event, and reports whether the
// entry has to go altogether.
func (h hookList) dropFrom(entry node) bool {
	return h.isOurs(entry) || entry.get("hooks").drop(h.isOurs)
}

// covers reports whether an entry of an event calls Charter, whatever the tool.
func (h hookList) covers(entry node) bool {
	hooks := lo.Ternary(h.grouped, entry.get("hooks").children(), []node{entry})
	return slices.Contains([]string{"", "*", ".*"}, entry.get("matcher").text()) && slices.ContainsFunc(hooks, h.isOurs)
}

func (h hookList) add(text string) (string, error) {
	return h.edit(text, func(root node) error {
		if h.versioned {
			if _, err := root.ensure("version", encode(1)); err != nil {
				return err
			}
		}
		all, err := root.ensure("hooks", json.RawMessage("{}"))
		if err != nil {
			return err
		}
		for _, e := range h.events {
			entries, err := all.ensure(e.name, json.RawMessage("[]"))
			if err != nil {
				return err
			}
			for _, entry := range entries.children() {
				for _, hook := range append(entry.get("hooks").children(), entry) {
					if h.isOutdated(hook) {
						hook.get("command").Value.Value = hujson.Literal(encode(h.command()))
					}
				}
			}
			if !slices.ContainsFunc(entries.children(), h.covers) {
				entries.drop(h.dropFrom) // One for some tools only would now fire twice.
				entries.append("", h.entry(e))
			}
		}
		return nil
	})
}

func (h hookList) remove(text string) (string, error) {
	return h.edit(text, func(root node) error {
		root.drop(func(member node) bool {
			return member.name == "hooks" && member.drop(func(entries node) bool { return entries.drop(h.dropFrom) })
		})
		return nil
	})
}

// hooked returns the events that call Charter.
func (h hookList) hooked(text string) ([]string, error) {
	root, err := h.parse(text)
	return lo.FilterMap(h.events, func(e event, _ int) (string, bool) {
		return e.name, slices.ContainsFunc(root.get("hooks").get(e.name).children(), h.covers)
	}), err
}
