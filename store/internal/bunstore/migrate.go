package bunstore

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"time"

	"github.com/uptrace/bun"

	"github.com/charter/charter/store/record"
)

// Format is the version of the tables that this code reads and writes.
const Format = 2

//go:embed migrations
var migrations embed.FS

// Inspect returns the store's format, or 0 where there is no store. It refuses
// a newer one, takes no write lock and changes nothing.
func (s *Store) Inspect(ctx context.Context) (format int, err error) {
	err = s.view(ctx, func(t *transaction) error {
		format, err = t.format(ctx)
		return err
	})
	return format, err
}

// Migrate brings a store that was found at the given format up to date, one
// transaction a step. Other processes may be doing the same.
func (s *Store) Migrate(ctx context.Context, format int) error {
	for format < Format {
		err := s.update(ctx, func(t *transaction) (err error) {
			if format, err = t.format(ctx); err != nil || format == Format {
				return err
			}
			format++
			return t.migrateTo(ctx, format)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *transaction) migrateTo(ctx context.Context, format int) error {
	script, err := migrations.ReadFile(fmt.Sprintf("migrations/%03d.sql", format))
	if err != nil {
		return err
	}
	if err := t.createSchema(ctx); err != nil {
		return err
	}
	err = t.exec(ctx, t.types().Replace(string(script))+
		t.gen.FormatQuery("INSERT INTO ? VALUES (?, ?)", t.table("migrations"), format, time.Now().UTC()))
	if err != nil || format != 2 {
		return err
	}
	return t.indexOldClaims(ctx)
}

// createSchema looks first, because IF NOT EXISTS needs the right to create one.
func (t *transaction) createSchema(ctx context.Context) error {
	if !t.postgres {
		return nil
	}
	q := t.tx.NewSelect().ColumnExpr("1").TableExpr("pg_catalog.pg_namespace").Where("nspname = ?", t.store.Schema)
	if exists, err := t.one(ctx, q, new(int)); exists || err != nil {
		return err
	}
	return t.exec(ctx, "CREATE SCHEMA "+string(quote(t.store.Schema)))
}

func (t *transaction) format(ctx context.Context) (format int, err error) {
	q := t.tx.NewSelect().ColumnExpr("1")
	if t.postgres {
		q.TableExpr("pg_catalog.pg_tables").Where("schemaname = ? AND tablename = 'charter_migrations'", t.store.Schema)
	} else {
		q.TableExpr("sqlite_master").Where("name = 'charter_migrations'")
	}
	if exists, err := t.one(ctx, q, new(int)); !exists || err != nil {
		return 0, err
	}
	if _, err := t.one(ctx, t.formatQuery(), &format); err != nil {
		return 0, err
	}
	return format, t.checkFormat(format)
}

func (d dialect) formatQuery() bun.Safe {
	return "SELECT coalesce(max(version), 0) FROM " + d.table("migrations")
}

func (t *transaction) checkFormat(format int) error {
	switch {
	case format < 1:
		return t.damaged(errors.New("its format is not recorded"))
	case format > Format:
		return fmt.Errorf("%w: %s has format %d, from a newer Charter, and this one knows formats up to %d; upgrade Charter",
			record.ErrInvalid, t.store.Name, format, Format)
	}
	return nil
}
