package storetest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

func (s suite) empty() {
	assert.Equal(s.t, store.Batch{Project: &record.Project{}}, s.all())
	s.view(func(r reader) {
		assert.Zero(s.t, r.project().Seq)
		for _, list := range lists(new(r.byKeys((&filler{truth: always}).sample()))) {
			assert.Zero(s.t, list.Len(), "%s", list.Type())
		}
	})
}

func (s suite) project() {
	s.write(store.Batch{
		Project: &record.Project{Seq: 99, Now: epoch, Mandatory: []string{"rules.md"}},
		Events:  []record.Event{{Seq: 2}, {Seq: 1}},
	})
	s.write(store.Batch{}) // leaves the project alone
	s.view(func(r reader) {
		p := r.project()
		assert.Equal(s.t, []string{"rules.md"}, p.Mandatory)
		assert.EqualValues(s.t, 2, p.Seq)
		assert.WithinDuration(s.t, time.Now(), p.Now, time.Hour)
		assert.Equal(s.t, p.Now.UTC().Truncate(time.Microsecond), p.Now)

		p.Mandatory[0] = "changed.md"
		assert.Equal(s.t, []string{"rules.md"}, r.project().Mandatory, "a result belongs to its caller")
	})
}

// keeps writes a sample and requires it back, in the same transaction and later.
func (s suite) keeps(b store.Batch) {
	s.t.Helper()
	require.NoError(s.t, s.st.Update(s.ctx, func(ctx context.Context, tx store.Tx) error {
		require.NoError(s.t, tx.Write(ctx, b))
		require.Equal(s.t, b, reader{tx, s.t, ctx}.byKeys(b))
		return nil
	}))
	s.view(func(r reader) { require.Equal(s.t, b, r.byKeys(b)) })
}

func (s suite) roundTrip() {
	var all store.Batch
	f := &filler{truth: always}
	// Any two booleans differ in one of the rounds, so that a swap shows.
	for bit := range 8 {
		b := f.sample()
		s.keeps(b)
		add(&all, b)
		f.bools, f.truth = 0, func(n int) bool { return n>>bit&1 == 1 }
	}
	assert.Equal(s.t, all, s.all())
}

func (s suite) emptyValues() {
	f := &filler{truth: always}
	s.keeps(withKeysOf(f.sample(), store.Batch{Project: &record.Project{}}))

	// A manifest is hashed as JSON, where null and [] differ.
	b := f.sample()
	m := &b.Manifests[0]
	m.SourceEventIDs, m.ReadScopes, m.WriteScopes, m.Entries = nil, []string{}, nil, []record.Entry{}
	m.DocumentVersions, m.PromptDocumentVersions = map[string]int{}, nil
	b.Verdicts[0].Freshness.Findings, b.Subscriptions[0].EventTypes = []record.Finding{}, []string{}
	s.keeps(b)
}

func (s suite) hostileStrings() {
	var all store.Batch
	f := &filler{truth: always}
	for _, text := range []string{
		`'); DROP TABLE charter_documents; --`, `"`, `''`, `\`, `\'`, `\\x41`, `\u0000`, `\?`,
		`? ?0 ?TableName`, `$1 $$ :a @a`, `%s %`, `_`, `/* `, "a\r\nb\t ", "<&>\u2028", "é\ufffd😀\U0010ffff",
	} {
		f.text = text
		b := f.sample()
		s.keeps(b)
		add(&all, b)
		s.view(func(r reader) { r.findsBySearch(b) })
	}
	assert.Equal(s.t, all, s.all())
}

// findsBySearch finds a sample's records by everything other than their keys.
func (r reader) findsBySearch(b store.Batch) {
	r.t.Helper()
	d, run, v := b.Documents[0], b.Runs[0], b.Verdicts[0]
	for _, q := range []store.DocumentQuery{
		{FoldedIDs: []string{d.FoldedID()}}, {Names: d.LinkNames()}, {Superseding: d.SupersessionKeys()}, {DependingOn: d.DependencyKeys()}, {Prefix: d.ID}, {Kind: d.Kind},
	} {
		assert.Equal(r.t, b.Documents, get(r, r.Documents, q), "%+v", q)
	}
	for _, q := range []store.RunQuery{{IDPrefix: run.ID}, {ConsumerID: run.ConsumerID}, {Phase: run.Phase}} {
		assert.Equal(r.t, b.Runs, get(r, r.Runs, q), "%+v", q)
	}
	assert.Equal(r.t, b.Verdicts, get(r, r.Verdicts, store.VerdictQuery{RunID: v.RunID, Key: v.Key, WithProposal: true}))
}

// A store may refuse a string that is not text, but must never alter it.
func (s suite) bytesThatAreNotText() {
	f := &filler{truth: always}
	for _, bad := range []string{"\x00", "\xff"} {
		for _, spoil := range []func(*store.Batch){
			func(b *store.Batch) { b.Events[0].Summary += bad },
			func(b *store.Batch) { b.Documents[0].DependsOn[0] += bad },
			func(b *store.Batch) { b.Manifests[0].DocumentVersions[bad] = 1 },
			func(b *store.Batch) { b.Verdicts[0].Proposal.Writes[0].Text += bad },
			func(b *store.Batch) { b.Texts[0].Body += bad },
		} {
			before, b := s.all(), f.sample()
			spoil(&b)
			if err := s.tryWrite(b); err != nil {
				assert.ErrorIs(s.t, err, record.ErrInvalid)
				assert.Equal(s.t, before, s.all())
			} else {
				s.view(func(r reader) { assert.Equal(s.t, b, r.byKeys(b)) })
			}
		}
	}

	s.write(store.Batch{Documents: []record.Document{{ID: "a"}, {ID: "a\ufffd"}}})
	s.view(func(r reader) {
		ids := []string{"a\x00", "a\xff"}
		assert.Empty(s.t, get(r, r.Documents, store.DocumentQuery{IDs: ids}))
		assert.Empty(s.t, get(r, r.Documents, store.DocumentQuery{Prefix: ids[1]}))
		assert.Empty(s.t, get(r, r.Runs, store.RunQuery{IDPrefix: ids[0]}))
		assert.Empty(s.t, get(r, r.Versions, []store.VersionKey{{DocumentID: ids[0]}, {DocumentID: ids[1]}}))
	})
}

// Sightings that are much alike tempt a store to fold them. Each must come back as it was.
func (s suite) likeSightings() {
	k := record.Knowledge{RunID: "r", DocumentID: "a"}
	next := record.Sighting{Step: 1, Via: record.ViaWrite}
	for _, change := range []func(){
		func() {}, func() { next.Version++ }, func() { next.Version-- }, func() { next.Step++ }, func() { next.Seq++ },
		func() { next.Via = record.ViaPull }, func() { next.Pending = true }, func() { next.Spans = []string{"A"} },
		func() { next.Edited = []string{"B"} }, func() { next.Part = &record.Part{End: 1, Size: 2} },
	} {
		change()
		for range 300 {
			next.Version++
			k.Sightings = append(k.Sightings, next)
		}
	}
	s.write(store.Batch{Knowledge: []record.Knowledge{k}})
	assert.Equal(s.t, []record.Knowledge{k}, s.all().Knowledge)
}

// noise is text that does not compress.
func noise(size int) string {
	var b strings.Builder
	for b.Len() < size {
		fmt.Fprintf(&b, "%x", sha256.Sum256([]byte(b.String())))
	}
	return b.String()[:size]
}

// Ids and scopes have limits. Front matter and a proposal's key may be longer.
func (s suite) longKeys() {
	f := &filler{truth: always}
	for _, end := range []string{"a", "b"} {
		id, scope, long := noise(1023)+end, noise(4095)+end, noise(10_000)+end
		b := f.sample()
		d := &b.Documents[0]
		d.ID, d.Kind, d.Name, d.Supersedes = id, long, long, []string{long}
		b.Versions[0].DocumentID, b.Knowledge[0].DocumentID = id, id
		b.Claims[0].Scope, b.Subscriptions[0].DocumentSelector, b.Verdicts[0].Key = scope, scope, long
		s.keeps(b)
		s.view(func(r reader) { r.findsBySearch(b) })
	}
}

func (s suite) replacement() {
	f := &filler{truth: always}
	first := f.sample()
	s.write(first)
	f.truth = func(int) bool { return false }
	for _, next := range []store.Batch{f.sample(), {Project: &record.Project{}}} {
		next = withKeysOf(first, next)
		next.Texts = first.Texts // the same hash means the same body
		next.Events, next.Versions, next.Manifests = nil, nil, nil
		s.write(next)
		next.Events, next.Versions, next.Manifests = first.Events, first.Versions, first.Manifests
		assert.Equal(s.t, next, s.all())
		s.view(func(r reader) {
			assert.Empty(s.t, get(r, r.Documents, store.DocumentQuery{Superseding: first.Documents[0].SupersessionKeys()}))
		})
	}
}

func (s suite) immutability() {
	f := &filler{truth: always}
	first := f.sample()
	s.write(first)
	next := withKeysOf(first, f.sample())
	for _, b := range []store.Batch{{Events: next.Events}, {Versions: next.Versions}, {Manifests: next.Manifests}} {
		b.Documents = next.Documents
		assert.Error(s.t, s.tryWrite(b))
	}
	assert.Equal(s.t, first, s.all())
}

func (s suite) removal() {
	run := func(id string, steps ...int) (b store.Batch) {
		b.Runs = []record.RunState{{ID: id}}
		b.Knowledge = []record.Knowledge{{RunID: id, DocumentID: "a.md"}}
		b.Manifests = []record.Manifest{{RequestID: id, Step: 1}}
		b.Deliveries = []record.Delivery{{RunID: id, Step: 1}}
		b.Verdicts = []record.Verdict{{RunID: id, Number: 1}}
		b.Subscriptions = []record.Subscription{{ID: id}}
		for _, step := range steps {
			b.Packets = append(b.Packets, record.PacketText{RunID: id, Step: step})
			b.Claims = append(b.Claims, record.Claim{RunID: id, Scope: fmt.Sprint(step)})
		}
		return b
	}
	want := store.Batch{Project: &record.Project{}, Events: []record.Event{{Seq: 1, Provenance: record.Provenance{RunID: "a'%"}}}}
	for _, b := range []store.Batch{want, run("a'%", 1, 2), run("a'b", 1, 2), run("c", 1, 2)} {
		s.write(b)
	}
	want.Texts = []record.Text{{SHA256: "a1", Body: "stays"}}
	s.write(store.Batch{Texts: []record.Text{want.Texts[0], {SHA256: "b2", Body: "goes"}}})
	s.write(store.Batch{Remove: store.Removal{
		Texts:         []string{"b2", "unknown"},
		Runs:          []string{"a'%", "unknown"},
		Subscriptions: []string{"a'%", "unknown"},
		Packets:       []store.StepKey{{RunID: "a'b", Step: 1}, {RunID: "c", Step: 3}},
		Claims:        []record.ClaimKey{{RunID: "a'b", Scope: "1"}, {RunID: "c", Scope: "3"}},
	}})
	add(&want, run("a'b", 2))
	add(&want, run("c", 1, 2))
	assert.Equal(s.t, want, s.all())
}
