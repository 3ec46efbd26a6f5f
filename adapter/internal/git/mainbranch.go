package git

import (
	"github.com/samber/lo"

	"github.com/charter/charter/store/record"
)

// OriginHead is the link to the branch that the remote origin has as its default.
const OriginHead = "refs/remotes/origin/HEAD"

// MainBranch returns the ref that work is merged into, and its commit: the tracked
// ref, or else the first of the usual names for which resolve has one.
func MainBranch(tracked []record.Tracked, resolve func(ref string) string) (ref, commit string) {
	t, _ := lo.Find(tracked, func(t record.Tracked) bool { return t.Ref != "" })
	for _, ref := range lo.Compact([]string{t.Ref, OriginHead, "refs/remotes/origin/main", "refs/remotes/origin/master", "refs/heads/main", "refs/heads/master"}) {
		if commit := resolve(ref); commit != "" {
			return ref, commit
		}
	}
	return "", ""
}
