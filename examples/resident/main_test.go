package main

func Example() {
	main()
	// Output:
	// AGENTS.md: Keep plans short.
	// AGENTS.md: Sign in with tokens.
	// turn 1: refresh-required: Build sign-in with tokens.
	// AGENTS.md: Keep plans short.
	// AGENTS.md: Sign in with passkeys.
	// turn 2: fresh: Build sign-in with passkeys.
}
