//go:build unix && !darwin

package taskboundary

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
)

// processes returns nothing where /proc is not as on Linux.
func processes() (all []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		id, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The line reads "id (name) state parent group", and a name may hold anything.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		p, state := process{id: id}, ""
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &p.parent, &p.group); err == nil && state != "Z" {
			all = append(all, p)
		}
	}
	return all
}
