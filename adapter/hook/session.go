package hook

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/guard"
)

// A session is one event's view of an agent's conversation, and of its run.
type session struct {
	program string
	dialect dialect
	opts    Options
	event   event
	outbox  guard.Outbox
	notice  string

	c     *charter.Charter
	place place
	run   *charter.Run
	state charter.RunState
}

// open reports whether there is a project, and a run in it for the event to act on.
func (s *session) open(ctx context.Context) (found bool, err error) {
	project, err := s.opts.Open(ctx, s.event.dir)
	if err != nil || project == nil {
		return false, err
	}
	if project.Fired != nil && s.program == s.outbox.Adapter {
		project.Fired()
	}
	if project.Notice != nil && s.event.kind == s.dialect.opening() && s.event.agent == "" {
		s.notice = project.Notice()
		s.outbox.Room -= len(s.notice)
	}
	s.c = project.Charter
	if s.place, err = locate(ctx, s.event.dir, project); err != nil {
		return false, err
	}
	if found, err = s.find(ctx, s.event.agent); err != nil {
		return false, err
	}

	atWork := !slices.Contains([]kind{willAskModel, willCompact, compacted, stops, subagentStops, ends}, s.event.kind)
	switch {
	case s.borrowed():
		return true, s.takeOver(ctx)
	case !atWork:
		return found && s.state.Phase == charter.Open, nil
	case !found:
		return true, s.start(ctx)
	case s.state.Phase != charter.Open || s.state.Worktree != s.place.root || s.state.Branch != s.place.branch:
		if s.run, err = s.run.Continue(ctx, s.place.root, s.place.branch); err == nil {
			s.state, err = s.run.State(ctx)
		}
	}
	return true, err
}

// borrowed reports whether the run is one that the hooks did not start.
func (s *session) borrowed() bool { return s.opts.Run != "" && s.event.agent == "" }

// key names the conversation of the session itself, or of one of its subagents.
func (s *session) key(agent string) string {
	plain := func(id string) string {
		if len(id) > 64 || strings.ContainsFunc(id, func(r rune) bool { return r == '/' || r > unicode.MaxASCII || !unicode.IsPrint(r) }) {
			return fmt.Sprintf("%x", sha256.Sum256([]byte(id)))
		}
		return id
	}
	return s.program + "/" + plain(s.event.session) + lo.Ternary(agent == "", "", "/"+plain(agent))
}

// latest returns a conversation's newest run, or one with no id.
func (s *session) latest(ctx context.Context, agent string) (charter.RunState, error) {
	if s.opts.Run == "" || agent != "" {
		runs, err := s.c.Runs(ctx, charter.RunQuery{Session: s.key(agent), Limit: 1})
		return lo.FirstOrEmpty(runs), err
	}
	run, err := s.c.Run(ctx, s.opts.Run)
	if err != nil {
		return charter.RunState{}, fmt.Errorf("the run to take over: %w", err)
	}
	return run.State(ctx)
}

func (s *session) find(ctx context.Context, agent string) (found bool, err error) {
	if s.state, err = s.latest(ctx, agent); err != nil || s.state.ID == "" {
		return false, err
	}
	s.run = s.c.RunOf(s.state).As(s.state.Adapter)
	return true, nil
}

func (s *session) takeOver(ctx context.Context) error {
	if s.state.Mode != charter.TaskBoundary {
		return nil
	}
	return s.run.TakeOver(ctx, &s.outbox)
}

func (s *session) start(ctx context.Context) (err error) {
	req := charter.Request{
		Consumer: cmp.Or(s.opts.Consumer, s.program), Session: s.key(s.event.agent),
		Worktree: s.place.root, Branch: s.place.branch, Instructions: instructions, EndsWhenIdle: true,
	}
	if s.event.agent != "" {
		// A subagent may do no more than the run that it works for.
		parent, err := s.latest(ctx, "")
		if err != nil {
			return err
		}
		req.Parent, req.Consumer, req.Write = parent.ID, cmp.Or(parent.ConsumerID, req.Consumer), parent.Write
	}
	if req.Parent == "" {
		if err := EnsureConsumer(ctx, s.c, req.Consumer); err != nil {
			return err
		}
	}
	// An edit may yet be denied, and the grounds need room too.
	kept := lo.Ternary(s.event.kind == willEdit, s.outbox.Room/3, 0)
	s.outbox.Room -= kept
	defer func() { s.outbox.Room += kept }()
	if s.run, err = s.c.Start(ctx, req, &s.outbox); err != nil {
		// Hooks of parallel tool calls may have raced to start it.
		if found, findErr := s.find(ctx, s.event.agent); !found {
			return errors.Join(err, findErr)
		}
		return nil
	}
	s.state, err = s.run.State(ctx)
	return err
}

// EnsureConsumer makes a consumer on its first use, and has it told of changes
// to every tracked document. A consumer that has subscriptions is left as it is,
// unless it is named for a program.
func EnsureConsumer(ctx context.Context, c *charter.Charter, name string) error {
	subs, err := c.Subscriptions(ctx, name)
	if errors.Is(err, charter.ErrNotFound) {
		_, err = c.SetConsumer(ctx, name, nil)
	}
	if err != nil || len(subs) > 0 && !slices.Contains(Programs(), name) {
		return err
	}
	project, err := c.Project(ctx)
	for _, t := range project.Tracked {
		if err == nil && !slices.ContainsFunc(subs, func(sub charter.Subscription) bool { return sameSelector(sub.DocumentSelector, t.Selector()) }) {
			_, err = c.Subscribe(ctx, charter.Subscription{
				ConsumerID: name, DocumentSelector: t.Selector(), Include: charter.IncludeNone, DeliveryMode: charter.BetweenStep,
			})
		}
	}
	return err
}

// IsAutomatic reports whether a subscription is one that [EnsureConsumer] makes.
func IsAutomatic(s charter.Subscription, p charter.Project) bool {
	return s.Include == charter.IncludeNone && s.DeliveryMode == charter.BetweenStep && len(s.EventTypes) == 0 &&
		slices.ContainsFunc(p.Tracked, func(t charter.Tracked) bool { return sameSelector(s.DocumentSelector, t.Selector()) })
}

func sameSelector(a, b string) bool { return path.Clean(a) == path.Clean(b) }

// end completes the run if its assumptions hold, and otherwise gives it up.
func end(ctx context.Context, run *charter.Run) error {
	err := checkFinished(ctx, run)
	if err == nil {
		_, err = run.Submit(ctx, charter.Proposal{Done: true})
	}
	if err != nil {
		return run.Cancel(ctx)
	}
	return nil
}

// endAll ends the session's run, and those of its subagents that never reported their stop.
func (s *session) endAll(ctx context.Context) (err error) {
	if !s.borrowed() {
		err = end(ctx, s.run)
	}
	open, listErr := s.c.Runs(ctx, charter.RunQuery{ConsumerID: s.state.ConsumerID, Phase: charter.Open})
	for _, state := range open {
		if strings.HasPrefix(state.Session, s.key("")+"/") {
			err = errors.Join(err, end(ctx, s.c.RunOf(state)))
		}
	}
	return errors.Join(err, listErr)
}
