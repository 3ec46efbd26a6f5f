package submit

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/merge"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Patch implements charter.Run.Patch.
func Patch(ctx context.Context, r *ledger.Handle) (p record.Patch, err error) {
	err = r.ReadCurrent(ctx, func(l *ledger.Ledger, run record.RunState) (err error) {
		p, err = buildPatch(l, run)
		return err
	})
	return p, err
}

func buildPatch(l *ledger.Ledger, run record.RunState) (record.Patch, error) {
	writes, err := refusedWrites(l, run)
	if err != nil {
		return record.Patch{}, err
	}
	files := l.HomeFiles(lo.Map(writes, func(d documentWrite, _ int) string { return d.id }))
	fileOf := lo.KeyBy(files, func(f store.HomeFile) string { return f.DocumentID })

	p := record.Patch{DocumentIDs: []string{}}
	var out strings.Builder
	v := runview.Of(l, run)
	for _, d := range writes {
		// A folder has no file for a document at a path that git ignores.
		if t, held := l.Holder(d.id); !held || t.Ref == "" && l.Document(d.id).Exists() && !lo.HasKey(fileOf, d.id) {
			p.InStore = append(p.InStore, d.id)
			continue
		}
		diff, err := patchFile(v, d, fileOf[d.id])
		if err != nil {
			return record.Patch{}, err
		}
		if out.WriteString(diff); diff != "" {
			p.DocumentIDs = append(p.DocumentIDs, d.id)
		}
	}
	if len(p.InStore) == len(writes) {
		return record.Patch{}, check.Errorf(record.ErrNotFound, "the last refused proposal of run %s leaves no write to a tracked file; its verdict says what to do", run.ID)
	}
	p.Text = out.String()
	return p, nil
}

// refusedWrites returns the writes of the last refused proposal that no accepted one has overtaken.
func refusedWrites(l *ledger.Ledger, run record.RunState) ([]documentWrite, error) {
	verdicts := l.Verdicts(run, true)
	refused, i, ok := lo.FindLastIndexOf(verdicts, func(v record.Verdict) bool { return !v.Freshness.Status.Accepted() })
	if !ok {
		return nil, check.Errorf(record.ErrNotFound, "run %s has had no proposal refused, so there is nothing to make a patch of", run.ID)
	}
	return lo.Reject(writesByDocument(refused.Proposal), func(d documentWrite, _ int) bool {
		return slices.ContainsFunc(verdicts[i+1:], func(v record.Verdict) bool { return lo.HasKey(v.Freshness.Written, d.id) })
	}), nil
}

// patchFile takes the zero file if the home has none.
func patchFile(v *runview.View, d documentWrite, file store.HomeFile) (string, error) {
	if file.Mode&fs.ModeSymlink != 0 {
		return "", check.Errorf(record.ErrInvalid, "%s is a symbolic link, which a patch cannot write through; take the text from the refused proposal", d.id)
	}
	r, doubtful, err := reconcileRefused(v, d)
	if err != nil {
		return "", err
	}
	m := mergeOnto(v.Ledger, r)
	if !m.Clean || doubtful {
		return "", check.Errorf(record.ErrInvalid, "%s has changed since the run's text was made, and a patch would undo that; rebase the run to see both, or redo the edit on version %d", d.id, r.Version)
	}
	if m.Delete != r.Now.Exists() && m.Text == r.Now.Text {
		return "", nil
	}

	saved := func(document string) string { return string(text.EncodeLike(document, file.Content)) }
	name := cmp.Or(file.Name, d.id)
	from, to := quoteName("a/"+name), quoteName("b/"+name)
	header := fmt.Sprintf("diff --git %s %s\n", from, to)
	before, after := saved(r.Now.Text), saved(m.Text)
	switch {
	case !r.Now.Exists():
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
