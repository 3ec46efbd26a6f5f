package guard

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/adapter/internal/abspath"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/text/shell"
)

// A Call is one use of a tool. Set the fields that describe it: Command for a shell,
// Edits or Reads for a file tool, and Input for any other.
type Call struct {
	// ID is the same before and after the call. By default it is a hash of Command and Input.
	ID string
	// Dir is the absolute folder from which the call's paths start.
	Dir string

	// Command is a command line of bash or sh or, if PowerShell is set, of that.
	Command    string
	PowerShell bool
	Edits      []Edit
	Reads      []Read
	// Input is the text of the tool's arguments. The tool may read any file that they
	// name and, unless it is ReadOnly, write it.
	Input    []string
	ReadOnly bool

	// Output is what the model was given, after any cut, or nil if that is not known.
	Output *string
	// Failed says that the tool reported an error, so that its Edits were not made.
	Failed bool
}

// An Edit is what a file tool does to one file.
type Edit struct {
	Path string
	// Whole says that it replaces the file, whatever is in it, and Delete that it removes it.
	Whole, Delete bool
	// From is the file that is moved here. Apply then starts from its text.
	From string
	// Apply returns what the edit makes of the file's text. It is nil, or returns
	// false, if that cannot be foreseen.
	Apply func(text string) (string, bool)
	// Replaced, after the call, is the text that the tool found in the file, if it says.
	Replaced *string
}

// Write is the edit that gives a file this text.
func Write(path, text string) Edit {
	return Edit{Path: path, Whole: true, Apply: func(string) (string, bool) { return text, true }}
}

// A Read is a file that a tool shows to the model. What it showed is Text if that is
// set, or else what the call's Output has of the file, or else the lines asked for.
type Read struct {
	Path string
	// First and Last are the lines asked for, counted from 1. Zero is no limit.
	First, Last int
	// Text is just those lines, as the tool found them.
	Text *string
	// Imports says that each @path in the file is shown too, as in a file of instructions.
	Imports bool
	// Again says that the model may have an older text in place of this one, as after a resume.
	Again bool
	// Instructions says that the program loaded the file unasked. It gets no receipt.
	Instructions bool
}

// An Effect is the most that a call can do to a project's files.
type Effect int

// The effects, from least to most.
const (
	// None needs no [Guard.Before]: the call only reads, or writes outside every worktree.
	None Effect = iota
	// MayWrite is that of a script, or of an unknown tool.
	MayWrite
	// Writes is that of a call which plainly changes a file.
	Writes
)

// Effect needs no store, so a host can ask before it opens one.
func (c Call) Effect(ctx context.Context) Effect {
	command := c.command()
	switch {
	case len(c.Edits) > 0, slices.ContainsFunc(command.Writes, func(w shell.Write) bool { return c.mayReachProject(ctx, w) }):
		return Writes
	case command.Opaque:
		return MayWrite
	}
	return None
}

// mayReachProject has to guess outside git, where only the store knows a project's folder.
func (c Call) mayReachProject(ctx context.Context, w shell.Write) bool {
	path := absolute(c.Dir, w.Path.Name)
	return inCheckout(ctx, path) || !inCheckout(ctx, c.Dir) || belowPlainStore(path) ||
		isBelow(c.Dir, lo.Ternary(w.Path.Glob, folderOf(path), path)) ||
		w.Kind == shell.Move && inCheckout(ctx, absolute(c.Dir, w.From.Name))
}

func inCheckout(ctx context.Context, path string) bool {
	_, found, err := worktree.Locate(ctx, folderOf(abspath.Resolve(path)))
	return found || err != nil
}

func belowPlainStore(path string) bool {
	parent := filepath.Dir(path)
	return isFolder(filepath.Join(path, ".charter")) || parent != path && belowPlainStore(parent)
}

// command takes a tool that is not known for a script.
func (c Call) command() shell.Command {
	var command shell.Command
	if c.Command != "" {
		command = lo.Ternary(c.PowerShell, shell.ReadPowerShell, shell.Read)(c.Command)
	}
	command.Opaque = command.Opaque || len(c.Input) > 0 && !c.ReadOnly
	for _, argument := range c.Input {
		if argument != "" && len(argument) <= shell.MaxWordBytes && !strings.Contains(argument, "\n") {
			command.Named = append(command.Named, shell.Path{Name: argument})
		}
	}
	return command
}

// text is all that may name a file.
func (c Call) text() string {
	command := lo.Ternary(c.PowerShell, strings.ReplaceAll(c.Command, `\`, "/"), c.Command)
	return strings.Join(append([]string{command}, c.Input...), "\n")
}

func (c Call) id() string {
	return cmp.Or(c.ID, fmt.Sprintf("%x", sha256.Sum256([]byte(c.text()))))
}

// absolute takes a path from dir, or from the user's home as the shell does.
func absolute(dir, path string) string {
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(lo.Ternary(err == nil, home, dir), rest)
	}
	return abspath.Under(dir, filepath.FromSlash(path))
}
