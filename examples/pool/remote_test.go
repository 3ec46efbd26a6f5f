package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	osexec "os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/store/sqlite"
)

// launch runs the example in a process of its own.
func launch(ctx context.Context, t *testing.T, secret string, args ...string) (*osexec.Cmd, *bufio.Scanner) {
	t.Helper()
	cmd := osexec.CommandContext(ctx, lo.Must(os.Executable()), args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), asPool+"=1", "CHARTER_TOKEN="+secret), os.Stderr
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	return cmd, bufio.NewScanner(out)
}

// A lossyProxy cuts the connection in place of every fifth reply to each kind of call,
// after the server has done the work.
type lossyProxy struct {
	server atomic.Pointer[url.URL]

	mu               sync.Mutex
	replies, dropped map[string]int
}

func (p *lossyProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	server := p.server.Load()
	if server == nil {
		panic(http.ErrAbortHandler)
	}
	proxy := httputil.NewSingleHostReverseProxy(server)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	proxy.ModifyResponse = func(*http.Response) error {
		p.mu.Lock()
		defer p.mu.Unlock()
		kind := r.Method + " " + r.URL.Path[strings.LastIndex(r.URL.Path, "/"):]
		if p.replies[kind]++; p.replies[kind]%5 > 0 {
			return nil
		}
		p.dropped[kind]++
		return errors.New("dropped")
	}
	proxy.ServeHTTP(w, r)
}

func TestEveryItemIsDoneOnceThroughAServerThatIsKilledTwice(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	defer cancel()
	file := filepath.Join(t.TempDir(), "pool.db")
	proxy := &lossyProxy{replies: map[string]int{}, dropped: map[string]int{}}
	front := httptest.NewServer(proxy)
	defer front.Close()

	startServer := func() (secret string, kill func()) {
		cmd, out := launch(ctx, t, "", "serve", file, "127.0.0.1:0")
		require.True(t, out.Scan())
		address, secret, _ := strings.Cut(out.Text(), " ")
		proxy.server.Store(lo.Must(url.Parse(address)))
		return secret, func() {
			proxy.server.Store(nil)
			require.NoError(t, cmd.Process.Kill())
			require.Error(t, cmd.Wait())
		}
	}
	secret, kill := startServer()

	lines := make(chan string)
	var processes sync.WaitGroup
	for range 3 {
		cmd, out := launch(ctx, t, secret, "work", front.URL)
		processes.Go(func() {
			for out.Scan() {
				lines <- out.Text()
			}
			assert.NoError(t, cmd.Wait())
		})
	}
	go func() {
		processes.Wait()
		close(lines)
	}()
	var reported []string
	for line := range lines {
		if reported = append(reported, strings.TrimPrefix(line, "done: ")); len(reported) == 6 || len(reported) == 18 {
			kill()
			_, kill = startServer()
		}
	}
	kill()

	ids := lo.Times(items, func(i int) string { return fmt.Sprintf("work/%d.md", i+1) })
	assert.ElementsMatch(t, ids, reported, "the workers are told of each acceptance once")
	proxy.mu.Lock()
	for _, kind := range []string{"POST /runs", "POST /acknowledge", "POST /submit"} {
		assert.Positive(t, proxy.dropped[kind], kind)
	}
	t.Log("dropped:", proxy.dropped)
	proxy.mu.Unlock()

	st, err := sqlite.Open(ctx, file)
	require.NoError(t, err)
	defer func() { assert.NoError(t, st.Close()) }()
	c := charter.New(st, nil)
	completions := lo.Filter(lo.Must(c.Events(ctx, 0, 0)), func(e charter.Event, _ int) bool { return e.Type == charter.EventWorkCompleted })
	require.ElementsMatch(t, ids, lo.Map(completions, func(e charter.Event, _ int) string { return e.DocumentID }))
	for _, e := range completions {
		written := asDocument(e.DocumentID, e.RunID).Writes[0]
		assert.Equal(t, charter.Excerpt{DocumentID: written.Target, Version: 1, Text: written.Text}, lo.Must(c.Get(ctx, charter.Lookup{Target: written.Target})))
	}
	assert.Empty(t, lo.Must(c.Claims(ctx)))
	_, err = c.Verify(ctx)
	assert.NoError(t, err)
}
