package receipt

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/git"
	"github.com/charter/charter/internal/core/reliance"
)

// A Report says whether what a branch relied on still holds at its base.
type Report struct {
	// Base is as it was given, and BaseCommit where it stood.
	Base       string `json:"base"`
	BaseCommit string `json:"baseCommit"`
	// Commits counts those of Base..HEAD.
	Commits int `json:"commits"`
	// Receipts are the trailers that none has replaced, oldest first. A branch
	// with none has shown nothing, good or bad.
	Receipts []Receipt `json:"receipts"`
	// Unchecked are the commits that change files and carry no receipt, oldest first.
	Unchecked []Cause `json:"unchecked,omitempty"`
	// Acks, in a commit, replace the receipts that do not hold. They are for a
	// person who has reviewed the changes.
	Acks []Trailer `json:"-"`
}

// Broken returns the receipts that no longer hold.
func (r Report) Broken() []Receipt {
	return lo.Reject(r.Receipts, func(receipt Receipt, _ int) bool { return receipt.Holds })
}

// A Receipt is the verdict on one trailer.
type Receipt struct {
	RunID string `json:"requestId"`
	Scope string `json:"scope"`
	// Files, if not 0, says that it is for only so many of those that Scope matches.
	Files int `json:"files,omitempty"`
	// Commit carries the trailer. Acknowledged says that a person made it.
	Commit       string `json:"commit"`
	Acknowledged bool   `json:"acknowledged,omitempty"`
	// AcknowledgedBy is that commit's author.
	AcknowledgedBy string `json:"acknowledgedBy,omitempty"`
	Holds          bool   `json:"holds"`
	// BodyChanged says that a declaration has changed, though not in its head.
	BodyChanged bool `json:"bodyChanged,omitempty"`

	// BrokenBy is the commit at the base since which it does not hold, and
	// Changes are how the base differs from what the run saw. If the base's
	// history lacks what it saw, BrokenBy is nil, and Changes are those since
	// the run's first commit was written, which may be none.
	BrokenBy *Cause                `json:"brokenBy,omitempty"`
	Changes  []reliance.Difference `json:"changes,omitempty"`
}

// A Cause is a commit.
type Cause struct {
	Commit  string `json:"commit"`
	Author  string `json:"author"`
	Subject string `json:"subject"`
}

// Check takes the trailers of the commits in base..HEAD, in the repository that
// holds dir, and judges each by the files at base. It needs no store, reads no
// working file and never fetches.
//
// A shallow clone, an ambiguous base and a malformed trailer are errors that
// wrap [charter.ErrInvalid]; a base that is missing wraps [charter.ErrNotFound].
//
// The branch's own edits break no receipt, even once they are cherry-picked to the base.
// A receipt for a declaration breaks when its head changes: its signature or, for a type
// or a constant, all of it but methods and comments. It lapses when no line that the
// branch adds uses the name. A declaration of Go may move to another file of its folder.
// Of links, a receipt of the first release goes only by a supersedes field with an exact
// id or short name.
//
// If base is the branch below a stacked one, a section that it has edited holds if the
// run read the whole file with that edit in it. Where both branches edit one section,
// Check may ask for an acknowledgement, and may miss that base has taken its edit back.
//
// A diff needs the text that the run saw to be within the base's last 5,000 first-parent
// commits. A line for many files fails, until it is acknowledged, if neither the base nor
// the branch has a commit with the files that it chose among. With git older than 2.36
// every merge counts as work, and so may need a new acknowledgement.
func Check(ctx context.Context, dir, base string) (Report, error) {
	r, checkout, err := openRepo(ctx, dir)
	if err != nil {
		return Report{}, err
	}
	if checkout.Root == "" { // It may yet be a bare repository.
		if _, err := git.Run(ctx, dir, "", "rev-parse", "--git-dir"); err != nil {
			return Report{}, fmt.Errorf("receipts are in commits, so check them in a clone that has the branch: %w", err)
		}
	}
	report := r.check(base)
	if err := r.close(); err != nil {
		return Report{}, err
	}
	return report, nil
}

func (r *repo) check(base string) Report {
	head := r.resolve("HEAD")
	if head == "" {
		r.fail(errorf(charter.ErrNotFound, "HEAD has no commit yet, so there is nothing to check; check out the branch"))
	}
	if r.run("rev-parse", "--is-shallow-repository") == "true" {
		r.fail(r.shallowError(base))
	}
	report := Report{Base: base, BaseCommit: r.resolveBase(base), Receipts: []Receipt{}}

	p := r.pullRequest(head, report.BaseCommit)
	report.Commits = len(p.commits)
	broken := map[string][]statement{}
	for _, s := range p.inForce() {
		if receipt, stands := p.judge(s); stands {
			if report.Receipts = append(report.Receipts, receipt); !receipt.Holds {
				broken[s.run] = append(broken[s.run], s.statement)
			}
		}
	}
	for _, run := range slices.Sorted(maps.Keys(broken)) {
		for _, s := range p.restated(run, broken[run]) {
			s.ack = true
			report.Acks = append(report.Acks, s.Trailer)
		}
	}
	report.Acks, report.Unchecked = joined(report.Acks), p.unchecked()
	return report
}

// restated returns statements that replace some of a run's, and hold at the base.
func (p *pullRequest) restated(run string, statements []statement) []statement {
	code, prose := lo.FilterReject(statements, func(s statement, _ int) bool { return len(s.uses) > 0 })
	scopes := lo.FlatMap(prose, func(s statement, _ int) []reliance.PathScope { return s.scopes })
	restated := p.base.condense(run, lo.UniqBy(scopes, reliance.PathScope.String))
	for i, s := range restated {
		restated[i].hash = s.hashOver(p.base.readings)
	}
	for _, s := range code {
		now := p.base.declared(s)
		s.Trailer = Trailer{run: run, scope: s.scope, uses: []use{useOf(s.uses[0].path, now)}}
		restated = append(restated, s)
	}
	return restated
}

func (p *pullRequest) unchecked() (causes []Cause) {
	steps := lo.FilterMap(p.commits, func(c commit, _ int) (git.Step, bool) {
		return git.Step{From: lo.FirstOrEmpty(c.parents), To: c.id}, len(c.parents) == 1 && len(p.trailers[c.id]) == 0
	})
	changes, err := git.Changes(p.ctx, p.dir, steps, []string{"."})
	p.fail(err)
	for _, c := range slices.Backward(p.commits) {
		if len(changes[c.id]) > 0 {
			causes = append(causes, *causeOf(c))
		}
	}
	return causes
}
