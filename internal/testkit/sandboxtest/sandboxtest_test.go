package sandboxtest_test

import (
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/internal/testkit/sandboxtest"
)

func TestAProgramHasOnlyLoopbackAndAScratchHome(t *testing.T) {
	if !sandboxtest.Enter(t) {
		return
	}
	addresses, err := net.InterfaceAddrs()
	require.NoError(t, err)
	require.NotEmpty(t, addresses)
	for _, a := range addresses {
		assert.True(t, a.(*net.IPNet).IP.IsLoopback(), a)
	}

	home := sandboxtest.NewHome(t)
	out, err := home.Command("env").Output()
	require.NoError(t, err)
	assert.Equal(t, 3, strings.Count(string(out), "\n"))
	assert.Contains(t, string(out), "HOME="+home.Dir+"\n")
}
