package packet

import (
	"cmp"
	"context"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/store/record"
)

// Pull implements charter.Run.Pull.
func Pull(ctx context.Context, r *ledger.Handle, q ledger.Lookup, t check.Transport) (record.Excerpt, error) {
	caps, err := check.CapabilitiesOf(t)
	if err != nil {
		return record.Excerpt{}, err
	}
	var p *record.Packet
	var excerpt record.Excerpt
	var next *Builder
	err = r.Update(ctx, ledger.Operation{Name: "Pull"}, func(l *ledger.Ledger, run *record.RunState) (err error) {
		if err := check.Open(*run); err != nil {
			return err
		}
		if !l.Locked {
			if excerpt, next, err = buildPull(runview.Of(l, *run).ForRunner(r.Runner), q, caps); err != nil {
				return err
			}
		}
		l.Renew(*run)
		p = Record(r.DB, l, run, next, caps)
		return nil
	})
	if err == nil {
		err = HandOver(ctx, r, p, t)
	}
	if err != nil {
		return record.Excerpt{}, err
	}
	return excerpt, nil
}

func buildPull(v *runview.View, q ledger.Lookup, caps record.Capabilities) (record.Excerpt, *Builder, error) {
	e, ref, err := v.LookUp(q)
	if err != nil {
		return e, nil, err
	}
	if caps.Limit(len(e.Text)) < len(e.Text) {
		return e, nil, check.Errorf(record.ErrBudget, "%s has %d bytes, and the transport carries %d; read its outline, and then single sections", q.Target, len(e.Text), caps.MaxBytes)
	}
	doc, b := v.Document(e.DocumentID), NewBuilder(v, record.ViaPull, 0)
	it := Item{Entry: record.Entry{DocumentID: doc.ID, Version: e.Version, Form: record.FormOutline, Role: cmp.Or(v.NeverCut(doc.ID, doc.Kind), record.RoleReliedOn), Spans: e.Spans}, Text: e.Text}
	if q.Outline {
		it.Role = record.RoleGiven
		b.omit(record.Document{ID: doc.ID, Version: e.Version}, "only its outline was asked for", "", true)
	} else {
		it.Form, it.Via, b.Pulled = record.FormText, record.ViaPull, map[string][]string{doc.ID: {ref}}
		if ref != "" {
			// The run also sees which of the subsections that it knew have gone.
			it.Spans = lo.Union(it.Spans, markdown.Strings(runview.Assemble(v.Ledger, doc.ID, v.KnownVersion(doc, v.SeenApartFromRebase)).Covered(ref)))
		}
	}
	b.Bare = true
	b.Add(it)
	return e, b, nil
}
