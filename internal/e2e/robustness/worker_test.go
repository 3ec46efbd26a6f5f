//go:build linux

package robustness

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/e2e/robustness/model"
	"github.com/charter/charter/store"
)

// ordersVariable makes the test binary a worker.
const ordersVariable = "CHARTER_ROBUSTNESS_WORKER"

// orders are what one worker process is to do.
type orders struct {
	Project project
	// Life numbers the process among all that the test has started.
	Life, Agents int
	Seed         uint64
	Watch        bool
	WatchAfter   int64
}

func TestMain(m *testing.M) {
	if encoded := os.Getenv(ordersVariable); encoded != "" {
		var o orders
		lo.Must0(json.Unmarshal([]byte(encoded), &o))
		o.work(context.Background())
	}
	if encoded := os.Getenv(queueVariable); encoded != "" {
		var p project
		lo.Must0(json.Unmarshal([]byte(encoded), &p))
		p.workOnQueue(context.Background())
	}
	m.Run()
}

// work goes on until the process is killed, or nobody reads its reports. Each
// report is in the pipe before the call goes on, so no kill can take it back.
func (o orders) work(ctx context.Context) {
	home := &fatalHome{Home: worktree.New(nil), armed: make(chan os.Signal, 1)}
	signal.Notify(home.armed, syscall.SIGUSR1)
	c, _, err := o.Project.open(ctx, home)
	for giveUp := time.Now().Add(stall); err != nil && time.Now().Before(giveUp); c, _, err = o.Project.open(ctx, home) {
		time.Sleep(retryPause)
	}
	lo.Must0(err)

	var mu sync.Mutex
	pipe := json.NewEncoder(os.Stdout)
	newClient := func(n int) client {
		return client{c: c, name: fmt.Sprintf("%d.%d", o.Life, n), report: func(call model.Call) {
			mu.Lock()
			defer mu.Unlock()
			lo.Must0(pipe.Encode(call))
		}}
	}
	for n := range o.Agents {
		a := agent{client: newClient(n), project: o.Project, Rand: rand.New(rand.NewPCG(o.Seed, uint64(o.Life)<<32|uint64(n)))}
		go func() {
			for {
				a.turn(ctx)
			}
		}()
	}
	if watcher := newClient(o.Agents); o.Watch {
		watcher.watch(ctx, o.WatchAfter)
	}
	select {}
}

// A fatalHome, once signalled, kills its process around its next write of
// several files. A kill from outside would seldom hit so short a moment.
type fatalHome struct {
	charter.Home
	armed chan os.Signal
	took  atomic.Int64 // by the last such write
}

func (h *fatalHome) Write(ctx context.Context, tracked []charter.Tracked, writes []store.HomeWrite) (func(bool), error) {
	if len(writes) > 1 {
		if took := h.took.Load(); took > 0 && len(h.armed) > 0 {
			time.AfterFunc(time.Duration(rand.N(took+took/2)), func() { lo.Must0(syscall.Kill(os.Getpid(), syscall.SIGKILL)) })
		}
		defer func(began int64) { h.took.Store(now() - began) }(now())
	}
	return h.Home.Write(ctx, tracked, writes)
}
