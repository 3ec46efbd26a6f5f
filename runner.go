package charter

import (
	"context"
	"slices"

	"github.com/samber/lo"
)

// A runner is whoever gets a run's packets and makes its proposals. It starts from
// all that the run had when it picked that up. Of what came later, only its own
// deliveries and writes count as seen. The zero runner is an observer, for whom all count.
type runner struct {
	name string
	// since is the last step before it picked the run up.
	since int
	// lasting says that other handles may bear its name, so the run has to keep since.
	lasting bool
}

func newRunner(run RunState) runner {
	return runner{name: newRunID(), since: run.Progress.Steps}
}

// As returns a handle that acts for the named runner. It is for an adapter that
// serves one runner through many handles, such as one for each request. The runner
// that starts a run has the name of [Request.Runner].
func (r *Run) As(name string) *Run {
	named := *r
	named.runner.name, named.runner.lasting = tidyLine(name, MaxNameSize), true
	return &named
}

// CheckRunner returns [ErrTakenOver] once another runner has had a delivery, since
// this one picked the run up. Verdicts are safe without it. It is for an agent that
// should stop when another takes up its work.
func (r *Run) CheckRunner(ctx context.Context) error {
	return r.snapshot(ctx, func(_ *ledger, run RunState) error {
		if who := r.runner.in(run); who.missedLast(run) || run.Progress.RunnerFrom > who.since+1 {
			return errorf(ErrTakenOver, "%w, so this agent has stopped; unless another is at work on run %s, resume it", ErrTakenOver, run.ID)
		}
		return nil
	})
}

// in returns the runner as a run remembers it.
func (r runner) in(run RunState) runner {
	if since, known := run.Progress.Runners[r.name]; known {
		r.since = since
	}
	return r
}

func (r runner) had(s Sighting) bool { return r.name == "" || s.Runner == r.name || s.Step <= r.since }

// missedLast reports whether the run's last delivery does not count for the runner.
func (r runner) missedLast(run RunState) bool {
	return r.name != "" && r.name != run.Progress.Runner && r.since < run.Progress.Steps
}

// serve makes r the runner that the run's next delivery goes to.
func (r runner) serve(run *RunState) {
	progress := &run.Progress
	if r.missedLast(*run) {
		// The other's packets settle nothing for this runner, even if they are acknowledged later.
		progress.Position, progress.Rescoped = run.StartSeq, progress.Steps+1
	}
	if r.name != progress.Runner {
		progress.Runner, progress.RunnerFrom = r.name, progress.Steps+1
	}
	if r.lasting && !lo.HasKey(progress.Runners, r.name) {
		progress.Runners = lo.Assign(progress.Runners, map[string]int{r.name: r.since})
	}
}

// of returns the viewpoint of one of the run's runners.
func (v *viewpoint) of(r runner) *viewpoint {
	if v.runner = r.in(v.run); v.runner.missedLast(v.run) {
		v.position = v.run.StartSeq
	}
	return v
}

// withoutOthers drops what other runners were given, and what they wrote.
func (k Knowledge) withoutOthers(r runner) Knowledge {
	if !slices.ContainsFunc(k.Sightings, func(s Sighting) bool { return !r.had(s) }) {
		return k
	}
	if last, _, wrote := lo.FindLastIndexOf(k.Sightings, func(s Sighting) bool { return s.Via == ViaWrite }); wrote && !r.had(last) {
		k.OwnVersion, k.OwnSHA256 = 0, ""
	}
	k.Sightings = lo.Filter(k.Sightings, func(s Sighting, _ int) bool { return r.had(s) })
	return k
}
