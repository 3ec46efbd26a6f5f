// Bench measures Charter against etcd, against git status, and against itself
// at scale. It is a module of its own, so that no user downloads etcd. It runs on
// Linux and macOS.
//
//	go run -C internal/bench . [-json] [-rows life,hook]
//
// docs/performance.md says what each row measures.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"

	"github.com/samber/lo"
	"golang.org/x/sys/unix"
)

// A group is the rows that share a set-up.
type group struct {
	name    string
	measure func(ctx context.Context, b *bench, dir string) ([]row, error)
}

var groups = []group{
	{"hook", measureHook},
	{"large", measureLarge},
	{"life", measureLife},
	{"size", measureSize},
	{"postgres", measurePostgres},
	{"crowd", measureCrowd},
	{"scale", measureScale},
	{"claims", measureClaims},
	{"globs", measureGlobs},
	{"loops", measureLoops},
	{"pgloops", measureLoopsOnPostgres},
	{"bulk", measureBulk},
}

// bench is one run's settings.
type bench struct {
	// dir holds the stores and the programs, and is removed afterwards.
	dir, corpus string
	turns       int
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run() (err error) {
	var b bench
	names := lo.Map(groups, func(g group, _ int) string { return g.name })
	rows := flag.String("rows", strings.Join(names, ","), "the `groups` of rows to measure")
	asJSON := flag.Bool("json", false, "end with one JSON object of the ratios")
	parent := flag.String("dir", "/var/tmp", "a `folder` on a real disk, for the stores")
	profile := flag.String("cpuprofile", "", "write a profile to this `file`; its samples carry the label \"side\"")
	flag.StringVar(&b.corpus, "corpus", os.Getenv("CHARTER_CORPUS"), "the `folder` that holds the corpus's docs/")
	flag.IntVar(&b.turns, "turns", 15, "how often the sides take turns")
	flag.Parse()
	chosen := strings.Split(*rows, ",")
	if len(lo.Without(chosen, names...))+flag.NArg() > 0 || b.turns < 1 {
		return fmt.Errorf("-rows takes some of %s, -turns at least 1, and there are no arguments", strings.Join(names, ","))
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if b.dir, err = scratch(*parent); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
	}

	var table []row
	for _, g := range groups {
		if !slices.Contains(chosen, g.name) {
			continue
		}
		log.Println("Measuring", g.name)
		found, err := b.measure(ctx, g)
		if err != nil {
			return fmt.Errorf("%s: %w", g.name, err)
		}
		table = append(table, found...)
	}
	return report(os.Stdout, table, *asJSON)
}

// scratch makes a folder that Postgres's account can reach too. A disk in memory
// would make every sync free.
func scratch(parent string) (string, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(parent, &disk); err != nil {
		return "", fmt.Errorf("%s: %w", parent, err)
	}
	const tmpfs = 0x01021994
	if disk.Type == tmpfs {
		return "", fmt.Errorf("%s lies in memory; name a folder on a disk with -dir", parent)
	}
	dir, err := os.MkdirTemp(parent, "charter-bench")
	if err == nil {
		err = os.Chmod(dir, 0o755)
	}
	if err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

func (b *bench) measure(ctx context.Context, g group) ([]row, error) {
	dir := filepath.Join(b.dir, g.name)
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, err
	}
	debug.FreeOSMemory()
	rows, err := g.measure(ctx, b, dir)
	return rows, errors.Join(err, os.RemoveAll(dir))
}
