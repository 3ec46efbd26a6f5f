package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [PATH...]",
		Short: "Create the store, and track folders of Markdown",
		Long: `Create the store, and track each PATH: a folder's Markdown, or a file or pattern
of any text. Tracked files stay the truth: every command first imports what has
changed in them, and an accepted write replaces the file. It is safe to repeat.

The store goes in git's common directory, which all worktrees share, and outside
git in .charter/.`,
		Example: `  charter init docs AGENTS.md
  charter init --store postgres://db.example.com/team`,
		Args: func(_ *cobra.Command, paths []string) error {
			if slices.ContainsFunc(paths, isPostgres) {
				return errors.New("a PATH is a folder or file to track; name the store with --store")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) > 0 {
				if err := a.forbidInRun(changeTracking); err != nil {
					return err
				}
			}
			c, err := a.open(cmd.Context(), createStore)
			if err != nil {
				return err
			}
			return a.retrack(cmd.Context(), c, a.home.Track, paths)
		},
	}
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
			return a.retrack(ctx, c, a.home.Untrack, paths)
		}),
	}
}

type tracker func(ctx context.Context, c *charter.Charter, dir string, paths ...string) error

// retrack applies change to the paths, if any, and shows the outcome.
func (a *app) retrack(ctx context.Context, c *charter.Charter, change tracker, paths []string) error {
	if len(paths) > 0 {
		dir, paths, err := a.fromProject(paths)
		if err != nil {
			return err
		}
		if err := change(ctx, c, dir, paths...); err != nil {
			return err
		}
	}
	h, err := a.holdings(ctx, c)
	if err != nil {
		return err
	}
	return a.print(ctx, h, func(p *page) { p.holdings(h) })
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

// holdings say what a project has, and where.
type holdings struct {
	Store      string             `json:"store"`
	Seq        int64              `json:"seq"`
	Documents  int                `json:"documents"`
	Tracked    []charter.Tracked  `json:"tracked"`
	Unreadable []charter.Document `json:"unreadable"`
	Mandatory  []string           `json:"mandatory"`
	Policy     charter.Policy     `json:"policy"`
}

func (a *app) holdings(ctx context.Context, c *charter.Charter) (holdings, error) {
	docs, err := c.Documents(ctx, charter.Listing{})
	if err != nil {
		return holdings{}, err
	}
	project, err := c.Project(ctx)
	unreadable := lo.Filter(docs, func(d charter.Document, _ int) bool { return d.Fault != "" })
	return holdings{
		Store: a.location.String(), Seq: project.Seq, Documents: len(docs) - len(unreadable), Tracked: a.home.Located(project.Tracked),
		Unreadable: unreadable, Mandatory: list(project.Mandatory), Policy: project.Policy,
	}, err
}

func (p *page) holdings(h holdings) {
	var f facts
	f.add("Store", h.Store)
	f.add("Holds", count(h.Documents, "document")+", "+count(int(h.Seq), "event"))
	f.add("Tracks", lo.Map(h.Tracked, func(t charter.Tracked, _ int) string {
		return phrases(t.Path+lo.Ternary(t.Folder, "/", "")+" in "+t.Location, labelled("except", t.Except...))
	})...)
	f.add("Mandatory", h.Mandatory...)
	f.add("Policy", strictness(h.Policy))
	p.table("", f)
	if len(h.Unreadable) > 0 {
		p.heading("Files that cannot be documents")
		p.excerpt(lo.Map(h.Unreadable, func(d charter.Document, _ int) []cell { return []cell{red(d.ID), plain(d.Fault)} }), "charter ls")
	}
}
