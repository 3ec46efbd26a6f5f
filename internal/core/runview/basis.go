package runview

import (
	"cmp"
	"path"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text/lines"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/store/record"
)

// maxSources bounds what a plan remembers.
const maxSources = 200

// NoteBasis stages what a document is made from, if the run's edit creates it or rewrites
// most of it, or goes on with such a one. The event of the run's acceptance must follow.
func (v *View) NoteBasis(id string, before, after ledger.Body) {
	doc := v.Document(id)
	goesOn := doc.Basis != nil && doc.Basis.RunID == v.Run.ID
	if !after.Exists() || before.SHA256 == after.SHA256 || !markdown.Is(id) || v.instructs(id) || !goesOn && !lines.MostlyNew(before.Text, after.Text) {
		return
	}
	basis := &record.Basis{RunID: v.Run.ID, SHA256: after.SHA256, Seq: v.Project.Seq, Sources: v.sources(id)}
	if len(basis.Sources) == 0 {
		basis = nil
	}
	if basis != nil || doc.Basis != nil {
		if doc.Basis = basis; doc.Seq <= v.StoredSeq() {
			doc.Seq = v.Project.Seq + 1
		}
		v.Documents.Put(doc)
	}
}

// sources are the other documents that the run relies on.
func (v *View) sources(planID string) []record.Source {
	sources := lo.FilterMap(v.DocumentsByID(v.Knowledge.Keys()), func(doc record.Document, _ int) (s record.Source, ok bool) {
		relied := v.ReliedOn(doc)
		if s.DocumentID = doc.ID; doc.ID == planID || !doc.Exists() || relied.Empty() || v.instructs(doc.ID) {
			return s, false
		}
		if !relied.Whole {
			spans := v.Current(doc).Spans
			s.Spans = markdown.Strings(relied.Among(spans.Keys(), spans))
		}
		return s, relied.Whole || len(s.Spans) > 0
	})
	slices.SortFunc(sources, func(a, b record.Source) int { return cmp.Compare(a.DocumentID, b.DocumentID) })
	return lo.Slice(sources, 0, maxSources)
}

// instructs reports whether a document says how to work, and not what to build.
func (v *View) instructs(id string) bool {
	return slices.Contains(v.Project.Prompts, id) ||
		slices.Contains([]string{"AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "copilot-instructions.md"}, path.Base(id))
}
