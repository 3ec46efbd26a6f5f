package main

func Example() {
	main()
	// Output:
	// read runs
	// write is denied, with the person's change: true
	// shell is denied, with the person's change: true
	// write runs
}
