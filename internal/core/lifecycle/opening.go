package lifecycle

import (
	"cmp"
	"context"
	"errors"

	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/core/packet"
	"github.com/charter/charter/internal/core/queue"
	"github.com/charter/charter/internal/core/runview"
	"github.com/charter/charter/store/record"
)

// An opening is a run on its way into the store.
type opening struct {
	db      *ledger.DB
	req     Request
	caps    record.Capabilities
	planned record.RunState
	claimed []string

	// run is the planned one with its work item and its start, and first its packet.
	run   record.RunState
	first *packet.Builder
	// looked is the last event at the latest look for an item.
	looked int64
}

func newOpening(db *ledger.DB, req Request, caps record.Capabilities) (*opening, error) {
	planned, claimed, err := req.plan(db, caps)
	return &opening{db: db, req: req, caps: caps, planned: planned, claimed: claimed}, err
}

// commit is one attempt to open the run, and is reported as one operation.
func (o *opening) commit(ctx context.Context) (p *record.Packet, err error) {
	op := ledger.Operation{Name: "Start", RunID: o.planned.ID, ConsumerID: o.planned.ConsumerID, Started: &o.run}
	err = o.db.Measure(ctx, op, func(ctx context.Context) (err error) {
		p, err = o.admitWithPacket(ctx)
		return err
	})
	return p, err
}

// admitWithPacket cuts the packet outside the lock. It does so again inside only if another
// item has become the next meanwhile.
func (o *opening) admitWithPacket(ctx context.Context) (p *record.Packet, err error) {
	o.first = nil
	err = o.db.Commit(ctx, ledger.Operation{WritesNoFile: true, Alone: o.req.Next, Apply: func(l *ledger.Ledger) error {
		if run, repeats, err := o.earlier(l); repeats {
			if err == nil {
				p, err = o.repeat(l, run)
			}
			return err
		}
		if err := o.prepare(l); err != nil {
			return err
		}
		run := o.run
		run.CreatedAt = l.Project.Now
		l.MarkNew(run.ID)
		if err := admit(l, run, o.claimed); err != nil {
			return err
		}
		if parent, ok := l.LatestOf(run.Parent); ok && o.caps.ReadsFiles {
			runview.Of(l, run).TakeOnReliance(runview.Of(l, parent))
		}
		if !l.Locked { // Only the packet that is sealed under the lock counts.
			l.SaveRun(&run)
			return nil
		}
		p = packet.Record(o.db, l, &run, o.first, o.caps)
		return nil
	}})
	return p, err
}

// prepare settles the run's work item, and its packet. An item that is too large for the
// budget must not hold up the queue, so that is an error only if no other is ready.
func (o *opening) prepare(l *ledger.Ledger) error {
	if !o.req.Next {
		return o.cut(l, o.planned.WorkItemID)
	}
	o.looked = l.Project.Seq
	var tooLarge []string
	var shortfall error
	for {
		id, err := queue.Next(l, o.planned, tooLarge...)
		if err != nil {
			return cmp.Or(shortfall, err)
		}
		if err = o.cut(l, id); !errors.Is(err, record.ErrBudget) || shortfall == nil && o.cut(l, "") != nil {
			return err
		}
		tooLarge, shortfall = append(tooLarge, id), cmp.Or(shortfall, err)
	}
}

// cut makes the first packet for a work item, or for none, unless it has that already.
func (o *opening) cut(l *ledger.Ledger, item string) error {
	if o.first != nil && o.run.WorkItemID == item {
		return nil
	}
	run := o.planned
	run.WorkItemID = item
	first, err := buildFirstPacket(l, &run, o.req, o.claimed, o.caps)
	if err != nil {
		return err
	}
	first.Packet(l, o.db.CountTokens)
	if l.Err != nil { // The store may try again, and what failed to be read is missing from this packet.
		return l.Err
	}
	o.run, o.first = run, first
	return nil
}
