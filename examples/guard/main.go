// This example is a host with file tools of its own. A person saves a file after the
// model has read it, so the model's old copy is refused, from a tool and from the shell.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/guard"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/store/sqlite"
)

const prices = "package shop\n\nconst Tea = 3\n\nconst Cake = 5\n"

func main() {
	if err := host(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func host(ctx context.Context) (err error) {
	dir, err := os.MkdirTemp("", "charter-example-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return err
	}
	st, err := sqlite.Open(ctx, ":memory:")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.Close()) }()

	c := charter.New(st, &charter.Options{Home: worktree.New(nil)})
	if _, err := c.SetConsumer(ctx, "coder", nil); err != nil {
		return err
	}
	first := &guard.Outbox{Adapter: "example", Room: guard.DefaultRoom} // Its Text goes in the prompt.
	run, err := c.Start(ctx, charter.Request{Consumer: "coder", Worktree: dir}, first)
	if err != nil {
		return err
	}
	if err := first.Acknowledge(ctx, run); err != nil {
		return err
	}
	return work(ctx, guard.Guard{Charter: c, Run: run, Root: dir})
}

// work plays the model's calls, and the person.
func work(ctx context.Context, g guard.Guard) error {
	file := filepath.Join(g.Root, "prices.go")
	save := func(text string) error { return os.WriteFile(file, []byte(text), 0o666) }
	read := func() error {
		return use(ctx, g, "read", guard.Call{Dir: g.Root, Reads: []guard.Read{{Path: "prices.go"}}}, func() error { return nil })
	}
	write := func(text string) error {
		call := guard.Call{Dir: g.Root, Edits: []guard.Edit{guard.Write("prices.go", text)}}
		return use(ctx, g, "write", call, func() error { return save(text) })
	}
	shell := func(text string) error {
		call := guard.Call{Dir: g.Root, Command: "cat > prices.go <<'END'\n" + text + "END"}
		return use(ctx, g, "shell", call, func() error { return save(text) })
	}

	theirs, mine := strings.NewReplacer("Tea = 3", "Tea = 4").Replace, strings.NewReplacer("Cake = 5", "Cake = 6").Replace
	return errors.Join(save(prices), read(), save(theirs(prices)), write(mine(prices)), shell(mine(prices)), write(mine(theirs(prices))))
}

// use is what a host does around each tool. The text of both answers goes to the model.
func use(ctx context.Context, g guard.Guard, name string, call guard.Call, tool func() error) error {
	before, err := g.Before(ctx, call)
	if before.Denied {
		fmt.Println(name, "is denied, with the person's change:", strings.Contains(before.Text, "Tea = 4"))
		return err
	}
	call.Failed = tool() != nil
	fmt.Println(name, "runs")
	_, afterErr := g.After(ctx, call)
	return errors.Join(err, afterErr)
}
