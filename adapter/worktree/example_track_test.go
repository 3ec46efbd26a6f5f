package worktree_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/store/sqlite"
)

// Tracking a folder imports its Markdown, and nothing else.
func ExampleHome_Track() {
	ctx, dir := context.Background(), lo.Must(os.MkdirTemp("", "project"))
	defer func() { check(os.RemoveAll(dir)) }()
	defer func(before string) { check(os.Chdir(before)) }(lo.Must(os.Getwd()))
	check(os.Chdir(dir))
	check(os.Mkdir("docs", 0o777))
	for _, name := range []string{"plan.md", "notes.txt"} {
		check(os.WriteFile(filepath.Join("docs", name), []byte("Ship in May.\n"), 0o666))
	}
	store := lo.Must(sqlite.Open(ctx, "charter.db"))
	defer func() { check(store.Close()) }()

	home := worktree.New(nil)
	c := charter.New(store, &charter.Options{Home: home})
	err := home.Track(ctx, c, ".", "docs")
	check(err)

	for _, document := range lo.Must(c.Documents(ctx, charter.Listing{})) {
		fmt.Println(document.ID)
	}
	// Output: docs/plan.md
}
