// Package storetest checks that a [charter.Store] keeps its contract.
//
//	func TestConformance(t *testing.T) {
//		storetest.Run(t, func(t *testing.T) charter.Store { return openEmpty(t) })
//	}
package storetest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Run checks a store in subtests. Each calls open for a new, empty store, and
// closes it; open may register a cleanup for whatever else it made.
func Run(t *testing.T, open func(t *testing.T) store.Store) {
	for _, check := range []struct {
		name string
		run  func(suite)
	}{
		{"Empty", suite.empty},
		{"Project", suite.project},
		{"RoundTrip", suite.roundTrip},
		{"EmptyValues", suite.emptyValues},
		{"HostileStrings", suite.hostileStrings},
		{"BytesThatAreNotText", suite.bytesThatAreNotText},
		{"LongKeys", suite.longKeys},
		{"LikeSightings", suite.likeSightings},
		{"Replacement", suite.replacement},
		{"Immutability", suite.immutability},
		{"Removal", suite.removal},
		{"Documents", suite.documents},
		{"WorkItems", suite.workItems},
		{"Prefixes", suite.prefixes},
		{"Versions", suite.versions},
		{"Events", suite.events},
		{"Settings", suite.settings},
		{"Runs", suite.runs},
		{"Verdicts", suite.verdicts},
		{"Paths", suite.paths},
		{"Claims", suite.claims},
		{"ClaimsNear", suite.claimsNear},
		{"ManyKeys", suite.manyKeys},
		{"Scan", suite.scan},
		{"Snapshot", suite.snapshot},
		{"Crowd", suite.crowd},
		{"Rollback", suite.rollback},
		{"Exclusion", suite.exclusion},
		{"Cancellation", suite.cancellation},
		{"Wait", suite.wait},
		{"Story", suite.story},
	} {
		t.Run(check.name, func(t *testing.T) {
			st := open(t)
			defer func() { assert.NoError(t, st.Close()) }()
			// A store that blocks where it must not fails here, and does not hang.
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
			defer cancel()
			check.run(suite{t, ctx, st})
		})
	}
}

// A suite is one check's store.
type suite struct {
	t   *testing.T
	ctx context.Context
	st  store.Store
}

// epoch is a time with every digit that a store must keep.
var epoch = time.Date(2031, 2, 3, 4, 5, 6, 123456000, time.UTC)

func (s suite) tryWrite(b store.Batch) error {
	return s.st.Update(s.ctx, func(ctx context.Context, tx store.Tx) error { return tx.Write(ctx, b) })
}

func (s suite) write(b store.Batch) {
	s.t.Helper()
	require.NoError(s.t, s.tryWrite(b))
}

func (s suite) view(fn func(reader)) {
	s.t.Helper()
	require.NoError(s.t, s.st.View(s.ctx, func(ctx context.Context, r store.Reader) error {
		fn(reader{r, s.t, ctx})
		return nil
	}))
}

// all returns every record.
func (s suite) all() (b store.Batch) {
	s.view(func(r reader) { b = r.all() })
	return b
}

// A reader fails the test at an error.
type reader struct {
	store.Reader
	t   *testing.T
	ctx context.Context
}

// get calls one of r's methods.
func get[Q, R any](r reader, method func(context.Context, Q) ([]R, error), q Q) []R {
	r.t.Helper()
	records, err := method(r.ctx, q)
	require.NoError(r.t, err)
	return records
}

func (r reader) project() record.Project {
	r.t.Helper()
	p, err := r.Project(r.ctx)
	require.NoError(r.t, err)
	return p
}

// settings is the project less what the store supplies.
func settings(p record.Project) *record.Project {
	p.Seq, p.Now = 0, time.Time{}
	return &p
}

func (r reader) all() (all store.Batch) {
	r.t.Helper()
	require.NoError(r.t, r.Scan(r.ctx, func(b store.Batch) error {
		add(&all, b)
		return nil
	}))
	require.NotNil(r.t, all.Project, "Scan must pass the project")
	all.Project = settings(*all.Project)
	return all
}
