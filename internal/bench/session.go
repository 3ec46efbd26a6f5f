package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A session sends a checkout's hooks what Claude Code does.
type session struct {
	checkout
	program string
	calls   int
}

// fields are those of an event, or of a part of one.
type fields = map[string]any

// startSession sets Charter up as its README says, commits that, and starts a session.
func startSession(ctx context.Context, c checkout, program string) (*session, error) {
	if _, err := c.run(ctx, "", program, "install", "claude-code"); err != nil {
		return nil, err
	}
	if err := c.commit(ctx); err != nil {
		return nil, err
	}
	s := &session{checkout: c, program: program}
	if packet, err := s.hook(ctx, "SessionStart", fields{"source": "startup"}); packet == "" {
		return nil, errors.Join(errors.New("the session got no packet"), err)
	}
	return s, nil
}

func (s *session) hook(ctx context.Context, name string, more fields) (answer string, err error) {
	event := fields{
		"hook_event_name": name, "session_id": "0e7e5541-e36f-4500-841c-4c93c9961d1d", "cwd": s.checkout,
		"transcript_path": "/home/user/.claude/projects/bench.jsonl", "permission_mode": "acceptEdits",
	}
	maps.Copy(event, more)
	input, err := json.Marshal(event)
	if err != nil {
		return "", err
	}
	return s.run(ctx, string(input), s.program, "hook", "claude-code")
}

// use makes one reply of the model, which calls one tool. It returns the mean of the
// milliseconds that the hooks before and after the tool took.
func (s *session) use(ctx context.Context, tool string, input, response fields, work func() error) (float64, error) {
	s.calls++
	call := fields{"tool_name": tool, "tool_input": input, "tool_use_id": fmt.Sprint("toolu_", s.calls)}
	began := time.Now()
	answer, err := s.hook(ctx, "PreToolUse", call)
	took := time.Since(began)
	if err != nil || strings.Contains(answer, `"deny"`) {
		return 0, errors.Join(fmt.Errorf("%s was not allowed: %s", tool, answer), err)
	}
	if work != nil {
		if err := work(); err != nil {
			return 0, err
		}
	}
	call["tool_response"], began = response, time.Now()
	_, err = s.hook(ctx, "PostToolUse", call)
	took += time.Since(began)
	_, batchErr := s.hook(ctx, "PostToolBatch", nil)
	return took.Seconds() * 1000 / 2, errors.Join(err, batchErr)
}

func (s *session) read(ctx context.Context, name string) (float64, error) {
	file := s.path(name)
	text, err := os.ReadFile(file)
	if err != nil {
		return 0, err
	}
	lines := strings.Count(string(text), "\n") + 1
	shown := fields{"filePath": file, "content": string(text), "startLine": 1, "numLines": lines, "totalLines": lines}
	return s.use(ctx, "Read", fields{"file_path": file}, fields{"type": "text", "file": shown}, nil)
}

// edit adds to the first line of a file that starts with mark.
func (s *session) edit(ctx context.Context, name, mark string) (float64, error) {
	file := s.path(name)
	text, err := os.ReadFile(file)
	if err != nil {
		return 0, err
	}
	edited := fmt.Sprint(mark, s.calls, " ")
	return s.use(ctx, "Edit",
		fields{"file_path": file, "old_string": mark, "new_string": edited, "replace_all": false},
		fields{"filePath": file, "oldString": mark, "newString": edited, "originalFile": string(text), "userModified": false},
		func() error { return s.save(name, strings.Replace(string(text), mark, edited, 1)) })
}

func (s *session) shell(ctx context.Context, command, output string) (float64, error) {
	return s.use(ctx, "Bash", fields{"command": command}, fields{"stdout": output, "stderr": "", "interrupted": false}, nil)
}

func (c checkout) path(name string) string { return filepath.Join(string(c), name) }

// save replaces a file by a rename, as Claude Code and most editors do.
func (c checkout) save(name, text string) error {
	draft := c.path(name + ".tmp")
	if err := os.WriteFile(draft, []byte(text), 0o666); err != nil {
		return err
	}
	return os.Rename(draft, c.path(name))
}
