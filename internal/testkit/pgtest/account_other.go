//go:build !unix

package pgtest

import (
	"fmt"
	"syscall"
)

type account struct{}

func serverAccount() (*account, error) {
	return nil, fmt.Errorf("%w on this system; set %s", errNoPostgres, ServerVariable)
}

func (*account) attributes() *syscall.SysProcAttr { return nil }

func (*account) tempDir(string) (string, error) { return "", errNoPostgres }
