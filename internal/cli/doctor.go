package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/agents"
	"github.com/charter/charter/internal/core/onecall"
	"github.com/charter/charter/store"
)

// A level says how much a diagnosis matters.
//
// Doctor knows only the PATH of its own shell, and reads no program's record of trust. The
// one switch that it knows is disableAllHooks. It looks at a user's own settings only for
// Charter's hooks, and only if the project has none.
type level string

const (
	levelOK level = "ok"
	// levelOff is for what is optional, and not in use.
	levelOff     level = "off"
	levelWarning level = "warning"
	// levelFault is for what leaves agents unprotected, or stops them.
	levelFault level = "fault"
)

// A diagnosis is one finding of doctor. All but those that are ok have a remedy.
type diagnosis struct {
	Subject   string    `json:"subject"`
	Level     level     `json:"level"`
	Message   string    `json:"message"`
	Remedy    string    `json:"remedy,omitempty"`
	LastFired time.Time `json:"lastFired,omitzero"`
}

type checkup struct {
	Sound    bool        `json:"sound"`
	Findings []diagnosis `json:"findings"`
}

func (k *checkup) add(subject string, l level, message, remedy string) {
	k.Findings = append(k.Findings, diagnosis{Subject: subject, Level: l, Message: message, Remedy: remedy})
}

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the store, the tracked files and each coding agent's hooks",
		Long: `Hooks fail silently. This says, for each program, whether they are installed, can
find charter, and when they last fired; and whether the store, charter.toml and the
tracked files are sound. It exits 1 if it finds a fault, and 0 after mere warnings.`,
		Example: "  charter doctor",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := onecall.Begin(cmd.Context())
			var k checkup
			if c := a.examineStore(ctx, &k); c != nil {
				a.examineSettings(ctx, &k)
				a.examineHomes(ctx, &k, c)
				examineQueue(ctx, &k, c)
			}
			if err := cmp.Or(a.examineHooks(ctx, &k), ctx.Err()); err != nil {
				return err
			}
			k.Sound = !slices.ContainsFunc(k.Findings, func(d diagnosis) bool { return d.Level == levelFault })
			return cmp.Or(a.print(ctx, k, func(p *page) { p.checkup(k) }), lo.Ternary[error](k.Sound, nil, exitCode(exitError)))
		},
	}
}

// examineStore returns the project, unless its store cannot be used.
func (a *app) examineStore(ctx context.Context, k *checkup) *charter.Charter {
	const subject = "store"
	var v charter.Verification
	c, err := a.open(ctx, storeOnFirstUse)
	if err == nil {
		v, err = c.Verify(ctx)
	}
	if err == nil { // Hooks also have to write.
		err = a.store.Update(ctx, func(context.Context, store.Tx) error { return nil })
	}
	switch {
	case err == nil:
		k.add(subject, levelOK, fmt.Sprintf("%s is sound, with %s and %s.", a.location, count(v.Documents, "document"), count(v.Events, "event")), "")
		return c
	case errors.Is(err, charter.ErrNotFound):
		k.add(subject, levelFault, err.Error(), createStoreStep)
	case errors.Is(err, charter.ErrDamaged):
		k.add(subject, levelFault, err.Error(), "See the damage with 'charter verify', and fill a new store from a backup with 'charter import'. Until then the hooks may deny edits.")
	default:
		k.add(subject, levelFault, err.Error(), "Make the store reachable and writable, or name another in "+storeVariable+". Until then the hooks deny edits.")
	}
	return nil
}

func (a *app) examineHomes(ctx context.Context, k *checkup, c *charter.Charter) {
	const subject = "documents"
	var warnings []string
	a.heed = func(message string) { warnings = append(warnings, message) }
	inv, err := a.inventory(ctx, c)
	if err != nil {
		k.add(subject, levelFault, err.Error(), "Make the tracked files readable, or give up their path with 'charter untrack'. Until then the hooks deny edits.")
		return
	}
	missing, present := lo.FilterReject(inv.Tracked, func(t charter.Tracked, _ int) bool { return t.Hold.Missing })
	for _, t := range present {
		k.add(subject, levelOK, t.Path+" is tracked in "+t.Location+".", "")
	}
	if len(inv.Tracked) == 0 {
		k.add(subject, levelOff, "No files are tracked, so the hooks watch none.", "Track a folder, as with 'charter init docs'.")
	}
	obstacles := obstaclesToStart(ctx, c, subject, inv.Mandatory)
	k.Findings = append(k.Findings, obstacles...)
	for _, d := range inv.Unreadable {
		warnings = slices.DeleteFunc(warnings, func(warning string) bool { return strings.HasPrefix(warning, d.ID+" ") })
		home, _, _ := a.home.Holder(inv.Tracked, d.ID) // The scan has read the same paths.
		if home.Hold.Missing || slices.ContainsFunc(obstacles, func(o diagnosis) bool { return strings.HasPrefix(o.Message, d.ID+" ") }) {
			continue
		}
		k.add(subject, levelWarning, d.ID+" cannot be a document: "+d.Fault,
			"Save it as UTF-8 text of at most "+size(charter.MaxDocumentSize)+", or have git ignore it. Until then a run that needs it is stopped.")
	}
	k.Findings = append(k.Findings, inv.diagnoses(subject)...)
	for _, warning := range warnings {
		k.add(subject, levelWarning, warning, "See to that in the checkout, and run 'charter doctor' again.")
	}
	for _, t := range missing {
		k.add(subject, levelFault, t.Path+" is missing "+whereTracked(t)+".",
			"Put it back, or give up the path with 'charter untrack'. Until then a run that relies on it is stopped.")
	}
}

func (a *app) examineHooks(ctx context.Context, k *checkup) error {
	root, err := projectRoot(ctx)
	if err != nil {
		return err
	}
	local, err := localFolder(ctx, root)
	if err != nil {
		return err
	}
	used := false
	for _, program := range agents.Programs() {
		used = k.examineProgram(program, root, agents.LastFired(local, program.Name)) || used
	}
	switch stamps, err := a.gitHookInstalled(ctx); {
	case err != nil:
		k.add("git", levelWarning, err.Error(), "Mend that, and run 'charter install git'.")
	case stamps:
		used = true
		k.add("git", levelOK, "Commits are stamped with what their runs relied on.", "")
	case commitsHaveReceipts(ctx):
		k.add("git", levelWarning, "This project's commits carry receipts, and this clone lacks the hook that adds them.", "Run 'charter install git'.")
	default:
		k.add("git", levelOff, "Not installed.", "Run 'charter install git'.")
	}
	k.examinePath(used)
	return nil
}

// examineProgram reports whether the program's settings call Charter at all.
func (k *checkup) examineProgram(program agents.Program, root string, fired time.Time) (used bool) {
	name, install := program.Name, "Run 'charter install "+program.Name+"'."
	setup, err := program.Inspect(root)
	if own, home, homeErr := program.ForUser(); err == nil && homeErr == nil && len(setup.Hooked) == 0 && own.HasHooks(home) {
		off := setup.Off // A project's switch stops the user's hooks too.
		program, install = own, "Run 'charter install "+name+" --user'."
		setup, err = own.Inspect(home)
		setup.Off = off
	}
	switch {
	case err != nil:
		// The settings of a program that never used Charter here are not Charter's fault.
		k.add(name, lo.Ternary(fired.IsZero() && len(setup.Hooked) == 0, levelWarning, levelFault), err.Error(), "Mend the file. "+install)
		return false
	case len(setup.Hooked) == 0 && setup.Server != agents.SharedServer:
		k.add(name, levelOff, "Not installed.", install)
		return false
	case setup.Off != nil:
		k.add(name, levelFault, "No hook runs, because "+setup.Off.File+" sets "+setup.Off.Name+".", switchStep(program, setup.Off))
	case len(setup.Unhooked) > 0:
		k.add(name, levelFault, "Charter is not called at "+strings.Join(setup.Unhooked, ", ")+".", install)
	case fired.IsZero():
		k.add(name, levelWarning, "The hooks are installed, and have never fired in this clone.", strings.Join(program.Steps, " "))
	default:
		k.Findings = append(k.Findings, diagnosis{
			Subject: name, Level: levelOK, Message: "The hooks are installed, and last fired " + humanize.Time(fired) + ".", LastFired: fired,
		})
	}
	switch setup.Server {
	case agents.NoServer:
		k.add(name, levelWarning, program.ServerFile()+" lacks the MCP server, so the agent has no tools to claim or submit with.", install)
	case agents.SeparateServer:
		k.add(name, levelWarning, "The MCP server has runs of its own, whose claims stop the same agent's edits.", shareStep(program))
	}
	return true
}

func (k *checkup) examinePath(needed bool) {
	const subject = "PATH"
	found, err := exec.LookPath("charter")
	switch {
	case err != nil:
		k.add(subject, lo.Ternary(needed, levelFault, levelWarning), "Hooks cannot find charter.", pathStep)
	case !isThisProgram(found):
		k.add(subject, levelWarning, "Hooks find "+found+", which is not the charter that is running now.", "Replace that one, or put this one before it on PATH.")
	default:
		k.add(subject, levelOK, "Hooks that start from this shell find "+found+".", "")
	}
}

func isThisProgram(path string) bool {
	self, _ := os.Executable()
	mine, _ := os.Stat(self)
	theirs, _ := os.Stat(path)
	return os.SameFile(mine, theirs) // It is false if either is missing.
}

func (p *page) checkup(k checkup) {
	colours := map[level]func(string) cell{levelOK: green, levelOff: faint, levelWarning: yellow, levelFault: red}
	var rows [][]cell
	for _, d := range k.Findings {
		row := []cell{colours[d.Level](string(d.Level)), bold(d.Subject), plain(d.Message)}
		if d.Level == levelOff {
			row[2] = faint(d.Message + " " + d.Remedy)
		}
		if rows = append(rows, row); d.Level == levelWarning || d.Level == levelFault {
			rows = append(rows, []cell{{}, {}, cyan(d.Remedy)})
		}
	}
	p.table("", rows)
}
