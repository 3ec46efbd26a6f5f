package web

import (
	"cmp"
	"errors"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/internal/core/bridge"
	"github.com/charter/charter/internal/core/inspect"
)

// rowsPerPage keeps each of a run's lists short, so that all three answers are near.
const rowsPerPage = 10

type runView struct {
	inspect.Review
	Standing      standing
	Self          string
	SeenDocuments page[inspect.SeenDocument]
	// First is the manifest of the first packet.
	First       manifestView
	Deliveries  page[charter.Manifest]
	ChangePager pager
	Verdicts    page[outcome]
}

// An outcome is a verdict with the event that resolved it, if it was a refusal.
type outcome struct {
	charter.Verdict
	Resolution *charter.Event
}

func (r runView) heading() (title, menu string) {
	return r.Run.ConsumerID + " " + short(r.Run.ID), "runs"
}

// Known counts the documents whose text the run has had.
func (r runView) Known() int { return len(r.Documents) }

// Completed reports whether the run ended with a result.
func (r runView) Completed() bool { return r.Run.Phase == charter.Completed }

// Unfinished reports whether it ended without one, which leaves nothing to judge.
func (r runView) Unfinished() bool { return r.Run.Phase != charter.Open && !r.Completed() }

// Made reports whether a change is wholly the run's own.
func (r runView) Made(d inspect.ChangeSinceStart) bool {
	return len(d.Events) > 0 && lo.EveryBy(d.Events, func(e charter.Event) bool { return e.RunID == r.Run.ID })
}

// namedRun explains the links that the log keeps to runs that are gone.
func (s *site) namedRun(v *visit) (*charter.Run, error) {
	run, err := s.observer.Run(v.ctx, v.PathValue("run"))
	if errors.Is(err, charter.ErrNotFound) {
		err = notFoundf("there is no run %.40q. One that has ended may have been pruned; its events stay in the timeline", v.PathValue("run"))
	}
	return run, err
}

func (s *site) run(v *visit) (runView, error) {
	run, err := s.namedRun(v)
	if err != nil {
		return runView{}, err
	}
	skip := v.number("changes")
	review, err := inspect.ReviewOf(v.ctx, bridge.Handle(run), skip, rowsPerPage)
	if err != nil {
		return runView{}, err
	}
	r := runView{
		Review: review, Standing: v.standing(review.RunStatus), Self: v.self(), SeenDocuments: pageOf(v, "seen", review.Documents, rowsPerPage),
		ChangePager: v.byOffset("changes", skip, rowsPerPage, review.Unseen+review.Seen),
	}
	var errs [3]error
	r.First, errs[0] = manifestViewOf(v, run, 1)
	r.Verdicts, errs[1] = s.outcomes(v, run)
	skip = v.number("deliveries")
	r.Deliveries.Items, errs[2] = run.Manifests(v.ctx, skip, rowsPerPage)
	r.Deliveries.Pager = v.byOffset("deliveries", skip, rowsPerPage, review.Run.Progress.Steps)
	return r, cmp.Or(errs[:]...)
}

func (s *site) outcomes(v *visit, run *charter.Run) (page[outcome], error) {
	verdicts, err := inspect.VerdictPage(v.ctx, bridge.Handle(run), v.number("verdicts"), rowsPerPage+1)
	outcomes := make([]outcome, len(verdicts))
	for i, verdict := range verdicts {
		outcomes[i].Verdict = verdict
		if seq := verdict.Freshness.ResolutionEventID; seq > 0 {
			events, err := s.observer.Events(v.ctx, seq-1, 1)
			if err != nil || len(events) == 0 {
				return page[outcome]{}, cmp.Or(err, notFoundf("the log lacks event %d; verify the store", seq))
			}
			outcomes[i].Resolution = &events[0]
		}
	}
	return pageByKey(v, "verdicts", outcomes, rowsPerPage, func(o outcome) int { return o.Number }), err
}

// keptText is a text that a run wrongly replaced.
func (s *site) keptText(v *visit) (string, error) {
	text, err := s.observer.Kept(v.ctx, v.PathValue("name"))
	if errors.Is(err, charter.ErrNotFound) {
		err = notFoundf("no text is kept under this name; it may have been pruned with its run")
	}
	return text, err
}

// proposedText is one write of a refused proposal.
func (s *site) proposedText(v *visit) (string, error) {
	run, err := s.namedRun(v)
	if err != nil {
		return "", err
	}
	number, write := v.number("number"), v.number("write")
	found, err := inspect.VerdictPage(v.ctx, bridge.Handle(run), number+1, 1)
	if len(found) == 0 || found[0].Number != number || found[0].Freshness.Status.Accepted() || write >= len(found[0].Proposal.Writes) {
		return "", cmp.Or(err, notFoundf("run %s has no such refused write", run.ID()))
	}
	return found[0].Proposal.Writes[write].Text, nil
}
