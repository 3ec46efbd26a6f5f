package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"
	"path/filepath"
	"time"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter"
	"github.com/charter/charter/adapter/betweenstep"
	"github.com/charter/charter/adapter/httpapi"
	"github.com/charter/charter/adapter/httpapi/client"
	"github.com/charter/charter/internal/testkit/pgtest"
	"github.com/charter/charter/store/postgres"
	"github.com/charter/charter/store/sqlite"
)

const (
	loopCount   = 64
	putsPerTurn = 200
)

// A loop watches a project until its context ends.
type loop func(context.Context) error

// A loopKind makes a project's loops. What it sets up lasts as long as ctx.
type loopKind struct {
	name string
	make func(ctx context.Context, c *charter.Charter) ([]loop, error)
}

var loopKinds = []loopKind{
	{"Loops", func(ctx context.Context, c *charter.Charter) ([]loop, error) { return stepLoops(ctx, c) }},
	{"RemoteLoops", remoteLoops},
	{"Workers", waitingWorkers},
	{"Watchers", logWatchers},
}

func measureLoops(ctx context.Context, b *bench, dir string) ([]row, error) {
	return loopRows(ctx, b, "", loopKinds, func(name string) (charter.Store, error) { return sqlite.Open(ctx, filepath.Join(dir, name)) })
}

// measureLoopsOnPostgres leaves out the server's own processor time.
func measureLoopsOnPostgres(ctx context.Context, b *bench, dir string) ([]row, error) {
	var owner serverOwner
	defer owner.cleanUp()
	server := pgtest.Start(&owner, pgtest.DataIn(dir))
	if owner.err != nil {
		log.Println("Postgres is left out:", owner.err)
		return nil, nil
	}
	return loopRows(ctx, b, "OnPostgres", loopKinds[:1], func(name string) (charter.Store, error) {
		return postgres.Open(ctx, server.URL(), postgres.WithSchema(name))
	})
}

func loopRows(ctx context.Context, b *bench, suffix string, kinds []loopKind, open func(name string) (charter.Store, error)) ([]row, error) {
	return lo.MapErr(kinds, func(kind loopKind, _ int) (row, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var sides []side
		for _, name := range []string{"with" + kind.name, "without" + kind.name} {
			st, err := open(name)
			if err != nil {
				return row{}, err
			}
			defer st.Close() //nolint:errcheck // the store is thrown away
			c, err := newProject(ctx, st, guardCount)
			var loops []loop
			if err == nil && sides == nil {
				loops, err = kind.make(ctx, c)
			}
			if err != nil {
				return row{}, err
			}
			sides = append(sides, puttingBeside(name, c, loops))
		}
		s, err := takeTurns(ctx, b.turns, sides...)
		if err != nil {
			return row{}, err
		}
		return row{"putWith64" + kind.name + suffix, s[0], s[1], "ms of processor time", atMost(2, 1.2)}, nil
	})
}

// puttingBeside is the side whose figure is the whole process's processor time for each Put,
// until the loops have caught up. They run only in this side's turn.
func puttingBeside(name string, c *charter.Charter, loops []loop) side {
	next, version := drafts(0), 0
	return side{name, func(ctx context.Context) (float64, error) {
		watching, stop := context.WithCancel(ctx)
		defer stop()
		var all errgroup.Group
		for _, watch := range loops {
			all.Go(func() error {
				if err := watch(watching); watching.Err() == nil {
					return errors.Join(errors.New("a loop ended"), err)
				}
				return nil
			})
		}
		began := settledProcessorTime()
		for range putsPerTurn {
			if _, err := c.Put(ctx, charter.Edit{DocumentID: targetID(0), Text: next(), Base: version}); err != nil {
				return 0, err
			}
			version++
		}
		spent := settledProcessorTime() - began
		stop()
		return spent.Seconds() * 1000 / putsPerTurn, all.Wait()
	}}
}

// settledProcessorTime waits until the process is all but idle.
func settledProcessorTime() time.Duration {
	const pause = 20 * time.Millisecond
	for before := time.Duration(0); ; time.Sleep(pause) {
		var usage unix.Rusage
		lo.Must0(unix.Getrusage(unix.RUSAGE_SELF, &usage))
		now := time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		if now-before < pause/20 {
			return now
		}
		before = now
	}
}

// stepLoops are runs that rely on the guards, and have taken their first step.
func stepLoops[R adapter.Run](ctx context.Context, c adapter.Project[R]) ([]loop, error) {
	return lo.MapErr(lo.Range(loopCount), func(_, _ int) (loop, error) {
		l, err := betweenstep.Start(ctx, c, charter.Request{Consumer: consumer, Read: guardIDs()}, nil)
		if err == nil {
			_, err = l.Step(ctx, func(context.Context, string) error { return nil })
		}
		return func(ctx context.Context) error { return l.Watch(ctx, func(charter.Packet) {}) }, err
	})
}

func remoteLoops(ctx context.Context, c *charter.Charter) ([]loop, error) {
	_, secret, err := c.CreateToken(ctx, charter.Token{Role: charter.TokenConsumer, ConsumerID: consumer})
	if err != nil {
		return nil, err
	}
	server := httptest.NewServer(httpapi.New(c, nil))
	context.AfterFunc(ctx, server.Close)
	remote, err := client.New(server.URL, secret, nil)
	if err != nil {
		return nil, err
	}
	return stepLoops(ctx, remote)
}

func waitingWorkers(ctx context.Context, c *charter.Charter) ([]loop, error) {
	_, err := c.Subscribe(ctx, charter.Subscription{ConsumerID: consumer, DocumentSelector: "kind:work"})
	return lo.Times(loopCount, func(int) loop {
		return func(ctx context.Context) error {
			return lo.T2(c.Start(ctx, charter.Request{Consumer: consumer, Next: true, Wait: true}, discard)).B
		}
	}), err
}

// logWatchers are each given every event.
func logWatchers(_ context.Context, c *charter.Charter) ([]loop, error) {
	return lo.Times(loopCount, func(int) loop {
		return func(ctx context.Context) error {
			project, err := c.Project(ctx)
			if err != nil {
				return err
			}
			for e, err := range c.Watch(ctx, project.Seq) {
				if project.Seq++; err != nil || e.Seq != project.Seq {
					return errors.Join(fmt.Errorf("event %d is missing", project.Seq), err)
				}
			}
			return nil
		}
	}), nil
}
