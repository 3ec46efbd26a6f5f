package cli

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/receipt"
)

func (a *app) installGit(ctx context.Context) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	hook, err := receipt.Install(ctx, ".", program)
	if err != nil {
		return err
	}
	if a.storeFlag != "" {
		a.warn("the hook takes no --store; set " + storeVariable + " wherever commits are made")
	}
	return a.print(ctx, hook, func(p *page) {
		p.linef("%s stamps each commit with what its runs relied on.", bold(hook.Path))
		if hook.Earlier != "" {
			p.linef("The hook that was there runs first, from %s.", hook.Earlier)
		}
		p.steps([]step{{commandLine("ci", "--base", "origin/main"), "check a branch, here or in CI"}})
	})
}

func (a *app) uninstallGit(ctx context.Context) error {
	found, err := receipt.Uninstall(ctx, ".")
	if err != nil {
		return err
	}
	return a.print(ctx, receipt.Hook{Path: found.Path}, func(p *page) {
		switch {
		case !found.Installed:
			p.linef("Charter has no hook at %s.", found.Path)
		case found.Earlier != "":
			p.linef("%s is again the hook that was there before.", bold(found.Path))
		default:
			p.linef("Removed %s.", bold(found.Path))
		}
	})
}

// gitHookInstalled is false outside git.
func (*app) gitHookInstalled(ctx context.Context) (bool, error) {
	hook, err := receipt.FindHook(ctx, ".")
	if errors.Is(err, charter.ErrInvalid) {
		return false, nil
	}
	return hook.Installed, err
}

// restoreReceipts takes git's list of rewritten commits from standard input.
func (a *app) restoreReceipts(ctx context.Context, cause string) error {
	rewritten, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	restored, err := receipt.Restore(ctx, ".", cause, string(rewritten))
	if err == nil && restored > 0 {
		a.remark(func(p *page) { p.linef("Charter amended the last commit, to keep %s.", count(restored, "receipt")) })
	}
	return err
}

// stamp is what the hook runs. Hooks are shared among clones, so it is silent
// in one that has no store, unless a store was named.
func (a *app) stamp(ctx context.Context, messageFile string) error {
	c, err := a.open(ctx, existingStore)
	if errors.Is(err, charter.ErrNotFound) && a.storeFlag+os.Getenv(storeVariable) == "" {
		return nil
	}
	if err != nil {
		return err
	}
	return receipt.Stamp(ctx, c, ".", messageFile)
}
