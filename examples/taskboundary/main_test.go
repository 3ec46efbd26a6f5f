package main

import "testing"

func TestMain(m *testing.M) {
	if isRunner() {
		runner()
		return
	}
	m.Run()
}

func Example() {
	main()
	// Output:
	// the runner starts with map[specs/api.md:1]
	// refused: rebase-required
	// the runner starts with map[specs/api.md:2]
	// fresh: Build sign-in with passkeys.
}
