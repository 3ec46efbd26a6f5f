package inspect

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text/markdown"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Manifests implements charter.Run.Manifests.
func Manifests(ctx context.Context, r *ledger.Handle, afterStep, limit int) (chain []record.Manifest, err error) {
	err = r.Read(ctx, func(l *ledger.Ledger, run record.RunState) error {
		var keys []store.StepKey
		for step := min(max(afterStep, 0), run.Progress.Steps) + 1; step <= run.Progress.Steps && (limit <= 0 || len(keys) < limit); step++ {
			keys = append(keys, store.StepKey{RunID: run.ID, Step: step})
		}
		chain = append([]record.Manifest{}, ledger.Fetch(l, keys, store.Reader.Manifests)...)
		slices.SortFunc(chain, func(a, b record.Manifest) int { return a.Step - b.Step })
		return nil
	})
	return chain, err
}

// Manifest implements charter.Run.Manifest.
func Manifest(ctx context.Context, r *ledger.Handle, id string) (m record.Manifest, err error) {
	err = r.Read(ctx, func(l *ledger.Ledger, run record.RunState) (err error) {
		m, err = l.Manifest(run, id)
		return err
	})
	return m, err
}

// Omissions implements charter.Run.Omissions.
func Omissions(ctx context.Context, r *ledger.Handle, id string) (omissions []record.Omission, err error) {
	err = r.Read(ctx, func(l *ledger.Ledger, run record.RunState) error {
		m, err := l.Manifest(run, id)
		omissions = m.Omissions
		named := lo.Keyify(append(
			lo.Map(m.Entries, func(e record.Entry, _ int) string { return e.DocumentID }),
			lo.Map(m.Omissions, func(o record.Omission, _ int) string { return o.DocumentID })...,
		))
		for _, g := range m.OmissionGroups {
			for _, v := range groupMembers(l, g) {
				if !lo.HasKey(named, v.DocumentID) {
					named[v.DocumentID] = struct{}{}
					omissions = append(omissions, record.Omission{DocumentID: v.DocumentID, Version: v.Number, Reason: g.Reason})
				}
			}
		}
		return err
	})
	return omissions, err
}

// groupMembers returns the versions that a group's selector matched at the time.
func groupMembers(l *ledger.Ledger, g record.OmissionGroup) []record.Version {
	s := l.StoredScope(g.Selector)
	// A document's kind may have been another then.
	docs := l.Within(lo.Ternary(s.Kind() == "", s, l.StoredScope("**")))
	keys := lo.Map(l.VersionsAt(docs, g.Seq), func(number, i int) store.VersionKey { return store.VersionKey{DocumentID: docs[i].ID, Number: number} })
	l.LoadVersions(keys)
	return lo.FilterMap(keys, func(k store.VersionKey, _ int) (record.Version, bool) {
		v := l.Version(k.DocumentID, k.Number)
		return v, v.Seq > g.ChangedAfter && (v.Exists() || g.ChangedAfter > 0) && s.Match(v.DocumentID, v.Kind)
	})
}

// Packet implements charter.Run.Packet.
func Packet(ctx context.Context, r *ledger.Handle, id string) (p record.Packet, err error) {
	err = r.Read(ctx, func(l *ledger.Ledger, run record.RunState) (err error) {
		if p.Manifest, err = l.Manifest(run, id); err != nil {
			return err
		}
		var kept bool
		if p.Text, kept = l.PacketOf(p.Manifest); !kept {
			return check.Errorf(record.ErrNotFound, "the packet %s was pruned; its manifest is still there", cmp.Or(p.Manifest.PacketID, id))
		}
		return nil
	})
	return p, err
}

// Spending says how many bytes of a packet went to the text of documents, by
// role. The rest of it is diffs, outlines, news and framing. The id is as for
// charter.Run.Manifest.
func Spending(ctx context.Context, r *ledger.Handle, id string) (spent map[record.Role]int, err error) {
	err = r.Read(ctx, func(l *ledger.Ledger, run record.RunState) error {
		m, err := l.Manifest(run, id)
		texts := lo.Filter(m.Entries, func(e record.Entry, _ int) bool { return e.Form == record.FormText })
		l.LoadVersions(lo.Map(texts, func(e record.Entry, _ int) store.VersionKey {
			return store.VersionKey{DocumentID: e.DocumentID, Number: e.Version}
		}))
		spent = map[record.Role]int{}
		for _, e := range texts {
			switch {
			case e.Part != nil:
				spent[e.Role] += e.Part.End - e.Part.Start
			case len(e.Spans) > 0:
				spent[e.Role] += len(l.BodyAt(e.DocumentID, e.Version).Spans.Extract(markdown.Keys(e.Spans)))
			default:
				spent[e.Role] += l.Version(e.DocumentID, e.Version).Size
			}
		}
		return err
	})
	return spent, err
}
