package charter

import (
	"context"
	"slices"
	"time"

	"github.com/samber/lo"
)

// Project holds what applies to all consumers.
type Project struct {
	// Seq is the last event, and Now the store's clock, as the transaction saw
	// them. The store supplies both, and ignores them in a [Batch].
	Seq int64     `json:"seq"`
	Now time.Time `json:"now,omitzero"`

	Policy Policy `json:"policy"`
	// Mandatory documents go to every run, uncut.
	Mandatory []string `json:"mandatory,omitempty"`
	// Prompts are the prompt documents of all consumers.
	Prompts []string `json:"prompts,omitempty"`
	// Tracked are the paths whose documents live at a [Home].
	Tracked []Tracked `json:"tracked,omitempty"`
}

// Policy tightens the verdicts. A run is held to its project's and its
// consumer's together.
type Policy struct {
	// RefuseStale rejects what would have been accepted as [Stale].
	RefuseStale bool `json:"refuseStale"`
	// RequireScopes rejects the writes of a run with no declared write scope.
	RequireScopes bool `json:"requireScopes"`
}

func (p Policy) stricter(q Policy) Policy {
	return Policy{RefuseStale: p.RefuseStale || q.RefuseStale, RequireScopes: p.RequireScopes || q.RequireScopes}
}

// Project returns the project's settings.
func (c *Charter) Project(ctx context.Context) (Project, error) {
	return read(ctx, c, func(ctx context.Context, r Reader) (Project, error) { return r.Project(ctx) })
}

// SetPolicy changes the project's policy. change may be called more than once.
func (c *Charter) SetPolicy(ctx context.Context, change func(*Policy)) error {
	return c.update(ctx, operation{blind: true, apply: func(l *ledger) error {
		change(&l.project.Policy)
		l.saveProject()
		return nil
	}})
}

// Require makes a document mandatory for every run, open ones too.
func (c *Charter) Require(ctx context.Context, path string) error {
	id, err := CleanID(path)
	if err != nil {
		return err
	}
	return c.update(ctx, operation{apply: func(l *ledger) error {
		if _, err := l.readable(id); err != nil {
			return err
		}
		l.project.Mandatory = sortedUnion(l.project.Mandatory, []string{id})
		l.saveProject()
		return nil
	}})
}

// Unrequire undoes [Charter.Require].
func (c *Charter) Unrequire(ctx context.Context, path string) error {
	id, err := CleanID(path)
	if err != nil {
		return err
	}
	return c.update(ctx, operation{blind: true, apply: func(l *ledger) error {
		if !slices.Contains(l.project.Mandatory, id) {
			return errorf(ErrNotFound, "%s is not mandatory; the mandatory documents are %s", id, listOf(l.project.Mandatory))
		}
		l.project.Mandatory = lo.Without(l.project.Mandatory, id)
		l.saveProject()
		return nil
	}})
}

func sortedUnion(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}
