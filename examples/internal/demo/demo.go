// Package demo gives the examples a small project, and a script in the place of a model.
package demo

import (
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"
	"regexp"

	"github.com/charter/charter"
	"github.com/charter/charter/store/sqlite"
)

// Main runs an example in a temporary folder. In its project, the consumer
// "planner" subscribes to specs/, which holds api.md.
func Main(example func(ctx context.Context, c *charter.Charter, dir string) error) {
	if err := run(context.Background(), example); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, example func(context.Context, *charter.Charter, string) error) (err error) {
	dir, err := os.MkdirTemp("", "charter-example-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	st, err := sqlite.Open(ctx, filepath.Join(dir, "charter.db"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.Close()) }()

	c := charter.New(st, nil)
	if err := Specify(ctx, c, "tokens"); err != nil {
		return err
	}
	if _, err := c.Subscribe(ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: "specs/"}); err != nil {
		return err
	}
	return example(ctx, c, dir)
}

// Specify is a person's edit of the section Auth in specs/api.md.
func Specify(ctx context.Context, c *charter.Charter, scheme string) error {
	text := "# API\n\n## Auth\n\nSign in with " + scheme + ".\n\n## Paging\n\nLists come in pages of 50.\n"
	_, err := c.Put(ctx, charter.Edit{DocumentID: "specs/api.md", Text: text, Force: true, Actor: "editor"})
	return err
}

var scheme = regexp.MustCompile(`(?s).*Sign in with (\w+)`)

// Model replies with a plan for the last way of signing in that its prompt names.
func Model(prompt string) string {
	if m := scheme.FindStringSubmatch(prompt); m != nil {
		return "Build sign-in with " + m[1] + ".\n"
	}
	return "Ask how to sign in.\n"
}

// Plan proposes a reply as plan.md, and as the end of the run.
func Plan(reply string) charter.Proposal {
	return charter.Proposal{Writes: []charter.Write{{Target: "plan.md", Text: reply}}, Done: true}
}

// Refused tells a refusal, which an agent can overcome, from other errors.
func Refused(err error) bool {
	_, ok := errors.AsType[*charter.RefusalError](err)
	return ok
}
