package git

import (
	"context"
	"strings"

	"github.com/samber/lo"
)

// IsHash takes a part of one too.
func IsHash(s string) bool { return s != "" && strings.Trim(s, "0123456789abcdef") == "" }

// Resolve returns the commit that a name stands for, or "".
func Resolve(ctx context.Context, dir, name string) (string, error) {
	out, err := Ask(ctx, dir, "", "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}")
	commit := strings.TrimSpace(out)
	return lo.Ternary(IsHash(commit), commit, ""), err // For ^main, git prints a caret too.
}

// RefsNamed returns the full names of the branches and tags that a name may mean.
func RefsNamed(ctx context.Context, dir, name string) ([]string, error) {
	candidates := []string{"refs/heads/" + name, "refs/remotes/" + name, "refs/tags/" + name}
	if strings.HasPrefix(name, "refs/") {
		candidates = []string{name}
	}
	out, err := Run(ctx, dir, "", append([]string{"for-each-ref", "--format=%(refname)"}, candidates...)...)
	return lo.Intersect(candidates, strings.Split(out, "\n")), err
}
