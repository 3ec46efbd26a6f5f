package charter

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
)

// addDrafts gives one line to each draft of what the run relies on, once for
// each span. A line that does not fit waits for the next refresh.
func (d *delta) addDrafts() {
	if len(d.project.Tracked) == 0 {
		return
	}
	for _, c := range d.copiesReliedOn() {
		doc, file := d.document(c.DocumentID), d.known(c.DocumentID).File
		if c.Worktree == d.run.Worktree && c.file.exists() && slices.Contains([]string{file.BaseSHA256, file.LeftSHA256}, c.file.sha256) {
			continue // The runner has read that very text, or made it.
		}
		keys := lo.Map(c.draft, func(key markdown.Key, _ int) string { return derivedID(doc.ID, c.Worktree, c.Branch, string(key)) })
		d.tellOnce(d.cut, d.limit, fmt.Sprintf("draft: %s is being changed on the branch %s; that binds nobody yet", place(doc.ID, c.draft), c.Branch), keys...)
	}
}

// copiesReliedOn are narrowed to the spans that the run relies on.
func (v *viewpoint) copiesReliedOn() []copyState {
	return lo.FilterMap(v.copies(CopyQuery{DocumentIDs: v.assumedIDs()}), func(c copyState, _ int) (copyState, bool) {
		c.narrow(v.reliedOn(v.document(c.DocumentID)))
		return c, c.differs()
	})
}

// assumedIDs lists the tracked documents that the run relies on, whose copies a
// home finds without starting a process. It is nil if a folder or a pattern could
// cover a file that only a draft creates, which takes a search of every worktree.
func (v *viewpoint) assumedIDs() []string {
	var ids []string
	for _, s := range v.read {
		switch path, spelled := s.Path(); {
		case s.Kind() != "":
			ids = append(ids, documentIDs(v.selected(s))...)
		case spelled && (IsMarkdown(path) || v.document(path).Exists()):
			ids = append(ids, path)
		default:
			return nil
		}
	}
	for k := range v.knowledge.all() {
		if !v.acquired(k.DocumentID).empty() || v.neverCut(k.DocumentID) != "" {
			ids = append(ids, k.DocumentID)
		}
	}
	return lo.Filter(sortedUnion(ids), func(id string, _ int) bool { _, tracked := v.holder(id); return tracked })
}
