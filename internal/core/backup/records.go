package backup

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/submit"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/internal/text/scope"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A recordKind ties a name in an export to a field of a [store.Batch].
type recordKind struct {
	name string
	list func(*store.Batch) []any
	// add decodes and checks a record, and appends it.
	add func(b *store.Batch, encoded []byte) (recordPlace, error)
}

// A recordPlace is a record's kind and key, in the order of [store.Reader.Scan].
type recordPlace struct {
	rank     int
	id, part string
	number   int64
}

func (p recordPlace) compare(q recordPlace) int {
	return cmp.Or(cmp.Compare(p.rank, q.rank), cmp.Compare(p.id, q.id), cmp.Compare(p.part, q.part), cmp.Compare(p.number, q.number))
}

func placeAt(id string, number int) recordPlace { return recordPlace{id: id, number: int64(number)} }

// recordKinds are in the order of the fields of a [store.Batch]. Each one's check is
// for what the rules take for granted of a single record. How records fit
// together is for verify.
var recordKinds = []recordKind{
	{
		name: "project",
		list: func(b *store.Batch) []any { return lo.Ternary(b.Project == nil, nil, []any{b.Project}) },
		add: func(b *store.Batch, encoded []byte) (recordPlace, error) {
			b.Project = &record.Project{}
			err := decodeStrictly(encoded, b.Project)
			return recordPlace{}, cmp.Or(err, checkStoredIDs(slices.Concat(b.Project.Mandatory, b.Project.Prompts)...))
		},
	},
	newRecordKind("text", func(b *store.Batch) *[]record.Text { return &b.Texts }, func(t record.Text) (recordPlace, error) {
		return recordPlace{id: t.SHA256}, check.Count("bytes", len(t.Body), record.MaxDocumentSize)
	}),
	newRecordKind("event", func(b *store.Batch) *[]record.Event { return &b.Events }, func(e record.Event) (recordPlace, error) {
		return recordPlace{number: e.Seq}, nil
	}),
	newRecordKind("version", func(b *store.Batch) *[]record.Version { return &b.Versions }, func(v record.Version) (recordPlace, error) {
		return placeAt(v.DocumentID, v.Number), nil
	}),
	newRecordKind("document", func(b *store.Batch) *[]record.Document { return &b.Documents }, func(d record.Document) (recordPlace, error) {
		return recordPlace{id: d.ID}, checkStoredIDs(d.ID)
	}),
	newRecordKind("consumer", func(b *store.Batch) *[]record.Consumer { return &b.Consumers }, func(c record.Consumer) (recordPlace, error) {
		return recordPlace{id: c.ID}, cmp.Or(check.ConsumerID(c.ID), checkStoredIDs(c.Prompts...), checkStoredScopes(c.MayWrite...))
	}),
	newRecordKind("subscription", func(b *store.Batch) *[]record.Subscription { return &b.Subscriptions }, func(s record.Subscription) (recordPlace, error) {
		return recordPlace{id: s.ID}, cmp.Or(check.Subscription(s), checkStoredScopes(s.DocumentSelector))
	}),
	newRecordKind("token", func(b *store.Batch) *[]record.Token { return &b.Tokens }, func(t record.Token) (recordPlace, error) {
		return recordPlace{id: t.ID}, check.Token(t)
	}),
	newRecordKind("run", func(b *store.Batch) *[]record.RunState { return &b.Runs }, func(run record.RunState) (recordPlace, error) {
		return recordPlace{id: run.ID}, checkStoredRun(run)
	}),
	newRecordKind("knowledge", func(b *store.Batch) *[]record.Knowledge { return &b.Knowledge }, func(k record.Knowledge) (recordPlace, error) {
		return recordPlace{id: k.RunID, part: k.DocumentID}, checkStoredKnowledge(k)
	}),
	newRecordKind("manifest", func(b *store.Batch) *[]record.Manifest { return &b.Manifests }, func(m record.Manifest) (recordPlace, error) {
		return placeAt(m.RequestID, m.Step), nil
	}),
	newRecordKind("packet", func(b *store.Batch) *[]record.PacketText { return &b.Packets }, func(p record.PacketText) (recordPlace, error) {
		return placeAt(p.RunID, p.Step), nil
	}),
	newRecordKind("delivery", func(b *store.Batch) *[]record.Delivery { return &b.Deliveries }, func(d record.Delivery) (recordPlace, error) {
		return placeAt(d.RunID, d.Step), checkStoredIDs(lo.Keys(d.Given)...)
	}),
	newRecordKind("verdict", func(b *store.Batch) *[]record.Verdict { return &b.Verdicts }, func(v record.Verdict) (recordPlace, error) {
		return placeAt(v.RunID, v.Number), checkStoredVerdict(v)
	}),
	newRecordKind("claim", func(b *store.Batch) *[]record.Claim { return &b.Claims }, func(c record.Claim) (recordPlace, error) {
		if c.WorkItem {
			return recordPlace{id: c.RunID, part: c.Scope}, checkStoredIDs(c.Scope)
		}
		return recordPlace{id: c.RunID, part: c.Scope}, checkStoredScopes(c.Scope)
	}),
}

func newRecordKind[R any](name string, field func(*store.Batch) *[]R, validate func(R) (recordPlace, error)) recordKind {
	return recordKind{
		name: name,
		list: func(b *store.Batch) []any { return lo.ToAnySlice(*field(b)) },
		add: func(b *store.Batch, encoded []byte) (recordPlace, error) {
			var row R
			if err := decodeStrictly(encoded, &row); err != nil {
				return recordPlace{}, err
			}
			*field(b) = append(*field(b), row)
			place, err := validate(row)
			return place, cmp.Or(err, checkStoredTimes(reflect.ValueOf(row)))
		},
	}
}

// checkStoredTimes wants UTC: with an offset, JSON can spell a time that can be
// neither stored nor encoded again.
func checkStoredTimes(row reflect.Value) error {
	for field, value := range row.Fields() {
		if t, ok := reflect.TypeAssert[time.Time](value); ok && t.Location() != time.UTC {
			return fmt.Errorf("its %s is not in UTC", field.Name)
		}
	}
	return nil
}

func checkStoredIDs(ids ...string) error {
	for _, id := range ids {
		if clean, err := check.CleanID(id); err != nil || clean != id {
			return fmt.Errorf("%.60q is not a document id", id)
		}
	}
	return nil
}

func checkStoredScopes(stored ...string) error {
	for _, s := range stored {
		if _, err := scope.Parse(s); err != nil {
			return err
		}
	}
	return nil
}

func checkStoredRun(run record.RunState) error {
	p := run.Progress
	steps := []int{p.Acknowledged, p.Rescoped, p.Forgot, p.ProposedAt}
	switch {
	case len(run.ID) != ident.Length || !ident.IsHex(run.ID):
		return fmt.Errorf("%.60q is not a run's id", run.ID)
	case !slices.Contains(record.Phases(), run.Phase):
		return fmt.Errorf("%.60q is not a phase", run.Phase)
	case run.Lease <= 0 || run.Budget < 0:
		return errors.New("its lease or its budget is out of range")
	case slices.Min(steps) < 0 || slices.Max(steps) > p.Steps || p.Refusals < 0 || p.Refusals > p.Verdicts:
		return errors.New("its progress names a step or a verdict that it lacks")
	}
	return cmp.Or(check.Mode(run.Mode), checkStoredScopes(slices.Concat(run.Read, run.Write, p.Required)...),
		checkStoredIDs(slices.Concat(run.Attach, p.Owed, p.OwedOutlines, p.Blocked, lo.Compact([]string{run.WorkItemID}))...))
}

func checkStoredKnowledge(k record.Knowledge) error {
	for _, s := range k.Sightings {
		if p := s.Part; s.Version < 0 || p != nil && !slices.IsSorted([]int{0, p.Start, p.End, p.Size}) {
			return fmt.Errorf("what it saw at step %d is out of range", s.Step)
		}
	}
	return checkStoredIDs(k.DocumentID)
}

func checkStoredVerdict(v record.Verdict) error {
	if !v.Freshness.Status.Accepted() && (v.Key != "" || len(v.Freshness.Findings) == 0) {
		return errors.New("it is no acceptance, yet spent a key or has no finding")
	}
	tidied, err := submit.TidyProposal(v.Proposal)
	if err == nil && !slices.EqualFunc(tidied.Writes, v.Proposal.Writes, func(a, b record.Write) bool { return a.Target == b.Target }) {
		return errors.New("a target of its proposal is not in its clean form")
	}
	return cmp.Or(err, checkStoredIDs(v.Proposal.Touched...))
}
