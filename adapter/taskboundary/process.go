package taskboundary

import (
	"context"
	"errors"
	"os/exec"
	"time"
)

const (
	// grace is how long a program has to end once it is asked to, and how long
	// those that it left behind may hold its output open.
	grace = 3 * time.Second
	// signalLag lets a Ctrl-C that ended the program reach this process's context too.
	signalLag = 100 * time.Millisecond
	// censusInterval is how often the program's descendants are noted.
	censusInterval = 250 * time.Millisecond
)

// supervise runs cmd until it exits, or ends it and its descendants when ctx ends.
func supervise(ctx context.Context, cmd *exec.Cmd) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	cmd.WaitDelay = grace
	f, err := startFamily(cmd)
	if err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()

	for census := time.Tick(censusInterval); ; {
		select {
		case <-census:
			f.watch()
		case <-ctx.Done():
			f.end()
			return <-exited
		case err := <-exited:
			if err == nil || errors.Is(err, exec.ErrWaitDelay) {
				err = nil
			} else {
				pause(ctx, signalLag)
			}
			if ctx.Err() != nil {
				f.end()
			}
			return err
		}
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
