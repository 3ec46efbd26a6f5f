package web_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/internal/testkit/sandboxtest"
)

const tick = 50 * time.Millisecond

var patience = flag.Duration("patience", 20*time.Second, "how long the browser may take over one step")

// A tab is a real Chromium that has entered a project's page. The test fails if
// anything reaches its console.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu      sync.Mutex
	console []chromedp.ConsoleMessage
}

func newTab(t *testing.T, p *project) *tab {
	program, err := exec.LookPath("chromium")
	sandboxtest.Need(t, err == nil, "chromium on PATH")
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WindowSize(1280, 900))
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	b := &tab{t: t, ctx: ctx}
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			b.mu.Lock()
			b.console = append(b.console, message)
			b.mu.Unlock()
		}
	}()
	t.Cleanup(func() { assert.Empty(t, b.drainConsole()) })
	require.NoError(t, chromedp.Do(ctx, chromedp.Navigate(p.link())), "the browser lives as long as its first step's context")
	return b
}

// drainConsole returns all that was written to it so far.
func (b *tab) drainConsole() (messages []chromedp.ConsoleMessage) {
	const mark = "the end of the console"
	b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf("console.log(%q)", mark)))
	require.Eventually(b.t, func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		i := slices.IndexFunc(b.console, func(m chromedp.ConsoleMessage) bool { return m.Text == mark })
		if i >= 0 {
			messages, b.console = b.console[:i], b.console[i+1:]
		}
		return i >= 0
	}, *patience, tick)
	return messages
}

// step bounds one step, as a wait for an element that never comes has no end of its own.
func (b *tab) step() context.Context {
	ctx, cancel := context.WithTimeout(b.ctx, *patience)
	b.t.Cleanup(cancel)
	return ctx
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.step(), steps...))
}

// follow takes a step that leads to another page, and waits for that.
func (b *tab) follow(step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.step(), step)
	require.NoError(b.t, err)
}

func eval[T any](b *tab, format string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.step(), chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	require.NoError(b.t, err)
	return value
}

// text is what a person can read in the first element that matches.
func (b *tab) text(selector string) string {
	b.t.Helper()
	return eval[string](b, "document.querySelector(%q)?.innerText ?? ''", selector)
}

func (b *tab) await(selector, text string) {
	b.t.Helper()
	require.EventuallyWithT(b.t, func(t *assert.CollectT) { assert.Contains(t, b.text(selector), text) }, *patience, tick)
}
