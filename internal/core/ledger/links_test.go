package ledger_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/testkit/fixture"
	"github.com/charter/charter/internal/text/link"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
	"github.com/charter/charter/store/sqlite"
)

const (
	files, tables = "adr/0001-files.md", "adr/0002-tables.md"
	decision      = "# Files\n\n## Status\n\nAccepted\n\n## Decision\n\nOne for each user.\n"
)

func TestAStatusThatRetiresStopsWhoeverReliesOnAnyPart(t *testing.T) {
	p := fixture.New(t)
	p.Save(files, decision)
	a := p.MustStart(charter.Request{Read: []string{files + "#Decision"}})
	p.Replace(files, "Accepted", "Accepted at last")
	assert.True(t, a.Status().Accepted())
	p.Replace(files, "Accepted at last", "Deprecated")
	assert.Equal(t, charter.RefreshRequired, a.Status())
	assert.Contains(t, a.News(), "was deprecated")
	assert.Equal(t, charter.Fresh, a.Status())
	assert.Contains(t, lo.Must(p.Get(p.Ctx, charter.Lookup{Target: files + "#Decision"})).Warning(), "deprecated", "a new reader is warned")
	p.Replace(files, "Deprecated", "Accepted")
	assert.Equal(t, charter.RefreshRequired, a.Status())
}

func TestAProposalIsToldOnceAndStopsNobody(t *testing.T) {
	p := fixture.New(t)
	p.Save(files, decision)
	a := p.MustStart(charter.Request{Read: []string{files + "#Decision"}})
	p.Save(tables, "---\nstatus: proposed\nreplaces: ADR-1\n---\n")
	assert.Equal(t, charter.Stale, a.Status())
	assert.Contains(t, a.News(), "would be superseded by the proposal "+tables)
	assert.Equal(t, charter.Fresh, a.Status())
	p.Replace(tables, "proposed", "rejected")
	assert.True(t, a.Status().Accepted())
	p.Replace(tables, "rejected", "accepted")
	assert.Equal(t, charter.RefreshRequired, a.Status())
}

func TestAcceptingAProposalAgainstTheRulesTakesAuthority(t *testing.T) {
	p := fixture.New(t)
	p.Save(files, decision)
	a := p.MustStart(charter.Request{})
	p.Configure(lo.Must(a.State(p.Ctx)).ConsumerID, func(c *charter.Consumer) { c.Prompts = []string{files} })
	a.News()
	require.True(t, a.Write(tables, "Status: proposed (supersedes ADR-1)\n").Accepted())
	assert.Equal(t, charter.Rejected, a.Write(tables, "Status: accepted (supersedes ADR-1)\n"))
}

// Whatever the order of the edits, the records are what one reading of all the texts gives.
func TestStandingFollowsEveryEdit(t *testing.T) {
	ids := []string{"a/1-x.md", "a/01-y.md", "a/2-z.md", "b/2-z.md", "2-z.md"}
	target := rapid.SampledFrom([]string{"", "ADR-1", "2", "n", "2-z", "./2-z.md", "'[[1-x]]'", "'[[2-z]]'"})
	rapid.Check(t, func(rt *rapid.T) {
		p := fixture.Unverified(t, lo.Must(sqlite.Open(t.Context(), ":memory:")))
		defer func() { require.NoError(rt, p.Store.Close()) }()
		for range 6 {
			p.ImportAll(lo.Map(rapid.SliceOfNDistinct(rapid.SampledFrom(ids), 1, 2, rapid.ID).Draw(rt, "ids"), func(id string, _ int) store.Import {
				return store.Import{DocumentID: id, Deleted: rapid.IntRange(0, 3).Draw(rt, "deleted") == 0, Content: fmt.Appendf(nil,
					"---\nid: %s\nstatus: %s\nsupersedes: %s\nsuperseded_by: %s\ndepends_on: %s\n---\n", rapid.SampledFrom([]string{"", "n"}).Draw(rt, "name"),
					rapid.SampledFrom([]string{"", "draft", "rejected"}).Draw(rt, "status"), target.Draw(rt, "old"), target.Draw(rt, "new"), target.Draw(rt, "needs"))}
			}))
			require.NoError(rt, bridge.DB(p.Charter).Read(p.Ctx, func(l *ledger.Ledger) error {
				docs := lo.Filter(l.DocumentsByID(ids), func(d record.Document, _ int) bool { return d.Exists() })
				all := lo.Map(docs, func(d record.Document, _ int) link.Doc { return ledger.LinkDoc(d) })
				want := link.NewIndex(all).Successors(all)
				direct, _ := l.DependsOn(docs...)
				for _, d := range docs {
					require.Equal(rt, want[d.ID].Binding, d.SupersededBy(), d.ID)
					require.ElementsMatch(rt, want[d.ID].Proposed, d.ChallengedBy(), d.ID)
					require.Equal(rt, link.Retired(d.Status), d.Retired(), d.ID)
					dependents := lo.Filter(docs, func(o record.Document, _ int) bool { return lo.Contains(ledger.DocumentIDs(direct[o.ID]), d.ID) })
					require.ElementsMatch(rt, dependents, l.Dependents(d), d.ID)
				}
				return nil
			}))
		}
	})
}

// A countingStore counts the documents that are read from it.
type countingStore struct {
	charter.Store
	rows *int
}

type countingTx struct {
	store.Tx
	reader store.Reader
	rows   *int
}

func (tx countingTx) Documents(ctx context.Context, q store.DocumentQuery) ([]record.Document, error) {
	docs, err := tx.reader.Documents(ctx, q)
	*tx.rows += len(docs)
	return docs, err
}

func (s countingStore) Update(ctx context.Context, fn func(context.Context, store.Tx) error) error {
	return s.Store.Update(ctx, func(ctx context.Context, tx store.Tx) error { return fn(ctx, countingTx{tx, tx, s.rows}) })
}

func (s countingStore) View(ctx context.Context, fn func(context.Context, store.Reader) error) error {
	return s.Update(ctx, func(ctx context.Context, tx store.Tx) error { return fn(ctx, tx) })
}

func TestLinksCostWhatTheyTouch(t *testing.T) {
	cost := func(neighbours int) (rows int) {
		p := fixture.Unverified(t, countingStore{chartertest.SQLite(t), &rows})
		p.ImportAll(lo.Times(neighbours, func(i int) store.Import {
			return store.Import{DocumentID: fmt.Sprintf("adr/%d-other.md", 100+i), Content: fmt.Appendf(nil, "---\nreplaces: ADR-%d\n---\n", 99+i)}
		}))
		rows = 0
		by := func(id string) []string { return lo.Must(p.Get(p.Ctx, charter.Lookup{Target: id})).SupersededBy }
		p.Save(tables, "---\nreplaces: ADR-1\n---\n")
		p.Save(files, decision)
		assert.Equal(t, []string{tables}, by(files), "the target has appeared")
		p.Save("adr/001-renamed.md", decision)
		assert.Empty(t, by(files), "the number is ambiguous")
		p.Remove(files)
		assert.Equal(t, []string{tables}, by("adr/001-renamed.md"))
		return rows
	}
	assert.Equal(t, cost(3), cost(500))
}

func TestAnEarlierStoreLearnsFromItsDocuments(t *testing.T) {
	p := fixture.New(t)
	p.Save(files, decision)
	p.Save(tables, "# Tables\n")
	a := p.MustStart(charter.Request{Read: []string{files}})
	// Give it a text of which its record shows nothing, as the first release did.
	const text = "# Tables\n\nStatus: Accepted, supersedes ADR-1\n"
	require.NoError(t, bridge.DB(p.Charter).Update(p.Ctx, ledger.Operation{Apply: func(l *ledger.Ledger) error {
		l.Revise([]ledger.Revision{{ID: tables, Body: lo.Must(l.NewBody(tables, text)), By: record.Provenance{Authority: record.ByForce}}})
		for _, doc := range l.DocumentsByID([]string{files, tables}) {
			doc.Status, doc.Supersedes, doc.Supersessions = "", nil, nil
			l.Documents.Put(doc)
		}
		l.Project.Reread = true
		l.SaveProject()
		return nil
	}}))
	assert.Empty(t, lo.Must(p.Observer().Get(p.Ctx, charter.Lookup{Target: files})).SupersededBy, "an observer changes nothing")
	assert.Equal(t, charter.RefreshRequired, a.Status())
	updates := p.Store.Updates.Load()
	assert.Equal(t, []string{tables}, lo.Must(p.Get(p.Ctx, charter.Lookup{Target: files})).SupersededBy)
	assert.Equal(t, updates, p.Store.Updates.Load(), "it is done once")
}
