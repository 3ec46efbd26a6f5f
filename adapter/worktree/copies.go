package worktree

import (
	"context"

	"github.com/charter/charter"
)

// Copies implements [charter.Home].
func (h *Home) Copies(context.Context, []charter.Tracked, charter.Reader, charter.CopyQuery) ([]charter.HomeCopy, error) {
	return nil, nil
}

// Files implements [charter.Home].
func (h *Home) Files(context.Context, []charter.Tracked, []string) ([]charter.HomeFile, error) {
	return nil, nil
}
