package adapter_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/adaptertest"
	"github.com/charter/charter/adapter/betweenstep"
	"github.com/charter/charter/adapter/pull"
	"github.com/charter/charter/adapter/resident"
	"github.com/charter/charter/adapter/taskboundary"
)

var errBroken = errors.New("the runner is out of reach")

// toggle returns a Break that sets a flag.
func toggle(broken *bool) func() func() {
	return func() func() {
		*broken = true
		return func() { *broken = false }
	}
}

// obstruct returns a Break that puts a file in the place of a folder.
func obstruct(t *testing.T, dir string) func() func() {
	return func() func() {
		require.NoError(t, os.Rename(dir, dir+".aside"))
		require.NoError(t, os.WriteFile(dir, nil, 0o600))
		return func() {
			require.NoError(t, os.Remove(dir))
			require.NoError(t, os.Rename(dir+".aside", dir))
		}
	}
}

func withAndWithoutLimit(t *testing.T, check func(t *testing.T, limit int)) {
	for _, limit := range []int{0, 4 << 10} {
		t.Run(fmt.Sprint("limit ", limit), func(t *testing.T) {
			t.Parallel()
			check(t, limit)
		})
	}
}

// A pipe is a runner's standard input.
type pipe struct {
	got    strings.Builder
	broken bool
}

func (p *pipe) Write(b []byte) (int, error) {
	if p.broken {
		return 0, errBroken
	}
	return p.got.Write(b)
}

func (p *pipe) take() string {
	defer p.got.Reset()
	return p.got.String()
}

func TestTaskBoundaryConforms(t *testing.T) {
	t.Parallel()
	adaptertest.RunTransport(t, func(*testing.T) adaptertest.Link {
		stdin := &pipe{}
		return adaptertest.Link{
			Transport: taskboundary.NewTransport(stdin),
			Receive:   func(charter.Manifest) (string, error) { return stdin.take(), nil },
			Break:     toggle(&stdin.broken),
		}
	})
}

func TestPullConforms(t *testing.T) {
	t.Parallel()
	adaptertest.Run(t, func(_ *testing.T, c *charter.Charter) adaptertest.Driver {
		return adaptertest.Driver{
			Start: func(ctx context.Context, req charter.Request) (string, string, error) {
				_, first, err := pull.Start(ctx, c, req, nil)
				return first.Manifest.RequestID, first.Text, err
			},
			Refresh: func(ctx context.Context, runID string) (string, error) {
				s, err := pull.Resume(ctx, c, runID, nil)
				if err != nil {
					return "", err
				}
				return textOf(s.Refresh(ctx, nil))
			},
		}
	})
}

func textOf(p *charter.Packet, err error) (string, error) {
	if p == nil {
		return "", err
	}
	return p.Text, err
}

func TestPullFolderConforms(t *testing.T) {
	withAndWithoutLimit(t, func(t *testing.T, limit int) {
		adaptertest.RunTransport(t, func(t *testing.T) adaptertest.Link {
			folder := pull.Folder{Dir: t.TempDir(), MaxBytes: limit}
			return adaptertest.Link{
				Transport: folder,
				Receive: func(m charter.Manifest) (string, error) {
					text, err := os.ReadFile(filepath.Join(folder.Path(m), "packet.txt"))
					return string(text), err
				},
				Break: obstruct(t, folder.Dir),
			}
		})
	})
}

func TestBetweenStepConforms(t *testing.T) {
	withAndWithoutLimit(t, func(t *testing.T, limit int) {
		adaptertest.Run(t, func(_ *testing.T, c *charter.Charter) adaptertest.Driver { return loopDriver(c, limit) })
	})
}

func loopDriver(c *charter.Charter, limit int) adaptertest.Driver {
	loops, broken := map[string]*betweenstep.Loop{}, false
	step := func(ctx context.Context, runID string) (text string, err error) {
		_, err = loops[runID].Step(ctx, func(_ context.Context, news string) error {
			if text = news; broken {
				return errBroken
			}
			return nil
		})
		return text, err
	}
	return adaptertest.Driver{
		MaxBytes: limit, Refresh: step, Break: toggle(&broken),
		Start: func(ctx context.Context, req charter.Request) (string, string, error) {
			loop, err := betweenstep.Start(ctx, c, req, &betweenstep.Options{MaxBytes: limit})
			if err != nil {
				return "", "", err
			}
			loops[loop.ID()] = loop
			text, err := step(ctx, loop.ID())
			return loop.ID(), text, err
		},
		// The model call lasts until the acknowledgement.
		Hold: func(ctx context.Context, runID string) (string, func() error, error) {
			carried, answer, done := make(chan string), make(chan error), make(chan error)
			go func() {
				_, err := loops[runID].Step(ctx, func(_ context.Context, news string) error {
					carried <- news
					return <-answer
				})
				done <- err
			}()
			select {
			case err := <-done:
				return "", nil, err
			case news := <-carried:
				return news, func() error { close(answer); return <-done }, nil
			}
		},
	}
}

func surfaceLink(t *testing.T, s resident.Surface) adaptertest.Link {
	return adaptertest.Link{
		Transport: resident.Transport(s),
		Receive:   func(charter.Manifest) (string, error) { return s.Load(t.Context()) },
	}
}

func TestResidentMemoryConforms(t *testing.T) {
	withAndWithoutLimit(t, func(t *testing.T, limit int) {
		adaptertest.RunTransport(t, func(t *testing.T) adaptertest.Link { return surfaceLink(t, &resident.Memory{MaxBytes: limit}) })
	})
}

func TestResidentFileConforms(t *testing.T) {
	withAndWithoutLimit(t, func(t *testing.T, limit int) {
		adaptertest.RunTransport(t, func(t *testing.T) adaptertest.Link {
			dir := t.TempDir()
			link := surfaceLink(t, resident.File{Path: filepath.Join(dir, "AGENTS.md"), MaxBytes: limit})
			link.Break = obstruct(t, dir)
			return link
		})
	})
}
