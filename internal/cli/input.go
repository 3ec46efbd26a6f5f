package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/charter/charter"
)

// stdinName stands for standard input where a file is expected.
const stdinName = "-"

// readInput returns a file as it was saved, once it is known to be a document's text.
func readInput(ctx context.Context, path string) (string, error) {
	content, err := unlessInterrupted(ctx, func() ([]byte, error) { return readLimited(path) })
	if err != nil {
		return "", err
	}
	if _, err := charter.Decode(content); err != nil {
		return "", fmt.Errorf("%s: %w", lo.Ternary(path == stdinName, "standard input", path), err)
	}
	return string(content), nil
}

// isStream reports whether path may give another text, or none, when the next
// command reads it.
func isStream(path string) bool {
	info, err := os.Stat(path)
	if path == stdinName || err != nil || !info.Mode().IsRegular() {
		return true
	}
	// /dev/stdin and /dev/fd/N look like whatever file they were redirected from.
	return slices.ContainsFunc([]string{"/dev/stdin", "/dev/fd/", "/proc/self/fd/"}, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}

// readLimited reads one byte more than any document could take.
func readLimited(path string) ([]byte, error) {
	f := os.Stdin
	if path != stdinName {
		var err error
		if f, err = os.Open(path); err != nil {
			return nil, err
		}
		defer func() { _ = f.Close() }()
	}
	return io.ReadAll(io.LimitReader(f, int64(charter.MaxFileSize)+1))
}

// A choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value *T
	words []string
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return "WORD" }

func (c choice[T]) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("use one of %s", strings.Join(c.words, ", "))
	}
	*c.value = T(word)
	return nil
}

// choiceFlag adds a flag that is checked against its words, and completes them.
func choiceFlag[T ~string](cmd *cobra.Command, value *T, name, usage string, options ...T) {
	words := lo.Map(options, func(o T, _ int) string { return string(o) })
	cmd.Flags().Var(choice[T]{value, words}, name, usage+": "+strings.Join(words, ", "))
	completeFlags(cmd, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp), name)
}

var modes = []charter.Mode{charter.Pull, charter.TaskBoundary, charter.BetweenStep, charter.PromptResident}
