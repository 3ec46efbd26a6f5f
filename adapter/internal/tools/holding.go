package tools

import (
	"context"
	"fmt"

	"github.com/samber/lo"

	"github.com/charter/charter"
)

// Texts names the documents of which a delivery gives text, whole or in part.
func Texts(m charter.Manifest) []string {
	return lo.FilterMap(m.Entries, func(e charter.Entry, _ int) (string, bool) { return e.DocumentID, e.Form == charter.FormText })
}

// Texts names the documents of which the result shows text.
func (r Result) Texts() []string {
	p := lo.FromPtr(r.Packet)
	return append(Texts(p.Manifest), lo.Map(p.Merged, func(m charter.Merged, _ int) string { return m.DocumentID })...)
}

// Written names the documents that the call wrote, whose text is in its arguments.
func (r Result) Written() []string { return lo.Keys(lo.FromPtr(r.Verdict).Written) }

// requireHeld stops a proposal that replaces text which has left the model's
// context. The core would accept it: to the core, what was seen stays seen. It
// acts on acceptance, so that a refusal with its diff, or a key's replay, comes first.
func (b *Box) requireHeld(ctx context.Context, call Call, writes []charter.Write) func(context.Context, charter.RunFreshness) error {
	for _, w := range writes {
		// A target that cannot be read has no text to lose, or is the core's to refuse.
		if e, err := b.c.Get(ctx, charter.Lookup{Target: w.Target}); err == nil && w.Base != 0 && call.Holds != nil && !call.Holds(e.DocumentID) {
			return func(context.Context, charter.RunFreshness) error {
				return fmt.Errorf("nothing was applied: the text of %s is no longer before you; read it again, and redo your edit on that", w.Target)
			}
		}
	}
	return nil
}
