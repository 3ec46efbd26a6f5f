package runview

import (
	"cmp"
	"slices"

	"github.com/charter/charter/internal/text/lines"
	"github.com/charter/charter/internal/text/merge"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store/record"
)

// Losses returns what the run has undone, or written where it may not, and is not yet put back.
func (v *View) Losses() (losses []record.Loss) {
	for k := range v.Knowledge.All() {
		file := record.File{Worktree: k.File.Worktree, Path: k.DocumentID}
		if len(k.File.Lost) == 0 || len(v.Ignored([]record.File{file})) > 0 {
			continue
		}
		for _, lost := range k.File.Lost {
			now, kept := v.Working(file), v.Text(lost.KeptAs)
			without := now.Text
			if !lost.Trespass {
				without = lines.Undo(v.Text(lost.BaseSHA256), kept, now.Text)
			}
			if !now.NoText && without != kept {
				diff := words.ClipDiff(merge.Unified(kept, without))
				losses = append(losses, record.Loss{Path: k.DocumentID, KeptAs: lost.KeptAs, Trespass: lost.Trespass, Diff: diff})
			}
		}
	}
	slices.SortStableFunc(losses, func(a, b record.Loss) int { return cmp.Compare(a.Path, b.Path) })
	return losses
}
