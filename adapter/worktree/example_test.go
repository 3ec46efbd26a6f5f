package worktree_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/store/sqlite"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "project")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	file := filepath.Join(dir, "docs", "plan.md")
	check(os.Mkdir(filepath.Dir(file), 0o777))
	check(os.WriteFile(file, []byte("Ship in May.\r\n"), 0o666))

	store, err := sqlite.Open(ctx, filepath.Join(dir, "charter.db"))
	check(err)
	defer func() { check(store.Close()) }()
	home := worktree.New(nil)
	c := charter.New(store, &charter.Options{Home: home})
	check(home.Track(ctx, c, dir, "docs"))

	// A save in an editor is a new version.
	check(os.WriteFile(file, []byte("Ship in June.\r\n"), 0o666))
	plan, err := c.Get(ctx, charter.Lookup{Target: "docs/plan.md"})
	check(err)
	fmt.Printf("version %d: %q\n", plan.Version, plan.Text)

	// An accepted write replaces the file, with the line ends that it had.
	_, err = c.Put(ctx, charter.Edit{DocumentID: "docs/plan.md", Text: "Ship in July.\n", Base: plan.Version})
	check(err)
	saved, err := os.ReadFile(file)
	check(err)
	fmt.Printf("file: %q\n", saved)

	// Output:
	// version 2: "Ship in June.\n"
	// file: "Ship in July.\r\n"
}
