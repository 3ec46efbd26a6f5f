package main

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"
	"github.com/uptrace/bun/dialect/sqlitedialect"
	_ "modernc.org/sqlite"

	"github.com/charter/charter"
	"github.com/charter/charter/store/postgres"
	"github.com/charter/charter/store/sqlite"
)

const (
	plan     = "plan.md"
	poolSize = 10
)

// An announcement waits in the host's own table until the host has sent it on.
type announcement struct {
	bun.BaseModel `bun:"table:outbox"`

	RunID   string `bun:",pk"`
	Version int
}

// A host is an application with a database of its own.
type host struct {
	db      *bun.DB
	store   charter.Store
	charter *charter.Charter
	// tx finds Charter's transaction in the context of OnAccept.
	tx func(context.Context) (bun.Tx, bool)
}

func openPostgres(url string) (*sql.DB, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	// Bun inlines values, so prepared statements gain nothing, and PgBouncer may refuse them.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	return stdlib.OpenDB(*config), nil
}

// openSQLite makes the host's writes wait for the lock, and its transactions take
// the lock before they read. Otherwise they fail at once with SQLITE_BUSY.
func openSQLite(path string) (*sql.DB, error) {
	return sql.Open("sqlite", path+"?_pragma=busy_timeout(20000)&_txlock=immediate")
}

func openHost(ctx context.Context, address string) (*host, error) {
	onPostgres := strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://")
	openPool := openSQLite
	if onPostgres {
		openPool = openPostgres
	}
	pool, err := openPool(address)
	if err != nil {
		return nil, err
	}
	// By default a pool has no limit and keeps two connections, so under load it
	// opens one for nearly every call.
	pool.SetMaxOpenConns(poolSize)
	pool.SetMaxIdleConns(poolSize)

	h := &host{}
	if onPostgres {
		// Charter's tables go in the schema "charter"; see postgres.WithSchema.
		h.db, h.tx = bun.NewDB(pool, pgdialect.New()), postgres.Tx
		h.store, err = postgres.Wrap(ctx, h.db)
	} else {
		h.db, h.tx = bun.NewDB(pool, sqlitedialect.New()), sqlite.Tx
		h.store, err = sqlite.Wrap(ctx, h.db)
	}
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	h.charter = charter.New(h.store, nil)
	if _, err := h.db.NewCreateTable().Model((*announcement)(nil)).IfNotExists().Exec(ctx); err != nil {
		return nil, errors.Join(err, h.close())
	}
	return h, nil
}

// close closes the database too, which a wrapped store leaves open.
func (h *host) close() error { return errors.Join(h.store.Close(), h.db.Close()) }

func (h *host) startPlanner(ctx context.Context) (*charter.Run, error) {
	toModel := charter.NewTransport(charter.Capabilities{Adapter: "embed", Mode: charter.TaskBoundary},
		func(context.Context, charter.Packet) error { return nil }) // A real host prompts its model with the packet's Text.
	return h.charter.Start(ctx, charter.Request{Consumer: "planner", Write: []string{plan}}, toModel)
}

// submitPlan commits the plan and its announcement together. The key makes it
// safe to repeat: a replay returns the first verdict, and skips OnAccept.
func (h *host) submitPlan(ctx context.Context, run *charter.Run, text string) (charter.RunFreshness, error) {
	return run.Submit(ctx, charter.Proposal{
		Writes: []charter.Write{{Target: plan, Text: text}},
		Done:   true,
		Key:    "plan",
		OnAccept: func(ctx context.Context, accepted charter.RunFreshness) error {
			tx, ok := h.tx(ctx)
			if !ok {
				return errors.New("the store is not in the host's database")
			}
			_, err := tx.NewInsert().Model(&announcement{RunID: accepted.RequestID, Version: accepted.Written[plan]}).Exec(ctx)
			return err
		},
	})
}

func (h *host) outbox(ctx context.Context) (waiting []announcement, err error) {
	err = h.db.NewSelect().Model(&waiting).Order("version").Scan(ctx)
	return waiting, err
}
