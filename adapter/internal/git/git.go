// Package git runs the git program for the adapters. A command concerns the
// repository that holds its directory, whatever the environment says, answers
// in English, heeds no replacement of one object by another, takes no optional
// lock, and never fetches.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// redirections would turn git to another repository, or change what a path means.
var redirections = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_NAMESPACE",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

// Command prepares git in dir, for a caller that streams its output.
func Command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(redirections, name)
	})
	// With no protocol allowed, not even a partial clone fetches.
	cmd.Env = append(cmd.Env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_ALLOW_PROTOCOL=", "GIT_NO_REPLACE_OBJECTS=1")
	return cmd
}

// Run returns what git prints. If git fails, the error quotes it, and wraps an [*exec.ExitError].
func Run(ctx context.Context, dir, stdin string, args ...string) (string, error) {
	cmd := Command(ctx, dir, args...)
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	out, err := cmd.Output()
	var exit *exec.ExitError
	switch {
	case err == nil:
		return string(out), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.As(err, &exit):
		return "", fmt.Errorf("git %s in %s: %w: %s", args[0], dir, err, bytes.TrimSpace(exit.Stderr))
	}
	return "", fmt.Errorf("%s is a git checkout, and git cannot be run (%w); install it, or add it to PATH", dir, err)
}

// Ask is [Run] for commands that exit with 1 when the answer is empty.
func Ask(ctx context.Context, dir, stdin string, args ...string) (string, error) {
	out, err := Run(ctx, dir, stdin, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", nil
	}
	return out, err
}

// Records splits the output of a command that was given -z.
func Records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// WithPaths limits a command to what lies at or below these names.
func WithPaths(names []string, args ...string) []string {
	args = append(args, "--")
	if !slices.Contains(names, ".") {
		for _, name := range names {
			args = append(args, ":(literal)"+name)
		}
	}
	return args
}
