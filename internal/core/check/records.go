package check

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text"
	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/internal/text/set"
	"github.com/charter/charter/store/record"
)

// Mode checks that m is one of the modes.
func Mode(m record.Mode) error {
	if !slices.Contains([]record.Mode{record.TaskBoundary, record.Pull, record.BetweenStep, record.PromptResident}, m) {
		return Errorf(record.ErrInvalid, "%.60q is not a mode; use task-boundary, pull, between-step or prompt-resident", m)
	}
	return nil
}

// inclusions are ordered from the most generous.
var inclusions = []record.Include{record.IncludeFull, record.IncludeSummary, record.IncludeNone}

// Subscription checks all of s but its selector.
func Subscription(s record.Subscription) error {
	switch {
	case !slices.Contains(inclusions, s.Include):
		return Errorf(record.ErrInvalid, "%.60q is not a kind of inclusion; use full, summary or none", s.Include)
	case s.Required && s.Include == record.IncludeNone:
		return Errorf(record.ErrInvalid, "a required subscription is never cut, so it cannot have include none; drop one of the two")
	case s.ContextBudgetHint < 0:
		return Errorf(record.ErrInvalid, "the budget hint is %d; give a number of bytes, or 0 for no cap", s.ContextBudgetHint)
	}
	for _, pattern := range s.EventTypes {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" || !IsName(pattern) {
			return Errorf(record.ErrInvalid, "%.60q is not an event type; use one such as decision.superseded or *.updated", pattern)
		}
	}
	return cmp.Or(ConsumerID(s.ConsumerID), Mode(s.DeliveryMode), Count("event types", len(s.EventTypes), record.MaxScopes))
}

// StepOf finds the step whose id, as idOf makes it, is id or starts with it.
func StepOf(run record.RunState, idOf func(string, int) string, id string) (int, error) {
	var steps []int
	for step := run.Progress.Steps; step > 0 && len(id) >= ident.MinPrefix; step-- {
		if full := idOf(run.ID, step); full == id {
			return step, nil
		} else if strings.HasPrefix(full, id) {
			steps = append(steps, step)
		}
	}
	if len(steps) != 1 {
		return 0, Errorf(record.ErrNotFound, "%.60q names no one delivery to run %s; take the whole id from the run's manifests", id, run.ID)
	}
	return steps[0], nil
}

// Fingerprint is the same for a retry, whichever manifest that names.
func Fingerprint(p record.Proposal) string {
	p.ManifestID = ""
	p.Writes = slices.SortedStableFunc(slices.Values(p.Writes), func(a, b record.Write) int { return cmp.Compare(a.Target, b.Target) })
	for i, w := range p.Writes {
		p.Writes[i].Text = text.Hash(w.Text) // which is quicker than to encode it
	}
	p.Touched = set.Sorted(p.Touched)
	return text.Hash(string(lo.Must(json.Marshal(p))))
}

// Resumable fails for a run that cannot be refreshed.
func Resumable(run record.RunState) error {
	if run.Mode == record.TaskBoundary {
		return Errorf(record.ErrInvalid, "run %s is in task-boundary mode, and cannot be refreshed; start a new run, or one in another mode", run.ID)
	}
	return Open(run)
}

// Open fails for a run that has ended.
func Open(run record.RunState) error {
	if run.Phase != record.Open {
		return Errorf(record.ErrEnded, "run %s has ended (%s); start a new one", run.ID, run.Phase)
	}
	return nil
}

// Token checks a token's name, and that its role fits its consumer.
func Token(t record.Token) error {
	switch {
	case !slices.Contains([]record.TokenRole{record.TokenAdmin, record.TokenReader, record.TokenConsumer}, t.Role):
		return Errorf(record.ErrInvalid, "%.60q is not a token's role; use admin, reader or consumer", t.Role)
	case t.Role == record.TokenConsumer && t.ConsumerID == "":
		return Errorf(record.ErrInvalid, "a consumer's token needs a consumer; name one")
	case t.Role != record.TokenConsumer && t.ConsumerID != "":
		return Errorf(record.ErrInvalid, "a token with the role %s is not limited to a consumer; drop one of the two", t.Role)
	}
	return Name("the token's name", t.Name)
}

// Transport is charter.Transport, which has the comments.
type Transport interface {
	Capabilities() record.Capabilities
	Deliver(ctx context.Context, p record.Packet) error
}

// CapabilitiesOf returns a transport's capabilities, checked.
func CapabilitiesOf(t Transport) (record.Capabilities, error) {
	if t == nil {
		return record.Capabilities{}, Errorf(record.ErrInvalid, "a delivery needs a transport; use an adapter's, or NewTransport")
	}
	caps := t.Capabilities()
	if caps.Mode == "" {
		return caps, Errorf(record.ErrInvalid, "the transport has no Capabilities.Mode; set one, such as charter.Pull")
	}
	return caps, cmp.Or(Mode(caps.Mode), Name("the adapter", caps.Adapter))
}
