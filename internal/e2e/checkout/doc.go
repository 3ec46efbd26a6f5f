// Package checkout tests agents that share one checkout through the hooks, with real git
// and a real shell. Its stories each show one rule of docs/checkout.md, and its seeded
// crowd checks that no edit is lost in silence, as docs/promises.md says.
// The person in it never saves a file while a shell command is writing that, since
// Charter cannot see such a save. The flags -seeds and -turns make it longer.
package checkout
