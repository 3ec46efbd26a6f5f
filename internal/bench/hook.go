package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// settling outlasts the time for which Charter reads a saved file at every look.
const settling = 3500 * time.Millisecond

func measureHook(ctx context.Context, b *bench, dir string) ([]row, error) {
	program, buildErr := b.buildCharter(ctx)
	files, err := b.documents()
	if err := errors.Join(buildErr, err); err != nil {
		return nil, err
	}
	c, err := newCheckout(ctx, dir, files, 1)
	if err != nil {
		return nil, err
	}
	hook := func(ctx context.Context, fields string) (string, error) {
		return c.run(ctx, fmt.Sprintf(`{"session_id": "bench", "cwd": %q, %s}`, dir, fields), program, "hook", "claude-code")
	}
	status := func(ctx context.Context) error {
		_, err := c.run(ctx, "", "git", "status")
		return err
	}

	if _, err := c.run(ctx, "", program, "init", "docs"); err != nil {
		return nil, err
	}
	if packet, err := hook(ctx, `"hook_event_name": "SessionStart", "source": "startup"`); packet == "" {
		return nil, errors.Join(errors.New("the session got no packet"), err)
	}
	// Git, too, reads files again while they are as new as its index.
	time.Sleep(time.Second)
	if err := status(ctx); err != nil {
		return nil, err
	}
	time.Sleep(settling)

	s, err := takeTurns(ctx, b.turns*callsPerTurn,
		timing("hook", func(ctx context.Context) error {
			news, err := hook(ctx, `"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "make"}`)
			if news != "" {
				return fmt.Errorf("it had news: %s", news)
			}
			return err
		}),
		timing("start", func(ctx context.Context) error {
			_, err := c.run(ctx, "", program, "version")
			return err
		}),
		timing("git status", status))
	if err != nil {
		return nil, err
	}
	return []row{
		{"hookVsGitStatus", s[0], s[2], "ms", atMost(3, 2)},
		{"versionVsGitStatus", s[1], s[2], "ms", goal{}},
	}, nil
}
