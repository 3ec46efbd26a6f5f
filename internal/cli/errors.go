package cli

import (
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store/record"
)

// causesOf returns the library's errors within err, which may join several.
func causesOf(err error) []*charter.Error {
	switch e := err.(type) { //nolint:errorlint // It walks the tree itself, to find them all.
	case *charter.Error:
		return []*charter.Error{e}
	case interface{ Unwrap() []error }:
		return lo.FlatMap(e.Unwrap(), func(err error, _ int) []*charter.Error { return causesOf(err) })
	case interface{ Unwrap() error }:
		return causesOf(e.Unwrap())
	}
	return nil
}

// commandsFor names the commands that take an error's next step.
func commandsFor(e *charter.Error) string {
	switch e.Code {
	case record.CodePromptUnusable:
		return " with 'charter consumer --prompt'"
	case record.CodeMandatoryUnusable:
		return " with 'charter require --remove'"
	case record.CodeNeverCutTooLarge:
		return " with 'charter require --remove' or 'charter consumer --prompt'"
	case record.CodeHidesFile:
		return ", with: " + commandLine("init", e.Path)
	}
	return ""
}

// withCommands words an error for the command line.
func withCommands(err error) string {
	message := err.Error()
	for _, e := range causesOf(err) {
		message = strings.Replace(message, e.Error(), e.Error()+commandsFor(e), 1)
	}
	return message
}
