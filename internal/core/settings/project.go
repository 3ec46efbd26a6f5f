package settings

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/internal/text/words"
	"github.com/charter/charter/store"
	"github.com/charter/charter/store/record"
)

// Project implements charter.Charter.Project.
func Project(ctx context.Context, db *ledger.DB) (record.Project, error) {
	return ledger.Query(ctx, db, func(ctx context.Context, r store.Reader) (record.Project, error) { return r.Project(ctx) })
}

// SetPolicy implements charter.Charter.SetPolicy.
func SetPolicy(ctx context.Context, db *ledger.DB, change func(*record.Policy)) error {
	return db.Update(ctx, ledger.Operation{SkipsHome: true, Apply: func(l *ledger.Ledger) error {
		change(&l.Project.Policy)
		l.SaveProject()
		return nil
	}})
}

// Require implements charter.Charter.Require.
func Require(ctx context.Context, db *ledger.DB, path string) error {
	id, err := check.CleanID(path)
	if err != nil {
		return err
	}
	return db.Update(ctx, ledger.Operation{Apply: func(l *ledger.Ledger) error {
		if _, err := l.Readable(id); err != nil {
			return err
		}
		l.Project.Mandatory = set.Sorted(l.Project.Mandatory, []string{id})
		l.SaveProject()
		return nil
	}})
}

// Unrequire implements charter.Charter.Unrequire.
func Unrequire(ctx context.Context, db *ledger.DB, path string) error {
	id, err := check.CleanID(path)
	if err != nil {
		return err
	}
	return db.Update(ctx, ledger.Operation{SkipsHome: true, Apply: func(l *ledger.Ledger) error {
		if !slices.Contains(l.Project.Mandatory, id) {
			return check.Errorf(record.ErrNotFound, "%s is not mandatory; the mandatory documents are %s", id, words.List(l.Project.Mandatory))
		}
		l.Project.Mandatory = lo.Without(l.Project.Mandatory, id)
		l.SaveProject()
		return nil
	}})
}
