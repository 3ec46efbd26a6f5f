package worktree

import (
	"context"
	"strings"

	"github.com/charter/charter"
	"github.com/charter/charter/store"
)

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
			_, local, _ := strings.Cut(main, "/")
			if away := branch != r.Branch && tip != "" && branch != main && (branch == "" || branch != local); away != r.Away {
				l.amend(s, i).Away = away
			}
		}
	}
}
