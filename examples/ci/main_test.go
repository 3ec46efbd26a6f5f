package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/pull"
	"github.com/charter/charter/adapter/receipt"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/store/sqlite"
)

func Example() {
	ctx := context.Background()
	dir := lo.Must(os.MkdirTemp("", "charter-example-"))
	defer func() { lo.Must0(os.RemoveAll(dir)) }()
	git := func(args ...string) {
		cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=Editor", "-c", "user.email=editor@example.com"}, args...)...)
		cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		lo.Must0(cmd.Run())
	}
	decide := func(scheme string) {
		lo.Must0(os.WriteFile(filepath.Join(dir, "api.md"), []byte("# API\n## Auth\nSign in with "+scheme+".\n"), 0o644))
		git("add", "api.md")
		git("commit", "-m", "Use "+scheme)
	}
	git("init", "-b", "main")
	decide("tokens")

	// An agent reads the section, and its commit carries the receipt.
	store := lo.Must(sqlite.Open(ctx, filepath.Join(dir, "charter.db")))
	home := worktree.New(nil)
	c := charter.New(store, &charter.Options{Home: home})
	lo.Must0(home.TrackRef(ctx, c, dir, "main", "api.md"))
	lo.Must(c.Subscribe(ctx, charter.Subscription{ConsumerID: "coder", DocumentSelector: "api.md"}))
	_, first := lo.Must2(pull.Start(ctx, c, charter.Request{Consumer: "coder", Read: []string{"api.md#Auth"}}, nil))
	trailers := lo.Must(receipt.For(ctx, c, lo.Must(c.Run(ctx, first.Manifest.RequestID)), dir, nil))
	lo.Must0(store.Close())
	git("switch", "-c", "topic")
	git("commit", "--allow-empty", "-m", "Build sign-in", "-m", trailers[0].String())
	lo.Must(check(ctx, os.Stdout, dir, "main"))

	// The decision is reversed, and the branch still rebases cleanly.
	git("switch", "main")
	decide("passkeys")
	git("rebase", "main", "topic")
	lo.Must(check(ctx, os.Stdout, dir, "main"))

	// Output:
	// receipts: 1, broken: 0
	// receipts: 1, broken: 1
	// api.md#Auth has changed
	// @@ -2,2 +2,2 @@ Auth
	//  ## Auth
	// -Sign in with tokens.
	// +Sign in with passkeys.
}
