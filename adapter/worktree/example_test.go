package worktree_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/store/sqlite"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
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

func ExampleHome_TrackRef() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "project")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	git := func(args ...string) {
		check(exec.Command("git", append([]string{"-C", dir, "-c", "user.name=Editor", "-c", "user.email=editor@example.com"}, args...)...).Run())
	}
	save := func(text string) { check(os.WriteFile(filepath.Join(dir, "plan.md"), []byte(text), 0o666)) }
	save("## Date\n\nShip in May.\n")
	git("init", "--initial-branch=main")
	git("add", "plan.md")
	git("commit", "-m", "Plan the release")

	store, err := sqlite.Open(ctx, filepath.Join(dir, "charter.db"))
	check(err)
	defer func() { check(store.Close()) }()
	home := worktree.New(nil)
	c := charter.New(store, &charter.Options{Home: home})
	check(home.TrackRef(ctx, c, dir, "main", "plan.md"))

	// An edit on a branch is a draft.
	git("switch", "--create", "later")
	save("## Date\n\nShip in June.\n")
	git("commit", "-am", "Ship later")
	copies, err := c.Copies(ctx, charter.CopyQuery{})
	check(err)
	fmt.Println(copies[0].Branch, "is changing", copies[0].Draft)

	// Once it is merged, it is the truth.
	git("switch", "main")
	git("merge", "later")
	plan, err := c.Get(ctx, charter.Lookup{Target: "plan.md"})
	check(err)
	fmt.Printf("version %d: %q\n", plan.Version, plan.Text)

	// Output:
	// later is changing [Date]
	// version 2: "## Date\n\nShip in June.\n"
}
