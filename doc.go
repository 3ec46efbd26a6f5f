// Package charter keeps agents that share a project from overwriting one
// another, and from building on what no longer holds.
//
// There are four nouns.
//
// A [Document] is versioned text under a path. Markdown is divided into spans
// (front-matter fields and sections), so two agents can work in one document.
//
// A [Subscription] says which documents concern a [Consumer], a role that
// agents take.
//
// A [Run] is one agent's piece of work. [Charter.Start] builds it a [Packet] of
// context as of one moment, hands that to a [Transport], and records a
// [Manifest] of exactly what went in and what was left out.
//
// [RunFreshness] is the verdict on a run's [Proposal]. [Run.Submit] checks, in
// the transaction that applies the proposal, that what the run relied on still
// holds and that nobody's change would be undone. Otherwise it returns a
// [*RefusalError] that says who changed what, and what to do next.
//
// # Getting started
//
// Open a [Store] with package store/sqlite or store/postgres. All state is there,
// so any process can pick a run up by its id, with [Charter.Run].
//
//	st, err := sqlite.Open(ctx, "charter.db")
//	c := charter.New(st, nil)
//	_, err = c.Put(ctx, charter.Edit{DocumentID: "api.md", Text: "Keys last a day.\n"})
//	_, err = c.Subscribe(ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: "*.md"})
//
//	toModel := charter.NewTransport(charter.Capabilities{Adapter: "mine", Mode: charter.Pull},
//		func(_ context.Context, p charter.Packet) error { return send(p.Text) })
//	run, err := c.Start(ctx, charter.Request{Consumer: "planner"}, toModel)
//	plan := charter.Write{Target: "plan.md", Text: "Rotate keys daily.\n"}
//	_, err = run.Submit(ctx, charter.Proposal{Writes: []charter.Write{plan}, Done: true})
//
// After a refusal, [record.RunFreshness.Report] words it for a model, and [Run.Refresh]
// or [Run.ApplyRebase] is the usual way out. [Run.Pull] reads more, [Run.Claim]
// reserves a scope, and [Run.Explain] says where a run stands.
//
// Most hosts need no transport of their own. Below adapter/ there is a package for
// each way in which context reaches a runner: taskboundary (once, at its start),
// pull (when it asks), betweenstep (before each model call) and resident (in a
// standing prompt). Package adapter/adaptertest checks one of your own.
//
// # The rest
//
// The other names serve one task each, and can be passed over until then:
//
//   - Setting rules: [Charter.SetConsumer], [Charter.Require], [Charter.SetPolicy].
//   - Reading as a person: [Charter.Get], [Charter.Documents], [Charter.Diff], [Charter.Watch].
//   - Showing a project: [Charter.Observer], [Charter.Runs], [Charter.Impact].
//   - Operating it: [Charter.Export], [Charter.Restore], [Charter.Verify], [Charter.Prune], [Token].
//   - Logs, traces and metrics: [Options], [Operation].
//   - Keeping documents as files, as adapter/worktree does: [Home], [Tracked], [Copy].
//   - Guarding an agent's own file tools, as adapter/hook does: [Run.NoteReads],
//     [Run.Permit], [Run.Settle], [Run.NoteTurn], [Run.Continue].
//
// Most types here are aliases of those in package store/record, where their fields
// and methods are documented. Package store has what a store or a home implements.
//
// # Scopes
//
// Selectors, reads, writes, claims and authority share one grammar:
//
//	api.md               one document
//	specs/               everything below specs; so does a bare specs
//	specs/**/*.md        wildcards are *, ? and **
//	{a,b}.md             alternatives
//	api.md#Auth          that section, with its subsections
//	api.md#Auth/Tokens   a path of headings
//	auth.go#Renew        a declaration in source code
//	api.md#@status       a front-matter field
//	kind:decision        the documents of a kind, in selectors and reads only
//
// A scope need not name a document: runs can claim, rely on and touch src/auth/**.
package charter
