package worktree

import (
	"context"
	"slices"
	"strings"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
)

// holdsTruth reports whether the files of a checkout on a branch count for all worktrees. They
// do on the main branch, which may be a remote's, and on the one where they were first found.
func holdsTruth(branch, main, first string) bool {
	_, local, _ := strings.Cut(main, "/")
	return branch != "" && slices.Contains([]string{main, local, first}, branch)
}

// recordBranch notes whether a folder's checkout has left both the main branch and the
// one where it was tracked, which is the first that a scan finds it on.
func recordBranch(ctx context.Context, s *store.ScanResult, l layout, location string, tracked []charter.Tracked) {
	repo := repositoryAt(location)
	if repo == nil {
		return
	}
	branch, err := Checkout{Root: location, CommonDir: repo.common}.Branch(ctx)
	if err != nil {
		return
	}
	branch = strings.ToValidUTF8(branch, "?")
	for i, r := range l {
		switch {
		case r.home != location:
		case r.Branch == "" && branch != "":
			l.amend(s, i).Branch = branch
		case r.Branch != branch || r.Away:
			main, tip, _ := repo.mainBranch(ctx, tracked)
			if away := tip != "" && !holdsTruth(branch, main, r.Branch); away != r.Away {
				l.amend(s, i).Away = away
			}
		}
	}
}
