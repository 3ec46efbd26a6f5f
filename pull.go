package charter

import (
	"cmp"
	"context"

	"github.com/samber/lo"
)

// Pull reads a document or a span for the run, in any mode. The packet is the
// bare text. What is pulled goes on the manifest chain, and the run relies on
// it from then on; an outline is recorded, but gives no text to rely on.
func (r *Run) Pull(ctx context.Context, q Lookup, t Transport) (Excerpt, error) {
	caps, err := capabilitiesOf(t)
	if err != nil {
		return Excerpt{}, err
	}
	var p *Packet
	var excerpt Excerpt
	var next *cut
	err = r.update(ctx, operation{}, func(l *ledger, run *RunState) (err error) {
		if err := run.checkOpen(); err != nil {
			return err
		}
		if !l.locked {
			if excerpt, next, err = l.viewpoint(*run).of(r.runner).cutPull(q, caps); err != nil {
				return err
			}
		}
		l.renew(*run)
		p = r.c.record(l, run, next, caps)
		return nil
	})
	if err == nil {
		err = r.handOver(ctx, p, t)
	}
	if err != nil {
		return Excerpt{}, err
	}
	return excerpt, nil
}

func (v *viewpoint) cutPull(q Lookup, caps Capabilities) (Excerpt, *cut, error) {
	e, ref, err := v.lookUp(q)
	if err != nil {
		return e, nil, err
	}
	if caps.limit(len(e.Text)) < len(e.Text) {
		return e, nil, errorf(ErrBudget, "%s has %d bytes, and the transport carries %d; read its outline, and then single sections", q.Target, len(e.Text), caps.MaxBytes)
	}
	doc, c := v.document(e.DocumentID), v.newCut(ViaPull, 0)
	it := item{Entry: Entry{DocumentID: doc.ID, Version: e.Version, Form: FormOutline, Role: cmp.Or(v.neverCut(doc.ID, doc.Kind), RoleReliedOn), Spans: e.Spans}, text: e.Text}
	if q.Outline {
		it.Role = RoleGiven
		c.omit(Document{ID: doc.ID, Version: e.Version}, "only its outline was asked for", "", true)
	} else {
		it.Form, it.via, c.pulled = FormText, ViaPull, map[string][]string{doc.ID: {ref}}
		if ref != "" {
			// The run also sees which of the subsections that it knew have gone.
			it.Spans = lo.Union(it.Spans, keyStrings(v.assemble(doc.ID, v.picture(doc, v.considered)).Covered(ref)))
		}
	}
	c.bare = true
	c.add(it)
	return e, c, nil
}
