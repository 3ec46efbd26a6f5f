package worktree

import (
	"context"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
)

// Renamed implements [store.Checkout].
func (h *Home) Renamed(ctx context.Context, file charter.File) (string, error) {
	w, err := openWorkplace(ctx, h.rootOf(ctx, file.Worktree))
	if w == nil {
		return "", err
	}
	defer w.close()
	if w.checkIdle() != nil {
		return "", nil // A rebase takes files through names that do not last.
	}
	passed := map[string]bool{}
	for id := file.Path; isWorkingPath(id) && !passed[id]; {
		if exists(w.abs(w.spell(id))) {
			if id == file.Path {
				break
			}
			return id, nil
		}
		passed[id] = true
		if id, err = w.nextName(ctx, id); err != nil {
			return "", err
		}
	}
	return "", nil
}

// nextName returns where the last change to a path renamed it to, or "".
func (w *workplace) nextName(ctx context.Context, id string) (string, error) {
	renames := []string{"-z", "--name-status", "--find-renames", "--diff-filter=R"}
	staged, err := w.repo.ask(ctx, indexState(w.gitDir), append(append([]string{"diff-index", "--cached"}, renames...), w.head, "--")...)
	if to := renamedIn(staged, id); err != nil || to != "" {
		return to, err
	}
	last, err := w.repo.ask(ctx, w.repo.depth(), git.WithPaths([]string{id, norm.NFD.String(id)}, "rev-list", "--max-count=1", w.head)...)
	if last == "" {
		return "", err
	}
	committed, err := w.repo.ask(ctx, w.repo.depth(), append(append([]string{"diff-tree", "-r", "-m", "--no-commit-id"}, renames...), strings.TrimSpace(last), "--")...)
	return renamedIn(committed, id), err
}

// renamedIn reads git's list of renames: each is a score, the old name and the new.
func renamedIn(list, id string) string {
	for records := git.Records(list); len(records) >= 3; records = records[3:] {
		if norm.NFC.String(records[1]) == norm.NFC.String(id) {
			return norm.NFC.String(records[2])
		}
	}
	return ""
}
