// Peak runs a command, discards its output, and prints its milliseconds and its
// peak memory in MiB. The benchmark cannot do that itself, since Linux counts the
// memory of a large parent towards its child.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

func main() {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stderr = os.Stderr
	began := time.Now()
	if err := cmd.Run(); err != nil {
		log.Fatal(err)
	}
	took := time.Since(began)
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // which counts bytes, not KiB
		peak /= 1024
	}
	fmt.Println(took.Seconds()*1000, peak)
}
