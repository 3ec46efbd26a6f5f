package packet

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/internal/text/pack"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// addDrafts gives one line to each draft of what the run relies on, once for
// each span. A line that does not fit waits for the next refresh.
func (d *delta) addDrafts() {
	if len(d.Project.Tracked) == 0 {
		return
	}
	for _, c := range d.CopiesReliedOn(true) {
		file := d.Known(c.DocumentID).File
		if c.Worktree == d.Run.Worktree && c.File.Exists() && slices.Contains([]string{file.BaseSHA256, file.LeftSHA256}, c.File.SHA256) {
			continue // The runner has read that very text, or made it.
		}
		d.addDraft(c)
	}
}

// addDraft tells of a draft, and again of each new head in it that the run's edits use.
func (d *delta) addDraft(c ledger.CopyState) {
	id := c.DocumentID
	keys := lo.Map(c.DraftKeys, func(key markdown.Key, _ int) string { return ident.Derive(id, c.Worktree, c.Branch, string(key)) })
	TellOnce(d.View, d.out, d.limit, fmt.Sprintf("draft: %s is being changed on the branch %s; that binds nobody yet", words.Place(id, c.DraftKeys), c.Branch), keys...)
	for _, head := range runview.NewHeads(c.Base.Spans, c.File.Spans, c.DraftKeys) {
		if users := d.Users(id, head.Old); len(users) > 0 {
			block := pack.Block{Title: fmt.Sprintf("draft: you use %s#%s in %s, and the branch %s is changing it", id, head.Old.Path, words.List(users), c.Branch), Body: head.Both()}
			TellBlockOnce(d.View, d.out, d.limit, block, ident.Derive(id, c.Worktree, c.Branch, head.Old.Path, "head"))
		}
	}
}

// tellHolds gives a line to each path that is held back whole, and to each single
// document that is, if the run relies on it.
func tellHolds(v *runview.View, b *Builder, limit int) {
	for _, t := range v.Project.Tracked {
		held := lo.Filter(t.Hold.DocumentIDs, func(id string, _ int) bool {
			return !v.ReliedOn(v.Document(id)).Empty() || slices.ContainsFunc(b.Items, func(it Item) bool { return it.DocumentID == id })
		})
		if t.Hold.Reason != "" && len(t.Hold.DocumentIDs) == 0 {
			held = []string{t.Path}
		}
		for _, name := range held {
			line := fmt.Sprintf("held back: changes to %s are not imported, as %s; what you know of it may be out of date", name, t.Hold.Reason)
			TellOnce(v, b, limit, line, ident.Derive(line, t.Hold.Since.UTC().String()))
		}
	}
}

// TellOfPlan gives a line to a document that is being read, if it is a plan whose sources have changed.
func TellOfPlan(v *runview.View, b *Builder, limit int, id string) {
	plan := v.Document(id)
	if plan.Basis == nil || plan.Basis.RunID == v.Run.ID { // Its author hears of the changes themselves.
		return
	}
	if changed := v.ChangedSources(plan); len(changed) > 0 {
		line := id + " is " + record.Outdated(changed)
		TellOnce(v, b, limit, line, ident.Derive(line))
	}
}

// TellOnce adds a line to a packet, unless it does not fit or the run has been told
// all that the keys stand for. A snapshot stands alone, and so tells it again.
func TellOnce(v *runview.View, b *Builder, limit int, line string, keys ...string) {
	TellBlockOnce(v, b, limit, pack.Block{Title: line}, keys...)
}

// TellBlockOnce is [TellOnce] for a block.
func TellBlockOnce(v *runview.View, b *Builder, limit int, block pack.Block, keys ...string) {
	if (b.via == record.ViaSnapshot || !lo.Every(v.Run.Progress.ToldOnce, keys)) && b.Size()+block.Size() <= limit {
		b.News, b.toldOnce, b.Notes = append(b.News, block), append(b.toldOnce, keys...), append(b.Notes, block.Title)
	}
}
