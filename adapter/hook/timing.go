package hook

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/samber/lo"
)

// An instant is a time in JSON, as RFC 3339 or in milliseconds since 1970.
type instant struct{ time.Time }

func (i *instant) UnmarshalJSON(raw []byte) error {
	var milliseconds int64
	if json.Unmarshal(raw, &milliseconds) != nil {
		return i.Time.UnmarshalJSON(raw)
	}
	i.Time = time.UnixMilli(milliseconds)
	return nil
}

// heedTime sets an event that has a time against the run's last delivery. Such a
// program gives one time to all the calls of a reply, and to all the sets of hooks
// that it runs for an event.
//
// So a call that is later than the delivery was written with it in view. And if
// another set has delivered since the event, that set is answering it.
func (s *session) heedTime(ctx context.Context) (answered bool, err error) {
	if s.event.at.IsZero() {
		return false, nil
	}
	project, err := s.c.Project(ctx)
	if err != nil {
		return false, err
	}
	at := project.Now.Add(-time.Since(s.event.at)) // by the store's clock
	chain, err := s.run.Manifests(ctx, s.state.Progress.Steps-1, 1)
	if err != nil {
		return false, err
	}
	last := lo.FirstOrEmpty(chain)
	if last.CreatedAt.After(at) {
		// A run that carries on another opens under that one's adapter, whoever began it.
		inherited := last.Step == 1 && s.state.Continues != ""
		return !inherited && last.Adapter != s.outbox.Adapter && slices.Contains(Programs(), last.Adapter), nil
	}
	if s.event.kind == willEdit || s.event.kind == willCallCharter {
		if err = s.run.NoteTurn(ctx); err == nil {
			s.state, err = s.run.State(ctx)
		}
	}
	return false, err
}
