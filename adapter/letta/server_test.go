package letta_test

import (
	"bufio"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/letta"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/testkit/sandboxtest"
)

const (
	serverFolder = "testdata/server"
	token        = "dummy-token"
	modelHandle  = "openai-compatible/scripted"
)

// A server is the real Letta Code, with a scripted model behind it.
type server struct {
	*model
	url     string
	home    sandboxtest.Home
	program string
	process *exec.Cmd
}

// startServer returns nil outside the sandbox, where the test then has run.
func startServer(t *testing.T) *server {
	program, err := filepath.Abs(serverFolder + "/node_modules/@letta-ai/letta-code/letta.js")
	require.NoError(t, err)
	_, err = os.Stat(program)
	sandboxtest.Need(t, err == nil, "Letta Code: npm ci --ignore-scripts --prefix adapter/letta/"+serverFolder)
	sandboxtest.Node(t, 24)
	if !sandboxtest.Enter(t) {
		return nil
	}
	s := &server{model: &model{}, home: sandboxtest.NewHome(t), program: program, url: "ws://127.0.0.1:4500/ws"}
	provider := httptest.NewServer(s.model)
	t.Cleanup(provider.Close)
	out, err := s.home.Command("node", program, "--backend", "local", "connect", "openai-compatible", "--base-url", provider.URL+"/v1", "--api-key", "dummy").CombinedOutput()
	require.NoError(t, err, "%s", out)
	s.launch(t)
	t.Cleanup(s.kill)
	return s
}

func (s *server) launch(t *testing.T) {
	s.process = s.home.Command("node", s.program, "server", "--backend", "local", "--listen", strings.TrimSuffix(s.url, "/ws"),
		"--ws-auth", "capability-token", "--ws-token-sha256", fmt.Sprintf("%x", sha256.Sum256([]byte(token))))
	s.process.Stderr = os.Stderr
	stdout, err := s.process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, s.process.Start())
	for lines := bufio.NewScanner(stdout); !strings.Contains(lines.Text(), s.url); {
		require.True(t, lines.Scan(), "the server did not start")
	}
	go func() { _, _ = io.Copy(io.Discard, stdout) }()
}

func (s *server) kill() {
	_ = s.process.Process.Kill() // The end of the test may have.
	_ = s.process.Wait()
}

// ask sends a command as another client, such as Letta's own app, and returns the answer.
func (s *server) ask(t *testing.T, kind, fields string) string {
	ws, _, err := websocket.Dial(t.Context(), s.url, &websocket.DialOptions{HTTPHeader: map[string][]string{"Authorization": {"Bearer " + token}}}) //nolint:bodyclose // Dial does.
	require.NoError(t, err)
	defer func() { _ = ws.CloseNow() }()
	ws.SetReadLimit(-1)
	require.NoError(t, ws.Write(t.Context(), websocket.MessageText, fmt.Appendf(nil, `{"type":%q,"request_id":"other",%s}`, kind, fields)))
	for {
		_, data, err := ws.Read(t.Context())
		require.NoError(t, err)
		if answer := string(data); strings.Contains(answer, kind+"_response") {
			require.Contains(t, answer, `"success":true`)
			return answer
		}
	}
}

// A scene is a project, and a way to the server that can fail.
type scene struct {
	*testing.T
	*server
	ctx   context.Context
	c     *charter.Charter
	relay *relay
	opts  letta.Options
}

func (s *server) sceneOf(t *testing.T, c *charter.Charter) *scene {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	r := &relay{server: s.url, ctx: ctx}
	front := httptest.NewServer(r)
	t.Cleanup(front.Close)
	s.play()
	return &scene{t, s, ctx, c, r, letta.Options{URL: "ws" + strings.TrimPrefix(front.URL, "http"), Token: token, Model: modelHandle}}
}

const api = "# API\n\n## Auth\n\nSign in with tokens.\n\n## Paging\n\nLists come in pages of 50, in a stable order, and each page names the next.\n\n## Errors\n\nAn error has a code, a message and a link.\n"

// scenes runs each on a project in which the planner requires api.md.
func (s *server) scenes(t *testing.T, name string, play func(*scene)) {
	t.Run(name, func(t *testing.T) {
		sc := s.sceneOf(t, charter.New(chartertest.SQLite(t), nil))
		sc.put("api.md", api)
		_, err := sc.c.Subscribe(sc.ctx, charter.Subscription{ConsumerID: "planner", DocumentSelector: "api.md", Required: true})
		require.NoError(t, err)
		play(sc)
	})
}

func (s *scene) put(id, text string) {
	_, err := s.c.Put(s.ctx, charter.Edit{DocumentID: id, Text: text, Force: true, Actor: "editor"})
	assert.NoError(s, err)
}

func (s *scene) changeAuth() { s.put("api.md", strings.Replace(api, "tokens", "passkeys", 1)) }

func (s *scene) get(id string) charter.Excerpt {
	e, err := s.c.Get(s.ctx, charter.Lookup{Target: id})
	require.NoError(s, err)
	return e
}

func (s *scene) start() *letta.Runner {
	r, err := letta.Start(s.ctx, s.c, charter.Request{Consumer: "planner"}, s.opts)
	require.NoError(s, err)
	s.Cleanup(r.Close)
	return r
}

// turn plays a script to its end, and returns the requests that it answered.
func (s *scene) turn(r *letta.Runner, script ...step) (letta.Reply, []request) {
	s.Helper()
	s.play(script...)
	reply, err := r.Turn(s.ctx, task)
	require.NoError(s, err)
	require.Len(s, s.got(), len(script))
	return reply, s.got()
}

const (
	task   = "Write the plan."
	finish = `{"summary":"Planned"}`
)

func write(target, text string, base int) string {
	return fmt.Sprintf(`{"writes":[{"target":%q,"text":%s,"base":%d}]}`, target, quote(text), base)
}

func (s *scene) statuses(r *letta.Runner) (statuses []charter.Status) {
	verdicts, err := r.Verdicts(s.ctx)
	require.NoError(s, err)
	for _, v := range verdicts {
		statuses = append(statuses, v.Freshness.Status)
	}
	return statuses
}

// assertReceipts checks that each packet on record is, byte for byte, in a request.
func (s *scene) assertReceipts(r *letta.Runner, requests []request) {
	var sent strings.Builder
	for _, req := range requests {
		sent.WriteString(req.snapshot() + req.latest())
	}
	chain, err := r.Manifests(s.ctx, 0, 0)
	require.NoError(s, err)
	for _, m := range chain {
		p, err := r.Packet(s.ctx, m.ID)
		require.NoError(s, err)
		assert.Equal(s, "letta", m.Adapter)
		assert.Contains(s, sent.String(), p.Text)
	}
}
