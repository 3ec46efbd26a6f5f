package taskboundary

import (
	"github.com/samber/lo"
	"golang.org/x/sys/unix"
)

// processes returns nothing if the system will not tell.
func processes() []process {
	const zombie = 5 // SZOMB
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	return lo.FilterMap(all, func(p unix.KinfoProc, _ int) (process, bool) {
		return process{int(p.Proc.P_pid), int(p.Eproc.Ppid), int(p.Eproc.Pgid)}, p.Proc.P_stat != zombie
	})
}
