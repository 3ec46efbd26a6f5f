package main

func Example() {
	main()
	// Output:
	// given the outline of specs/api.md
	// read [Auth] at version 1
	// refresh-required: Build sign-in with tokens.
	// read [Auth] at version 2
	// fresh: Build sign-in with passkeys.
}
