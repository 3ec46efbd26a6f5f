package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
)

// documentsRead is how many documents a session has read beside a worktree, which lacks a change to every other one.
const documentsRead = 20

func measureHook(ctx context.Context, b *bench, dir string) ([]row, error) {
	program, buildErr := b.buildCharter(ctx)
	files, err := b.documents()
	if err := errors.Join(buildErr, err); err != nil {
		return nil, err
	}
	var sessions [2]*session
	for i := range sessions {
		c, err := newCheckout(ctx, filepath.Join(dir, fmt.Sprint(i)), files, 1)
		if err == nil {
			sessions[i], err = startSession(ctx, c, program)
		}
		if err != nil {
			return nil, err
		}
	}
	alone, beside := sessions[0], sessions[1]
	if err := cmp.Or(outpaceWorktree(ctx, beside, files), alone.settle(ctx), beside.settle(ctx)); err != nil {
		return nil, err
	}

	s, err := takeTurns(ctx, b.turns*callsPerTurn,
		timing("hook", alone.hearsNoNews),
		timing("hook beside a worktree", beside.hearsNoNews),
		timing("start", func(ctx context.Context) error {
			_, err := alone.run(ctx, "", program, "version")
			return err
		}),
		timing("git status", alone.status))
	if err != nil {
		return nil, err
	}
	return []row{
		{"hookVsGitStatus", s[0], s[3], "ms", atMost(3, 2)},
		{"hookBesideWorktreeVsGitStatus", s[1], s[3], "ms", atMost(4, 2)},
		{"versionVsGitStatus", s[2], s[3], "ms", goal{}},
	}, nil
}

// outpaceWorktree adds a worktree, commits changes that it then lacks, and has the session read those documents and others.
func outpaceWorktree(ctx context.Context, s *session, files map[string]string) error {
	err := s.git(ctx, "worktree", "add", "-q", "-b", "side", string(s.checkout)+"-side")
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return path.Ext(name) != ".md" })
	spread := func(i int) string { return names[i*len(names)/documentsRead] }
	for i := 0; i < documentsRead && err == nil; i += 2 {
		err = s.save("docs/"+spread(i), files[spread(i)]+"\nOne more rule.\n")
	}
	err = cmp.Or(err, s.commit(ctx))
	for i := 0; i < documentsRead && err == nil; i++ {
		_, err = s.read(ctx, "docs/"+spread(i))
	}
	return err
}

func (s *session) hearsNoNews(ctx context.Context) error {
	news, err := s.hook(ctx, "PostToolUse", fields{
		"tool_name": "Bash", "tool_use_id": "toolu_0", "tool_input": fields{"command": "make"},
		"tool_response": fields{"stdout": "make: Nothing to be done for 'all'.\n", "stderr": "", "interrupted": false},
	})
	if news != "" {
		return fmt.Errorf("it had news: %s", news)
	}
	return err
}
