package charter

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/markdown"
)

// An Edit is a person's write, made outside any run.
type Edit struct {
	DocumentID string
	// Text may be as a file was saved: see [Decode].
	Text   string
	Delete bool
	// Base is the version that the edit was made from, which must be the
	// current one. It is 0 for a new document.
	Base int
	// Force disregards Base and claims.
	Force   bool
	Actor   string
	Summary string
}

// Put applies a person's edit, and returns the document's version afterwards.
// The same text again makes no version. An edit from the wrong base, or in a
// run's claim, gets a [*RefusalError], and its text is kept.
func (c *Charter) Put(ctx context.Context, e Edit) (Version, error) {
	id, err := CleanID(e.DocumentID)
	if err := cmp.Or(err, checkName("the actor", e.Actor), checkSummary(e.Summary), checkWrite(id, e.Text, e.Delete, e.Base)); err != nil {
		return Version{}, err
	}
	if e.Text, err = decode(id, e.Text); err != nil {
		return Version{}, err
	}
	e.DocumentID = id

	var version Version
	var refusal RunFreshness
	err = c.update(ctx, operation{apply: func(l *ledger) (err error) {
		version, refusal, err = l.put(e)
		return err
	}})
	if err == nil && refusal.Status != "" {
		err = &RefusalError{refusal}
	}
	return version, err
}

func checkWrite(id, text string, deletes bool, base int) error {
	if deletes && text != "" {
		return errorf(ErrInvalid, "the write to %s both deletes and gives a text; do one or the other", id)
	}
	if base < 0 {
		return errorf(ErrInvalid, "the base of %s is %d; versions count from 1", id, base)
	}
	return nil
}

func (l *ledger) put(e Edit) (version Version, refusal RunFreshness, err error) {
	doc := l.document(e.DocumentID)
	l.targets[doc.ID] = doc.Version
	r := revision{id: doc.ID, by: Provenance{Actor: e.Actor, Authority: lo.Ternary(e.Force, ByForce, ByPerson), Summary: e.Summary}}
	if e.Delete || doc.Fault != "" {
		_, err = l.readable(doc.ID)
	} else {
		r.body, err = l.newBody(doc.ID, e.Text)
	}
	if err := cmp.Or(err, l.checkNewIDs([]revision{r})); err != nil {
		return version, refusal, err
	}
	if f := l.judgeEdit(doc, e, r.body); !f.Status.Accepted() {
		l.keep(r.body)
		return version, f, nil
	}
	l.revise([]revision{r})
	return l.version(doc.ID, l.document(doc.ID).Version), refusal, nil
}

func (l *ledger) judgeEdit(doc Document, e Edit, mine body) RunFreshness {
	base, differs := e.Base, doc.SHA256 != mine.sha256
	fx := effect{path: doc.ID, version: doc.Version, base: base}
	if differs {
		fx.heldAt = l.refOf(doc.ID)
	}
	if differs && !e.Force {
		now := l.current(doc)
		fx.claimed = l.guards(l.rivalClaims()).over(doc.ID, markdown.Changed(now.spans, mine.spans), now.spans, mine.spans)
		fx.reserved = l.reservedAgainst("", File{Path: doc.ID})
	}
	var changes []Change
	if !e.Force && base != doc.Version && (base != 0 || doc.Exists()) {
		fx.collision = wrongBase
		if 0 < base && base < doc.Version {
			changes = append(changes, l.changeFrom(doc, base, l.bodyAt(doc.ID, base)))
		}
	}
	f := l.verdict(evidence{resumable: true, effects: []effect{fx}}, changes)
	f.CurrentDocumentVersions[doc.ID], f.KeptAs = doc.Version, mine.sha256
	return f
}

// Kept returns the text of a refused [Edit], by the KeptAs of its refusal.
func (c *Charter) Kept(ctx context.Context, keptAs string) (string, error) {
	if !isHex(keptAs) {
		return "", errorf(ErrInvalid, "%.80q names no kept text; copy the name from the refusal", keptAs)
	}
	texts, err := read(ctx, c, func(ctx context.Context, r Reader) ([]Text, error) { return r.Texts(ctx, []string{keptAs}) })
	if err != nil {
		return "", fmt.Errorf("read the kept text: %w", err)
	}
	if len(texts) == 0 {
		return "", errorf(ErrNotFound, "no text is kept as %s; copy the whole name from the refusal", keptAs)
	}
	return texts[0].Body, nil
}

func isHex(s string) bool { return s != "" && strings.Trim(s, "0123456789abcdef") == "" }
