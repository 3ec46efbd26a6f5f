package settingsfile

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/hook"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/settings"
)

// ErrOvertaken asks for another look at the file.
var ErrOvertaken = settings.ErrOvertaken

// Adopt gives a project the settings of a copy, in the place of those of the earlier
// text. If another process was faster, the error is [ErrOvertaken].
func Adopt(ctx context.Context, c *charter.Charter, home *worktree.Home, earlier string, binding *worktree.SettingsCopy) error {
	to, err := Parse(binding.Text)
	if err != nil {
		return err
	}
	from, err := Parse(earlier)
	if err != nil {
		return fmt.Errorf("the store has settings that this Charter cannot read (%w); upgrade it", err)
	}
	if !reflect.DeepEqual(from.Paths(), to.Paths()) {
		if err := home.Retrack(ctx, c, binding.Home, from.Paths(), to.Paths()); err != nil {
			return err
		}
	}
	old, _ := from.resolve() // Parse has checked both.
	next, _ := to.resolve()
	// The text is recorded last, so that whoever comes next finishes what was cut short.
	return settings.Adopt(ctx, bridge.DB(c), earlier, binding.SettingsFile, old, next)
}

const heading = "# Charter's settings for this project. Commit this file: a clone needs nothing else.\n" +
	"# Edit it by hand, or with charter init, require, policy, consumer and subscribe.\n"

// First returns the text of a project's first file, with those of its settings that can hold in a clone.
func First(ctx context.Context, c *charter.Charter, home *worktree.Home) (string, error) {
	project, err := c.Project(ctx)
	if err != nil {
		return "", err
	}
	paths, pathsErr := home.PathsOf(ctx, project.Tracked)
	consumers, consumersErr := c.Consumers(ctx)
	subscriptions, err := c.Subscriptions(ctx, "")
	if err := cmp.Or(pathsErr, consumersErr, err); err != nil {
		return "", err
	}
	// What the hooks make on first use, each clone's will make too.
	automatic, chosen := lo.FilterReject(subscriptions, func(s charter.Subscription, _ int) bool { return hook.IsAutomatic(s, project) })
	return Edit(heading, func(f *File) error {
		f.SetPaths(paths)
		f.Mandatory = lo.Filter(project.Mandatory, func(id string, _ int) bool { return IsInClones(ctx, c, home, id) })
		f.Policy.Policy, f.Policy.Idle = policyOf(project.Policy), lo.Ternary(project.Policy.Idle == 0, "", project.Policy.Idle.String())
		for _, consumer := range consumers {
			isSet := len(consumer.Prompts)+len(consumer.MayWrite) > 0 || consumer.Policy != charter.Policy{}
			if isSet || !slices.ContainsFunc(automatic, func(s charter.Subscription) bool { return s.ConsumerID == consumer.ID }) {
				*f.Consumer(consumer.ID) = Consumer{Prompts: consumer.Prompts, MayWrite: consumer.MayWrite, Policy: policyOf(consumer.Policy)}
			}
		}
		for _, s := range chosen {
			f.Subscribe(s)
		}
		return nil
	})
}

func policyOf(p charter.Policy) Policy {
	return Policy{lo.Ternary(p.RefuseStale, "refuse", ""), lo.Ternary(p.RequireScopes, "required", "")}
}

// IsInClones reports whether a document is a file that others get. To require any other of them would stop their runs.
func IsInClones(ctx context.Context, c *charter.Charter, home *worktree.Home, id string) bool {
	at, tracked, err := c.Holder(ctx, id)
	if err != nil || !tracked || at.Ref != "" {
		return tracked
	}
	ignored, err := home.Ignored(ctx, nil, []charter.File{{Worktree: at.Location, Path: id}})
	return err == nil && len(ignored) == 0
}
