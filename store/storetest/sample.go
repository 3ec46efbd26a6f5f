package storetest

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A filler gives every field a value, each different from the last. It finds
// them by reflection, so a field that is added to a record is checked too.
type filler struct {
	count int
	// text goes into every string.
	text string
	// truth gives the value of the nth boolean.
	truth func(n int) bool
	bools int
}

func always(int) bool { return true }

// sample returns a batch with the project and one record of each kind.
func (f *filler) sample() (b store.Batch) {
	b.Project = new(record.Project)
	f.fill(reflect.ValueOf(b.Project).Elem())
	b.Project = settings(*b.Project)
	for _, list := range lists(&b) {
		list.Set(reflect.MakeSlice(list.Type(), 1, 1))
		f.fill(list.Index(0))
	}
	return b
}

func (f *filler) fill(v reflect.Value) {
	f.count++
	switch v.Type() {
	case reflect.TypeFor[json.RawMessage]():
		v.SetBytes(fmt.Append(nil, f.count))
		return
	case reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(epoch.Add(time.Duration(f.count) * time.Microsecond)))
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(fmt.Sprintf("%05d%s", f.count, f.text))
	case reflect.Int:
		v.SetInt(int64(f.count))
	case reflect.Int64:
		v.SetInt(1<<60 + int64(f.count)) // more than a float keeps
	case reflect.Bool:
		v.SetBool(f.truth(f.bools))
		f.bools++
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(v.Elem())
	case reflect.Struct:
		for _, field := range v.Fields() {
			f.fill(field)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		f.fill(v.Index(1)) // out of order, which a store must keep
		f.fill(v.Index(0))
	case reflect.Array:
		for i := range v.Len() {
			f.fill(v.Index(i))
		}
	case reflect.Map:
		key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		f.fill(key)
		f.fill(element)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, element)
	case reflect.Func: // not stored
	default:
		panic("storetest: no sample for a field of type " + v.Type().String())
	}
}

// lists returns a batch's lists of records, in the order of its fields.
func lists(b *store.Batch) (lists []reflect.Value) {
	for _, field := range reflect.ValueOf(b).Elem().Fields() {
		if field.Kind() == reflect.Slice && field.Type().Elem().Kind() == reflect.Struct {
			lists = append(lists, field)
		}
	}
	return lists
}

// add puts the records of b after those of all.
func add(all *store.Batch, b store.Batch) {
	if b.Project != nil {
		all.Project = b.Project
	}
	more := lists(&b)
	for i, list := range lists(all) {
		list.Set(reflect.AppendSlice(list, more[i]))
	}
}

// keyFields names the key of each kind of record.
var keyFields = map[string][]string{
	"Text": {"SHA256"}, "Event": {"Seq"}, "Version": {"DocumentID", "Number"}, "Document": {"ID"},
	"Consumer": {"ID"}, "Subscription": {"ID"}, "Token": {"ID"}, "RunState": {"ID"},
	"Knowledge": {"RunID", "DocumentID"}, "Manifest": {"RequestID", "Step"}, "PacketText": {"RunID", "Step"},
	"Delivery": {"RunID", "Step"}, "Verdict": {"RunID", "Number"}, "Claim": {"RunID", "Scope"},
}

// withKeysOf gives each record of b the key of its counterpart in a sample. A
// kind that b lacks gets a record with nothing but that key.
func withKeysOf(sample, b store.Batch) store.Batch {
	from := lists(&sample)
	for i, list := range lists(&b) {
		if list.Len() == 0 {
			list.Set(reflect.MakeSlice(list.Type(), 1, 1))
		}
		for _, name := range keyFields[list.Type().Elem().Name()] {
			list.Index(0).FieldByName(name).Set(from[i].Index(0).FieldByName(name))
		}
	}
	return b
}

// byKeys reads back the records of a sample, each through its own method.
func (r reader) byKeys(b store.Batch) store.Batch {
	r.t.Helper()
	return store.Batch{
		Project:       settings(r.project()),
		Texts:         get(r, r.Texts, []string{b.Texts[0].SHA256}),
		Events:        get(r, r.Events, store.EventQuery{Seqs: []int64{b.Events[0].Seq}}),
		Versions:      get(r, r.Versions, []store.VersionKey{{DocumentID: b.Versions[0].DocumentID, Number: b.Versions[0].Number}}),
		Documents:     get(r, r.Documents, store.DocumentQuery{IDs: []string{b.Documents[0].ID}}),
		Consumers:     get(r, r.Consumers, []string{b.Consumers[0].ID}),
		Subscriptions: get(r, r.Subscriptions, []string{b.Subscriptions[0].ConsumerID}),
		Tokens:        get(r, r.Tokens, []string{b.Tokens[0].ID}),
		Runs:          get(r, r.Runs, store.RunQuery{IDs: []string{b.Runs[0].ID}}),
		Knowledge:     get(r, r.Knowledge, b.Knowledge[0].RunID),
		Manifests:     get(r, r.Manifests, []store.StepKey{{RunID: b.Manifests[0].RequestID, Step: b.Manifests[0].Step}}),
		Packets:       get(r, r.Packets, []store.StepKey{{RunID: b.Packets[0].RunID, Step: b.Packets[0].Step}}),
		Deliveries:    get(r, r.Deliveries, []store.StepKey{{RunID: b.Deliveries[0].RunID, Step: b.Deliveries[0].Step}}),
		Verdicts:      get(r, r.Verdicts, store.VerdictQuery{RunID: b.Verdicts[0].RunID, WithProposal: true}),
		Claims:        get(r, r.Claims, store.ClaimQuery{RunIDs: []string{b.Claims[0].RunID}}),
	}
}
