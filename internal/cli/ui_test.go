//go:build unix

package cli

import (
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUIKeepsItsTokenAndFollowsFiles(t *testing.T) {
	t.Parallel()
	dir, home := t.TempDir(), t.TempDir()
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "charter", args...)
		cmd.Dir, cmd.Stderr = dir, t.Output()
		cmd.Env = append(append(os.Environ(), cleanEnv...), "HOME="+home, "XDG_CACHE_HOME=", "GIT_CEILING_DIRECTORIES="+filepath.Dir(dir))
		return cmd
	}
	client := http.Client{Jar: lo.Must(cookiejar.New(nil))}
	enter := func(t require.TestingT, link string) string {
		reply, err := client.Get(link)
		require.NoError(t, err)
		defer func() { assert.NoError(t, reply.Body.Close()) }()
		return string(lo.Must(io.ReadAll(reply.Body)))
	}
	serve := func(flags ...string) (link *url.URL, stop func()) {
		cmd := command(append([]string{"ui", "--json", "--port", "0"}, flags...)...)
		stdout := lo.Must(cmd.StdoutPipe())
		require.NoError(t, cmd.Start())
		var printed struct{ URL string }
		require.NoError(t, json.NewDecoder(stdout).Decode(&printed))
		require.Contains(t, enter(t, printed.URL), "open run")
		return lo.Must(url.Parse(printed.URL)), func() {
			require.NoError(t, cmd.Process.Signal(os.Interrupt))
			assert.NoError(t, cmd.Wait())
		}
	}
	save := func(text string) { require.NoError(t, os.WriteFile(filepath.Join(dir, "api.md"), []byte(text), 0o666)) }
	save("# API\n\n## Auth\n\nKeys.\n")
	for _, args := range [][]string{{"init", "api.md"}, {"subscribe", "builder", "api.md"}, {"start", "builder"}} {
		require.NoError(t, command(args...).Run())
	}

	first, stop := serve()
	assert.Equal(t, "127.0.0.1", first.Hostname())
	save("# API\n\n## Auth\n\nTokens.\n")
	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Contains(t, enter(t, first.String()), "api.md changed in Auth")
	}, time.Minute, 50*time.Millisecond)
	stop()

	again, stop := serve()
	stop()
	assert.Equal(t, first.RawQuery, again.RawQuery)
	replaced, stop := serve("--new-token")
	stop()
	assert.NotEqual(t, first.RawQuery, replaced.RawQuery)

}

func TestTheFirstStepsOnThePageWorkAsShown(t *testing.T) {
	s := newSandbox(t)
	s.git("init")
	s.ok("init")
	server := s.command("charter", "ui", "--json", "--port", "0")
	server.Env = append(server.Env, "XDG_CACHE_HOME="+t.TempDir())
	stdout := lo.Must(server.StdoutPipe())
	require.NoError(t, server.Start())
	var printed struct{ URL string }
	require.NoError(t, json.NewDecoder(stdout).Decode(&printed))
	reply, err := (&http.Client{Jar: lo.Must(cookiejar.New(nil))}).Get(printed.URL)
	require.NoError(t, err)
	page := lo.Must(io.ReadAll(reply.Body))
	require.NoError(t, reply.Body.Close())
	require.NoError(t, server.Process.Signal(os.Interrupt))
	require.NoError(t, server.Wait())

	steps := regexp.MustCompile(`<(?:pre|code)>([^<]*charter [^<]*)<`).FindAllSubmatch(page, -1)
	require.Len(t, steps, 4)
	for _, step := range steps {
		s.must(s.command("sh", "-c", html.UnescapeString(string(step[1]))))
	}
}
