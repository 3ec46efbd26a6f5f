package main

func Example() {
	main()
	// Output:
	// read: package shop
	// write: Charter denied this edit.
	// shell: Charter denied this edit.
	// write: Saved.
}
