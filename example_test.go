package charter_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/store/sqlite"
)

// openExample returns a project that holds api.md, with a consumer "planner"
// subscribed to it. The examples use lo.Must where a program would check errors.
func openExample(ctx context.Context) (c *charter.Charter, discard func()) {
	st := lo.Must(sqlite.Open(ctx, ":memory:"))
	c = charter.New(st, nil)
	lo.Must(c.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "## Auth\n\nKeys last a day.\n\n## Billing\n\nMonthly.\n"}))
	lo.Must(c.Subscribe(ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: "api.md"}))
	return c, func() { lo.Must0(st.Close()) }
}

// toModel stands for whatever gives a packet to a model.
var toModel = charter.NewTransport(
	charter.Capabilities{Adapter: "example", Mode: charter.Pull},
	func(context.Context, charter.Packet) error { return nil },
)

func Example() {
	ctx := context.Background()
	c, discard := openExample(ctx)
	defer discard()

	run := lo.Must(c.Start(ctx, charter.Request{Consumer: "planner", Read: []string{"api.md#Auth"}}, toModel))

	// Someone changes what the run relies on.
	lo.Must(c.Put(ctx, charter.Edit{DocumentID: "api.md", Base: 1, Text: "## Auth\n\nKeys last a week.\n\n## Billing\n\nMonthly.\n"}))

	_, err := run.Submit(ctx, charter.Proposal{Writes: []charter.Write{{Target: "plan.md", Text: "Rotate keys daily.\n"}}})
	if refusal, ok := errors.AsType[*charter.RefusalError](err); ok {
		fmt.Println(refusal.Freshness.Status, refusal.Freshness.ChangedRelevantDocuments[0].Spans)
	}

	lo.Must(run.Refresh(ctx, toModel, nil))
	f := lo.Must(run.Submit(ctx, charter.Proposal{Writes: []charter.Write{{Target: "plan.md", Text: "Rotate keys weekly.\n"}}, Done: true}))
	fmt.Println(f.Status, f.Written)
	// Output:
	// refresh-required [Auth]
	// fresh map[plan.md:1]
}

// Runs that declare separate sections both land, and Charter joins their edits.
func ExampleRun_Submit() {
	ctx := context.Background()
	c, discard := openExample(ctx)
	defer discard()

	start := func(section string) *charter.Run {
		return lo.Must(c.Start(ctx, charter.Request{Consumer: "planner", Read: []string{section}, Write: []string{section}}, toModel))
	}
	auth, billing := start("api.md#Auth"), start("api.md#Billing")
	first := lo.Must(auth.Submit(ctx, charter.Proposal{Writes: []charter.Write{{Target: "api.md#Auth", Text: "## Auth\n\nKeys last a week.\n"}}}))
	second := lo.Must(billing.Submit(ctx, charter.Proposal{Writes: []charter.Write{{Target: "api.md#Billing", Text: "## Billing\n\nYearly.\n"}}}))

	fmt.Println(first.Status, second.Status)
	fmt.Print(lo.Must(c.Get(ctx, charter.Lookup{Target: "api.md"})).Text)
	// Output:
	// fresh stale
	// ## Auth
	//
	// Keys last a week.
	//
	// ## Billing
	//
	// Yearly.
}

func ExampleRun_Claim() {
	ctx := context.Background()
	c, discard := openExample(ctx)
	defer discard()

	holder := lo.Must(c.Start(ctx, charter.Request{Consumer: "planner", Claim: []string{"src/auth/**"}}, toModel))
	rival := lo.Must(c.Start(ctx, charter.Request{Consumer: "planner"}, toModel))

	_, err := rival.Claim(ctx, "src/**/*.go")
	if refusal, ok := errors.AsType[*charter.RefusalError](err); ok {
		fmt.Println(refusal.Freshness.Status, refusal.Freshness.Findings[0].HeldBy == holder.ID())
	}
	// Output: rejected true
}

func ExampleRun_Manifest() {
	ctx := context.Background()
	c, discard := openExample(ctx)
	defer discard()

	lo.Must(c.Put(ctx, charter.Edit{DocumentID: "history.txt", Text: "A long story.\n"}))
	lo.Must(c.Subscribe(ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: "history.txt", Include: charter.IncludeNone}))
	run := lo.Must(c.Start(ctx, charter.Request{Consumer: "planner"}, toModel))

	m := lo.Must(run.Manifest(ctx, ""))
	fmt.Println(m.DocumentVersions)
	fmt.Printf("%s: %s\n", m.Omissions[0].DocumentID, m.Omissions[0].Reason)
	// Output:
	// map[api.md:1]
	// history.txt: the subscription includes no text
}

func ExampleCharter_Watch() {
	ctx := context.Background()
	c, discard := openExample(ctx)
	defer discard()

	for e, err := range c.Watch(ctx, 0) {
		fmt.Println(e.Seq, e.Type, e.DocumentID, err)
		break // Otherwise it waits for the next event, until ctx ends.
	}
	// Output: 1 document.created api.md <nil>
}

func ExampleCharter_Impact() {
	ctx := context.Background()
	c, discard := openExample(ctx)
	defer discard()
	lo.Must(c.Start(ctx, charter.Request{Consumer: "planner", Read: []string{"api.md#Auth"}}, toModel))

	for _, scope := range []string{"api.md#Auth", "api.md#Billing"} {
		impact := lo.Must(c.Impact(ctx, scope))
		fmt.Printf("%s would stop %d and tell %d\n", scope, len(impact.Stopped), len(impact.Told))
	}
	// Output:
	// api.md#Auth would stop 1 and tell 0
	// api.md#Billing would stop 0 and tell 1
}
