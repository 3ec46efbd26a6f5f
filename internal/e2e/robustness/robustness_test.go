//go:build linux

package robustness

import (
	"encoding/json"
	"errors"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/internal/e2e/robustness/model"
	"github.com/charter/charter/internal/testkit/pgtest"
)

var (
	operations = flag.Int("operations", 2000, "the least number of calls that get an answer")
	kills      = flag.Int("kills", 8, "how often a worker is killed")
	runs       = flag.Int("runs", 12, "the number of concurrent runs")
	processes  = flag.Int("processes", 3, "the number of workers that share them")
	seed       = flag.Uint64("seed", 1, "the seed of the work and the faults; timing is left to chance")
	history    = flag.String("history", "", "a saved history for TestSavedHistory to judge")
	mount      = flag.Bool("tmpfs", true, "keep the store on a tmpfs, if one can be mounted")
)

const (
	poll = 2 * time.Millisecond
	// stall is how long nothing may get an answer before the test gives up.
	stall = 3 * time.Minute
	// maxFaults is how many faults of the store a long run spreads among its kills.
	maxFaults = 100
)

// situations must all come up, or a clean history would say little.
var situations = []string{
	"remedy refresh", "remedy rebase", "remedy rewrite", "remedy restart", "remedy wait", "remedy reclaim", "remedy narrow",
	"verdict fresh", "verdict stale", "call apply rebase", "call watch", dropped, leftOut,
}

// A fault does something to the store, and returns once that is over.
type fault struct {
	name   string
	strike func(*crew)
}

func TestSQLite(t *testing.T) {
	d := newDisk(t)
	endure(t, project{Store: filepath.Join(d.dir, "charter.db"), Runs: *runs}, fault{"full disk", d.fill})
}

func TestTrackedFolder(t *testing.T) {
	d := newDisk(t)
	endure(t, project{Store: filepath.Join(d.dir, "charter.db"), Folder: filepath.Join(d.dir, "checkout"), Runs: *runs}, fault{"full disk", d.fill})
}

func TestPostgres(t *testing.T) {
	d := newDisk(t)
	server := pgtest.Start(t, pgtest.DataIn(d.dir))
	faults := []fault{
		{"cut connections", func(*crew) { server.CutConnections() }},
		{"crash", func(*crew) { server.Kill() }},
		{"restart", func(*crew) { server.Restart() }},
	}
	if d.mounted {
		// A server that cannot write its log shuts down.
		faults = append(faults, fault{"full disk", func(cr *crew) { d.fill(cr); server.Kill() }})
	} else {
		t.Log("the server's disk is not filled: that takes the right to mount a tmpfs")
	}
	endure(t, project{Store: server.URL(), Runs: *runs}, faults...)
}

func TestSavedHistory(t *testing.T) {
	if *history == "" {
		t.Skip("name a file with -history")
	}
	content, err := os.ReadFile(*history)
	require.NoError(t, err)
	var h model.History
	require.NoError(t, json.Unmarshal(content, &h))
	judge(t, h)
}

// endure puts a project through work, kills and faults, and has the model judge it.
func endure(t *testing.T, p project, faults ...fault) {
	t.Helper()
	c, st := p.create(t)
	stopped, release := signal.NotifyContext(t.Context(), os.Interrupt)
	defer release()
	cr := &crew{t: t, stopped: stopped, project: p, journal: newJournal(), c: c, workers: make([]*worker, min(*processes, p.Runs))}
	t.Cleanup(cr.settling.Wait)
	defer cr.dismiss()
	began := time.Now()
	for slot := range cr.workers {
		cr.hire(slot)
	}
	cr.harass(faults)
	// Progress is counted in calls, not in time, so a slow machine only takes longer.
	cr.await(func() bool { return len(cr.missing()) == 0 || cr.count(answered) > *operations+10_000 })
	cr.dismiss()
	cr.settling.Wait()
	worked := time.Since(began)

	h := p.audit(t, c, st, cr.calls)
	saved := save(t, h)
	if judge(t, h); !t.Failed() {
		require.NoError(t, os.Remove(saved))
	}
	assert.NoError(t, stopped.Err(), "the work was interrupted")
	assert.Empty(t, cr.missing(), "these situations never came up")

	t.Logf("seed %d: worked for %v, checked in %v; %d runs, %d events, %d versions, %d manifests",
		*seed, worked.Round(time.Second), (time.Since(began) - worked).Round(time.Second), len(h.Store.Runs), len(h.Store.Events), len(h.Store.Versions), len(h.Store.Manifests))
	for _, label := range slices.Sorted(maps.Keys(cr.tally)) {
		t.Logf("%8d %s", cr.tally[label], label)
	}
}

func judge(t *testing.T, h model.History) {
	t.Helper()
	for rule, breaches := range model.Check(h) {
		t.Errorf("%s (%s): %d breaches, such as\n%s", rule.Promise, rule.Name, len(breaches), strings.Join(lo.Slice(breaches, 0, 3), "\n"))
	}
}

// save writes a history to a file, since no seed brings its timing back.
func save(t *testing.T, h model.History) (path string) {
	t.Helper()
	f, err := os.CreateTemp("", "charter-history-*.json") //nolint:usetesting // it outlasts the test
	require.NoError(t, err)
	require.NoError(t, errors.Join(json.NewEncoder(f).Encode(h), f.Close()))
	t.Logf("unless it passes, the history stays in %s", f.Name())
	return f.Name()
}

// harass spreads the kills and the faults evenly over the operations.
func (cr *crew) harass(faults []fault) {
	random := rand.New(rand.NewPCG(*seed, 0))
	between := max(2, *kills/maxFaults)
	for n := 1; n <= *kills && cr.stopped.Err() == nil; n++ {
		slot := random.IntN(len(cr.workers))
		cr.await(func() bool { return cr.count(answered) >= *operations*n/(*kills+1) && cr.workers[slot].busy.Load() })
		if cr.Folder != "" && random.IntN(4) > 0 {
			cr.doom(cr.workers[slot])
		}
		cr.kill(slot)
		cr.add("kills", 1)
		cr.hire(slot)
		if n%between == 0 {
			f := faults[n/between%len(faults)]
			f.strike(cr)
			cr.add("fault "+f.name, 1)
		}
		if n%50 == 0 {
			cr.t.Logf("%d kills, %d calls answered", n, cr.count(answered))
		}
	}
	cr.await(func() bool { return cr.count(answered) >= *operations })
}

func (cr *crew) missing() []string {
	return lo.Filter(situations, func(label string, _ int) bool { return cr.count(label) == 0 })
}

// await fails if the workers stop getting answers.
func (cr *crew) await(reached func() bool) {
	for progress, at := 0, time.Now(); !reached() && cr.stopped.Err() == nil; time.Sleep(poll) {
		if n := cr.count(answered); n > progress {
			progress, at = n, time.Now()
		}
		require.Less(cr.t, time.Since(at), stall, "no call has got an answer for a long time")
	}
}
