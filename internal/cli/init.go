package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/settingsfile"
)

func (a *app) initCommand() *cobra.Command {
	var ref string
	cmd := &cobra.Command{
		Use:   "init [PATH...]",
		Short: "Create the store, and track folders of Markdown",
		Long: `Create the store, and track each PATH: a folder's Markdown, or a file or pattern
of any text. Tracked files stay the truth: every command first imports what has
changed in them, and an accepted write replaces the file. It is safe to repeat.

With --ref, the truth is the files at that git ref, as last fetched. An edit then
binds once it is merged, and is a draft until then. A write is rejected and kept,
and "charter patch" prints it.

The store goes in git's common directory, which all worktrees share, and outside
git in .charter/. Where there is a charter.toml the paths go into that, except
for a file that git ignores.`,
		Example: `  charter init docs AGENTS.md
  charter init docs --ref origin/main
  charter init --store postgres://db.example.com/team`,
		Args: func(cmd *cobra.Command, paths []string) error {
			switch {
			case slices.ContainsFunc(paths, isPostgres):
				return errors.New("a PATH is a folder or file to track; name the store with --store")
			case cmd.Flags().Changed("ref") && (ref == "" || len(paths) == 0):
				return errors.New("--ref takes a branch and goes with a PATH, as in: charter init docs --ref origin/main")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) > 0 {
				if err := a.forbidInRun(changeTracking); err != nil {
					return err
				}
			}
			c, err := a.openAndFollow(cmd.Context(), createStore)
			if err != nil {
				return err
			}
			atRef := func(ctx context.Context, c *charter.Charter, dir string, paths ...string) error {
				return a.home.TrackRef(ctx, c, dir, ref, paths...)
			}
			inFile := func(ctx context.Context, p worktree.Paths, dir string, paths ...string) (worktree.Paths, error) {
				return a.home.WithPaths(ctx, p, dir, ref, paths...)
			}
			return a.retrack(cmd.Context(), c, inFile, lo.Ternary(ref == "", a.home.Track, atRef), paths)
		},
	}
	cmd.Flags().StringVar(&ref, "ref", "", "take the truth from the git branch or tag `REF`, not from the working files")
	return cmd
}

const changeTracking = "change what is tracked"

func (a *app) untrackCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "untrack PATH...",
		Short:   "Stop tracking files, and keep their documents in the store",
		Long:    "Stop tracking each PATH. Its documents live in the store from then on, and its files are left as they are.",
		Example: "  charter untrack docs/drafts",
		Args:    cobra.MinimumNArgs(1),
		RunE: a.withProject(func(ctx context.Context, c *charter.Charter, paths []string) error {
			if err := a.forbidInRun(changeTracking); err != nil {
				return err
			}
			return a.retrack(ctx, c, a.home.WithoutPaths, a.home.Untrack, paths)
		}),
	}
}

// A change of what is tracked has one form for the settings file, and one for the store.
type (
	fileTracker  func(ctx context.Context, p worktree.Paths, dir string, paths ...string) (worktree.Paths, error)
	storeTracker func(ctx context.Context, c *charter.Charter, dir string, paths ...string) error
)

// retrack applies a change to the paths, if any, and shows the outcome.
func (a *app) retrack(ctx context.Context, c *charter.Charter, inFile fileTracker, inStore storeTracker, paths []string) error {
	if len(paths) > 0 {
		dir, paths, err := a.fromProject(paths)
		if err != nil {
			return err
		}
		err = a.changeSettings(ctx, func(f *settingsfile.File) error {
			changed, err := inFile(ctx, f.Paths(), dir, paths...)
			f.SetPaths(changed)
			return err
		}, func() error { return inStore(ctx, c, dir, paths...) })
		if err != nil {
			return err
		}
	}
	inv, err := a.inventory(ctx, c)
	if err != nil {
		return err
	}
	return a.print(ctx, inv, func(p *page) { p.inventory(inv) })
}

// fromProject restates typed paths from the folder that holds the store, if one
// does, as ids count from there.
func (a *app) fromProject(typed []string) (dir string, paths []string, err error) {
	dir, err = os.Getwd()
	if err != nil || a.location.project == "" {
		return dir, typed, err
	}
	below, err := filepath.Rel(a.location.project, dir)
	return a.location.project, lo.Map(typed, func(path string, _ int) string {
		return lo.Ternary(filepath.IsAbs(path) || below == ".", path, filepath.Join(below, path))
	}), err
}

// An inventory says what a project has, and where.
type inventory struct {
	Store      string             `json:"store"`
	Seq        int64              `json:"seq"`
	Documents  int                `json:"documents"`
	Tracked    []charter.Tracked  `json:"tracked"`
	Unreadable []charter.Document `json:"unreadable"`
	Mandatory  []string           `json:"mandatory"`
	Policy     charter.Policy     `json:"policy"`
	disregarded
}

func (a *app) inventory(ctx context.Context, c *charter.Charter) (inventory, error) {
	docs, err := c.Documents(ctx, charter.Listing{})
	if err != nil {
		return inventory{}, err
	}
	project, err := c.Project(ctx)
	if err != nil {
		return inventory{}, err
	}
	lost, err := a.disregarded(ctx, c, docs, project.Tracked)
	unreadable := lo.Filter(docs, func(d charter.Document, _ int) bool { return d.Fault != "" })
	tracked := a.home.Located(project.Tracked)
	for i := range tracked {
		tracked[i].Memo = nil
	}
	return inventory{
		Store: a.location.String(), Seq: project.Seq, Documents: len(docs) - len(unreadable), Tracked: tracked,
		Unreadable: unreadable, Mandatory: list(project.Mandatory), Policy: project.Policy, disregarded: lost,
	}, err
}

func whereTracked(t charter.Tracked) string {
	if t.Ref == "" {
		return "in " + t.Location
	}
	return fmt.Sprintf("at %s (%s) of %s", t.Ref, short(t.Commit), t.Location)
}

func heldBack(h charter.Hold) string {
	if len(h.DocumentIDs) > 0 {
		return labelled("held back by a conflict:", h.DocumentIDs...)
	}
	return labelled("held back, as", h.Reason)
}

func (p *page) inventory(inv inventory) {
	var f facts
	f.add("Store", inv.Store)
	f.add("Holds", count(inv.Documents, "document")+", "+count(int(inv.Seq), "event"))
	f.add("Tracks", lo.Map(inv.Tracked, func(t charter.Tracked, _ int) string {
		return phrases(t.Path+lo.Ternary(t.Folder, "/", "")+" "+whereTracked(t), labelled("except", t.Except...), heldBack(t.Hold))
	})...)
	f.add("Mandatory", inv.Mandatory...)
	f.add("Policy", strictness(inv.Policy))
	p.table("", f)
	if len(inv.Unreadable) > 0 {
		p.heading("Files that cannot be documents")
		p.excerpt(lo.Map(inv.Unreadable, func(d charter.Document, _ int) []cell { return []cell{red(d.ID), plain(d.Fault)} }), "charter ls")
	}
	p.disregarded(inv.disregarded)
}
