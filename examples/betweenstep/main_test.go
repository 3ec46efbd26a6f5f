package main

func Example() {
	main()
	// Output:
	// step 1: refresh-required: Build sign-in with tokens.
	// step 2: the model is overloaded
	// step 3: fresh: Build sign-in with passkeys.
}
