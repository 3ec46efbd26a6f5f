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
	step := func(name string, call guard.Call, tool func() (string, error)) error {
		call.Dir = g.Root
		result, err := use(ctx, g, call, tool)
		fmt.Printf("%s: %s\n", name, strings.SplitN(result, "\n", 2)[0])
		return err
	}
	read := func() error {
		return step("read", guard.Call{Reads: []guard.Read{{Path: "prices.go"}}}, func() (string, error) {
			text, err := os.ReadFile(file)
			return string(text), err
		})
	}
	write := func(text string) error {
		call := guard.Call{Edits: []guard.Edit{guard.Write("prices.go", text)}}
		return step("write", call, func() (string, error) { return "Saved.\n", save(text) })
	}
	shell := func(text string) error {
		call := guard.Call{Command: "cat > prices.go <<'END'\n" + text + "END"}
		return step("shell", call, func() (string, error) { return "", save(text) })
	}

	theirs, mine := strings.NewReplacer("Tea = 3", "Tea = 4").Replace, strings.NewReplacer("Cake = 5", "Cake = 6").Replace
	return errors.Join(save(prices), read(), save(theirs(prices)), write(mine(prices)), shell(mine(prices)), write(mine(theirs(prices))))
}

// use is what a host does around each tool. It returns the text for the model.
func use(ctx context.Context, g guard.Guard, call guard.Call, tool func() (string, error)) (string, error) {
	before, err := g.Before(ctx, call)
	if before.Denied {
		return before.Text, err
	}
	output, failure := tool()
	call.Output, call.Failed = &output, failure != nil
	after, afterErr := g.After(ctx, call)
	return output + before.Text + after.Text, errors.Join(err, afterErr)
}
