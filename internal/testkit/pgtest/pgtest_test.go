package pgtest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAServerKeepsItsDataThroughFaults(t *testing.T) {
	s := Start(t, DataIn("/tmp"))
	require.NoError(t, execute(s.URL(), "CREATE TABLE kept ()"))
	s.Kill()
	assert.NoError(t, execute(s.URL(), "TABLE kept"))
	log, err := os.ReadFile(s.c.logPath())
	require.NoError(t, err)
	assert.Contains(t, string(log), "automatic recovery")

	s.Stop()
	assert.Error(t, execute(s.URL(), "TABLE kept"))
	s.Restart()
	assert.NoError(t, execute(s.URL(), "TABLE kept"))
}

func TestAServerDoesNotOutliveAKilledTest(t *testing.T) {
	const variable = "CHARTER_TEST_CHILD"
	if os.Getenv(variable) != "" {
		fmt.Println(Start(t).c.dir)
		time.Sleep(time.Minute)
		return
	}
	_, err := serverAccount()
	check(t, err)
	_, err = findBinaries()
	check(t, err)

	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"=1")
	output, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	c := cluster{dir: strings.TrimSpace(line)}
	require.NoError(t, execute(c.url(), "SELECT 1"))
	log, err := os.Open(c.logPath())
	require.NoError(t, err)

	require.NoError(t, child.Process.Kill())
	_ = child.Wait() // it was killed
	assert.EventuallyWithT(t, func(t *assert.CollectT) { assert.NoDirExists(t, c.dir) }, time.Minute, 20*time.Millisecond)
	said, err := io.ReadAll(log)
	require.NoError(t, errors.Join(err, log.Close()))
	assert.Contains(t, string(said), "database system is shut down")
}
