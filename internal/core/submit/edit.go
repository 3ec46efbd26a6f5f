package submit

import (
	"cmp"
	"context"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/judge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/store/record"
)

// Edit is charter.Edit, which has the comments.
type Edit struct {
	DocumentID string
	Text       string
	Delete     bool
	Base       int
	Force      bool
	Actor      string
	Summary    string
}

// Put implements charter.Charter.Put.
func Put(ctx context.Context, db *ledger.DB, e Edit) (record.Version, error) {
	id, err := check.CleanID(e.DocumentID)
	if err := cmp.Or(err, check.Name("the actor", e.Actor), check.Summary(e.Summary), check.Write(id, e.Text, e.Delete, e.Base)); err != nil {
		return record.Version{}, err
	}
	if e.Text, err = check.DecodeDocument(id, e.Text); err != nil {
		return record.Version{}, err
	}
	e.DocumentID = id

	var version record.Version
	var refusal record.RunFreshness
	err = db.Update(ctx, ledger.Operation{Name: "Put", Verdict: &refusal, Apply: func(l *ledger.Ledger) (err error) {
		version, refusal, err = applyEdit(l, e)
		return err
	}})
	if err == nil && refusal.Status != "" {
		err = &record.RefusalError{Freshness: refusal}
	}
	return version, err
}

func applyEdit(l *ledger.Ledger, e Edit) (version record.Version, refusal record.RunFreshness, err error) {
	doc := l.Document(e.DocumentID)
	l.Target(doc)
	r := ledger.Revision{ID: doc.ID, By: record.Provenance{Actor: e.Actor, Authority: lo.Ternary(e.Force, record.ByForce, record.ByPerson), Summary: e.Summary}}
	if e.Delete || doc.Fault != "" {
		_, err = l.Readable(doc.ID)
	} else {
		r.Body, err = l.NewBody(doc.ID, e.Text)
	}
	if err := cmp.Or(err, l.CheckNewIDs([]ledger.Revision{r})); err != nil {
		return version, refusal, err
	}
	if f := judgeEdit(l, doc, e, r.Body); !f.Status.Accepted() {
		l.Keep(r.Body)
		return version, f, nil
	}
	l.Revise([]ledger.Revision{r})
	return l.Version(doc.ID, l.Document(doc.ID).Version), refusal, nil
}

func judgeEdit(l *ledger.Ledger, doc record.Document, e Edit, mine ledger.Body) record.RunFreshness {
	base, differs := e.Base, doc.SHA256 != mine.SHA256
	fx := judge.Effect{Path: doc.ID, Version: doc.Version, Base: base}
	if differs {
		fx.HeldAt = l.RefOf(doc.ID)
	}
	if differs && !e.Force {
		now := l.Current(doc)
		fx.Claimed = l.ClaimsOn(doc.ID).Over(doc.ID, markdown.Changed(now.Spans, mine.Spans), now.Spans, mine.Spans)
		fx.Reserved = l.ReservedAgainst("", record.File{Path: doc.ID})
	}
	var changes []record.Change
	if !e.Force && base != doc.Version && (base != 0 || doc.Exists()) {
		fx.Collision = judge.WrongBase
		if 0 < base && base < doc.Version {
			changes = append(changes, l.ChangeFrom(doc, base, l.BodyAt(doc.ID, base)))
		}
	}
	f := judge.Verdict(l, judge.Evidence{Resumable: true, Effects: []judge.Effect{fx}}, changes)
	f.CurrentDocumentVersions[doc.ID], f.KeptAs = doc.Version, mine.SHA256
	return f
}
