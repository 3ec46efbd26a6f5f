package ledger

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// A Report is charter.Operation, which has the comments. It must never gain an error or
// a message, since those quote documents.
type Report struct {
	Name               string
	RunID, ConsumerID  string
	Start              time.Time
	Duration, LockWait time.Duration
	Verdict            record.Status
	Finding            record.FindingCode
	Error              record.ErrorCode
}

// A meter travels in the context of an operation that is to be reported.
type meter struct {
	lockWait  atomic.Int64
	askedLock atomic.Bool
	// outer is that of the operation which this one is a part of, if any.
	outer *meter
}

type meterKey struct{}

func meterOf(ctx context.Context) *meter {
	m, _ := ctx.Value(meterKey{}).(*meter)
	return m
}

func (m *meter) waited(d time.Duration) {
	for ; m != nil; m = m.outer {
		m.lockWait.Add(int64(d))
		m.askedLock.Store(true)
	}
}

// Measure runs do, and is the one place where an operation is reported. Only an operation
// that is more than a [DB.Update] calls it itself.
func (db *DB) Measure(ctx context.Context, op Operation, do func(context.Context) error) error {
	if db.Report == nil {
		return do(ctx)
	}
	m := &meter{outer: meterOf(ctx)}
	r := Report{Name: cmp.Or(op.Name, "Update"), RunID: op.RunID, ConsumerID: op.ConsumerID, Start: time.Now()}
	err := do(context.WithValue(ctx, meterKey{}, m))
	if op.Routine && err == nil && !m.askedLock.Load() {
		return nil
	}
	r.Duration, r.LockWait = time.Since(r.Start), time.Duration(m.lockWait.Load())
	if op.Started != nil {
		r.RunID = cmp.Or(op.Started.ID, r.RunID)
	}

	var verdict record.RunFreshness
	if refusal, refused := errors.AsType[*record.RefusalError](err); refused {
		verdict = refusal.Freshness
	} else if err != nil {
		r.Error = check.KindOf(err)
	} else {
		verdict = lo.FromPtr(op.Verdict)
	}
	r.Verdict, r.Finding = verdict.Status, lo.FirstOrEmpty(verdict.Findings).Code
	db.Report(ctx, r)
	return err
}

// Lock is [store.Store.Update] for an operation that writes records with no ledger.
func (db *DB) Lock(ctx context.Context, fn func(context.Context, store.Tx) error) error {
	asked := time.Now()
	var locked time.Time
	defer func() { meterOf(ctx).waited(cmp.Or(locked, time.Now()).Sub(asked)) }()
	return db.Store.Update(ctx, func(ctx context.Context, tx store.Tx) error {
		locked = time.Now()
		return fn(ctx, tx)
	})
}
