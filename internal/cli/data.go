package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/store/record"
)

func (a *app) dataCommands() []*cobra.Command {
	return []*cobra.Command{a.exportCommand(), a.importCommand(), a.pruneCommand()}
}

// A transfer is the outcome of an export or an import.
type transfer struct {
	Store string `json:"store"`
	File  string `json:"file"`
	charter.Contents
}

func (t transfer) gist() string {
	return fmt.Sprintf("%s, %s and %s", count(t.Counts["version"], "version"), count(t.Counts["event"], "event"), count(t.Counts["run"], "run"))
}

func (a *app) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export [FILE]",
		Short: "Write the whole store to a file, as a backup or to move it",
		Long: `Write the whole store as JSON lines, to FILE or standard output. It comes from one
read transaction, so others can go on working. Tracked files are not read: their
documents go as they were last imported.

FILE is written whole or not at all, for your eyes only. It may replace an earlier
export, and nothing else.`,
		Example: `  charter export backup.jsonl
  charter export | gzip > backup.jsonl.gz`,
		Args: takes("[FILE]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, t := cmd.Context(), transfer{File: lo.FirstOr(args, stdinName)}
			if t.File == stdinName && a.json {
				return usagef("the export and the JSON cannot share standard output; give a FILE, or drop --json")
			}
			c, err := a.open(ctx, existingStore)
			if err != nil {
				return err
			}
			export := func(w io.Writer) (err error) {
				t.Contents, err = c.Export(ctx, w)
				return err
			}
			if t.File == stdinName {
				return a.exportToStdout(ctx, export)
			}
			if err := a.exportToFile(t.File, export); err != nil {
				return err
			}
			t.Store = a.location.String()
			return a.print(ctx, t, func(p *page) { p.linef("Exported %s to %s.", t.gist(), t.File) })
		},
	}
}

// A transferFunc is an io.Reader or an io.Writer.
type transferFunc func([]byte) (int, error)

func (f transferFunc) Read(p []byte) (int, error)  { return f(p) }
func (f transferFunc) Write(p []byte) (int, error) { return f(p) }

func (a *app) exportToStdout(ctx context.Context, export func(io.Writer) error) error {
	if info, err := os.Stdout.Stat(); err == nil && a.location.consistsOf(info) {
		return errors.New("standard output is the store itself; send the export elsewhere")
	}
	return export(transferFunc(func(p []byte) (int, error) { return len(p), a.write(ctx, p) }))
}

// consistsOf reports whether a file is the store or its log, by any name.
func (l location) consistsOf(file fs.FileInfo) bool {
	database, err := filepath.EvalSymlinks(l.address)
	return !l.postgres && err == nil && slices.ContainsFunc([]string{"", "-wal", "-shm"}, func(suffix string) bool {
		part, err := os.Stat(database + suffix)
		return err == nil && os.SameFile(part, file)
	})
}

func (a *app) exportToFile(path string, export func(io.Writer) error) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return writeWhole(path, export)
	case err != nil:
		return err
	case a.location.consistsOf(info):
		return fmt.Errorf("%s is the store itself; give the export another name", path)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file; name one, or leave it out to write to standard output", path)
	case info.Size() > 0 && !isExport(path):
		return fmt.Errorf("%s exists, and is no export; give another name, or remove it first", path)
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	return writeWhole(path, export)
}

func isExport(path string) bool {
	const opening = `{"charterExport":`
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	start, _ := bufio.NewReader(f).Peek(len(opening)) // A shorter file is none.
	return string(start) == opening
}

// writeWhole gives path its new content, with mode 0600, only once all is on disk.
func writeWhole(path string, write func(io.Writer) error) error {
	dir := filepath.Dir(path)
	f, err := os.CreateTemp(dir, ".charter-export-*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w; choose a folder that exists, and that you may write to", path, errors.Unwrap(err))
	}
	defer func() { _ = os.Remove(f.Name()) }()
	if err = write(f); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("%s was not written: %w", path, err)
	}
	if folder, err := os.Open(dir); err == nil {
		_ = errors.Join(folder.Sync(), folder.Close()) // Not every system can sync a folder.
	}
	return nil
}

func (a *app) importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import [FILE]",
		Short: "Fill a new store from an export",
		Long: `Fill a store from an export, in FILE or on standard input. The store must be
empty, and is created if need be. All of the export goes in, verified, or none of
it. Open runs go on in the new store, and it tracks the same folders.`,
		Example: `  charter import backup.jsonl --store restored.db
  charter export | charter import --store postgres://db.example.com/team`,
		Args: takes("[FILE]"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := a.forbidInRun("import a store"); err != nil {
				return err
			}
			in := os.Stdin
			if path := lo.FirstOr(args, stdinName); path != stdinName {
				if in, err = os.Open(path); err != nil {
					return err
				}
				defer func() { _ = in.Close() }()
			} else if isTerminal(in) {
				return usagef("FILE is missing, and no export is piped in")
			}
			return a.restore(cmd.Context(), in, lo.FirstOr(args, stdinName))
		},
	}
}

func (a *app) restore(ctx context.Context, in io.Reader, name string) error {
	c, err := a.open(ctx, emptyStore)
	if err != nil {
		return err
	}
	contents, err := c.Restore(ctx, bufio.NewReaderSize(transferFunc(func(p []byte) (int, error) {
		return unlessInterrupted(ctx, func() (int, error) { return in.Read(p) })
	}), 1<<20))
	if errors.Is(err, charter.ErrInvalid) {
		return fmt.Errorf("nothing was imported into %s: %w", a.location, err)
	}
	if err != nil {
		return err
	}
	project, err := c.Project(ctx)
	if err != nil {
		return err
	}
	t := transfer{a.location.String(), name, contents}
	return a.print(ctx, t, func(p *page) {
		p.linef("Imported %s into %s.", t.gist(), t.Store)
		for _, tracked := range a.home.Located(project.Tracked) {
			p.linef("It tracks %s %s.", tracked.Path, whereTracked(tracked))
		}
	})
}

const day = 24 * time.Hour

// An age is a duration that may also be given in days.
type age time.Duration

func (*age) Type() string { return "AGE" }

func (g *age) String() string {
	if d := time.Duration(*g); d%day != 0 {
		return d.String()
	}
	return fmt.Sprintf("%dd", time.Duration(*g)/day)
}

func (g *age) Set(typed string) error {
	d, err := time.ParseDuration(typed)
	if number, inDays := strings.CutSuffix(typed, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 64)
		d = time.Duration(min(days, math.MaxInt64/uint64(day))) * day
	}
	if err != nil || d < 0 {
		return errors.New("give an age such as 30d, 12h or 0")
	}
	*g = age(d)
	return nil
}

func (a *app) pruneCommand() *cobra.Command {
	olderThan, yes := age(30*day), false
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove old packets and ended runs",
		Long: `Say which old packets and ended runs can go, and remove them only with --yes, or
after a yes on a terminal. A run goes with its manifests, its refused proposals
and its keys. Documents, versions, events and all that an open run needs stay.
Any text of a file that git ignores goes at any age. Texts that nothing refers
to, such as a refused put's, go with it, or with --older-than 0.`,
		Example: `  charter prune
  charter prune --older-than 90d --yes`,
		Args: takes(),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, _ []string) error {
			if err := a.forbidInRun("prune the store"); err != nil {
				return err
			}
			return a.prune(ctx, c, olderThan, yes)
		}),
	}
	cmd.Flags().Var(&olderThan, "older-than", "the least age of what goes, such as 30d or 12h")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "remove it without asking")
	return cmd
}

func (a *app) prune(ctx context.Context, c *charter.Charter, olderThan age, yes bool) error {
	var showErr error
	result, err := c.Prune(ctx, time.Duration(olderThan), func(plan charter.Pruning) bool {
		if a.json {
			return yes
		}
		showErr = a.print(ctx, plan, func(p *page) { p.pruningPlan(plan) })
		return showErr == nil && (yes || a.confirm(ctx, "Remove them for good?"))
	})
	if err != nil && result.Removed {
		return fmt.Errorf("stopped after removing %s; prune again for the rest: %w", pruned(result), err)
	}
	if err := errors.Join(err, showErr); err != nil {
		return err
	}
	return a.print(ctx, result, func(p *page) {
		switch {
		case result.Removed:
			p.linef("Removed %s.", pruned(result))
		case len(result.Runs)+result.Packets+result.Texts == 0:
			p.linef("Nothing that can go is older than %s.", &olderThan)
		default:
			p.linef("Nothing was removed. To remove them: charter prune --older-than %s --yes", &olderThan)
		}
	})
}

func pruned(p charter.Pruning) string {
	return fmt.Sprintf("%s and %s, with %s of text", count(len(p.Runs), "ended run"), count(p.Packets, "packet"), size(int(p.Bytes)))
}

func (p *page) pruningPlan(plan charter.Pruning) {
	p.linef("These can go: %s.", pruned(plan))
	if plan.Texts > 0 {
		p.linef("That includes %s of files that git ignores, or that nothing refers to, such as a refused put's.", count(plan.Texts, "text"))
	}
	if len(plan.Runs) == 0 {
		return
	}
	p.excerpt(lo.Map(plan.Runs, func(run record.PrunedRun, _ int) []cell {
		refused := lo.Ternary(run.RefusedProposals == 0, "", count(run.RefusedProposals, "refused proposal"))
		return []cell{plain(short(run.ID)), plain(run.ConsumerID), plain(string(run.Phase)), faint(run.EndedAt.Local().Format(time.DateOnly)), yellow(refused)}
	}), "charter prune --json")
	p.linef("With the runs go their manifests, %s and %s.", count(plan.RefusedProposals, "refused proposal"), count(plan.Keys, "spent key"))
}

// confirm is false unless a person at a terminal has seen the output and says yes.
func (*app) confirm(ctx context.Context, question string) bool {
	if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
		return false
	}
	fmt.Printf("%s [y/N] ", question)
	answer, err := unlessInterrupted(ctx, func() (string, error) { return bufio.NewReader(os.Stdin).ReadString('\n') })
	return err == nil && slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}
