package settings

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/internal/text/lazy"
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
	return db.Update(ctx, ledger.Operation{Name: "SetPolicy", SkipsHome: true, Apply: func(l *ledger.Ledger) error {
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
	return db.Update(ctx, ledger.Operation{Name: "Require", Apply: func(l *ledger.Ledger) error {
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
	return db.Update(ctx, ledger.Operation{Name: "Unrequire", SkipsHome: true, Apply: func(l *ledger.Ledger) error {
		if !slices.Contains(l.Project.Mandatory, id) {
			return check.Errorf(record.ErrNotFound, "%s is not mandatory; the mandatory documents are %s", id, words.List(l.Project.Mandatory))
		}
		l.Project.Mandatory = lo.Without(l.Project.Mandatory, id)
		l.SaveProject()
		return nil
	}})
}

// Publish implements charter.Charter.Publish.
func Publish(ctx context.Context, db *ledger.DB, e record.Event) (published record.Event, err error) {
	e = record.Event{Type: e.Type, DocumentID: e.DocumentID, Provenance: record.Provenance{Actor: e.Actor, Authority: record.ByHost, Summary: e.Summary}}
	if !check.IsName(e.Type) || !hostEventType().MatchString(e.Type) || isOwnEventType(e.Type) {
		return e, check.Errorf(record.ErrInvalid, "%.60q cannot be a host's event type; use dotted words of your own, such as ci.failed", e.Type)
	}
	if e.DocumentID != "" {
		e.DocumentID, err = check.CleanID(e.DocumentID)
	}
	if err := cmp.Or(err, check.Name("the actor", e.Actor), check.Summary(e.Summary)); err != nil {
		return e, err
	}
	err = db.Update(ctx, ledger.Operation{Name: "Publish", SkipsHome: true, Apply: func(l *ledger.Ledger) error {
		published, _ = l.Events.Get(l.Emit(e))
		return nil
	}})
	return published, err
}

var hostEventType = lazy.Regexp(`^[\w-]+(\.[\w-]+)*$`)

func isOwnEventType(t string) bool {
	parts := strings.Split(t, ".")
	return slices.Contains([]string{"run", "work"}, parts[0]) || slices.Contains(parts, "document") ||
		slices.Contains([]string{"superseded", "reinstated", "challenged"}, parts[len(parts)-1])
}
