package settings

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/charter/charter/internal/core/check"
	"github.com/charter/charter/internal/core/ledger"
	"github.com/charter/charter/store/record"
)

var hostEventType = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)

func isOwnEventType(t string) bool {
	words := strings.Split(t, ".")
	return slices.Contains([]string{"run", "work"}, words[0]) || slices.Contains(words, "document") ||
		slices.Contains([]string{"superseded", "reinstated"}, words[len(words)-1])
}

// Publish implements charter.Charter.Publish.
func Publish(ctx context.Context, db *ledger.DB, e record.Event) (published record.Event, err error) {
	e = record.Event{Type: e.Type, DocumentID: e.DocumentID, Provenance: record.Provenance{Actor: e.Actor, Authority: record.ByHost, Summary: e.Summary}}
	if !check.IsName(e.Type) || !hostEventType.MatchString(e.Type) || isOwnEventType(e.Type) {
		return e, check.Errorf(record.ErrInvalid, "%.60q cannot be a host's event type; use dotted words of your own, such as ci.failed", e.Type)
	}
	if e.DocumentID != "" {
		e.DocumentID, err = check.CleanID(e.DocumentID)
	}
	if err := cmp.Or(err, check.Name("the actor", e.Actor), check.Summary(e.Summary)); err != nil {
		return e, err
	}
	err = db.Update(ctx, ledger.Operation{SkipsHome: true, Apply: func(l *ledger.Ledger) error {
		published, _ = l.Events.Get(l.Emit(e))
		return nil
	}})
	return published, err
}
