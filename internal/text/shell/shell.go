// Package shell tells from the text of a shell command what it plainly does to
// files. It runs nothing, and looks at no file.
package shell

import (
	"errors"
	"io"
	"maps"
	"runtime"
	"strings"

	"github.com/samber/lo"
	"mvdan.cc/sh/v3/syntax"
)

// A command past any of these limits is opaque.
const (
	// MaxBytes is the longest command, and all that [Words] looks at.
	MaxBytes = 1 << 20
	// MaxSteps is the most statements and words, with each turn of a loop counted.
	MaxSteps = 20_000
	// maxText is the most bytes that variables, loops and inner scripts may expand to.
	maxText = 8 * MaxBytes
	// maxFrames bounds the stack of the parser, which has no limit of its own.
	maxFrames = 5000
	// maxVariables bounds what each subshell copies.
	maxVariables = 100
)

// A Command is what a command line would do if all its parts ran.
type Command struct {
	// Writes are in the order in which they happen. Those to devices are left out.
	Writes []Write
	// Opaque says that some part is neither a plain read nor one of the Writes:
	// a script, a formatter, a write to a path that only running would tell, or
	// text that cannot be parsed.
	Opaque bool
	// Charter has the arguments of each call of the charter command, which is
	// left to the caller to judge. One that only running would tell is "".
	Charter [][]string
	// Named are the arguments and input files, with variables and braces
	// expanded. Many are no files.
	Named []Path
	// Dirs are the folders that it enters, to which its output may refer.
	Dirs []string
}

// OnlyReads reports whether the command plainly changes the text of no file.
func (c Command) OnlyReads() bool { return !c.Opaque && len(c.Writes) == 0 && len(c.Charter) == 0 }

// A Path is clean and has forward slashes. It is absolute, starts with "~", or
// is relative to the folder in which the command starts.
type Path struct {
	Name string
	// Glob says that Name is a pattern, in which a backslash escapes. As in the
	// shell, one that matches nothing stands for itself.
	Glob bool
}

// A Kind is a way to write a file.
type Kind int

// The kinds of [Write].
const (
	Replace Kind = iota + 1 // all of its text
	Append                  // to its end
	Edit                    // in place, as sed -i does
	Copy
	Move
	Delete
	Revert // by git, which discards changes that are not committed
	// Configure is a call of charter that changes the settings of the project around the folder Path.
	Configure
)

// A Write is one change to a file, or to each that a pattern or folder stands for.
type Write struct {
	Kind Kind
	// Path is what is written. For Copy and Move it may be a folder to put From
	// in. For Revert it is a pathspec, whose * matches a slash too.
	Path Path

	// Text is what Replace or Append writes, if it is Foreseen.
	Text     string
	Foreseen bool

	// From is the source of Copy or Move. Into says that Path must be a folder.
	From Path
	Into bool
	// Recursive says that Copy, Delete, or a Revert by git clean takes folders too.
	Recursive bool

	// Ref is where Revert takes the text from, or "" for the index.
	Ref string
	// WholeTree says that Revert takes all of the worktree that holds Path.
	WholeTree bool
	// Tracked, Untracked and Ignored are the files that Revert takes.
	Tracked, Untracked, Ignored bool
}

// Read reads a command line of bash or sh.
func Read(command string) Command {
	r := reader{state: state{dir: known("."), variables: map[string]value{}}}
	r.script(command, value{})
	if strings.Contains(command, "\r") { // The parser drops it where the shell does not.
		for i := range r.Writes {
			r.Writes[i].Text, r.Writes[i].Foreseen = "", false
		}
	}
	r.Named, r.Dirs = lo.Uniq(r.Named), lo.Uniq(r.Dirs)
	return r.Command
}

// A reader follows a script as the shell would, as far as its text tells.
type reader struct {
	Command
	state
	steps, bytes int
}

// A state is what one statement leaves to the next.
type state struct {
	dir       value
	variables map[string]value // only those whose value is known
}

func (s state) clone() state { return state{s.dir, maps.Clone(s.variables)} }

// spend counts a step with some text, and reports whether the limits allow it.
func (r *reader) spend(bytes int) bool {
	r.steps, r.bytes = r.steps+1, r.bytes+bytes
	within := r.steps <= MaxSteps && r.bytes <= maxText
	r.Opaque = r.Opaque || !within
	return within
}

// opaque notes a part that cannot be followed, and returns its output.
func (r *reader) opaque() value {
	r.Opaque = true
	return value{}
}

func (r *reader) script(text string, input value) (output value) {
	if len(text) > MaxBytes || !r.spend(len(text)) {
		return r.opaque()
	}
	file, err := syntax.NewParser().Parse(shallow{strings.NewReader(text)}, "")
	if err != nil {
		return r.opaque()
	}
	return r.statements(file.Stmts, input)
}

// shallow stops the parser, which reads a little at a time, once it has recursed too far.
type shallow struct{ io.Reader }

func (s shallow) Read(p []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errors.New("nested too deeply")
	}
	return s.Reader.Read(p)
}
