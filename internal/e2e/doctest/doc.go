// Package doctest holds no code. Its tests keep the manual true: README.md,
// CHANGELOG.md and the pages of docs/.
//
// Every fenced block names a language that has a check.
//
//   - The sh blocks of a page run in order, in one shell, in a clone of
//     testdata/project.txtar. Each command must exit 0, but for the last of a
//     block whose introduction ends in words such as "exits 3:". A text block
//     straight after one is its output, in which the clone is /home/you. The
//     commands that are only checked are defined by standIn, in shell_test.go.
//   - An sh block has no comments, which zsh takes for arguments when they are pasted.
//   - A page whose blocks need a stage of their own names the test that runs
//     them, in a comment: <!-- run by: go test ./pkg -run Name -->.
//   - The lines of a go block stand, in order, in one function that a test runs.
//     That function may have more lines, such as the checks of errors.
//   - The ts blocks are on the page about Jazz, and adapter/jazz's tests run them.
//   - An sql block runs on a SQLite store. A json or yaml block parses, and a toml
//     block is a valid charter.toml.
//
// In prose, each link and anchor must exist, and so must the commands, flags,
// tests, source files and Go names in code spans.
// The types of event and the codes of findings and errors must all be listed.
package doctest
