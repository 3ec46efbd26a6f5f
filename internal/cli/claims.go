package cli

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
)

func (a *app) claimCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "claim RUN SCOPE",
		Short: "Reserve a scope for a run",
		Long: `Reserve a scope, and say what it matches now. The run's own calls renew the
lease. If another run holds any of it, this exits 6 and names the holder.`,
		Example: `  charter claim 3f9a 'docs/api.md#Auth'
  charter claim 3f9a 'src/auth/**'`,
		Args:              takes("RUN", "SCOPE"),
		ValidArgsFunction: a.completeArgs(openRuns, documentIDs),
		RunE: a.withRun(func(ctx context.Context, run *charter.Run, args []string) error {
			granted, err := run.Claim(ctx, args[0])
			if err != nil {
				return err
			}
			g := withFiles(granted, a.checkoutFiles(ctx))
			return a.print(ctx, g, func(p *page) { p.grant(g) })
		}),
	}
}

func (a *app) releaseCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "release RUN SCOPE",
		Short:             "Give up one of a run's claims",
		Example:           "  charter release 3f9a 'src/auth/**'",
		Args:              takes("RUN", "SCOPE"),
		ValidArgsFunction: a.completeArgs(openRuns, claimedScopes),
		RunE: a.withRun(func(ctx context.Context, run *charter.Run, args []string) error {
			if err := run.Release(ctx, args[0]); err != nil {
				return err
			}
			return a.print(ctx, struct {
				RequestID string `json:"requestId"`
				Scope     string `json:"scope"`
			}{run.ID(), args[0]}, func(p *page) { p.linef("Released %s.", bold(args[0])) })
		}),
	}
}

// A grant adds the files of the checkout that a claim matches.
type grant struct {
	charter.Grant
	FileMatches int      `json:"fileMatches"`
	Files       []string `json:"files"`
}

func withFiles(g charter.Grant, files func() []string) grant {
	g.Documents = list(g.Documents)
	// A claim of one document, or of a span, is no work scope.
	if g.WorkItem || g.Matches == 1 && strings.HasPrefix(g.Scope+"#", g.Documents[0]+"#") {
		return grant{g, 0, []string{}}
	}
	matched := matching(g.Scope, files())
	return grant{g, len(matched), lo.Slice(matched, 0, maxShown)}
}

func (p *page) grant(g grant) {
	until := g.ExpiresAt.Local().Format(time.TimeOnly)
	if g.WorkItem { // It cannot be a mistyped scope.
		p.linef("Claimed %s until %s.", bold(g.Scope), until)
		return
	}
	var matches []string
	if g.Matches > 0 {
		matches = append(matches, count(g.Matches, "document")+" ("+few(g.Documents, g.Matches)+")")
	}
	// Tracked documents are files too, and need not be named twice.
	if g.FileMatches > 0 && few(g.Files, g.FileMatches) != few(g.Documents, g.Matches) {
		matches = append(matches, count(g.FileMatches, "file")+" ("+few(g.Files, g.FileMatches)+")")
	}
	what := lo.Ternary(matches == nil, yellow("nothing"), plain(strings.Join(matches, " and ")))
	p.linef("Claimed %s until %s; it now matches %s.", bold(g.Scope), until, what)
}

// matching returns no path for a selector of a kind.
func matching(scope string, paths []string) []string {
	matches, err := charter.Matcher(scope)
	return lo.Filter(paths, func(path string, _ int) bool { return err == nil && matches(path) })
}

// vacantScopes returns the manifest's read scopes that match no document and no
// file. It asks the project only about those that the packet does not settle.
func vacantScopes(ctx context.Context, c *charter.Charter, m charter.Manifest, files func() []string) []string {
	delivered := lo.Map(m.Entries, func(e charter.Entry, _ int) string { return e.DocumentID })
	return lo.Filter(m.ReadScopes, func(scope string, _ int) bool {
		if len(matching(scope, delivered)) > 0 {
			return false
		}
		docs, err := c.Documents(ctx, charter.Listing{Selector: scope, Limit: 1})
		return err == nil && len(docs) == 0 && len(matching(scope, files())) == 0
	})
}

// checkoutFiles lists the files that work scopes are about, once and only if
// asked. The list serves remarks alone, so a fault just leaves it short.
func (a *app) checkoutFiles(ctx context.Context) func() []string {
	return sync.OnceValue(func() []string {
		checkout, inGit, _ := worktree.Locate(ctx, ".")
		if !inGit {
			return filesBelow(cmp.Or(a.location.project, "."))
		}
		git := exec.CommandContext(ctx, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
		git.Dir = checkout.Root
		listed, _ := git.Output()
		paths := strings.FieldsFunc(string(listed), func(r rune) bool { return r == 0 })
		slices.Sort(paths)
		return slices.Compact(paths)
	})
}

// maxWalked bounds the walk of a folder outside git, which could be a whole disk.
const maxWalked = 50_000

func filesBelow(root string) (paths []string) {
	walked := 0
	_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, _ error) error {
		switch walked++; {
		case entry == nil || walked > maxWalked:
			return fs.SkipAll
		case !entry.IsDir():
			paths = append(paths, path)
		case entry.Name() == ownFolder:
			return fs.SkipDir
		}
		return nil
	})
	return paths
}
