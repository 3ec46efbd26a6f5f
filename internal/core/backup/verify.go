package backup

import (
	"context"
	"errors"
	"fmt"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Verify implements charter.Charter.Verify.
func Verify(ctx context.Context, db *ledger.DB) (record.Verification, error) {
	result, err := ledger.Query(ctx, db, verifyStore)
	if err == nil {
		err = result.Err()
	}
	return result, err
}

// A verifier relies on the order of [store.Reader.Scan]: a record comes after those
// that it refers to.
type verifier struct {
	record.Verification
	sizes     map[string]int // of the texts
	announced map[store.VersionKey]int64
	newest    map[string]record.Version
	documents map[string]int
	consumers map[string]bool
	runs      map[string]*runTally
}

type runTally struct {
	progress                        record.Progress
	open                            bool
	manifests, deliveries, verdicts int
	chain                           string
}

func verifyStore(ctx context.Context, r store.Reader) (record.Verification, error) {
	v := verifier{
		Verification: record.Verification{Problems: []string{}},
		sizes:        map[string]int{}, announced: map[store.VersionKey]int64{}, newest: map[string]record.Version{}, documents: map[string]int{},
		consumers: map[string]bool{}, runs: map[string]*runTally{},
	}
	l := ledger.Over(ctx, r)
	err := r.Scan(ctx, func(b store.Batch) error {
		v.checkDocuments(b)
		v.checkRuns(b)
		return v.checkPackets(l, b.Packets)
	})
	if err == nil {
		v.finish()
	}
	return v.Verification, err
}

func (v *verifier) expect(holds bool, format string, args ...any) {
	if !holds && len(v.Problems) < 100 {
		v.Problems = append(v.Problems, fmt.Sprintf(format, args...))
	}
}

func (v *verifier) checkDocuments(b store.Batch) {
	for _, t := range b.Texts {
		v.expect(text.Hash(t.Body) == t.SHA256, "the text %s does not match its hash", t.SHA256)
		v.sizes[t.SHA256] = len(t.Body)
	}
	for _, e := range b.Events {
		v.expect(e.Seq == int64(v.Events)+1, "event %d follows event %d", e.Seq, v.Events)
		v.Events = int(e.Seq)
		if e.NewVersion > 0 {
			v.announced[store.VersionKey{DocumentID: e.DocumentID, Number: e.NewVersion}] = e.Seq
		}
	}
	for _, version := range b.Versions {
		id, key := version.DocumentID, store.VersionKey{DocumentID: version.DocumentID, Number: version.Number}
		size, kept := v.sizes[version.SHA256]
		v.expect(version.Number == v.newest[id].Number+1, "%s: version %d follows version %d", id, version.Number, v.newest[id].Number)
		v.expect(version.Deleted && version.SHA256 == "" || kept && size == version.Size, "%s: version %d lacks its text", id, version.Number)
		v.expect(version.Seq == v.announced[key] && version.Seq > v.newest[id].Seq, "%s: version %d does not match event %d", id, version.Number, version.Seq)
		delete(v.announced, key)
		v.newest[id] = version
		v.Versions++
	}
	for _, doc := range b.Documents {
		newest := v.newest[doc.ID]
		clean, _ := check.CleanID(doc.ID)
		v.expect(clean == doc.ID, "%q is not a document id", doc.ID)
		v.expect(doc.Version == newest.Number && doc.SHA256 == newest.SHA256 && doc.Deleted == newest.Deleted, "%s does not match its last version, %d", doc.ID, newest.Number)
		v.expect(newest.Seq <= doc.Seq && doc.Seq <= int64(v.Events), "%s refers to event %d", doc.ID, doc.Seq)
		delete(v.newest, doc.ID)
		v.documents[doc.ID] = doc.Version
		if doc.Exists() {
			v.Documents++
		}
	}
}

// run returns the tally of the run that a record belongs to.
func (v *verifier) run(id string) *runTally {
	if v.runs[id] == nil {
		v.expect(false, "run %s is missing, and has records", id)
		return &runTally{}
	}
	return v.runs[id]
}

func (v *verifier) checkRuns(b store.Batch) {
	for _, c := range b.Consumers {
		v.consumers[c.ID] = true
	}
	for _, s := range b.Subscriptions {
		v.expect(v.consumers[s.ConsumerID], "subscription %s lacks its consumer %s", s.ID, s.ConsumerID)
		v.expect(s.Cursor <= int64(v.Events), "subscription %s has a cursor past the last event", s.ID)
	}
	for _, run := range b.Runs {
		v.expect(v.consumers[run.ConsumerID], "run %s lacks its consumer %s", run.ID, run.ConsumerID)
		v.expect(max(run.StartSeq, run.EndSeq, run.Progress.Position) <= int64(v.Events), "run %s refers to an event past the last", run.ID)
		p := run.Progress
		v.runs[run.ID] = &runTally{progress: record.Progress{Steps: p.Steps, Verdicts: p.Verdicts, ChainSHA256: p.ChainSHA256}, open: run.Phase.CarriesOn()}
		v.Runs++
	}
	for _, k := range b.Knowledge {
		run := v.run(k.RunID)
		v.expect(k.OwnSHA256 == "" || lo.HasKey(v.sizes, k.OwnSHA256), "run %s lacks its own text of %s", k.RunID, k.DocumentID)
		for _, sha256 := range k.File.Hashes() {
			v.expect(lo.HasKey(v.sizes, sha256) || sha256 == k.File.LeftSHA256, "run %s lacks the text that it read of %s", k.RunID, k.DocumentID)
		}
		for _, s := range k.Sightings {
			v.expect(s.Version <= v.documents[k.DocumentID] && s.Step <= run.progress.Steps, "run %s saw a version %d of %s that it cannot have", k.RunID, s.Version, k.DocumentID)
		}
	}
	for _, m := range b.Manifests {
		run := v.run(m.RequestID)
		run.manifests++
		v.expect(m.Hash() == m.ManifestSHA256, "manifest %s does not match its hash", m.ID)
		v.expect(m.Step == run.manifests && m.ParentSHA256 == run.chain, "the chain of run %s breaks at step %d", m.RequestID, m.Step)
		for _, e := range m.Entries {
			v.expect(e.Version <= v.documents[e.DocumentID], "manifest %s names a version %d of %s that is missing", m.ID, e.Version, e.DocumentID)
		}
		run.chain = m.ManifestSHA256
		v.Manifests++
	}
	for _, d := range b.Deliveries {
		v.run(d.RunID).deliveries++
		for id, version := range d.Given {
			v.expect(0 < version && version <= v.documents[id], "run %s saw a version %d of %s that it cannot have", d.RunID, version, id)
		}
	}
	for _, verdict := range b.Verdicts {
		run := v.run(verdict.RunID)
		run.verdicts++
		v.expect(verdict.Number == run.verdicts && verdict.Seq <= int64(v.Events), "verdict %d of run %s is out of sequence", verdict.Number, verdict.RunID)
		v.expect(verdict.Freshness.Status.Accepted() || check.Fingerprint(verdict.Proposal) == verdict.ProposalSHA256,
			"the refused proposal %d of run %s does not match its hash", verdict.Number, verdict.RunID)
	}
	for _, claim := range b.Claims {
		v.expect(v.run(claim.RunID).open, "run %s has ended, and still claims %s", claim.RunID, claim.Scope)
	}
}

func (v *verifier) checkPackets(l *ledger.Ledger, packets []record.PacketText) error {
	keys := lo.Map(packets, func(p record.PacketText, _ int) store.StepKey { return store.StepKey{RunID: p.RunID, Step: p.Step} })
	manifests := lo.KeyBy(ledger.Fetch(l, keys, store.Reader.Manifests), func(m record.Manifest) store.StepKey { return store.StepKey{RunID: m.RequestID, Step: m.Step} })
	for _, p := range packets {
		m := manifests[store.StepKey{RunID: p.RunID, Step: p.Step}]
		whole, err := l.Anew().Unfold(p, m)
		if err != nil && !errors.Is(err, record.ErrDamaged) {
			return err
		}
		v.expect(err == nil && text.Hash(whole) == m.PacketSHA256, "packet %d of run %s does not match its manifest", p.Step, p.RunID)
	}
	return l.Err
}

func (v *verifier) finish() {
	for key, seq := range v.announced {
		v.expect(false, "%s lacks its version %d, of event %d", key.DocumentID, key.Number, seq)
	}
	for id := range v.newest {
		v.expect(false, "%s has versions, and no record as a document", id)
	}
	for id, run := range v.runs {
		p := run.progress
		v.expect(run.manifests == p.Steps && run.deliveries == p.Steps && run.chain == p.ChainSHA256, "run %s lacks some of its %d deliveries", id, p.Steps)
		v.expect(run.verdicts == p.Verdicts, "run %s lacks some of its %d verdicts", id, p.Verdicts)
	}
}
