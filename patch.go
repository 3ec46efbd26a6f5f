package charter

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/merge"
	"github.com/charter/charter/internal/text"
)

// A Patch is a refused proposal's writes to tracked documents, for git apply at
// the root of a worktree.
type Patch struct {
	// Text is empty if the home has all of it already. Its hunks are in the
	// encoding of their files, so it need not be UTF-8.
	Text string `json:"patch"`
	// DocumentIDs are those that Text changes.
	DocumentIDs []string `json:"documentIds"`
	// InStore are the documents that the proposal also writes, and that have no file.
	InStore []string `json:"inStore,omitempty"`
}

// A HomeFile is a document as its [Home] keeps it.
type HomeFile struct {
	DocumentID string
	// Name is its path, which may compose its letters otherwise than the id does.
	Name    string
	Mode    fs.FileMode
	Content []byte
}

// Patch returns the run's last refused proposal as a patch against the files at
// the home. It is merged onto them as by [Run.Rebase], so it undoes nobody's
// later change, and it fails where that would conflict. It leaves out a document
// that the run has written since, and changes nothing.
func (r *Run) Patch(ctx context.Context) (p Patch, err error) {
	err = r.c.view(ctx, func(l *ledger) error {
		run, err := l.run(r.id)
		if err == nil {
			p, err = l.patch(run)
		}
		return err
	})
	return p, err
}

func (l *ledger) patch(run RunState) (Patch, error) {
	amendments, err := l.refusedAmendments(run)
	if err != nil {
		return Patch{}, err
	}
	var files []HomeFile
	if l.hasHome() {
		files, err = l.home.Files(l.ctx, l.project.Tracked, lo.Map(amendments, func(d amendment, _ int) string { return d.id }))
		l.fail(err)
	}
	fileOf := lo.KeyBy(files, func(f HomeFile) string { return f.DocumentID })

	p := Patch{DocumentIDs: []string{}}
	var out strings.Builder
	v := l.viewpoint(run)
	for _, d := range amendments {
		// A folder has no file for a document at a path that git ignores.
		if t, held := l.holder(d.id); !held || t.Ref == "" && l.document(d.id).Exists() && !lo.HasKey(fileOf, d.id) {
			p.InStore = append(p.InStore, d.id)
			continue
		}
		diff, err := v.patchFile(d, fileOf[d.id])
		if err != nil {
			return Patch{}, err
		}
		if out.WriteString(diff); diff != "" {
			p.DocumentIDs = append(p.DocumentIDs, d.id)
		}
	}
	if len(p.InStore) == len(amendments) {
		return Patch{}, errorf(ErrNotFound, "the last refused proposal of run %s leaves no write to a tracked file; its verdict says what to do", run.ID)
	}
	p.Text = out.String()
	return p, nil
}

// refusedAmendments returns the writes of the last refused proposal that no accepted one has overtaken.
func (l *ledger) refusedAmendments(run RunState) ([]amendment, error) {
	verdicts := l.verdicts(run, true)
	refused, i, ok := lo.FindLastIndexOf(verdicts, func(v Verdict) bool { return !v.Freshness.Status.Accepted() })
	if !ok {
		return nil, errorf(ErrNotFound, "run %s has had no proposal refused, so there is nothing to make a patch of", run.ID)
	}
	return lo.Reject(refused.Proposal.amendments(), func(d amendment, _ int) bool {
		return slices.ContainsFunc(verdicts[i+1:], func(v Verdict) bool { return lo.HasKey(v.Freshness.Written, d.id) })
	}), nil
}

// patchFile takes the zero file if the home has none.
func (v *viewpoint) patchFile(d amendment, file HomeFile) (string, error) {
	if file.Mode&fs.ModeSymlink != 0 {
		return "", errorf(ErrInvalid, "%s is a symbolic link, which a patch cannot write through; take the text from the refused proposal", d.id)
	}
	r, doubtful, err := v.reconcileRefused(d)
	if err != nil {
		return "", err
	}
	m := v.merge(r)
	if !m.Clean || doubtful {
		return "", errorf(ErrInvalid, "%s has changed since the run's text was made, and a patch would undo that; rebase the run to see both, or redo the edit on version %d", d.id, r.version)
	}
	if m.Delete != r.now.exists() && m.Text == r.now.text {
		return "", nil
	}

	saved := func(document string) string { return string(text.EncodeLike(document, file.Content)) }
	name := lo.CoalesceOrEmpty(file.Name, d.id)
	from, to := quoteName("a/"+name), quoteName("b/"+name)
	header := fmt.Sprintf("diff --git %s %s\n", from, to)
	before, after := saved(r.now.text), saved(m.Text)
	switch {
	case !r.now.exists():
		header, from, before = header+"new file mode 100644\n", "/dev/null", ""
	case m.Delete:
		header, to, after = header+fmt.Sprintf("deleted file mode %s\n", lo.Ternary(file.Mode&0o100 != 0, "100755", "100644")), "/dev/null", ""
	}
	if before == after { // an empty file
		return header, nil
	}
	return fmt.Sprintf("%s--- %s\n+++ %s\n%s", header, from, to, merge.Unified(before, after)), nil
}

// quoteName takes a name that holds no backslash and no control character, like any id.
func quoteName(name string) string {
	if !strings.ContainsAny(name, ` "`) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `\"`) + `"`
}
