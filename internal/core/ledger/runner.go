package ledger

import (
	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/ident"
	"github.com/charter/charter/store/record"
)

// A Runner is whoever gets a run's packets and makes its proposals. It starts from
// all that the run had when it picked that up. Of what came later, only its own
// deliveries and writes count as seen. The zero runner is an observer, for whom all count.
type Runner struct {
	Name string
	// Since is the last step before it picked the run up.
	Since int
	// Lasting says that other handles may bear its name, so the run has to keep Since.
	Lasting bool
}

func newRunner(run record.RunState) Runner {
	return Runner{Name: ident.New(), Since: run.Progress.Steps}
}

// In returns the runner as a run remembers it.
func (r Runner) In(run record.RunState) Runner {
	if since, known := run.Progress.Runners[r.Name]; known {
		r.Since = since
	}
	return r
}

// Counts reports whether a sighting counts as this runner's.
func (r Runner) Counts(s record.Sighting) bool {
	return r.Name == "" || s.Runner == r.Name || s.Step <= r.Since
}

// MissedLast reports whether the run's last delivery does not count for the runner.
func (r Runner) MissedLast(run record.RunState) bool {
	return r.Name != "" && r.Name != run.Progress.Runner && r.Since < run.Progress.Steps
}

// Serve makes r the runner that the run's next delivery goes to.
func (r Runner) Serve(run *record.RunState) {
	progress := &run.Progress
	if r.MissedLast(*run) {
		// The other's packets settle nothing for this runner, even if they are acknowledged later.
		progress.Position, progress.Rescoped = run.StartSeq, progress.Steps+1
	}
	if r.Name != progress.Runner {
		progress.Runner, progress.RunnerFrom = r.Name, progress.Steps+1
	}
	if r.Lasting && !lo.HasKey(progress.Runners, r.Name) {
		progress.Runners = lo.Assign(progress.Runners, map[string]int{r.Name: r.Since})
	}
}
