//go:build unix

package pgtest

import (
	"os"
	"syscall"
)

// An account is the user that a server runs as.
type account struct{ credential *syscall.Credential }

// serverAccount is this user or, since Postgres refuses root, nobody.
func serverAccount() (*account, error) {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return &account{}, nil
	}
	return &account{&syscall.Credential{Uid: nobody, Gid: nobody}}, nil
}

// attributes also give a child its own process group, so that it outlives a
// Ctrl-C for long enough to clean up.
func (a *account) attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Credential: a.credential, Setpgid: true}
}

func (a *account) tempDir(parent string) (string, error) {
	dir, err := os.MkdirTemp(parent, "charter-pg-")
	if err != nil || a.credential == nil {
		return dir, err
	}
	return dir, os.Chown(dir, int(a.credential.Uid), int(a.credential.Gid))
}
