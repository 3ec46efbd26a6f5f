//go:build unix

package cli_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestServe(t *testing.T) {
	bin := t.TempDir()
	built, err := exec.CommandContext(t.Context(), "go", "build", "-o", bin, "../../cmd/charter").CombinedOutput()
	require.NoError(t, err, "%s", built)
	for name, test := range map[string]func(site){
		"the manual's commands":         site.followManual,
		"tokens":                        site.manageTokens,
		"TLS":                           site.serveTLS,
		"bad flags":                     site.refuseBadFlags,
		"imports while idle":            site.importWhileIdle,
		"a request outlasts the signal": site.finishRequests,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
			t.Cleanup(cancel)
			test(site{t, ctx, bin, t.TempDir()})
		})
	}
}

// A site is an empty folder, and a shell that finds the real command.
type site struct {
	t        *testing.T
	ctx      context.Context
	bin, dir string
}

func (s site) shell(script string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, "bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = s.dir, new(bytes.Buffer), time.Second
	cmd.Env = []string{"PATH=" + s.bin + ":" + os.Getenv("PATH"), "HOME=" + s.dir, "GIT_CEILING_DIRECTORIES=" + filepath.Dir(s.dir)}
	return cmd
}

func (s site) run(script string) string {
	s.t.Helper()
	cmd := s.shell(script)
	out, err := cmd.Output()
	require.NoError(s.t, err, "%s: %s", script, cmd.Stderr)
	return strings.TrimSpace(string(out))
}

func (s site) fails(script string, code int, message string) {
	s.t.Helper()
	cmd := s.shell(script)
	out, _ := cmd.Output() // The exit code says more than the error.
	assert.Equal(s.t, code, cmd.ProcessState.ExitCode(), script)
	assert.Contains(s.t, string(out)+cmd.Stderr.(*bytes.Buffer).String(), message, script)
}

func (s site) spawn(script string) (*exec.Cmd, *bufio.Reader) {
	s.t.Helper()
	cmd := s.shell(script)
	stdout, err := cmd.StdoutPipe()
	require.NoError(s.t, err)
	require.NoError(s.t, cmd.Start())
	return cmd, bufio.NewReader(stdout)
}

// A served site has a server, and a client of it.
type served struct {
	site
	process *exec.Cmd
	url     string
	client  *http.Client
}

func (s site) serve(flags string) served {
	s.t.Helper()
	process, stdout := s.spawn("exec charter serve --addr 127.0.0.1:0 " + flags)
	line, err := stdout.ReadString('\n')
	if err != nil {
		require.NoError(s.t, process.Wait(), "%s", process.Stderr)
	}
	url := regexp.MustCompile(`https?://127\.0\.0\.1:\d+`).FindString(line)
	require.NotEmpty(s.t, url, line)
	return served{s, process, url, &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
}

// stop returns what the server wrote to standard error.
func (s served) stop() string {
	s.t.Helper()
	require.NoError(s.t, s.process.Process.Signal(syscall.SIGTERM))
	require.NoError(s.t, s.process.Wait(), "%s", s.process.Stderr)
	return s.process.Stderr.(*bytes.Buffer).String()
}

func (s served) call(method, path, secret string, body io.Reader) (status int, reply string) {
	req, err := http.NewRequestWithContext(s.ctx, method, s.url+path, body)
	if !assert.NoError(s.t, err) {
		return 0, ""
	}
	req.Header = http.Header{"Authorization": {"Bearer " + secret}, "Content-Type": {"application/json"},
		"Accept": {"application/json, text/event-stream"}, "Expect": {"100-continue"}}
	resp, err := s.client.Do(req)
	if !assert.NoError(s.t, err) {
		return 0, ""
	}
	defer func() { _ = resp.Body.Close() }()
	text, err := io.ReadAll(resp.Body)
	assert.NoError(s.t, err)
	return resp.StatusCode, string(text)
}

func (s served) status(path, secret string) int {
	status, _ := s.call(http.MethodGet, path, secret, nil)
	return status
}

// followManual runs the sh blocks of docs/api.md, and expects its text blocks.
func (s site) followManual() {
	for _, tool := range []string{"curl", "jq"} {
		if _, err := exec.LookPath(tool); err != nil {
			require.NotEqual(s.t, "true", os.Getenv("CI"), "this test needs %s", tool)
			s.t.Skipf("this test needs %s", tool)
		}
	}
	manual, err := os.ReadFile("../../docs/api.md")
	require.NoError(s.t, err)
	blocks := map[string][]string{}
	for _, block := range regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$").FindAllStringSubmatch(string(manual), -1) {
		blocks[block[1]] = append(blocks[block[1]], block[2])
	}
	setUp, start, story, want := blocks["sh"][0], blocks["sh"][1], strings.Join(blocks["sh"][2:], ""), strings.Join(blocks["text"], "")
	variables := s.run("{\n" + setUp + "} >&2; declare -p ADMIN PLANNER")

	// The one departure from the manual: a free port, in place of the default.
	address := regexp.MustCompile(`^charter serve &\nURL=http://(\S+)\n$`).FindStringSubmatch(start)
	require.NotNil(s.t, address, start)
	assert.Contains(s.t, s.run("charter serve --help"), `(default "`+address[1]+`")`)
	server := s.serve("")

	reader, stdout := s.spawn(variables + "\nURL=" + server.url + "\n" + story)
	for line := range strings.Lines(want) {
		got, _ := stdout.ReadString('\n') // At the end it is empty.
		require.Equal(s.t, line, got)
	}
	// The last command follows the log, until the shutdown ends that cleanly.
	assert.Empty(s.t, server.stop())
	rest, _ := io.ReadAll(stdout)
	assert.Empty(s.t, string(rest))
	assert.NoError(s.t, reader.Wait(), "%s", reader.Stderr)
}

func (s site) manageTokens() {
	s.run("charter init; charter consumer planner")
	server := s.serve("--json")
	var token struct{ ID, Secret string }
	require.NoError(s.t, json.Unmarshal([]byte(s.run("charter token create --consumer planner --name ci --json")), &token))
	assert.Equal(s.t, http.StatusOK, server.status("/runs", token.Secret))

	const hello = `{"jsonrpc": "2.0", "id": 1, "method": "initialize",
		"params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}`
	_, reply := server.call(http.MethodPost, "/mcp", token.Secret, strings.NewReader(hello))
	assert.Contains(s.t, reply, "serverInfo")

	listed := s.run("charter token list; charter token list --json")
	assert.Regexp(s.t, token.ID[:8]+` +consumer planner +ci +created`, listed)
	assert.NotRegexp(s.t, `[0-9a-f]{64}`, listed, "neither a secret nor a hash")

	s.fails("charter token create", 2, "--consumer NAME")
	s.fails("charter token create --consumer nobody", 1, "no consumer")
	s.fails("charter token create --role admin --consumer planner", 1, "drop one")
	s.fails("CHARTER_RUN=abcd charter token create --role admin", 6, "may not create a token")
	s.fails("CHARTER_RUN=abcd charter token revoke "+token.ID, 6, "may not revoke a token")

	assert.Contains(s.t, s.run("charter token revoke "+token.ID[:8]), "revoked")
	for _, path := range []string{"/runs", "/mcp", "//mcp"} {
		assert.Equal(s.t, http.StatusUnauthorized, server.status(path, token.Secret), path)
	}
	assert.Contains(s.t, server.stop(), "charter token create", "it started with no token")
}

func (s site) serveTLS() {
	// The standard library's test server lends its certificate, and a client that trusts it.
	lender := httptest.NewUnstartedServer(nil)
	lender.EnableHTTP2 = true
	lender.StartTLS()
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(s.t, err)
	for name, block := range map[string]*pem.Block{"cert.pem": {Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}, "key.pem": {Type: "PRIVATE KEY", Bytes: key}} {
		require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, name), pem.EncodeToMemory(block), 0o600))
	}
	secret := s.run("charter init >&2; charter token create --role reader")
	server := s.serve("--tls-cert cert.pem --tls-key key.pem")
	require.Contains(s.t, server.url, "https://")

	req, err := http.NewRequestWithContext(s.ctx, http.MethodGet, server.url+"/events/stream", nil)
	require.NoError(s.t, err)
	req.Header.Set("Authorization", "Bearer "+secret)
	resp, err := lender.Client().Do(req)
	require.NoError(s.t, err)
	defer func() { _ = resp.Body.Close() }()
	assert.Equal(s.t, 2, resp.ProtoMajor)

	s.run("echo text | charter put a.md")
	events := bufio.NewReader(resp.Body)
	for line := ""; !strings.Contains(line, "document.created"); {
		line, err = events.ReadString('\n')
		require.NoError(s.t, err)
	}
	assert.Empty(s.t, server.stop())
	_, err = io.ReadAll(events)
	assert.NoError(s.t, err, "the stream ends cleanly")
}

func (s site) refuseBadFlags() {
	s.run("charter init; echo text > bad.pem")
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(s.t, err)
	defer func() { _ = taken.Close() }()
	s.fails("charter serve --addr "+taken.Addr().String(), 1, "another address")
	s.fails("charter serve --addr 7420", 2, "HOST:PORT")
	s.fails("charter serve --addr 127.0.0.1:0 --tls-key bad.pem", 2, "give both")
	s.fails("charter serve --addr 127.0.0.1:0 --tls-cert bad.pem --tls-key bad.pem", 1, "not a certificate")
}

func (s site) importWhileIdle() {
	secret := s.run("mkdir docs; echo one > docs/a.md; charter init docs >&2; charter token create --role reader")
	server := s.serve("")
	s.run("echo two > docs/a.md")
	// This route imports nothing itself.
	assert.Eventually(s.t, func() bool {
		_, reply := server.call(http.MethodGet, "/project", secret, nil)
		return regexp.MustCompile(`"seq":[2-9]`).MatchString(reply)
	}, time.Minute, 50*time.Millisecond)
	assert.Empty(s.t, server.stop())
}

func (s site) finishRequests() {
	secret := s.run("charter init >&2; charter token create --role admin")
	server := s.serve("")
	body, send := io.Pipe()
	admitted, status := make(chan struct{}), make(chan int)
	server.ctx = httptrace.WithClientTrace(s.ctx, &httptrace.ClientTrace{Got100Continue: func() { close(admitted) }})
	go func() {
		code, _ := server.call(http.MethodPut, "/documents/a.md", secret, body)
		status <- code
	}()
	select {
	case <-admitted:
	case code := <-status:
		s.t.Fatalf("the status is %d, before the body was sent", code)
	}
	require.NoError(s.t, server.process.Process.Signal(syscall.SIGTERM))
	require.Eventually(s.t, func() bool {
		conn, err := net.Dial("tcp", strings.TrimPrefix(server.url, "http://"))
		return err != nil || conn.Close() != nil
	}, time.Minute, 10*time.Millisecond, "it stops listening")

	_, err := io.WriteString(send, `{"text": "late\n"}`)
	require.NoError(s.t, err)
	require.NoError(s.t, send.Close())
	assert.Equal(s.t, http.StatusOK, <-status)
	require.NoError(s.t, server.process.Wait())
	assert.Equal(s.t, "late", s.run("charter get a.md"))
}
