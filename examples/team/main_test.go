//go:build unix

package main

func Example() {
	main()
	// Output:
	// the agent's model is scripted: no real model is called
	// script: starts with [decisions/1-cookies.md]
	// agent: step 1 gets a packet (start) with [decisions/1-cookies.md]
	// person: supersedes decisions/1-cookies.md
	// agent: edit is refresh-required
	// agent: step 2 gets a packet (refresh) with [decisions/1-cookies.md decisions/2-database.md]
	// agent: step 2 gets a packet (snapshot) with [decisions/1-cookies.md decisions/2-database.md]
	// agent: edit is fresh
	// agent: finish is fresh
	// script: rebase-required
	// script: starts with [decisions/1-cookies.md decisions/2-database.md]
	// script: fresh
	//
	// plan.md:
	// Build sessions on the database.
	//
	// index.md:
	// # Decisions in force
	//
	// - decisions/2-database.md
}
