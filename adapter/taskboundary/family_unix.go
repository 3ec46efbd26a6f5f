//go:build unix

package taskboundary

import (
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/samber/lo"
	"golang.org/x/sys/unix"
)

// A family is a program and its descendants.
//
// A process group of its own would hold them together, but only the terminal's
// foreground group may read the terminal and gets its Ctrl-C and Ctrl-Z. So where
// there is a terminal the family stays in this process's group, and is known by
// descent. That is noted as it goes, since an orphan no longer shows its parent.
type family struct {
	// group is its own process group, or 0.
	group   int
	members map[int]bool
}

// A process is one that has not exited.
type process struct{ id, parent, group int }

func startFamily(cmd *exec.Cmd) (*family, error) {
	apart := !hasTerminal()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: apart}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &family{group: lo.Ternary(apart, cmd.Process.Pid, 0), members: map[int]bool{cmd.Process.Pid: true}}, nil
}

func hasTerminal() bool {
	tty, err := os.Open("/dev/tty")
	return err == nil && tty.Close() == nil
}

func (f *family) watch() {
	if f.group == 0 {
		f.census()
	}
}

// census adds new descendants, and forgets the dead, whose ids may be used again.
func (f *family) census() {
	all := processes()
	if len(all) == 0 {
		return
	}
	children := lo.GroupBy(all, func(p process) int { return p.parent })
	found := lo.Filter(all, func(p process, _ int) bool { return f.members[p.id] || f.group != 0 && p.group == f.group })
	f.members = map[int]bool{}
	for i := 0; i < len(found); i++ {
		if id := found[i].id; !f.members[id] {
			f.members[id], found = true, append(found, children[id]...)
		}
	}
}

// end asks the family to stop, and kills whatever outlasts the grace.
func (f *family) end() {
	const poll = 20 * time.Millisecond
	f.census()
	f.signal(syscall.SIGTERM)
	for deadline := time.Now().Add(grace); len(f.members) > 0 && time.Now().Before(deadline); f.census() {
		time.Sleep(poll)
	}
	f.signal(syscall.SIGKILL)
}

// signal disregards errors: a member may have exited by now.
func (f *family) signal(sig syscall.Signal) {
	if f.group != 0 && len(f.members) > 0 {
		_ = syscall.Kill(-f.group, sig)
	}
	for id := range f.members {
		// A second SIGTERM tells many programs to skip their cleanup.
		if group, _ := unix.Getpgid(id); group != f.group {
			_ = syscall.Kill(id, sig)
		}
	}
}
