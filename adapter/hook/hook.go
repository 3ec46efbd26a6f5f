// Package hook protects a coding agent through its program's hooks: Claude Code,
// Codex, Copilot CLI, Gemini CLI and Cursor. Each session and each subagent gets a
// run, and each of its tool calls goes through package guard.
//
// A program starts a process for each event, so none keeps state in memory, and
// one call of [Serve] is the whole of a hook's life.
//
// The programs differ in what Charter can see:
//
//   - Only as much of a tool's output counts as the program gives its model. Cursor does
//     not say how much that is, so there all that it reports counts.
//   - An @path in a prompt is always a read in Claude Code and Gemini CLI. The others
//     give the model only the name, so there it counts only the first time.
//   - News comes after a tool, but in Cursor not after Read. Claude Code, Codex and
//     Gemini CLI also get it with a prompt.
//   - A diff or a read does not count for the other calls of the same reply. Cursor does
//     not mark its replies, and Claude Code does so from the second on.
//   - After compaction, Claude Code and Codex get a snapshot at once, and Copilot CLI and
//     Cursor with the next news or denial. Gemini CLI gives no sign, so it gets one with
//     every prompt.
//   - Copilot CLI has all the edits of a reply checked before it makes the first. Several
//     edits of one document in one reply are therefore imported like a person's.
//   - Copilot CLI also runs the hooks of Claude Code. Its runs are its own consumer's
//     whichever hooks it runs, and with both sets the model hears everything once.
//   - A subagent of Cursor has a run with no parent.
package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/guard"
	"github.com/charter/charter/adapter/internal/abspath"
	"github.com/charter/charter/adapter/receipt"
)

// Options say which project the hooks serve. Only Open is needed.
type Options struct {
	// Open returns the project around the agent's working directory, or nil if
	// there is none; the hook is then silent. It is called only if the event needs it.
	Open func(ctx context.Context, dir string) (*Project, error)
	// Consumer is whose runs these are, by default the program's name.
	Consumer string
	// Run is the id of a run to take over, rather than start one. Hooks never end it.
	Run string
}

// A Project is what a hook works on.
type Project struct {
	Charter *charter.Charter
	// Dir is the folder in which the project was found, if not the agent's own.
	Dir string
	// Root is the folder that paths start from, outside git. By default it is the
	// one that the tracked paths start from.
	Root string
	// Fired, if set, is called unless another program has run this one's hooks,
	// as Copilot CLI runs those of Claude Code.
	Fired func()
	// Notice, if set, is asked at a session's start for a few lines that go before its packet.
	Notice func() string
}

// Programs lists the names that [Serve] takes.
func Programs() []string { return slices.Sorted(maps.Keys(dialects())) }

// patience is less than the time-out that the hooks are installed with,
// since a program lets an edit through when its hook is too slow.
const patience = 20 * time.Second

// Serve reads one event of a program from in, and writes the answer, if there
// is one, to out. What the answer tells counts as seen once it is written. An
// event or a field that Serve does not know is ignored. Input that cannot be
// read is denied, if it may be an edit in a project.
//
// The error is for a log: the caller should exit with 0 all the same, as the
// programs give other codes meanings of their own. If the event was a call that
// plainly writes, the answer has denied it.
func Serve(ctx context.Context, program string, in io.Reader, out io.Writer, opts Options) error {
	if !slices.Contains(Programs(), program) {
		return fmt.Errorf("%.0wthere are no hooks for %.40q; use %s", charter.ErrInvalid, program, strings.Join(Programs(), ", "))
	}
	p, err := readPayload(in)
	from := sender(program, p)
	d := dialects()[from]
	e := d.understand(p, err)
	if e.unreadable != nil {
		e.unreadable = fmt.Errorf("%.0wstandard input holds no hook event of %s that can be read (%w)", charter.ErrInvalid, program, e.unreadable)
	}
	if e.kind == ignored {
		return e.unreadable
	}
	// Open may change the working directory.
	if dir, err := filepath.Abs(e.dir); err == nil {
		e.dir = dir
	}
	e.call.Dir = abspath.Under(e.dir, e.call.Dir)
	// Only Claude Code has a tool for each shell.
	e.call.PowerShell = e.call.PowerShell || runtime.GOOS == "windows" && from != "claude-code"
	if e.kind == willEdit && e.unreadable == nil && e.call.Effect(ctx) == guard.None && !receipt.Commits(e.call.Command) {
		return nil
	}

	s := &session{program: from, dialect: d, opts: opts, event: e, outbox: guard.Outbox{Adapter: program, Room: d.limit(e.kind)}}
	a, err := s.answer(ctx)
	if err != nil {
		a, s.outbox.Packets = answer{Answer: failure(ctx, e, err)}, nil
	}
	a.Text = s.notice + a.Text
	if reply := d.reply(e, a); reply != nil {
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		err = errors.Join(err, encoder.Encode(reply))
	} else {
		s.outbox.Packets = nil
	}
	if err != nil {
		return err
	}
	return cmp.Or(e.unreadable, s.answered(context.WithoutCancel(ctx)))
}

// answered records what the program has taken.
func (s *session) answered(ctx context.Context) error {
	if err := s.outbox.Acknowledge(ctx, s.run); err != nil {
		return err
	}
	// The model is asked next after these too, and not every program says so. A
	// session that has never said so counts each delivery as seen at once.
	told := len(s.outbox.Packets) > 0 || s.state.TurnManifestID() != ""
	if told && s.state.NotesTurns() && slices.Contains([]kind{starts, prompted, stops, subagentStops}, s.event.kind) {
		return s.run.NoteTurn(ctx)
	}
	return nil
}

// answer turns a panic into an error, so that it too denies an edit.
func (s *session) answer(ctx context.Context) (a answer, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("the hook broke down: %v", fault)
		}
	}()
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errors.New("the store did not answer in time"))
	defer cancel()

	if s.event.unreadable != nil {
		if project, err := s.opts.Open(ctx, s.event.dir); err == nil && project == nil {
			return answer{}, nil
		}
		return answer{}, s.event.unreadable
	}
	found, err := s.open(ctx)
	if err == nil && found {
		var answered bool
		if answered, err = s.heedTime(ctx); err == nil && !answered {
			a, err = s.react(ctx)
		}
	}
	if ctx.Err() != nil && err != nil {
		err = errors.Join(context.Cause(ctx), err)
	}
	return a, err
}
