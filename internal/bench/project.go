package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

const (
	documentSize = 4 << 10
	guardCount   = 20
	consumer     = "agent"
)

var words = strings.Fields(`the a of to and is that for with must should when each every span trace metric log exporter
	attribute resource context sampler provider value name default limit **required** _optional_ ` + "`nil` [link](other.md)")

// prose returns Markdown of the given size, in sections of about 500 bytes.
func prose(seed, size int) string {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	var text strings.Builder
	fmt.Fprintf(&text, "# Document %d\n", seed)
	for section := 1; text.Len() < size; section++ {
		fmt.Fprintf(&text, "\n## Section %d\n\n", section)
		for line := range 7 {
			text.WriteString(lo.Ternary(line < 4, "", "- "))
			text.WriteString(strings.Join(lo.Times(10, func(int) string { return words[random.IntN(len(words))] }), " ") + ".\n")
		}
	}
	return text.String()[:size-1] + "\n"
}

// drafts returns a function that gives the next text of one document, each
// unlike all before it.
func drafts(seed int) func() string {
	const ending = "\nDraft %09d.\n"
	text, draft := prose(seed, documentSize-len(fmt.Sprintf(ending, 0))), 0
	return func() string {
		draft++
		return text + fmt.Sprintf(ending, draft)
	}
}

func guardIDs() []string { return lo.Times(guardCount, libraryID) }

func targetID(writer int) string { return fmt.Sprintf("plans/%d.md", writer) }

var discard = charter.NewTransport(charter.Capabilities{Adapter: "bench", Mode: charter.Pull}, func(context.Context, charter.Packet) error { return nil })

// newProject returns a project with default settings that holds some of the library. The first are the guards.
func newProject(ctx context.Context, st charter.Store, documents int) (*charter.Charter, error) {
	c := charter.New(st, nil)
	for i := range documents {
		if _, err := c.Put(ctx, charter.Edit{DocumentID: libraryID(i), Text: prose(-i, documentSize)}); err != nil {
			return nil, err
		}
	}
	_, err := c.SetConsumer(ctx, consumer, nil)
	return c, err
}

// startRun starts a run that has been given the guards, and relies on them.
func startRun(ctx context.Context, c *charter.Charter) (*charter.Run, error) {
	return c.Start(ctx, charter.Request{Consumer: consumer, Read: guardIDs()}, discard)
}

func submitting(run *charter.Run, number int) writer {
	next := drafts(number)
	return func(ctx context.Context) error {
		f, err := run.Submit(ctx, charter.Proposal{Writes: []charter.Write{{Target: targetID(number), Text: next()}}})
		if err == nil && (f.Status != charter.Fresh || len(f.CurrentDocumentVersions) != guardCount+1) {
			return fmt.Errorf("the verdict is %s, on %d documents", f.Status, len(f.CurrentDocumentVersions))
		}
		return err
	}
}
